//! What a rollback leaves on real clusters.

use std::{io::Write, process::Stdio};

use fitout_testkit::{Value, condition, hub, json, programs::workspace_binary, stand_in_crd};

use crate::{
    estate::{Estate, SET, config_map},
    scene::{APP, ROLLOUT, assert_has, obey_fitout, refusal, text},
};

fn maps(count: usize) -> Vec<Value> {
    (0..count).map(|number| config_map(&format!("map-{number}"))).collect()
}

/// It is refused on `c1` alone, where it has a key with a space, so the canary is ready with it first.
async fn stage_bad_on_c1(estate: &Estate, objects: Vec<Value>) {
    let mut bad = config_map("bad");
    bad["data"] = json!({"log level": "debug"});
    estate.hub.patch("TargetCluster", estate.ns, "c1", json!({"metadata": {"labels": {"picky": "true"}}})).await;
    let picky = json!({"clusterSelector": {"matchLabels": {"picky": "true"}}, "spec": {"objects": [bad]}});
    let spec = json!({"template": {"spec": {"objects": objects}}, "overrides": [picky]});
    estate.hub.patch(ROLLOUT, estate.ns, APP, json!({"spec": spec})).await;
}

fn claim(name: &str) -> Value {
    // One that waits for its first consumer counts as ready.
    json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": {
        "storageClassName": "late", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}})
}

#[tokio::test]
async fn a_rollback_deletes_what_was_added_and_takes_the_old_claim_back() {
    let estate @ Estate { east, .. } = &Estate::start(hub().await, "added", 2).await;
    let class = json!({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "late"},
        "provisioner": "example.com/none", "volumeBindingMode": "WaitForFirstConsumer"});
    east.apply("", class).await;
    estate.stage(json!({"objects": ([maps(2), vec![claim("data")]].concat())})).await;
    estate.outcome(0, "Passed").await;
    let before = estate.uids().await;

    stage_bad_on_c1(estate, [maps(14), vec![claim("dtaa")]].concat()).await;
    estate.outcome(1, "RolledBack").await;
    let mut after = estate.uids().await;
    assert!(after.remove(&(estate.namespaces[0].clone(), "dtaa".into())).is_some(), "a claim is never deleted");
    assert_eq!(after, before);
    let data = east.wait_exists("PersistentVolumeClaim", &estate.namespaces[0], "data").await;
    assert!(data["metadata"]["annotations"]["fitout.dev/owner"].is_string());
    let is_guarded_again = |child: &Value| child["metadata"]["annotations"]["fitout.dev/waive"].is_null();
    estate.hub.wait_for(SET, estate.ns, "app-c0", is_guarded_again).await;
}

#[tokio::test]
async fn a_rollback_keeps_what_the_bad_revision_took_over() {
    let estate @ Estate { east, .. } = &Estate::start(hub().await, "found", 2).await;
    estate.stage(json!({"objects": maps(1), "adopt": true})).await;
    estate.outcome(0, "Passed").await;
    let canary = &estate.namespaces[0];
    east.apply(canary, config_map("map-1")).await;
    let before = estate.uids().await;

    stage_bad_on_c1(estate, maps(3)).await;
    estate.outcome(1, "RolledBack").await;
    assert_eq!(estate.uids().await, before);
    let kept = east.wait_exists("ConfigMap", canary, "map-1").await;
    assert!(kept["metadata"]["annotations"]["fitout.dev/kept-by"].is_string(), "{kept}");
}

