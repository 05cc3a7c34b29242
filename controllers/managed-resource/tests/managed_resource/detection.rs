//! What a cluster serves is found out live.

use fitout_testkit::*;

use crate::lab::*;

fn gadget(group: &str) -> Value {
    object(&format!("{group}/v1"), "Gadget", "gadget", json!({}))
}

#[tokio::test]
async fn objects_follow_their_crd_with_no_restart() {
    let lab = Lab::start("optional").await;
    let group = format!("{}.example.com", lab.ns);
    let ready = lab.settle("optional", [flagged(gadget(&group), "where-served", "true")]).await;
    assert_mentions(&ready["status"]["notes"].to_string(), &["Gadget gadget", "skipped"]);
    lab.want("required", [object(&format!("{group}/v1"), "Gadget", "required", json!({}))]).await;
    lab.stalled("required", "UnknownKind").await;

    lab.east.install_crds(stand_in_crd(&group, "Gadget", "gadgets")).await;
    lab.east.wait_exists(&format!("Gadget.{group}"), lab.ns, "gadget").await;
    lab.hub.wait_for(KIND, lab.ns, "optional", |app| app["status"]["notes"].is_null()).await;
    lab.ready("required").await;

    lab.east.delete("CustomResourceDefinition", "", &format!("gadgets.{group}")).await;
    let is_skipped = |app: &Value| app["status"]["notes"].is_array() && condition(app, "Ready")["status"] == "True";
    lab.hub.wait_for(KIND, lab.ns, "optional", is_skipped).await;
    lab.remove("required").await;
}

#[tokio::test]
async fn a_broken_api_is_not_taken_for_absent_and_stops_no_other_set() {
    let mut lab = Lab::start("broken-api").await;
    let group = format!("{}.example.com", lab.ns);
    lab.east.install_crds(stand_in_crd(&group, "Gadget", "gadgets")).await;
    lab.settle("app", [flagged(gadget(&group), "where-served", "true"), config_map("a", "v")]).await;

    let path = format!("/apis/{group}");
    let broken = lab.to_east.when(move |request| request.path.starts_with(&path)).fail(503);
    lab.restart(1).await;
    assert_mentions(&lab.not_ready("app", "ApiError").await, &[&group, "503"]);
    lab.settle("other", [config_map("b", "v")]).await;
    lab.hub.delete(KIND, lab.ns, "app").await;
    lab.not_ready("app", "ApiError").await;

    broken.remove();
    lab.hub.wait_gone(KIND, lab.ns, "app").await;
    assert!(lab.east.get(&format!("Gadget.{group}"), lab.ns, "gadget").await.is_none());
}

#[tokio::test]
async fn more_kinds_than_one_connection_has_streams_are_all_watched() {
    let east = ControlPlane::start().await;
    let lab = Lab::with("many-kinds", &east, |builder| builder).await;
    let pair = |n| {
        let kind = format!("Kind{n}");
        [stand_in_crd("example.com", &kind, &format!("kind{n}s")), object("example.com/v1", &kind, "it", json!({}))]
    };
    lab.settle("app", (0..105).flat_map(pair).collect::<Vec<_>>()).await;
    lab.east.delete("Kind104", lab.ns, "it").await;
    lab.east.wait_exists("Kind104", lab.ns, "it").await;
}

#[tokio::test]
async fn the_controller_waits_for_its_crd_and_needs_no_other() {
    let hub = ControlPlane::start().await;
    let controller = Controller::builder(BINARY, &hub, "default").without_crds().without_waiting().start().await;
    controller.wait_log("waiting for its CRD").await;
    assert_eq!((controller.http_get("/readyz").await.0, controller.http_get("/healthz").await.0), (503, 200));

    hub.install_crds(run(hub.command(BINARY).arg("crds")).await.success()).await;
    controller.wait_ready().await;
    hub.apply("default", resource("app", json!({"objects": [config_map("a", "v")]}))).await;
    hub.wait_ready(KIND, "default", "app").await;
}
