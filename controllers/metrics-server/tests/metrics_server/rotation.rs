//! Replacing the CA. At every step, the API server must trust every pod that may be running.

use fitout_testkit::json;

use crate::{
    fixture::{DAY, EAST, Install, KIND, STATE},
    target::{API, NAME, SYSTEM},
    trust::{Bundle, Presented, SERVICE},
};

/// A little more than the controller gives clients to load a new CA.
const SETTLE: u64 = 61;

/// Follows a rotation that has begun to its end, with a restart in each phase. The pods run with `old`.
pub async fn assert_completes_without_a_gap(install: &mut Install, old: &Presented) {
    let both = install.wait_bundle(2).await;
    install.assert_verifies(&both, old);
    install.assert_restart_changes_nothing().await;
    assert_eq!(install.presented().await, *old, "it switched before clients had time to load the new CA");
    let notes = install.hub.wait_exists(KIND, install.ns, EAST).await["status"]["notes"].to_string();
    assert!(notes.contains("CA is being replaced"), "{notes}");

    let (mark, deployment) = (install.proxy.mark(), install.deployment().await);
    install.advance(SETTLE);
    let new = install.wait_new_certificate(&deployment).await;
    install.assert_verifies(&both, &new);

    let generation = &install.deployment().await["metadata"]["generation"];
    let overlapping = json!({
        "observedGeneration": generation, "replicas": 2, "updatedReplicas": 1, "readyReplicas": 2, "availableReplicas": 2,
    });
    install.target.patch_status("Deployment", SYSTEM, NAME, overlapping).await;
    install.advance(DAY);
    install.wait_message("old pods are still running").await;
    install.assert_restart_changes_nothing().await;
    let written = install.written_since(mark);
    assert!(!written.iter().any(|path| path.contains(API)), "the old CA went while a pod used it: {written:#?}");

    assert_eq!(install.roll_out().await, new);
    let last = install.wait_bundle(1).await;
    install.assert_verifies(&last, &new);
    assert!(last.verify(old, SERVICE, install.ahead).is_err());
    install.hub.wait_for(KIND, install.ns, EAST, |object| object["status"]["notes"].is_null()).await;
    install.assert_restart_changes_nothing().await;
}

/// Moves to the last day before 80% of the CA's ten years, and rolls out the certificate of that time.
async fn near_the_cas_renewal() -> (Install, Presented) {
    let mut install = Install::running().await;
    let deployment = install.deployment().await;
    install.advance((8 * 365 - 1) * DAY);
    install.wait_new_certificate(&deployment).await;
    let presented = install.roll_out().await;
    (install, presented)
}

#[tokio::test]
async fn the_ca_is_rotated_at_80_percent_without_a_gap() {
    let (mut install, old) = near_the_cas_renewal().await;
    install.assert_restart_changes_nothing().await;
    install.assert_verifies(&install.wait_bundle(1).await, &old);
    install.advance(DAY);
    assert_completes_without_a_gap(&mut install, &old).await;
}

#[tokio::test]
async fn the_certificate_is_not_switched_while_the_new_ca_cannot_be_published() {
    let (mut install, old) = near_the_cas_renewal().await;
    let rule = install.proxy.when(|request| request.is_write() && request.path.contains(API)).fail(500);
    install.advance(DAY);
    rule.wait_hits(1).await;
    install.advance(DAY);
    install.restart().await;
    assert_eq!(install.presented().await, old);

    rule.remove();
    install.restart().await;
    assert_completes_without_a_gap(&mut install, &old).await;
}

#[tokio::test]
async fn deleting_the_cas_secret_rotates_it_without_a_gap() {
    let mut install = Install::running().await;
    let old = install.presented().await;
    install.hub.delete("Secret", install.ns, STATE).await;
    assert_completes_without_a_gap(&mut install, &old).await;
}

