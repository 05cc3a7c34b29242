use fitout_testkit::{Proxy, Vault, hub, json};

use crate::fixture::{Clock, SERVICE, Site};

const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: web}\nstringData: {{ toJson .Values.secrets }}";

#[tokio::test]
async fn a_rotation_is_taken_up_and_an_outage_touches_nothing() {
    let (vault, hub) = tokio::join!(Vault::start_with_kv_v1(), hub());
    let (proxy, mut clock) = (Proxy::start(hub).await, Clock::new());
    let site @ Site { ns, .. } = &Site::start(|it| it.via(&proxy).flag("--clock-file", clock.path())).await;
    hub.apply(ns, json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "vault"}})).await;
    vault.put_policy("reader", r#"path "secret/dev/*" { capabilities = ["read"] }"#).await;
    vault.kubernetes_role(hub, "apps", ns, "vault", &["reader"]).await;
    site.region(json!({"url": vault.url(), "auth": {"kubernetes": {"role": "apps", "serviceAccountName": "vault"}}}))
        .await;
    hub.wait_ready("Region", ns, "dev").await;

    site.service("web", SECRET, json!({"env": {"KEY": "IN_VAULT"}})).await;
    assert!(hub.wait_stalled(SERVICE, ns, "web", "SecretNotFound").await.contains("secret/dev/web/KEY"));
    for value in ["first", "second"] {
        vault.put_secret("dev/web/KEY", value).await;
        clock.advance_an_hour();
        fitout_testkit::eventually(value, async || hub.secret_value(ns, "web", "KEY").await == value).await;
        site.ready("web").await;
    }

    let (mark, renders) = (proxy.mark(), site.renders().await);
    vault.take_down().await;
    clock.advance_an_hour();
    hub.wait_not_ready(SERVICE, ns, "web", "VaultUnreachable").await;
    vault.bring_up();
    site.ready("web").await;
    let touched = proxy.writes_since(mark).into_iter().filter(|request| request.path.contains("/secrets"));
    assert_eq!((touched.count(), site.renders().await), (0, renders));
}
