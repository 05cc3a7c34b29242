use fitout_testkit::{json, target};

use crate::fixture::{MAP, SERVICE, Site};

const PASSWORD: &str = r#"
{{- $old := lookup "v1" "Secret" .Release.Namespace .Release.Name }}
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}, annotations: {fitout.dev/create-only: {{ quote .Values.once }} } }
data: {password: {{ ($old.data).password | default (randAlphaNum 24 | b64enc) }} }
"#;

#[tokio::test]
async fn the_example_is_rendered_on_its_cluster() {
    let (Site { hub, ns, controller }, east) = tokio::join!(Site::start(|it| it), target());
    controller.register_target("east", east).await;
    hub.apply(ns, include_str!("../../examples/sample.yaml")).await;
    hub.wait_ready(SERVICE, ns, "sample-greeting").await;
    assert_eq!(east.get("ConfigMap", "default", "greeting").await.unwrap()["data"]["GREETING"], "Hello from sample");
    hub.delete(SERVICE, ns, "sample-greeting").await;
    east.wait_gone("ConfigMap", "default", "greeting").await;
}

#[tokio::test]
async fn drift_is_undone_without_rendering_again() {
    let site @ Site { hub, ns, .. } = &Site::start(|it| it).await;
    site.service("web", MAP, json!({})).await;
    site.ready("web").await;
    hub.patch("ConfigMap", ns, "web", json!({"data": {"a": "drifted"}})).await;
    hub.wait_for("ConfigMap", ns, "web", |map| map["data"]["a"] == "b").await;
    assert_eq!(site.renders().await, 1.0);

    site.service("web", &MAP.replace("name: ", "name: new-"), json!({})).await;
    hub.wait_stalled(SERVICE, ns, "web", "PruneHeld").await;
    assert_eq!(site.renders().await, 2.0);
    assert!(hub.get("ConfigMap", ns, "web").await.is_some());
}

#[tokio::test]
async fn a_random_password_is_refused_unless_create_only_and_then_outlives_a_restart() {
    let mut site = Site::start(|it| it).await;
    let (hub, ns) = (site.hub, site.ns);
    site.service("db", PASSWORD, json!({"once": false})).await;
    let message = hub.wait_stalled(SERVICE, ns, "db", "RenderFailed").await;
    assert!(message.contains("Secret/db differs between two renderings, at `data.password`"), "{message}");
    assert!(hub.get("Secret", ns, "db").await.is_none());

    site.service("db", PASSWORD, json!({"once": true})).await;
    site.ready("db").await;
    let before = hub.get("Secret", ns, "db").await;
    site.controller.restart().await;
    hub.patch(SERVICE, ns, "db", json!({"metadata": {"annotations": {"fitout.dev/reconcile": "1"}}})).await;
    hub.wait_for(SERVICE, ns, "db", |service| service["status"]["lastHandledReconcile"] == "1").await;
    site.ready("db").await;
    assert_eq!(hub.get("Secret", ns, "db").await, before);
}

#[tokio::test]
async fn a_hook_is_refused_and_shipcats_owner_is_dropped() {
    let site @ Site { hub, ns, .. } = &Site::start(|it| it).await;
    let with = |metadata: &str| MAP.replace("metadata: {", &format!("metadata: {{{metadata}, "));
    site.service("hook", &with("annotations: {helm.sh/hook: pre-install}"), json!({})).await;
    let owner = "ownerReferences: [{apiVersion: babylontech.co.uk/v1, kind: ShipcatManifest, name: a, uid: {{ .Values.uid }} }]";
    site.service("owned", &with(owner), json!({})).await;
    assert!(hub.wait_stalled(SERVICE, ns, "hook", "RenderFailed").await.contains("ConfigMap/hook is a Helm hook"));
    assert!(hub.get("ConfigMap", ns, "hook").await.is_none());
    site.ready("owned").await;
    assert!(hub.get("ConfigMap", ns, "owned").await.unwrap()["metadata"]["ownerReferences"].is_null());
}

