//! Recording, stages, and the shared fields.

use fitout_testkit::*;

use crate::lab::*;

#[tokio::test]
async fn the_examples_arrive_on_their_clusters() {
    let lab = Lab::start("examples").await;
    lab.controller.register_target("west", &lab.east).await;
    lab.hub.apply(lab.ns, include_str!("../../examples/inline.yaml")).await;
    lab.hub.apply(lab.ns, include_str!("../../examples/from-secret.yaml")).await;

    let ready = lab.ready("baseline").await;
    lab.ready("registry").await;

    let settings = lab.east.get("ConfigMap", "platform", "settings").await.unwrap();
    assert_eq!(settings["metadata"]["labels"]["team"], "platform");
    assert_eq!(settings["metadata"]["annotations"][OWNER], lab.mark_of("baseline"));
    assert_eq!(lab.east.secret_value("builds", "registry-login", "password").await, "change-me");
    for (kind, state) in [("Ready", "True"), ("Reconciling", "False"), ("Stalled", "False")] {
        assert_eq!(condition(&ready, kind)["status"], state);
        assert_eq!(condition(&ready, kind)["observedGeneration"], 1);
    }
    let table = lab.hub.kubectl(&["get", "managedresources", "-n", lab.ns, "baseline"]).await;
    let words: Vec<&str> = table.split_whitespace().collect();
    assert_eq!(words[..9], ["NAME", "CLUSTER", "READY", "REASON", "AGE", "baseline", "east", "True", "Ready"]);
}

#[tokio::test]
async fn a_crash_in_mid_apply_leaks_nothing() {
    let mut lab = Lab::start("crash").await;
    lab.settle("app", [config_map("stays", "v")]).await;
    let held = lab.to_east.when(|request| request.is_write() && request.path.ends_with("/new")).hold_answer();
    lab.want("app", [config_map("stays", "v"), config_map("new", "v")]).await;
    held.wait_hits(1).await;
    lab.controller.kill();
    held.remove();

    let recorded = lab.hub.get(KIND, lab.ns, "app").await.unwrap();
    assert_eq!(recorded["status"]["inventory"]["target"][0]["objects"][0], "new");
    assert_eq!(lab.config_maps().await, ["new", "stays"]);

    lab.want("app", [config_map("stays", "v")]).await;
    lab.restart(1).await;
    lab.ready("app").await;
    assert_eq!(lab.config_maps().await, ["stays"]);
}

#[tokio::test]
async fn nothing_is_applied_until_the_inventory_is_stored() {
    let lab = Lab::start("record").await;
    let with_finalizer =
        lab.to_hub.when(|it| it.is_write() && it.json()["metadata"]["finalizers"].is_array()).fail(500);
    lab.want("app", [config_map("a", "v")]).await;
    with_finalizer.wait_hits(3).await;
    assert!(lab.config_maps().await.is_empty());
    with_finalizer.remove();
    lab.ready("app").await;

    let in_status = lab.to_hub.when(|request| request.path.ends_with("/status")).fail(500);
    lab.want("app", [config_map("a", "v"), config_map("b", "v")]).await;
    in_status.wait_hits(3).await;
    assert_eq!(lab.config_maps().await, ["a"]);
    in_status.remove();
    lab.ready("app").await;
}

#[tokio::test]
async fn a_crash_before_the_first_status_leaks_nothing_that_a_scan_would_miss() {
    let mut lab = Lab::start("first-set").await;
    let held = lab.to_east.when(Request::is_write).hold_answer();
    lab.want("app", [config_map("new", "v")]).await;
    held.wait_hits(1).await;
    lab.controller.kill();
    held.remove();
    assert_eq!(lab.hub.get(KIND, lab.ns, "app").await.unwrap()["status"]["inventory"], Value::Null);
    assert_eq!(lab.config_maps().await, ["new"]);

    let nothing = json!({"kind": "PartialObjectMetadataList", "metadata": {"resourceVersion": "1"}, "items": []});
    let is_scan = |it: &Request| it.path == "/api/v1/configmaps" && it.parameter("limit").as_deref() == Some("1");
    let scan = lab.to_east.when(is_scan).answer(200, nothing);
    lab.hub.delete(KIND, lab.ns, "app").await;
    lab.controller.restart().await;
    lab.hub.wait_gone(KIND, lab.ns, "app").await;
    assert!(scan.hits() > 0 && lab.config_maps().await.is_empty());
}

