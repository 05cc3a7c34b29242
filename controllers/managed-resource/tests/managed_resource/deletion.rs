//! Deleting a `ManagedResource`.

use fitout_testkit::*;

use crate::lab::*;

#[tokio::test]
async fn the_finalizer_stays_until_the_last_object_is_gone() {
    let lab = Lab::start("budget").await;
    let meta = json!({"labels": {"app": "x", "anything": "else"}, "finalizers": ["example.com/hold"]});
    let budget =
        object("policy/v1", "PodDisruptionBudget", "budget", json!({"metadata": meta, "spec": {"maxUnavailable": 1}}));
    lab.settle("app", [budget, config_map("settings", "v")]).await;

    lab.hub.delete(KIND, lab.ns, "app").await;
    assert_mentions(&lab.not_ready("app", "Deleting").await, &["PodDisruptionBudget", "/budget"]);
    assert_eq!(lab.config_maps().await, ["settings"], "an earlier stage waits");

    lab.east.patch("PodDisruptionBudget", lab.ns, "budget", json!({"metadata": {"finalizers": null}})).await;
    lab.hub.wait_gone(KIND, lab.ns, "app").await;
    assert!(lab.config_maps().await.is_empty());
    eventually("its series go", async || lab.controller.metric("fitout_object_ready", &[]).await.is_none()).await;
}

#[tokio::test]
async fn clean_up_needs_no_input_and_no_inventory() {
    let mut lab = Lab::start("no-input").await;
    lab.hub.apply_secret(lab.ns, "source", &[("a.json", config_map("a", "v").to_string())]).await;
    lab.spec("app", json!({"secretRefs": [{"name": "source"}]})).await;
    lab.ready("app").await;
    lab.controller.terminate().await;
    lab.hub.delete("Secret", lab.ns, "source").await;
    lab.hub.patch_status(KIND, lab.ns, "app", json!({"inventory": null})).await;
    lab.hub.delete(KIND, lab.ns, "app").await;

    lab.restart(1).await;
    lab.hub.wait_gone(KIND, lab.ns, "app").await;
    assert!(lab.config_maps().await.is_empty());
}

#[tokio::test]
async fn orphaned_objects_stay_and_lose_their_mark() {
    let lab = Lab::start("orphan").await;
    lab.spec("app", json!({"objects": [config_map("a", "v")], "deletionPolicy": "Orphan"})).await;
    lab.ready("app").await;
    lab.remove("app").await;
    let meta = &lab.live("ConfigMap", "a").await["metadata"];
    assert!(meta["labels"].is_null() && meta["annotations"].is_null(), "{meta}");
}

#[tokio::test]
async fn a_dead_cluster_holds_deletion_until_the_object_is_orphaned() {
    let lab = Lab::start("dead").await;
    lab.settle("app", [config_map("a", "v")]).await;
    lab.to_east.refuse().await;
    lab.hub.delete(KIND, lab.ns, "app").await;
    assert_mentions(&lab.not_ready("app", "ClusterUnreachable").await, &["Orphan"]);

    lab.hub.patch(KIND, lab.ns, "app", json!({"spec": {"deletionPolicy": "Orphan"}})).await;
    lab.hub.wait_gone(KIND, lab.ns, "app").await;
    assert_eq!(lab.config_maps().await, ["a"]);
}

#[tokio::test]
async fn an_object_that_never_reached_its_cluster_is_deleted_at_once() {
    let lab = Lab::start("never").await;
    for objects in [config_maps(0..1), Vec::new()] {
        lab.spec("app", json!({"clusterRef": {"name": "typo"}, "objects": objects})).await;
        assert_mentions(&lab.stalled("app", "ClusterNotFound").await, &["TargetCluster", "/typo"]);
        lab.remove("app").await;
    }
}

#[tokio::test]
async fn a_namespace_goes_although_its_credentials_went_first() {
    let mut lab = Lab::with("namespace", target().await, |builder| builder.flag("--namespace", "default")).await;
    let all = json!([{"apiGroups": [""], "resources": ["*"], "verbs": ["*"]}]);
    lab.hub.namespaced_service_account(lab.ns, "deployer", all).await;
    let local =
        json!({"serviceAccountName": "deployer", "targetNamespace": lab.ns, "objects": [config_map("local", "v")]});
    lab.hub.apply(lab.ns, resource("local", local)).await;
    lab.settle("remote", [config_map("left-behind", "v")]).await;
    lab.ready("local").await;

    lab.controller.terminate().await;
    lab.hub.delete("Namespace", "", lab.ns).await;
    eventually("the credentials are gone", async || {
        lab.hub.list("Secret", lab.ns).await.is_empty() && lab.hub.list("RoleBinding", lab.ns).await.is_empty()
    })
    .await;
    lab.controller.restart().await;

    lab.hub.wait_gone("Namespace", "", lab.ns).await;
    assert_mentions(&lab.controller.wait_log("left-behind").await, &["orphaned", "east"]);
}

#[tokio::test]
async fn what_is_deleted_after_its_owner_is_not_restored_by_a_reconcile_under_way() {
    let mut lab = Lab::start("under-way").await;
    lab.spec("app", json!({"deletionPolicy": "Orphan", "objects": [config_map("a", "v"), config_map("b", "v")]})).await;
    lab.ready("app").await;
    lab.controller.terminate().await;
    for name in ["a", "b"] {
        lab.east.delete("ConfigMap", lab.ns, name).await;
    }

    // The controller finds that b is gone only after it has begun to write, and after its owner was deleted.
    let read = lab.to_east.when(|request| request.method == "GET" && request.path.ends_with("/configmaps/b")).hang();
    lab.controller.restart().await;
    read.wait_hits(1).await;
    lab.east.wait_exists("ConfigMap", lab.ns, "a").await;
    lab.hub.delete(KIND, lab.ns, "app").await;
    read.remove();
    lab.hub.wait_gone(KIND, lab.ns, "app").await;
    assert_eq!(lab.config_maps().await, ["a"]);
}
