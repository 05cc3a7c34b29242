//! What is pruned, and above all what is not.

use fitout_testkit::*;

use crate::lab::*;

#[tokio::test]
async fn a_removed_object_is_deleted_by_its_uid_and_leaves_the_inventory() {
    let lab = Lab::start("prune").await;
    lab.settle("app", config_maps(0..2)).await;
    let (doomed, mark) = (lab.live("ConfigMap", "map-01").await, lab.to_east.mark());

    let ready = lab.settle("app", config_maps(0..1)).await;

    assert_eq!(writes(&lab.to_east, mark), ["DELETE configmaps/map-01"]);
    assert_eq!(lab.to_east.writes_since(mark)[0].json()["preconditions"]["uid"], uid(&doomed));
    assert!(!ready["status"]["inventory"].to_string().contains("map-01"));
    assert_mentions(&lab.hub.wait_event(KIND, lab.ns, "app", "Pruned").await, &["map-01"]);
}

#[tokio::test]
async fn nothing_is_pruned_while_an_apply_fails() {
    let lab = Lab::start("failing").await;
    lab.settle("app", config_maps(0..2)).await;
    let failing = lab.to_east.when(|request| request.path.ends_with("/new")).fail(500);
    lab.want("app", [config_map("map-00", "v"), config_map("new", "v")]).await;
    assert_mentions(&lab.not_ready("app", "ApiError").await, &["/new", "500"]);
    assert_eq!(lab.config_maps().await, ["map-00", "map-01"]);

    failing.remove();
    lab.ready("app").await;
    assert_eq!(lab.config_maps().await, ["map-00", "new"]);
}

#[tokio::test]
async fn an_object_that_takes_the_name_at_the_last_moment_survives() {
    let lab = Lab::start("swap").await;
    lab.settle("app", config_maps(0..2)).await;
    let held = lab.to_east.when(|request| request.method == "DELETE").hang();
    lab.want("app", config_maps(0..1)).await;
    held.wait_hits(1).await;
    lab.east.delete("ConfigMap", lab.ns, "map-01").await;
    lab.east.apply(lab.ns, config_map("map-01", "theirs")).await;
    held.remove();

    lab.ready("app").await;
    assert_eq!(lab.live("ConfigMap", "map-01").await["data"]["key"], "theirs");
}

#[tokio::test]
async fn an_object_that_lost_its_mark_or_was_told_to_stay_is_not_pruned() {
    let lab = Lab::start("unmarked").await;
    lab.settle("app", config_maps(0..3)).await;
    lab.east.patch("ConfigMap", lab.ns, "map-01", json!({"metadata": {"annotations": {OWNER: null}}})).await;
    lab.east
        .patch("ConfigMap", lab.ns, "map-02", json!({"metadata": {"annotations": {"fitout.dev/keep": "yes"}}}))
        .await;
    lab.stalled("app", "Conflict").await;

    lab.settle("app", config_maps(0..1)).await;
    assert_eq!(lab.config_maps().await, ["map-00", "map-01", "map-02"]);
}

#[tokio::test]
async fn a_spec_that_is_taken_back_in_mid_reconcile_prunes_nothing() {
    let lab = Lab::start("taken-back").await;
    lab.settle("app", config_maps(0..2)).await;
    let (before, held) = (lab.live("ConfigMap", "map-01").await, lab.to_east.when(Request::is_write).hang());
    lab.want("app", [config_map("map-00", "changed")]).await;
    held.wait_hits(1).await;
    lab.want("app", config_maps(0..2)).await;
    held.remove();

    lab.ready("app").await;
    assert_eq!(uid(&lab.live("ConfigMap", "map-01").await), uid(&before));
}

