//! The token's renewal, under an agent that keeps running.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use fitout_testkit::{Mark, Request, Value, eventually, json, scratch_dir};

use crate::fixture::{Fixture, KIND, NAME, NOTHING, text, watches_events};

const HOUR: u64 = 3600;

pub async fn token(f: &Fixture) -> String {
    f.hub.secret_value(f.ns, "logs-access", "token").await
}

pub fn claims(token: &str) -> Value {
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1).unwrap()).unwrap()).unwrap()
}

async fn next_token(f: &Fixture, old: &str) -> String {
    eventually("a new token", async || Some(token(f).await).filter(|new| new != old)).await
}

fn asks_for_token(request: &Request) -> bool {
    request.path.ends_with("/token")
}

fn tokens_asked(f: &Fixture, since: Mark) -> usize {
    f.proxy.requests_since(since).into_iter().filter(asks_for_token).count()
}

/// Returns once the controller has been through the object, with its clock as it stands in the file.
async fn reconcile(f: &Fixture) {
    let nonce = fastrand::u64(..).to_string();
    f.hub.patch(KIND, f.ns, NAME, json!({"metadata": {"annotations": {"fitout.dev/reconcile": nonce}}})).await;
    f.hub.wait_for(KIND, f.ns, NAME, |logger| logger["status"]["lastHandledReconcile"] == *nonce).await;
}

#[tokio::test]
async fn it_lasts_twelve_hours_and_is_renewed_at_four_fifths_with_no_restart() {
    let folder = scratch_dir();
    let clock = folder.path().join("clock");
    std::fs::write(&clock, "0").unwrap();
    let mut f = Fixture::without_logger("renewal", |builder| builder.flag("--clock-file", clock.display())).await;
    f.apply(json!({"clusterRef": {"name": "east"}, "namespaces": [f.ns]})).await;
    let mut agent = f.watching_agent().await;
    let first = token(&f).await;
    let [issued, expires] = ["iat", "exp"].map(|time| claims(&first)[time].as_u64().unwrap());
    assert_eq!(expires - issued, 12 * HOUR);

    // Jitter puts renewal between 9 and 9.6 hours. A restart has the clock read before the first reconcile.
    let mark = f.proxy.mark();
    std::fs::write(&clock, (8 * HOUR + HOUR / 2).to_string()).unwrap();
    f.controller.restart().await;
    reconcile(&f).await;
    assert_eq!((tokens_asked(&f, mark), token(&f).await), (0, first.clone()));

    std::fs::write(&clock, (12 * HOUR * 4 / 5).to_string()).unwrap();
    let second = next_token(&f, &first).await;
    reconcile(&f).await;
    assert_eq!(tokens_asked(&f, mark), 1);
    assert_eq!(f.hub.wait_exists("Deployment", f.ns, NAME).await["metadata"]["generation"], 1);

    agent.sync_volumes().await;
    f.proxy.cut();
    let bearer = format!("Bearer {second}");
    f.proxy
        .wait_request(mark, |request| watches_events(request) && request.header("authorization") == Some(&bearer))
        .await;
    assert_eq!(f.rest(&mut agent).await, NOTHING);
    for log in [f.controller.logs(), agent.process().logs()] {
        assert!(!log.contains(&first) && !log.contains(&second));
    }
}

#[tokio::test]
async fn a_shorter_grant_is_renewed_sooner() {
    let folder = scratch_dir();
    let clock = folder.path().join("clock");
    std::fs::write(&clock, "0").unwrap();
    let f = Fixture::without_logger("short", |builder| builder.flag("--clock-file", clock.display())).await;
    // As from a server with --service-account-max-token-expiration=1h.
    let now = k8s_openapi::jiff::Timestamp::now();
    let status = json!({"token": "short-lived", "expirationTimestamp": now + std::time::Duration::from_secs(HOUR)});
    f.proxy.when(asks_for_token).times(1).answer(201, json!({"status": status}));
    f.apply(json!({"clusterRef": {"name": "east"}, "namespaces": [f.ns]})).await;
    assert_eq!(token(&f).await, "short-lived");
    let credential = [("credential", "token")];
    let expiry = f.controller.wait_metric("fitout_credential_expiry_timestamp_seconds", &credential, |_| true).await;
    assert!((expiry - (now.as_second() as f64 + 3600.0)).abs() < 2.0, "{expiry}");

    std::fs::write(&clock, (HOUR * 4 / 5).to_string()).unwrap();
    next_token(&f, "short-lived").await;
}

#[tokio::test]
async fn it_is_renewed_at_once_when_its_account_is_recreated_and_no_event_is_lost() {
    let f = Fixture::new("recreated").await;
    let mut agent = f.watching_agent().await;
    let first = token(&f).await;
    let account = claims(&first)["kubernetes.io"]["serviceaccount"].clone();
    f.east.delete("ServiceAccount", "kube-system", text(&account["name"])).await;
    let second = next_token(&f, &first).await;
    let live = f.east.wait_exists("ServiceAccount", "kube-system", text(&account["name"])).await;
    assert_eq!(claims(&second)["kubernetes.io"]["serviceaccount"]["uid"], live["metadata"]["uid"]);
    assert_ne!(live["metadata"]["uid"], account["uid"]);

    // The server goes on taking a token for ten seconds, and never ends a watch because of it.
    eventually("the agent to be refused", async || {
        f.proxy.cut();
        let mark = f.proxy.mark();
        let is_answered = |request: &Request| request.path.ends_with("/events") && request.status.is_some();
        f.proxy.wait_request(mark, is_answered).await;
        agent.process().logs().contains("rejected the credentials")
    })
    .await;
    f.create("locked-out").await;
    agent.sync_volumes().await;
    assert_eq!(f.rest(&mut agent).await, ["locked-out 1"]);
    assert_eq!(f.hub.wait_exists("Deployment", f.ns, NAME).await["metadata"]["generation"], 1);
}
