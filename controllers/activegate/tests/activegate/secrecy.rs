//! The way to the tenant, and where tokens may not go.

use base64::prelude::{BASE64_STANDARD, Engine};
use fitout_testkit::{Proxy, eventually, json};

use crate::{
    fixture::{A_WHILE, DAY, Fixture, KIND, NAME, Site, assert_has},
    network::{ForwardProxy, TraceSink},
    tenant::{API_TOKEN, EVERY_PATH, Outage, PAAS_TOKEN, TENANT_TOKEN, Tenant},
};

/// Also as base64, and as base64 of that, at each offset that it can have within longer data.
fn holds(text: &str, secret: &str) -> bool {
    let encodings = |plain: &str| {
        [0, 1, 2].map(|skipped| BASE64_STANDARD.encode(&plain[skipped..skipped + (plain.len() - skipped) / 3 * 3]))
    };
    let is_encoded = |once: &String| text.contains(once) || encodings(once).iter().any(|twice| text.contains(twice));
    text.contains(secret) || encodings(secret).iter().any(is_encoded)
}

#[tokio::test]
async fn the_tenant_is_reached_through_a_proxy_with_a_private_ca() {
    let (tenant, ca) = Tenant::start_with_tls().await;
    let proxy = ForwardProxy::start("gate:p@ss/word:42", tenant.address).await;
    let f = Fixture::start_with(Site::Hub, tenant, |builder| builder).await;
    let set_password = async |password: &str| {
        f.hub.apply_secret(f.ns, "proxy", &[("proxy", format!("http://gate:{password}@{}", proxy.address))]).await;
    };
    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "cas"}, "data": {"certs": ca}});
    f.hub.apply(f.ns, map).await;

    set_password("mistaken-password").await;
    let mut fields = json!({"proxy": {"secretRef": {"name": "proxy"}}});
    f.apply(fields.clone()).await;
    f.wait_fault("TenantUnreachable", "through the proxy: tunnel error: proxy authorization required").await;

    set_password("p%40ss%2Fword:42").await;
    assert_has(&f.wait_fault("TenantUnreachable", "UnknownIssuer").await, "spec.trustedCAs");
    assert!(f.tenant.facts().calls.is_empty());

    let tunnels = proxy.tunnels();
    fields["trustedCAs"] = json!("cas");
    f.run(fields.clone()).await;
    assert!(proxy.tunnels() > tunnels);
    assert_eq!(f.secret("internal-proxy", "password").await, "p@ss/word:42");

    let (tunnels, calls) = (proxy.tunnels(), f.tenant.facts().calls.len());
    fields["proxy"]["noProxy"] = json!(["127.0.*"]);
    f.run(fields).await;
    assert!(f.tenant.facts().calls.len() > calls && proxy.tunnels() == tunnels);

    let logs = f.controller.logs();
    assert!(["mistaken-password", "p@ss", "p%40ss"].iter().all(|password| !logs.contains(password)), "{logs}");
}

#[tokio::test]
async fn no_token_shows_in_a_log_event_status_metric_or_span() {
    let sink = TraceSink::start().await;
    let mut f = Fixture::start_with(Site::Target, Tenant::start().await, |builder| {
        builder
            .env("OTEL_EXPORTER_OTLP_ENDPOINT", &sink.url)
            .env("OTEL_BSP_SCHEDULE_DELAY", 50)
            .flag("--log-level", "trace")
    })
    .await;
    f.run(json!({})).await;
    let mut shown = f.revisit_after(29 * DAY).await.to_string();

    // A restart, so that the minted token is known only from the hub. The padding makes a cut fall within a token.
    let live = format!("{API_TOKEN} {PAAS_TOKEN} {TENANT_TOKEN} {}", f.tenant.minted()[1]);
    let bodies = [
        json!({"error": {"message": format!("first {live}")}}).to_string(),
        format!("<title>second {} {API_TOKEN}</title>{live}", "x".repeat(260)),
    ];
    f.controller.restart().await;
    f.reconcile().await;
    for (body, word) in bodies.into_iter().zip(["first *** *** *** ***", "second"]) {
        f.tenant.facts().outage = Some((EVERY_PATH, Outage::Answer(500, body)));
        f.advance(A_WHILE);
        f.wait_fault("TenantError", word).await;
        shown += &f.gate().await.to_string();
    }
    f.hub.wait_event(KIND, f.ns, NAME, "TenantError").await;
    eventually("the span of the last fault", async || sink.received().contains("second")).await;
    assert_has(&sink.received(), "gather");

    shown += &json!(f.hub.list("Event", f.ns).await).to_string();
    shown += &[f.controller.metrics().await, f.controller.logs(), sink.received()].concat();
    for token in f.tenant.minted().iter().map(String::as_str).chain([API_TOKEN, PAAS_TOKEN, TENANT_TOKEN, "APISECRET"])
    {
        assert!(!holds(&shown, token), "{token} is shown");
    }
}

#[tokio::test]
async fn the_api_token_never_reaches_a_target() {
    let f = Fixture::start(Site::Target).await;
    let wire = Proxy::start(&f.site).await;
    f.controller.register_target_via("east", &wire).await;
    for paas in ["", API_TOKEN] {
        f.set_tokens(API_TOKEN, paas).await;
        f.apply(json!({})).await;
        f.reconcile().await;
        assert_has(&f.hub.wait_stalled(KIND, f.ns, NAME, "InvalidSpec").await, "the API token never leaves the hub");
    }
    f.run(json!({"image": "registry.example.com/activegate:1"})).await;

    // The last token that the tenant accepted for downloads is now the API token, and it cannot be asked about another.
    f.tenant.facts().outage = Some((EVERY_PATH, Outage::Answer(500, String::new())));
    f.set_tokens(API_TOKEN, PAAS_TOKEN).await;
    f.apply(json!({})).await;
    f.wait_fault("TenantError", "named no version yet").await;
    f.tenant.facts().outage = None;
    f.run(json!({"networkZone": "any"})).await;

    let sent: String = wire.requests().iter().map(|it| format!("{it:?}{:?}{:?}", it.headers, it.body)).collect();
    assert!(holds(&sent, PAAS_TOKEN), "the search finds a token that is there");
    assert!(!holds(&sent, API_TOKEN));
}