#[tokio::test]
async fn a_chart_sees_its_clusters_capabilities_from_its_next_change_and_looks_nothing_up() {
    let mut site = Site::start(|it| it).await;
    let (hub, ns) = (site.hub, site.ns);
    let has = |api: &str| format!("{{{{ .Capabilities.APIVersions.Has \"{api}\" }}}}");
    let lookups =
        r#"{{ len (lookup "v1" "Namespace" "" "default") }} {{ len (lookup "absent.example/v1" "A" "" "") }}"#;
    let sees = format!("{{a: '{} {} {lookups}'}}", has("fitout.dev/v1alpha1/Region"), has("policy/v1beta1"));
    let template = MAP.replace("{a: b}", &sees);
    let seen = async |wanted: &str| hub.wait_for("ConfigMap", ns, "web", |map| map["data"]["a"] == wanted).await;
    site.service("web", &template, json!({})).await;
    site.ready("web").await;
    seen("true false 0 0").await;

    // As release 0.1.0 left it.
    site.controller.terminate().await;
    hub.patch(SERVICE, ns, "web", json!({"metadata": {"annotations": {"fitout.dev/decisions": null}}})).await;
    site.controller.restart().await;
    seen("false true 0 0").await;
    site.service("web", &template, json!({"changed": true})).await;
    seen("true false 0 0").await;
}

#[tokio::test]
async fn a_helm_that_runs_on_is_killed() {
    let site @ Site { hub, ns, .. } = &Site::start(|it| it.flag("--helm-timeout", 1)).await;
    let endless = "{{ $n := until 9999 }}{{ range $n }}{{ range $n }}{{ range $n }}{{ end }}{{ end }}{{ end }}";
    site.service("slow", endless, json!({})).await;
    assert!(hub.wait_not_ready(SERVICE, ns, "slow", "RenderFailed").await.contains("killed after 1 s"));
    // Otherwise the controller could be ended in the middle of another try, and leave that helm running.
    hub.delete(SERVICE, ns, "slow").await;
    hub.wait_gone(SERVICE, ns, "slow").await;
}

#[tokio::test]
async fn outside_the_admin_namespaces_a_service_has_only_its_accounts_rights() {
    let site @ Site { hub, ns, .. } = &Site::start(|it| it.flag("--admin-namespaces", "elsewhere")).await;
    site.service("web", MAP, json!({})).await;
    assert!(hub.wait_stalled(SERVICE, ns, "web", "Forbidden").await.contains("spec.serviceAccountName"));
    let rules = json!([
        {"apiGroups": ["fitout.dev"], "resources": ["regions"], "verbs": ["get"]},
        {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "create", "patch", "delete"]},
    ]);
    hub.namespaced_service_account(ns, "team", rules).await;
    hub.patch(SERVICE, ns, "web", json!({"spec": {"serviceAccountName": "team"}})).await;
    site.ready("web").await;
    site.service("web", &format!("{MAP}\n---\n{{apiVersion: v1, kind: Secret, metadata: {{name: s}} }}"), json!({}))
        .await;
    assert!(hub.wait_stalled(SERVICE, ns, "web", "Forbidden").await.contains(":team"));
}

#[tokio::test]
async fn drift_is_undone_while_a_silent_vault_holds_every_worker() {
    let site = Site::start(|controller| controller.flag("--concurrency", 1)).await;
    let vault = fitout_testkit::Proxy::for_service("http://127.0.0.1:1");
    let silence = vault.when(|_| true).hang();
    site.hub.apply_secret(site.ns, "vault", &[("token", "a-token")]).await;
    site.region(json!({"url": vault.url(), "auth": {"tokenSecretRef": {"name": "vault"}}})).await;
    site.service("plain", MAP, json!({})).await;
    site.ready("plain").await;
    for name in ["one", "two", "three"] {
        site.service(name, MAP, json!({"env": {"KEY": "IN_VAULT"}})).await;
    }
    silence.wait_hits(1).await;

    site.hub.patch("ConfigMap", site.ns, "plain", json!({"data": {"a": "drifted"}})).await;
    site.hub.wait_for("ConfigMap", site.ns, "plain", |map| map["data"]["a"] == "b").await;
    assert!(silence.hits() < 3, "the repair waited behind the services with secrets");
}