#[tokio::test]
async fn stages_go_out_in_order_and_come_back_in_reverse() {
    let lab = Lab::start("stages").await;
    let (inner, group) = (format!("{}-inner", lab.ns), format!("{}.example.com", lab.ns));
    let objects = json!([
        object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", lab.ns, json!({})),
        object(&format!("{group}/v1"), "Gadget", "gadget", json!({})),
        config_map("settings", "v"),
        flagged(stand_in_crd(&group, "Gadget", "gadgets"), "keep", "false"),
        namespace(&inner),
    ]);
    let resources = |since| {
        let resource = |write: String| write.split([' ', '/']).nth(1).unwrap().to_owned();
        let mut resources: Vec<String> = writes(&lab.to_east, since).into_iter().map(resource).collect();
        resources.dedup();
        resources
    };

    let mark = lab.to_east.mark();
    lab.spec("app", json!({"objects": objects, "targetNamespace": inner})).await;
    lab.ready("app").await;
    let applied = resources(mark);
    assert_eq!(applied[2..], ["configmaps", "gadgets", "validatingwebhookconfigurations"], "{applied:?}");

    let mark = lab.to_east.mark();
    lab.remove("app").await;
    let removed = resources(mark);
    assert_eq!(removed[..3], ["validatingwebhookconfigurations", "gadgets", "configmaps"], "{removed:?}");
    assert!(lab.east.get("CustomResourceDefinition", "", &format!("gadgets.{group}")).await.is_none());
}

#[tokio::test]
async fn the_objects_of_a_stage_go_out_together() {
    let lab = Lab::start("together").await;
    let held = lab.to_east.when(Request::is_write).hang();
    lab.want("app", config_maps(0..5)).await;
    held.wait_hits(5).await;
    held.remove();
    lab.ready("app").await;
}

#[tokio::test]
async fn a_failed_stage_holds_back_later_changes_but_not_their_repair() {
    let lab = Lab::start("withheld").await;
    let service = |port: u16| object("v1", "Service", "web", json!({"spec": {"ports": [{"port": port}]}}));
    let other = object("v1", "Service", "other", json!({"spec": {"ports": [{"port": 80}]}}));
    lab.settle("app", [service(80), other.clone()]).await;

    lab.want("app", [config_map("Not_A_Name", "v"), service(81), other]).await;
    assert_mentions(&lab.stalled("app", "Rejected").await, &["ConfigMap", "Not_A_Name", "spec.objects[0]", "RFC 1123"]);
    lab.east.delete("Service", lab.ns, "other").await;
    lab.east.wait_exists("Service", lab.ns, "other").await;
    assert_eq!(lab.live("Service", "web").await["spec"]["ports"][0]["port"], 80);
}

#[tokio::test]
async fn a_write_whose_answer_is_lost_is_not_taken_for_a_conflict() {
    let lab = Lab::start("lost").await;
    lab.to_east.when(Request::is_write).times(1).lose_answer();
    lab.settle("app", [config_map("a", "v")]).await;
    let reasons: Vec<Value> = lab.hub.events(KIND, lab.ns, "app").await.iter().map(|it| it["reason"].clone()).collect();
    assert!(!reasons.contains(&json!("Conflict")) && !reasons.contains(&json!("DriftUndone")), "{reasons:?}");
}

#[tokio::test]
async fn a_changed_secret_is_applied_without_a_change_of_spec() {
    let lab = Lab::start("input").await;
    lab.spec("app", json!({"secretRefs": [{"name": "source"}]})).await;
    assert_mentions(&lab.stalled("app", "SecretNotFound").await, &["spec.secretRefs[0]", "/source", "Create it"]);
    for value in ["one", "two"] {
        lab.hub.apply_secret(lab.ns, "source", &[("a.json", config_map("a", value).to_string())]).await;
        lab.east.wait_for("ConfigMap", lab.ns, "a", |map| map["data"]["key"] == value).await;
    }
}