#[tokio::test]
async fn the_old_ca_stays_while_a_replaced_pod_still_serves() {
    let mut install = Install::running().await;
    let (old, deployment) = (install.presented().await, install.deployment().await);
    let mut pod = deployment["spec"]["template"].clone();
    assert_eq!(pod["spec"]["containers"][0]["lifecycle"]["preStop"]["sleep"]["seconds"], 15);
    (pod["apiVersion"], pod["kind"], pod["metadata"]["name"]) = (json!("v1"), json!("Pod"), json!(NAME));
    install.target.create(SYSTEM, pod).await;
    let readiness = |status| json!({"conditions": [{"type": "Ready", "status": status}]});
    install.target.patch_status("Pod", SYSTEM, NAME, readiness("True")).await;

    install.hub.delete("Secret", install.ns, STATE).await;
    install.wait_bundle(2).await;
    install.restart().await;
    install.advance(SETTLE);
    let new = install.wait_new_certificate(&deployment).await;
    install.roll_out().await;
    install.restart().await;
    let bundle = Bundle::of(&install.target.wait_exists("APIService", "", API).await);
    install.assert_verifies(&bundle, &old);

    install.target.patch_status("Pod", SYSTEM, NAME, readiness("False")).await;
    install.assert_verifies(&install.wait_bundle(1).await, &new);
}

#[tokio::test]
async fn a_ca_lost_during_a_rotation_leaves_old_and_new_pods_trusted() {
    let mut install = Install::running().await;
    let (first, deployment) = (install.presented().await, install.deployment().await);
    install.hub.delete("Secret", install.ns, STATE).await;
    install.wait_bundle(2).await;
    install.restart().await;
    install.advance(SETTLE);
    let second = install.wait_new_certificate(&deployment).await;

    let deployment = install.deployment().await;
    install.hub.delete("Secret", install.ns, STATE).await;
    let all = install.wait_bundle(3).await;
    install.restart().await;
    install.advance(SETTLE);
    let third = install.wait_new_certificate(&deployment).await;
    [&first, &second, &third].into_iter().for_each(|presented| install.assert_verifies(&all, presented));
    install.roll_out().await;
    install.assert_verifies(&install.wait_bundle(1).await, &third);
}

#[tokio::test]
async fn pods_stay_trusted_when_the_ca_and_their_secret_are_both_lost() {
    let mut install = Install::running().await;
    let (old, deployment) = (install.presented().await, install.deployment().await);
    install.controller.terminate().await;
    install.hub.delete("Secret", install.ns, STATE).await;
    install.target.delete("Secret", SYSTEM, NAME).await;
    install.restart().await;

    let new = install.wait_new_certificate(&deployment).await;
    let bundle = Bundle::of(&install.target.wait_exists("APIService", "", API).await);
    install.assert_verifies(&bundle, &old);
    install.assert_verifies(&bundle, &new);
    install.roll_out().await;
    install.assert_verifies(&install.wait_bundle(1).await, &new);
}

#[tokio::test]
async fn a_strangers_ca_put_in_the_bundle_is_removed_and_starts_no_rotation() {
    let install = Install::running().await;
    let (state, bundle) = (install.state().await, install.wait_bundle(1).await);
    let root = &install.target.kubeconfig().to_json()["clusters"][0]["cluster"]["certificate-authority-data"];
    install.target.patch("APIService", "", API, json!({"spec": {"caBundle": root}})).await;
    install.target.wait_for("APIService", "", API, |now| Bundle::of(now) == bundle).await;
    assert!(install.state().await == state, "the state changed");
}

#[tokio::test]
async fn with_no_api_service_yet_a_rotation_waits_for_no_pod() {
    let mut install = Install::prepare().await;
    install.apply(json!({})).await;
    let ca = install.state().await["ca"]["certificate"].clone();
    install.advance(8 * 365 * DAY);
    install.restart().await;
    assert_ne!(install.state().await["ca"]["certificate"], ca);

    let deployment = install.deployment().await;
    install.advance(SETTLE);
    install.wait_new_certificate(&deployment).await;
    let presented = install.roll_out().await;
    install.assert_verifies(&install.wait_bundle(1).await, &presented);
}