#[tokio::test]
async fn undoing_a_finished_roll_out_passes_a_freeze_but_not_the_guard() {
    let estate @ Estate { hub, ns, .. } = &Estate::start(hub().await, "finished", 2).await;
    estate.stage(json!({"objects": maps(3)})).await;
    estate.outcome(0, "Passed").await;
    let before = estate.uids().await;
    estate.stage(json!({"objects": maps(15)})).await;
    estate.outcome(1, "Passed").await;
    assert_has(&refusal(estate.fitout("confirm managedresource/app-c0").await), &["holds no deletion"]);

    estate.fitout("freeze c1 --reason Incident").await.success();
    hub.wait_condition(SET, ns, "app-c1", ("Ready", "True"), Some("Frozen")).await;
    let held = refusal(estate.fitout("rollout undo app").await);
    assert_has(&held, &["c0 is not ready (PruneHeld", "fitout confirm managedresource/app-c0"]);
    assert_has(&hub.wait_stalled(SET, ns, "app-c1", "PruneHeld").await, &[&format!("fitout confirm -n {ns} ")]);

    let unanswered = estate.fitout("confirm managedresource/app-c0").await;
    assert_has(&unanswered.stdout, &["would delete 12 objects on c0", "/map-14"]);
    assert_has(&refusal(unanswered), &["nothing was deleted"]);
    assert_eq!(estate.uids().await.len(), 30);

    let mut command = hub.command(workspace_binary("fitout"));
    command
        .args(["confirm", "managedresource/app-c0", "-n", ns])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut asking = command.spawn().unwrap();
    asking.stdin.take().unwrap().write_all(b"yes\r\n").unwrap();
    assert!(tokio::task::spawn_blocking(move || asking.wait()).await.unwrap().unwrap().success());
    estate.fitout("confirm managedresource/app-c1 --yes").await.success();
    hub.wait_stalled(ROLLOUT, ns, APP, "RolledBack").await;
    assert_eq!(estate.uids().await, before);
    hub.wait_condition(SET, ns, "app-c1", ("Ready", "True"), Some("Frozen")).await;
}

#[tokio::test]
async fn a_rollback_does_not_release_the_deletion_that_an_undo_held() {
    let estate @ Estate { hub, ns, .. } = &Estate::start(hub().await, "unconfirmed", 2).await;
    for (revision, count) in [3, 15].into_iter().enumerate() {
        estate.stage(json!({"objects": maps(count)})).await;
        estate.outcome(revision, "Passed").await;
    }
    let before = estate.uids().await;
    assert_has(&refusal(estate.fitout("rollout undo app").await), &["PruneHeld"]);

    let mut bad = config_map("bad");
    bad["data"] = json!({"log level": "debug"});
    estate.stage(json!({"objects": ([maps(15), vec![bad]].concat())})).await;
    estate.outcome(2, "RollbackFailed").await;
    hub.wait_stalled(SET, ns, "app-c0", "PruneHeld").await;
    assert_eq!(estate.uids().await, before);
}

#[tokio::test]
async fn a_rollback_waits_for_a_frozen_cluster_until_it_is_asked_for() {
    let estate @ Estate { hub, ns, .. } = &Estate::start(hub().await, "asked", 2).await;
    estate.stage(json!({"objects": maps(1)})).await;
    estate.outcome(0, "Passed").await;
    let before = estate.uids().await;
    hub.patch(ROLLOUT, ns, APP, json!({"spec": {"onFailure": "Pause"}})).await;
    stage_bad_on_c1(estate, maps(2)).await;
    hub.wait_stalled(ROLLOUT, ns, APP, "Paused").await;
    estate.fitout("freeze c0 --reason Incident").await.success();
    hub.wait_condition(SET, ns, "app-c0", ("Ready", "True"), Some("Frozen")).await;

    hub.patch(ROLLOUT, ns, APP, json!({"spec": {"onFailure": "Rollback"}})).await;
    let message = hub.wait_stalled(ROLLOUT, ns, APP, "RollbackFailed").await;
    assert_has(&message, &["c0 is frozen"]);
    hub.wait_not_ready(SET, ns, "app-c0", "Frozen").await;
    assert_eq!(estate.uids().await.len(), 3);
    obey_fitout(hub, &message).await;
    assert_eq!(estate.uids().await, before);
}

