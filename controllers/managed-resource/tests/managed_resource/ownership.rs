//! Owner marks, adoption, handover, and the annotations on single objects.

use fitout_testkit::*;

use crate::lab::*;

fn claim() -> Value {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    object("v1", "PersistentVolumeClaim", "data", json!({"spec": spec}))
}

async fn bind(lab: &Lab) -> Value {
    lab.east.wait_exists("PersistentVolumeClaim", lab.ns, "data").await;
    lab.east.patch_status("PersistentVolumeClaim", lab.ns, "data", json!({"phase": "Bound"})).await
}

#[tokio::test]
async fn an_unmarked_object_is_refused_until_it_goes() {
    let lab = Lab::start("refused").await;
    let theirs = lab.east.apply(lab.ns, config_map("a", "theirs")).await;
    lab.want("app", [config_map("a", "ours")]).await;
    assert_mentions(&lab.stalled("app", "Conflict").await, &["ConfigMap", "/a", "spec.adopt"]);
    assert_eq!(lab.live("ConfigMap", "a").await, theirs);

    lab.east.delete("ConfigMap", lab.ns, "a").await;
    lab.ready("app").await;
}

#[tokio::test]
async fn deleting_a_refused_owner_leaves_the_object() {
    let lab = Lab::start("leaves").await;
    let theirs = lab.east.apply(lab.ns, config_map("a", "theirs")).await;
    lab.want("app", [config_map("a", "ours")]).await;
    lab.stalled("app", "Conflict").await;
    lab.remove("app").await;
    assert_eq!(lab.live("ConfigMap", "a").await, theirs);
}

#[tokio::test]
async fn adoption_takes_the_previous_appliers_fields_and_no_one_elses() {
    let lab = Lab::start("adopt").await;
    let before = object("v1", "ConfigMap", "a", json!({"data": {"key": "theirs", "obsolete": "x"}}));
    let created = lab.east.as_manager("some-tool").create(lab.ns, before).await;
    lab.east
        .as_manager("scanner")
        .patch("ConfigMap", lab.ns, "a", json!({"metadata": {"labels": {"scanned": "yes"}}}))
        .await;

    lab.spec("app", json!({"objects": [config_map("a", "ours")], "adopt": true})).await;
    lab.ready("app").await;

    let adopted = lab.live("ConfigMap", "a").await;
    assert_eq!((uid(&adopted), &adopted["data"]), (uid(&created), &json!({"key": "ours"})));
    assert_eq!(adopted["metadata"]["labels"]["scanned"], "yes");
}

#[tokio::test]
async fn adoption_never_takes_from_another_owner() {
    let lab = Lab::start("other-owner").await;
    lab.settle("first", [config_map("a", "first")]).await;
    lab.east.apply(lab.ns, flagged(config_map("b", "elsewhere"), "owner", "v1:other/ManagedResource/team/app")).await;

    lab.spec("second", json!({"objects": [config_map("a", "second"), config_map("b", "second")], "adopt": true})).await;

    assert_mentions(&lab.stalled("second", "Conflict").await, &["/first", "team/app on the hub named other"]);
    assert_eq!(lab.live("ConfigMap", "a").await["data"]["key"], "first");
    assert_eq!(lab.live("ConfigMap", "b").await["data"]["key"], "elsewhere");
}

#[tokio::test]
async fn an_object_that_a_sibling_waits_for_is_handed_over() {
    let lab = Lab::start("handover").await;
    lab.want("a", [claim()]).await;
    let before = bind(&lab).await;
    lab.want("b", [claim()]).await;
    lab.stalled("b", "Conflict").await;

    let a = lab.settle("a", json!([])).await;
    lab.ready("b").await;

    let after = lab.live("PersistentVolumeClaim", "data").await;
    assert_eq!(uid(&after), uid(&before));
    assert_eq!(after["metadata"]["annotations"][OWNER], lab.mark_of("b"));
    assert!(after["metadata"]["deletionTimestamp"].is_null() && a["status"]["inventory"]["target"].is_null());
}

