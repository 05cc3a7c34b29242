//! Undoing drift, and knowing what is none.

use fitout_testkit::*;

use crate::lab::*;

#[tokio::test]
async fn a_changed_removed_or_deleted_field_is_restored_and_the_writer_named() {
    let lab = Lab::start("drift").await;
    lab.settle("app", [config_map("a", "ours")]).await;
    let restored = async || lab.east.wait_for("ConfigMap", lab.ns, "a", |map| map["data"]["key"] == "ours").await;

    lab.east.as_manager("meddler").patch("ConfigMap", lab.ns, "a", json!({"data": {"key": "theirs"}})).await;
    restored().await;
    assert_mentions(&lab.hub.wait_event(KIND, lab.ns, "app", "DriftUndone").await, &["/a", "meddler", ".data.key"]);
    lab.east.patch("ConfigMap", lab.ns, "a", json!({"data": {"key": null}})).await;
    restored().await;
    lab.east.patch("ConfigMap", lab.ns, "a", json!({"metadata": {"labels": null}, "data": {"key": "hidden"}})).await;
    restored().await;
    lab.east.delete("ConfigMap", lab.ns, "a").await;
    restored().await;

    lab.controller.wait_metric("fitout_drift_undone_total", &[("kind", KIND)], |count| count == 4.0).await;
}

#[tokio::test]
async fn drift_while_the_controller_is_down_is_undone_when_it_returns() {
    let mut lab = Lab::start("downtime").await;
    lab.settle("app", config_maps(0..3)).await;
    lab.controller.terminate().await;
    lab.east.patch("ConfigMap", lab.ns, "map-00", json!({"data": {"key": "theirs"}})).await;
    lab.east.delete("ConfigMap", lab.ns, "map-01").await;

    let mark = lab.to_east.mark();
    lab.restart(1).await;
    assert_eq!(lab.live("ConfigMap", "map-00").await["data"]["key"], "v");
    assert_eq!(lab.config_maps().await.len(), 3);
    assert!(!writes(&lab.to_east, mark).concat().contains("map-02"));
}

#[tokio::test]
async fn drift_is_undone_after_the_watch_was_cut_and_had_expired() {
    let lab = Lab::start("expired").await;
    lab.settle("app", [config_map("a", "ours")]).await;
    let expired =
        lab.to_east.when(|request| request.is_watch() && request.path.ends_with("/configmaps")).times(1).fail(410);
    lab.to_east.cut();
    lab.east.patch("ConfigMap", lab.ns, "a", json!({"data": {"key": "theirs"}})).await;
    expired.wait_hits(1).await;
    lab.east.wait_for("ConfigMap", lab.ns, "a", |map| map["data"]["key"] == "ours").await;
}

#[tokio::test]
async fn fields_that_we_do_not_set_are_left_alone() {
    let lab = Lab::start("replicas").await;
    lab.want("app", [deployment("web", "web")]).await;
    lab.east.roll_out("Deployment", lab.ns, "web").await;
    lab.ready("app").await;

    let mark = lab.to_east.mark();
    lab.east.as_manager("autoscaler").patch("Deployment", lab.ns, "web", json!({"spec": {"replicas": 7}})).await;
    lab.not_ready("app", "Progressing").await;
    lab.east.roll_out("Deployment", lab.ns, "web").await;
    lab.ready("app").await;
    lab.to_east.assert_no_writes_since(mark);
}

#[tokio::test]
async fn a_secret_that_a_webhook_rewrites_is_written_once() {
    let mut lab = Lab::start("webhook").await;
    let _rewriter =
        Webhook::mutate(&lab.east, lab.ns, &["secrets"], |secret| secret["data"]["key"] = json!("b3RoZXI=")).await;
    let secret = object("v1", "Secret", "login", json!({"stringData": {"key": "ours"}}));
    lab.hub.apply_secret(lab.ns, "source", &[("a.json", secret.to_string())]).await;

    let mark = lab.to_east.mark();
    lab.spec("app", json!({"secretRefs": [{"name": "source"}]})).await;
    lab.ready("app").await;
    lab.restart(1).await;

    assert_eq!(lab.east.secret_value(lab.ns, "login", "key").await, "other");
    assert_eq!(writes(&lab.to_east, mark), ["PATCH secrets/login"]);
    assert_eq!(lab.hub.events(KIND, lab.ns, "app").await, Vec::<Value>::new());
}

#[tokio::test]
async fn a_fight_slows_down_and_names_the_other_writer() {
    let lab = Lab::start("fight").await;
    lab.settle("app", [config_map("a", "ours")]).await;
    let (rival, mark) = (lab.east.as_manager("rival"), lab.to_east.mark());
    for _ in 0..7 {
        rival.patch("ConfigMap", lab.ns, "a", json!({"data": {"key": "theirs"}})).await;
        lab.east.wait_for("ConfigMap", lab.ns, "a", |map| map["data"]["key"] == "ours").await;
    }
    assert_mentions(&lab.not_ready("app", "Contested").await, &["/a", "rival", ".data.key"]);

    let corrections = lab.to_east.writes_since(mark).into_iter().filter(|write| write.parameter("force").is_some());
    let times: Vec<_> = corrections.map(|write| write.at).collect();
    assert!((times[6] - times[5]).as_secs() >= 3, "the seventh correction waits for more than three seconds");
}
