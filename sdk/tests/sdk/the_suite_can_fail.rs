//! The conformance suite catches what it is there to catch.

use fitout_testkit::*;

async fn run(fault: &str, trials: &str) {
    Conformance::of(programs::workspace_example("faulty"))
        .clusters(&[])
        .env("FAULT", fault)
        .example("{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: planted-value}}")
        .example("{apiVersion: test.fitout.dev/v1, kind: Bundle, metadata: {name: it}, spec: {names: [a, b]}}")
        .change("Bundle", "it", json!({"spec": {"names": ["b", "c"]}}))
        .only(trials)
        .run()
        .await;
}

#[tokio::test]
async fn without_a_fault_the_controller_passes() {
    run("", "abandon/create").await;
}

#[tokio::test]
#[should_panic(expected = "it pruned although nothing could be applied")]
async fn pruning_before_applying_is_caught() {
    run("prunes-first", "outage/failingwrites/change").await;
}

#[tokio::test]
#[should_panic(expected = "configmaps/a on hub is left over\nRepeat it with: FITOUT_SEED=")]
async fn recording_the_inventory_late_is_caught() {
    run("records-late", "abandon/create").await;
}

#[tokio::test]
#[should_panic(expected = "a log line holds a secret")]
async fn logging_a_secret_is_caught() {
    run("logs-a-secret", "undisturbed").await;
}