#[tokio::test]
async fn a_sibling_that_has_not_been_reconciled_yet_still_gets_it() {
    let mut lab = Lab::with("unseen", target().await, |builder| builder.flag("--concurrency", 1)).await;
    lab.settle("a", config_maps(0..2)).await;
    let before = lab.live("ConfigMap", "map-01").await;
    lab.controller.terminate().await;
    lab.want("a", config_maps(0..1)).await;
    lab.want("b", config_maps(1..2)).await;

    lab.restart(2).await;
    lab.ready("a").await;
    lab.ready("b").await;
    assert_eq!(uid(&lab.live("ConfigMap", "map-01").await), uid(&before));
}

#[tokio::test]
async fn a_kept_object_loses_its_mark_and_can_be_adopted() {
    let lab = Lab::start("kept").await;
    lab.want("a", [flagged(claim(), "keep", "true")]).await;
    let before = bind(&lab).await;
    lab.settle("a", json!([])).await;
    let released = lab.live("PersistentVolumeClaim", "data").await;
    assert!(released["metadata"]["annotations"][OWNER].is_null() && released["metadata"]["labels"].is_null());

    lab.spec("b", json!({"objects": [claim()], "adopt": true})).await;
    lab.ready("b").await;
    let after = lab.live("PersistentVolumeClaim", "data").await;
    assert_eq!((uid(&after), &after["metadata"]["annotations"][OWNER]), (uid(&before), &json!(lab.mark_of("b"))));
}

#[tokio::test]
async fn owners_share_a_namespace_and_it_outlives_them_as_do_crds() {
    let lab = Lab::start("shared").await;
    let (name, group) = (format!("{}-inner", lab.ns), format!("{}.example.com", lab.ns));
    let labelled = |label: &str| object("v1", "Namespace", &name, json!({"metadata": {"labels": {label: "yes"}}}));
    lab.settle("a", [labelled("a"), stand_in_crd(&group, "Gadget", "gadgets")]).await;
    lab.settle("b", [labelled("b")]).await;
    let labels = lab.east.get("Namespace", "", &name).await.unwrap()["metadata"]["labels"].clone();
    assert_eq!((&labels["a"], &labels["b"]), (&json!("yes"), &json!("yes")));

    lab.remove("a").await;
    lab.east.wait_for("Namespace", "", &name, |it| it["metadata"]["annotations"][OWNER] == lab.mark_of("b")).await;
    lab.ready("b").await;
    lab.remove("b").await;

    for (kind, name) in [("Namespace", name), ("CustomResourceDefinition", format!("gadgets.{group}"))] {
        let meta = &lab.east.get(kind, "", &name).await.unwrap()["metadata"];
        assert!(meta["deletionTimestamp"].is_null() && meta["annotations"][OWNER].is_null(), "{meta}");
    }
}

#[tokio::test]
async fn a_create_only_object_is_left_alone() {
    let lab = Lab::start("create-only").await;
    let once = |value| [flagged(config_map("a", value), "create-only", "true")];
    lab.settle("app", once("first")).await;
    lab.east.patch("ConfigMap", lab.ns, "a", json!({"data": {"key": "edited"}})).await;
    lab.settle("app", once("second")).await;
    assert_eq!(lab.live("ConfigMap", "a").await["data"]["key"], "edited");
}

#[tokio::test]
async fn an_object_is_recreated_only_if_allowed_and_only_for_an_immutable_field() {
    let lab = Lab::start("recreate").await;
    let web = |app| flagged(deployment("web", app), "recreate", "true");
    lab.want("app", [deployment("web", "one")]).await;
    let first = lab.east.wait_exists("Deployment", lab.ns, "web").await;

    lab.want("app", [deployment("web", "two")]).await;
    assert_mentions(&lab.stalled("app", "Rejected").await, &["spec.selector", "immutable", "fitout.dev/recreate"]);
    let mut invalid = web("two");
    invalid["spec"]["replicas"] = json!(-1);
    lab.want("app", [invalid]).await;
    assert_mentions(&lab.stalled("app", "Rejected").await, &["spec.replicas"]);
    lab.want("app", [web("one")]).await;
    lab.not_ready("app", "Progressing").await;
    assert_eq!(uid(&lab.live("Deployment", "web").await), uid(&first));

    lab.want("app", [web("two")]).await;
    let second = lab
        .east
        .wait_for("Deployment", lab.ns, "web", |it| it["spec"]["selector"]["matchLabels"]["app"] == "two")
        .await;
    assert_ne!(uid(&second), uid(&first));
}