#[tokio::test]
async fn a_suspended_object_leaves_everything_as_it_is() {
    let lab = Lab::start("suspend").await;
    lab.settle("app", config_maps(0..2)).await;
    lab.spec("app", json!({"objects": [config_map("other", "v")], "suspend": true})).await;
    lab.not_ready("app", "Suspended").await;
    let mark = lab.to_east.mark();
    lab.east.delete("ConfigMap", lab.ns, "map-00").await;
    lab.hub.delete(KIND, lab.ns, "app").await;
    lab.says("app", "holds its deletion").await;
    lab.to_east.assert_no_writes_since(mark);

    lab.hub.patch(KIND, lab.ns, "app", json!({"spec": {"suspend": false}})).await;
    lab.hub.wait_gone(KIND, lab.ns, "app").await;
    assert!(lab.config_maps().await.is_empty());
}

#[tokio::test]
async fn a_dependency_is_waited_for_and_a_cycle_is_named() {
    let lab = Lab::start("depends").await;
    let after = |other: &str, map: &str| json!({"dependsOn": [{"name": other}], "objects": [config_map(map, "v")]});
    lab.spec("second", after("first", "b")).await;
    assert_mentions(&lab.not_ready("second", "DependencyNotReady").await, &["/first", "does not exist"]);
    lab.spec("first", after("second", "a")).await;
    assert_mentions(&lab.stalled("first", "InvalidSpec").await, &["first → second → first"]);
    assert!(lab.config_maps().await.is_empty());

    lab.want("first", [config_map("a", "v")]).await;
    lab.ready("second").await;
    assert_eq!(lab.config_maps().await, ["a", "b"]);
}

#[tokio::test]
async fn a_new_object_is_not_taken_for_ready_and_admission_refuses_what_it_can() {
    let lab = Lab::start("admission").await;
    let elsewhere = lab.hub.namespace("unwatched").await;
    let created = lab.hub.apply(elsewhere, resource("on-east", json!({"clusterRef": {"name": "east"}}))).await;
    assert_eq!(created["status"], json!({"observedGeneration": -1}));
    lab.hub.apply(elsewhere, resource("on-hub", json!({}))).await;

    for (name, cluster) in
        [("on-east", json!({"name": "west"})), ("on-east", Value::Null), ("on-hub", json!({"name": "east"}))]
    {
        let refusal = lab.hub.try_patch(KIND, elsewhere, name, json!({"spec": {"clusterRef": cluster}})).await;
        assert_mentions(&refusal.unwrap_err().message, &["clusterRef cannot be changed"]);
    }
    let secret = object("v1", "Secret", "s", json!({"stringData": {"k": "planted-inline"}}));
    let refusal = lab.hub.try_apply(elsewhere, resource("inline", json!({"objects": [secret]}))).await.unwrap_err();
    assert_mentions(&refusal.message, &["spec.objects[0]", "secretRefs"]);
    assert!(!refusal.message.contains("planted-inline"), "{}", refusal.message);
}

#[tokio::test]
async fn the_reconcile_annotation_applies_again_and_is_answered() {
    let lab = Lab::start("force").await;
    lab.settle("app", [config_map("a", "v")]).await;
    let mark = lab.to_east.mark();
    lab.hub.patch(KIND, lab.ns, "app", json!({"metadata": {"annotations": {"fitout.dev/reconcile": "now"}}})).await;
    lab.hub.wait_for(KIND, lab.ns, "app", |app| app["status"]["lastHandledReconcile"] == "now").await;
    assert_eq!(writes(&lab.to_east, mark), ["PATCH configmaps/a"]);
}

#[tokio::test]
async fn a_set_that_outlasts_the_deadline_does_not_repeat_what_earlier_tries_applied() {
    let lab = Lab::with("deadline", target().await, |builder| builder.flag("--reconcile-timeout", 2)).await;
    let slow = lab.to_east.when(|request| request.method == "PATCH" && request.path.ends_with("/map-07")).hang();
    lab.want("app", config_maps(0..8)).await;
    eventually("the others to be applied", async || lab.config_maps().await.len() == 7).await;
    lab.not_ready("app", "TimedOut").await;
    // One more whole try, for any answer that came just too late.
    slow.wait_hits(slow.hits() + 2).await;

    let mark = lab.to_east.mark();
    slow.wait_hits(slow.hits() + 1).await;
    slow.remove();
    lab.ready("app").await;
    let mut repeated = lab.to_east.requests_since(mark);
    repeated.retain(|request| request.path.contains("/map-") && !request.path.ends_with("/map-07"));
    assert!(repeated.is_empty(), "{repeated:#?}");
}
