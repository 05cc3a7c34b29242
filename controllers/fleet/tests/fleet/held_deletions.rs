//! The deletion guard on a roll-out's children.

use fitout_testkit::{Value, hub, json};

use crate::{
    estate::{Estate, SET, config_map},
    scene::{APP, ROLLOUT, assert_has, outcomes},
};

fn maps(count: usize) -> Vec<Value> {
    (0..count).map(|number| config_map(&format!("map-{number}"))).collect()
}

#[tokio::test]
async fn a_wave_waits_for_a_held_deletion_and_one_command_confirms_it_on_all_its_clusters() {
    let estate @ Estate { hub, ns, .. } = &Estate::start(hub().await, "unconfirmed", 3).await;
    let waits_on = async |words: &str| {
        let says = |rollout: &Value| rollout["status"]["conditions"][0]["message"].to_string().contains(words);
        hub.wait_for(ROLLOUT, ns, APP, says).await;
        hub.wait_stalled(ROLLOUT, ns, APP, "PruneHeld").await
    };
    estate.stage(json!({"objects": maps(13)})).await;
    estate.outcome(0, "Passed").await;
    let before = estate.uids().await;

    estate.stage(json!({"objects": maps(1)})).await;
    let message = waits_on("wave canary waits for a deletion to be confirmed on c0 (").await;
    assert_has(&message, &["/map-12", &format!("run: fitout confirm -n {ns} fleetrollout/app. ")]);
    estate.fitout("rollout undo app").await.success();
    assert_eq!(estate.uids().await, before);

    estate.fitout("rollout retry app").await.success();
    waits_on("confirmed on c0 (").await;
    assert_has(&estate.fitout("confirm fleetrollout/app --yes").await.success(), &["12 objects on c0"]);
    waits_on("wave rest waits for a deletion to be confirmed on c1, c2,").await;
    assert_eq!(estate.uids().await.len(), 27);
    let shown = estate.fitout("confirm fleetrollout/app --yes").await.success();
    assert_has(&shown, &["12 objects on c1", "12 objects on c2"]);
    assert_eq!(outcomes(&hub.wait_ready(ROLLOUT, ns, APP).await["status"]), ["Passed", "Passed"]);
    assert_eq!(estate.uids().await.len(), 3);
}

#[tokio::test]
async fn a_key_that_was_always_empty_holds_nothing_and_one_that_becomes_so_does() {
    let estate @ Estate { hub, ns, .. } = &Estate::start(hub().await, "always-empty", 1).await;
    let store = async |count: usize| {
        let all: String = maps(count).iter().map(Value::to_string).collect();
        hub.apply_secret(ns, "manifests", &[("all.json", all), ("extra.yaml", String::new())]).await
    };
    store(3).await;
    estate.stage(json!({"secretRefs": [{"name": "manifests"}]})).await;
    let first = estate.outcome(0, "Passed").await;
    store(2).await;
    estate.outcome(1, "Passed").await;
    assert_eq!(estate.uids().await.len(), 3);

    estate.fitout("rollout undo app").await.success();
    let undone = hub.wait_exists(ROLLOUT, ns, APP).await["status"].take();
    assert_eq!([&undone["appliedVersion"], &undone["pendingVersion"]], [&first["revision"], &undone["revision"]]);

    store(0).await;
    assert_has(&hub.wait_stalled(SET, ns, "app-c0", "PruneHeld").await, &["key all.json holds no objects"]);
    assert_eq!(estate.uids().await.len(), 4);
}