#[tokio::test]
async fn a_crd_that_cannot_go_back_keeps_nothing_else_from_it() {
    let estate @ Estate { hub, ns, east, .. } = &Estate::start(hub().await, "stored", 1).await;
    let namespace = &estate.namespaces[0];
    let old = stand_in_crd("rollback.example.com", "Thing", "things");
    let mut new = old.clone();
    let mut versions = [old["spec"]["versions"][0].clone(), old["spec"]["versions"][0].clone()];
    (versions[0]["storage"], versions[1]["name"]) = (json!(false), json!("v2"));
    new["spec"]["versions"] = json!(versions);
    let deployment = |image: &str| {
        let labels = json!({"app": "web"});
        let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "web", "image": image}]}});
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"},
            "spec": {"selector": {"matchLabels": labels}, "template": pod}})
    };
    let has_image = async |image: &str| {
        let has_it = |web: &Value| web["spec"]["template"]["spec"]["containers"][0]["image"] == image;
        east.wait_for("Deployment", namespace, "web", has_it).await
    };
    estate.stage(json!({"objects": [old, deployment("web:1")]})).await;
    east.roll_out("Deployment", namespace, "web").await;
    estate.outcome(0, "Passed").await;

    estate.stage(json!({"objects": [new, deployment("web:broken")]})).await;
    let generation = has_image("web:broken").await["metadata"]["generation"].take();
    let stuck = json!({"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"});
    east.patch_status(
        "Deployment",
        namespace,
        "web",
        json!({"observedGeneration": generation, "replicas": 2, "conditions": [stuck]}),
    )
    .await;
    has_image("web:1").await;
    hub.wait_not_ready(ROLLOUT, ns, APP, "RollingBack").await;
    east.roll_out("Deployment", namespace, "web").await;
    estate.outcome(1, "RolledBack").await;
    let notes = hub.wait_ready(SET, ns, "app-c0").await["status"]["notes"].to_string();
    assert_has(&notes, &["things.rollback.example.com cannot be rolled back"]);
    assert_has(
        &hub.wait_exists(ROLLOUT, ns, APP).await["status"]["notes"].to_string(),
        &["things.rollback.example.com"],
    );
}

#[tokio::test]
async fn a_rollback_does_not_rerun_a_job_that_had_finished() {
    let estate @ Estate { east, .. } = &Estate::start(hub().await, "jobs", 1).await;
    let namespace = &estate.namespaces[0];
    let job = |name: &str, image: &str| {
        let pod = json!({"spec": {"restartPolicy": "Never", "containers": [{"name": "job", "image": image}]}});
        let metadata = json!({"name": name, "annotations": {"fitout.dev/recreate": "true"}});
        json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": {"template": pod}})
    };
    // One Job is named for its version, and the other is recreated.
    let set = |version: &str, map: &str| json!({"objects": [job(&format!("migrate-{version}"), "job"), job("seed", version), config_map(map)]});
    for (earlier, version) in ["v1", "v2"].into_iter().enumerate() {
        estate.stage(set(version, "map")).await;
        east.complete_job(namespace, &format!("migrate-{version}")).await;
        let is_new = |seed: &Value| seed["spec"]["template"]["spec"]["containers"][0]["image"] == version;
        east.wait_for("Job", namespace, "seed", is_new).await;
        east.complete_job(namespace, "seed").await;
        estate.outcome(earlier, "Passed").await;
    }

    estate.fitout("rollout undo app").await.success();
    assert_eq!(east.names("Job", namespace).await, [""; 0]);
    // Nor does the next change, which has the same Jobs.
    estate.stage(set("v1", "other")).await;
    estate.outcome(2, "Passed").await;
    assert_eq!(east.names("Job", namespace).await, [""; 0]);
}

#[tokio::test]
async fn an_install_in_the_way_names_the_field_in_the_template() {
    let estate @ Estate { hub, ns, east, .. } = &Estate::start(hub().await, "installed", 1).await;
    east.as_manager("helm").apply(&estate.namespaces[0], config_map("add-on")).await;
    estate.roll_out(APP, json!({"adopt": true})).await;
    hub.wait_stalled(ROLLOUT, ns, APP, "Paused").await;
    let rollout = hub.wait_exists(ROLLOUT, ns, APP).await;
    assert_has(text(&condition(&rollout, "Ready")["message"]), &["Set spec.template.spec.adopt"]);
    estate.roll_out(APP, json!({"template": {"spec": {"adopt": true}}})).await;
    estate.ready(APP).await;
}
