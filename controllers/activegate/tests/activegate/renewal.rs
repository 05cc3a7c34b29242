//! Tokens and versions over time, by the injected clock.

use fitout_testkit::{Proxy, Value, eventually, hub, json, run, scratch_dir};
use jiff::{SignedDuration, Timestamp};

use crate::{
    fixture::{A_WHILE, BINARY, DAY, Fixture, KIND, MINUTE, NAME, Site, assert_has, container},
    tenant::{API_TOKEN, CONNECTION, LATEST, LOOKUP, MINT, Outage, PAAS_TOKEN, Tenant},
};

fn time(value: &Value) -> Timestamp {
    value.as_str().unwrap().parse().unwrap()
}

#[tokio::test]
async fn the_auth_token_is_replaced_on_day_29_and_pods_roll_once() {
    let mut f = Fixture::start(Site::Target).await;
    f.run(json!({})).await;
    let first = f.part("Secret", "authtoken-secret").await;
    let issued = time(&first["metadata"]["annotations"]["fitout.dev/issued-at"]);
    let days = |count: i64| issued + SignedDuration::from_secs(count * DAY);
    assert_eq!(time(&f.gate().await["status"]["nextTokenRotation"]), days(29));
    let request = json!({
        "name": format!("main.{}.hub", f.ns),
        "activeGateType": "ENVIRONMENT",
        "seedToken": false,
        "expirationDate": days(60),
    });
    assert_eq!(f.tenant.calls(MINT)[0].body, request);
    for (path, token) in [(LOOKUP, API_TOKEN), (MINT, API_TOKEN), (CONNECTION, PAAS_TOKEN), (LATEST, PAAS_TOKEN)] {
        assert_eq!(f.tenant.calls(path)[0].token, token);
    }

    // Less than the cache's time is left, so it is the token's age that brings the next visit.
    f.revisit_after(29 * DAY - 10 * MINUTE).await;
    assert_eq!((f.tenant.minted().len(), f.generation().await), (1, 1));

    let gate = f.revisit_after(10 * MINUTE).await;
    assert_eq!((f.tenant.minted().len(), f.generation().await), (2, 2));
    assert_eq!(f.secret("authtoken-secret", "auth-token").await, f.tenant.minted()[1]);
    let second = f.part("Secret", "authtoken-secret").await;
    assert_eq!(second["metadata"]["uid"], first["metadata"]["uid"]);
    assert!(time(&second["metadata"]["annotations"]["fitout.dev/issued-at"]) >= days(29));
    assert!(time(&gate["status"]["nextTokenRotation"]) >= days(58));
    f.hub.wait_event(KIND, f.ns, NAME, "TokenRotated").await;

    f.controller.restart().await;
    f.reconcile().await;
    f.revisit_after(DAY).await;
    assert_eq!((f.tenant.minted().len(), f.generation().await), (2, 2));
}

#[tokio::test]
async fn a_restart_or_an_answer_with_nothing_new_mints_and_writes_nothing() {
    let proxy = Proxy::start(hub().await).await;
    let mut f = Fixture::start_with(Site::Hub, Tenant::start().await, |builder| builder.via(&proxy)).await;
    f.run(json!({})).await;
    f.reconcile().await;
    assert_eq!((f.tenant.calls(CONNECTION).len(), f.tenant.calls(LATEST).len()), (1, 1), "answers are cached");

    f.controller.terminate().await;
    let mark = proxy.mark();
    f.tenant.facts().endpoints = "https://two.example.com:9999/communication,https://one.example.com/communication";
    f.controller.restart().await;
    f.controller.wait_metric("fitout_reconciles_total", &[("result", "ready")], |count| count > 0.0).await;
    proxy.assert_no_writes_since(mark);

    f.revisit_after(A_WHILE).await;
    let writes = proxy.writes_since(mark);
    assert!(writes.len() == 1 && writes[0].path.ends_with("/main/status"), "beyond the test's own change: {writes:?}");
    assert_eq!((f.tenant.minted().len(), f.generation().await), (1, 1));
}

#[tokio::test]
async fn deleting_the_stored_answers_replaces_the_token_and_keeps_a_pinned_version() {
    let f = Fixture::start(Site::Hub).await;
    let before = f.run(json!({"autoUpdate": false})).await;
    f.tenant.facts().version = "1.323.0.20260901-120000";
    f.hub.delete("Secret", f.ns, "main.activegate.tenant").await;
    f.hub.wait_exists("Secret", f.ns, "main.activegate.tenant").await;
    f.reconcile().await;
    assert_eq!((f.tenant.minted().len(), f.generation().await), (2, 2));
    assert_eq!(f.secret("authtoken-secret", "auth-token").await, f.tenant.minted()[1]);
    assert_eq!(container(&f.set().await)["image"], container(&before)["image"]);
}

#[tokio::test]
async fn the_old_token_serves_until_a_new_one_can_be_had() {
    let mut f = Fixture::start(Site::Hub).await;
    f.run(json!({})).await;
    f.tenant.facts().outage = Some((MINT, Outage::Answer(500, String::new())));
    f.revisit_after(30 * DAY).await;
    f.wait_fault("TenantError", "/v2/activeGateTokens answered 500").await;
    assert_eq!(f.secret("authtoken-secret", "auth-token").await, f.tenant.minted()[0]);
    assert_eq!(f.generation().await, 1);

    f.tenant.facts().outage = None;
    f.revisit_after(2 * MINUTE).await;
    assert_eq!((f.tenant.minted().len(), f.generation().await), (2, 2));
}

