//! The serving certificate: what it is good for, its renewal, and where its secrets go.

use fitout_testkit::{json, run};

use crate::{
    fixture::{BINARY, DAY, EAST, Install, KIND, STATE, example},
    target::{NAME, SYSTEM},
    trust::{Presented, SERVICE, decoded},
};

#[tokio::test]
async fn it_verifies_for_the_services_names_for_a_year_and_for_nothing_else() {
    let install = Install::running().await;
    let (bundle, presented) = (install.wait_bundle(1).await, install.presented().await);
    for name in [NAME, "metrics-server.kube-system", SERVICE, "metrics-server.kube-system.svc.cluster.local"] {
        assert_eq!(bundle.verify(&presented, name, 0), Ok(()), "{name}");
    }
    assert!(bundle.verify(&presented, "kubernetes.default.svc", 0).is_err());
    assert_eq!(bundle.verify(&presented, SERVICE, 364 * DAY), Ok(()));
    assert!(bundle.verify(&presented, SERVICE, 366 * DAY).is_err());
}

#[tokio::test]
async fn the_cas_key_stays_on_the_hub_and_no_key_is_shown() {
    let install = Install::running().await;
    let state = install.state().await;
    let (ca_key, serving_key) = (&state["ca"]["key"], &state["serving"]["key"]);
    let holds = |text: &str, key: &serde_json::Value| {
        text.contains(key.as_str().unwrap()) || text.contains(decoded(key).lines().nth(2).unwrap())
    };
    let sent: String =
        install.proxy.requests().iter().map(|it| String::from_utf8_lossy(&it.body).into_owned()).collect();
    assert!(holds(&sent, serving_key) && !holds(&sent, ca_key));

    let object = install.hub.wait_exists(KIND, install.ns, EAST).await;
    let shown = format!("{}{object}{:?}", install.controller.logs(), install.hub.events(KIND, install.ns, EAST).await);
    assert!(!holds(&shown, serving_key) && !holds(&shown, ca_key));
}

#[tokio::test]
async fn it_is_renewed_at_80_percent_from_the_same_ca_and_rolls_the_pods() {
    const EXPIRY: &str = "fitout_credential_expiry_timestamp_seconds";
    const WHICH: &[(&str, &str)] = &[("credential", "serving-certificate")];
    let mut install = Install::running().await;
    let (bundle, first, deployment) =
        (install.wait_bundle(1).await, install.presented().await, install.deployment().await);
    let expiry = install.controller.wait_metric(EXPIRY, WHICH, |_| true).await;

    install.advance(291 * DAY);
    install.assert_restart_changes_nothing().await;
    assert_eq!(install.presented().await, first);

    install.advance(DAY);
    let second = install.wait_new_certificate(&deployment).await;
    assert_ne!(second.key, first.key);
    assert_eq!(install.wait_bundle(1).await, bundle);
    install.assert_verifies(&bundle, &first);
    install.assert_verifies(&bundle, &second);
    assert_eq!(bundle.verify(&second, SERVICE, install.ahead + 364 * DAY), Ok(()));
    install.controller.wait_metric(EXPIRY, WHICH, |now| now >= expiry + (292 * DAY) as f64).await;
    install.assert_restart_changes_nothing().await;
}

#[tokio::test]
async fn a_renewal_comes_by_itself_when_its_time_is_reached() {
    let mut install = Install::running().await;
    let before = install.deployment().await;
    let issued = install.state().await["serving"]["validity"]["issued"].as_str().unwrap().parse::<jiff::Timestamp>();
    let age = jiff::Timestamp::now().duration_since(issued.unwrap()).as_secs().unsigned_abs();
    // Moving the clock reconciles, but too early, so only the controller's own timer is left to renew it.
    install.advance(292 * DAY - age - 3);
    install.wait_new_certificate(&before).await;
}

#[tokio::test]
async fn a_crash_between_minting_and_applying_loses_nothing() {
    let mut install = Install::prepare().await;
    let rule = install.proxy.when(|request| request.is_write() && request.path.contains("/secrets/")).fail(500);
    install.apply(json!({})).await;
    rule.wait_hits(1).await;
    install.controller.kill();
    let state = install.state().await;
    assert_eq!(install.target.get("Secret", SYSTEM, NAME).await, None);

    rule.remove();
    install.restart().await;
    let minted = Presented {
        certificate: state["serving"]["certificate"].as_str().unwrap().into(),
        key: decoded(&state["serving"]["key"]),
    };
    assert_eq!(install.presented().await, minted);
}

#[tokio::test]
async fn state_that_is_damaged_or_newer_stalls_it_and_is_left_as_it_is() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let install = Install::running().await;
    let Install { hub, ns, .. } = &install;
    let (good, mark) = (install.state().await, install.proxy.mark());
    let mut newer = good.clone();
    newer["version"] = json!(2);
    let store = async |text: &str| {
        hub.patch("Secret", ns, STATE, json!({"data": {"state": BASE64_STANDARD.encode(text)}})).await;
    };
    for bad in [newer.to_string(), "{\"version\": 1".into()] {
        store(&bad).await;
        let message = hub.wait_stalled(KIND, ns, EAST, "UnreadableState").await;
        assert!(message.contains(STATE), "{message}");
        assert!(hub.secret_value(ns, STATE, "state").await == bad);
        store(&good.to_string()).await;
        hub.wait_not_ready(KIND, ns, EAST, "Progressing").await;
    }
    install.proxy.assert_no_writes_since(mark);
}

#[tokio::test]
async fn diff_mints_nothing_and_sees_no_change_in_an_install() {
    let install = Install::prepare().await;
    let (file, mut object) = (install.folder.path().join("east.json"), example(json!({})));
    object["metadata"]["namespace"] = json!(install.ns);
    std::fs::write(&file, object.to_string()).unwrap();
    let diff = async || run(install.hub.command(BINARY).args(["diff", "-f"]).arg(&file)).await;

    let mark = install.proxy.mark();
    let before = diff().await;
    assert_eq!(before.status.code(), Some(1), "{before:?}");
    assert!(before.stdout.contains("Deployment kube-system/metrics-server"), "{before:?}");
    install.proxy.assert_no_writes_since(mark);
    assert_eq!(install.hub.get("Secret", install.ns, STATE).await, None);

    install.apply(json!({})).await;
    install.roll_out().await;
    install.wait_message("APIService v1beta1.metrics.k8s.io is not ready").await;
    let after = diff().await;
    assert_eq!(after.status.code(), Some(0), "{after:?}");
}