#[tokio::test]
async fn an_object_that_moves_between_secrets_while_they_are_read_is_not_pruned() {
    let lab = Lab::start("moving").await;
    let store = async |name, objects: Vec<Value>| {
        lab.hub.apply_secret(lab.ns, name, &[("a.json", json!({"kind": "List", "items": objects}).to_string())]).await
    };
    store("to", config_maps(0..1)).await;
    store("from", config_maps(1..3)).await;
    lab.spec("app", json!({"secretRefs": [{"name": "to"}, {"name": "from"}]})).await;
    lab.ready("app").await;

    let (mark, held) = (lab.to_east.mark(), lab.to_hub.when(|request| request.path.ends_with("/secrets/from")).hang());
    lab.hub.patch("Secret", lab.ns, "to", json!({"metadata": {"labels": {"touched": "yes"}}})).await;
    held.wait_hits(1).await;
    store("to", config_maps(0..2)).await;
    store("from", config_maps(2..4)).await;
    let done = lab.reconciles().await;
    held.remove();

    lab.controller.wait_metric("fitout_reconciles_total", &[], |now| now >= done + 2.0).await;
    assert_eq!(writes(&lab.to_east, mark), ["PATCH configmaps/map-03"]);
}

#[tokio::test]
async fn a_stuck_finalizer_on_a_pruned_object_blocks_no_update() {
    let lab = Lab::start("stuck").await;
    lab.settle("app", config_maps(0..2)).await;
    lab.east.patch("ConfigMap", lab.ns, "map-01", json!({"metadata": {"finalizers": ["example.com/hold"]}})).await;
    lab.settle("app", config_maps(0..1)).await;

    let ready = lab.settle("app", [config_map("map-00", "newer")]).await;
    assert_eq!(lab.live("ConfigMap", "map-00").await["data"]["key"], "newer");
    assert_mentions(&ready["status"]["notes"].to_string(), &["map-01", "still terminating"]);

    lab.east.patch("ConfigMap", lab.ns, "map-01", json!({"metadata": {"finalizers": null}})).await;
    lab.hub.wait_for(KIND, lab.ns, "app", |app| !app["status"].to_string().contains("map-01")).await;
}

#[tokio::test]
async fn a_change_of_api_version_is_not_a_new_object() {
    let lab = Lab::start("version").await;
    let scaler = |version| {
        let spec =
            json!({"maxReplicas": 2, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}});
        object(version, "HorizontalPodAutoscaler", "web", json!({"spec": spec}))
    };
    lab.settle("app", [scaler("autoscaling/v1")]).await;
    let before = lab.live("HorizontalPodAutoscaler", "web").await;
    let ready = lab.settle("app", [scaler("autoscaling/v2")]).await;
    assert_eq!(uid(&lab.live("HorizontalPodAutoscaler", "web").await), uid(&before));
    assert_eq!(ready["status"]["inventory"]["target"][0]["apiVersion"], "autoscaling/v2");
}

#[tokio::test]
async fn a_lost_inventory_is_rebuilt_from_the_marks() {
    let mut lab = Lab::start("rebuilt").await;
    let account = object("v1", "ServiceAccount", "dropped", json!({}));
    lab.settle("app", [config_map("a", "v"), account]).await;
    lab.settle("sibling", [config_map("b", "v")]).await;
    lab.controller.terminate().await;
    lab.hub.patch_status(KIND, lab.ns, "app", json!({"inventory": null, "conditions": null})).await;
    lab.want("app", [config_map("a", "v")]).await;

    let mark = lab.to_east.mark();
    lab.restart(2).await;
    lab.ready("app").await;
    assert_eq!(writes(&lab.to_east, mark), ["DELETE serviceaccounts/dropped"]);
}

#[tokio::test]
async fn a_namespace_is_not_pruned_from_under_wanted_objects() {
    let lab = Lab::start("under").await;
    let inner = format!("{}-inner", lab.ns);
    let objects = [config_map("a", "v"), flagged(namespace(&inner), "keep", "false")];
    for count in [2, 1] {
        lab.spec("app", json!({"objects": objects[..count], "targetNamespace": inner})).await;
        lab.ready("app").await;
    }
    assert!(lab.east.get("Namespace", "", &inner).await.unwrap()["metadata"]["deletionTimestamp"].is_null());
}