#[tokio::test]
async fn a_token_that_the_hub_fails_to_store_is_not_minted_again() {
    let proxy = Proxy::start(hub().await).await;
    let f = Fixture::start_with(Site::Hub, Tenant::start().await, |builder| builder.via(&proxy)).await;
    let is_store =
        |request: &fitout_testkit::Request| request.is_write() && request.path.ends_with("activegate.tenant");
    let rule = proxy.when(is_store).fail(500);
    f.apply(json!({})).await;
    eventually("a second try", async || rule.hits() > 1).await;
    rule.remove();
    f.wait_rolled_out().await;
    assert_eq!(f.tenant.minted(), [f.secret("authtoken-secret", "auth-token").await]);
}

#[tokio::test]
async fn pods_roll_once_for_each_change_at_the_tenant() {
    let mut f = Fixture::start(Site::Hub).await;
    f.run(json!({})).await;
    f.tenant.facts().tenant_token = "TenantTokenBravo";
    f.revisit_after(A_WHILE).await;
    assert_eq!((&*f.secret("tenant-secret", "tenant-token").await, f.generation().await), ("TenantTokenBravo", 2));

    f.tenant.facts().endpoints = "https://three.example.com/communication";
    f.revisit_after(A_WHILE).await;
    let info = f.part("ConfigMap", "connection-info").await;
    assert_eq!(info["data"]["communication-endpoints"], "https://three.example.com/communication");
    assert_eq!(f.generation().await, 3);

    f.tenant.facts().uuid = "xyz98765";
    f.revisit_after(A_WHILE).await;
    assert_eq!((f.tenant.minted().len(), f.generation().await), (2, 4), "another tenant needs its own token");
}

#[tokio::test]
async fn the_image_follows_the_tenant_unless_that_fails_or_is_switched_off() {
    let mut f = Fixture::start(Site::Hub).await;
    let tag =
        async |f: &Fixture| container(&f.set().await)["image"].as_str().unwrap().rsplit(':').next().unwrap().to_owned();
    f.tenant.facts().version = "unknown";
    f.apply(json!({})).await;
    assert_has(&f.wait_fault("TenantError", "named no version yet").await, "no usable latestGatewayVersion");
    assert!(!f.objects().await.contains(&"StatefulSet/G".into()));

    f.tenant.facts().version = "1.321.4.20260801-120000";
    f.revisit_after(A_WHILE).await;
    f.tenant.facts().version = "1.323.0.20260901-120000";
    f.revisit_after(A_WHILE).await;
    assert_eq!((&*tag(&f).await, f.generation().await, f.tenant.minted().len()), ("1.323.0-raw", 2, 1));
    assert_has(&f.hub.wait_event(KIND, f.ns, NAME, "VersionChanged").await, "to 1.323.0");

    f.tenant.facts().outage = Some((LATEST, Outage::Answer(500, String::new())));
    f.revisit_after(A_WHILE).await;
    f.wait_fault("TenantError", "metainfo answered 500").await;
    assert_eq!(tag(&f).await, "1.323.0-raw");

    f.run(json!({"autoUpdate": false})).await;
    f.tenant.facts().outage = None;
    f.tenant.facts().version = "1.325.1.20261001-120000";
    f.controller.restart().await;
    f.reconcile().await;
    assert_eq!((&*tag(&f).await, f.generation().await), ("1.323.0-raw", 2));

    f.run(json!({"autoUpdate": true})).await;
    assert_eq!(tag(&f).await, "1.325.1-raw");
}

#[tokio::test]
async fn diff_mints_nothing_and_shows_no_token() {
    let mut f = Fixture::start(Site::Hub).await;
    let folder = scratch_dir();
    let diff = async |f: &Fixture, fields: Value| {
        let file = folder.path().join("gate.json");
        std::fs::write(&file, f.manifest(fields).to_string()).unwrap();
        let output = run(f.hub.command(BINARY).args(["diff", "-n", f.ns, "-f"]).arg(file)).await;
        assert!(
            output.stderr.is_empty() && !output.stdout.contains("SECRETPART"),
            "{}{}",
            output.stdout,
            output.stderr
        );
        (output.status.code().unwrap(), output.stdout)
    };
    let (code, shown) = diff(&f, json!({})).await;
    assert_has(&shown, &format!("# create Secret {}/main-activegate-authtoken-secret", f.ns));
    assert_eq!((code, f.tenant.calls(MINT).len()), (1, 0));
    assert_eq!(f.hub.names("Secret", f.ns).await, ["dynatrace"]);

    // The token is issued 30 days ago, so by the clock of `diff` it is due.
    f.controller.terminate().await;
    f.advance(-30 * DAY);
    f.controller.restart().await;
    f.run(json!({})).await;
    assert_eq!(diff(&f, json!({})).await, (0, String::new()));
    assert_has(&diff(&f, json!({"group": "blue"})).await.1, "DT_GROUP");
    assert_eq!(f.tenant.calls(MINT).len(), 1);
}
