//! No slip with a roll-out or its clusters removes a component.

use fitout_testkit::{ControlPlane, hub, json};

use crate::{
    estate::{Estate, SET, config_map},
    scene::{APP, ROLLOUT, assert_has, obey_fitout},
};

#[tokio::test]
async fn a_mistyped_label_is_held_until_it_is_mended_or_confirmed() {
    let estate @ Estate { hub, ns, .. } = &Estate::start(hub().await, "typo", 3).await;
    estate.roll_out(APP, json!({})).await;
    estate.ready(APP).await;
    let before = estate.uids().await;
    estate.label("c1", "prdo").await;
    assert_has(&hub.wait_stalled(ROLLOUT, ns, APP, "PruneHeld").await, &["c1 no longer matches", "app-c1"]);
    estate.label("c1", "prod").await;
    estate.ready(APP).await;
    assert_eq!(estate.uids().await, before);

    estate.label("c1", "test").await;
    hub.wait_stalled(ROLLOUT, ns, APP, "PruneHeld").await;
    let shown = estate.fitout("confirm fleetrollout/app --yes").await.success();
    assert_has(&shown, &["because c1 no longer matches", "/app-c1", &format!("ConfigMap {ns}-c1/add-on on c1")]);
    hub.wait_gone(SET, ns, "app-c1").await;
    assert_eq!(estate.uids().await.len(), 2);
}

#[tokio::test]
async fn on_unmatch_orphan_leaves_the_component_and_takes_it_back() {
    let estate @ Estate { hub, ns, .. } = &Estate::start(hub().await, "unmatched", 3).await;
    estate.roll_out(APP, json!({"onUnmatch": "Orphan"})).await;
    estate.ready(APP).await;
    let before = estate.uids().await;
    estate.label("c1", "test").await;
    hub.wait_for(SET, ns, "app-c1", |child| child["metadata"]["annotations"]["fitout.dev/kept-by"].is_string()).await;
    hub.delete("TargetCluster", ns, "c2").await;
    hub.wait_gone("TargetCluster", ns, "c2").await;

    hub.register_target(ns, "c2", estate.east.kubeconfig()).await;
    for cluster in ["c1", "c2"] {
        estate.label(cluster, "prod").await;
    }
    hub.wait_for(ROLLOUT, ns, APP, |rollout| rollout["status"]["ready"] == 3).await;
    assert_eq!(estate.uids().await, before);
}

#[tokio::test]
async fn a_child_that_was_let_go_keeps_its_inputs_when_the_roll_out_is_deleted() {
    let estate @ Estate { hub, ns, .. } = &Estate::start(hub().await, "let-go", 2).await;
    hub.apply_secret(ns, "manifests", &[("all.json", config_map("more").to_string())]).await;
    let template = json!({"spec": {"secretRefs": [{"name": "manifests"}]}});
    estate.roll_out(APP, json!({"onUnmatch": "Orphan", "template": template})).await;
    estate.ready(APP).await;
    estate.label("c1", "test").await;
    hub.wait_for(SET, ns, "app-c1", |child| child["metadata"]["annotations"]["fitout.dev/kept-by"].is_string()).await;
    hub.delete(ROLLOUT, ns, APP).await;
    hub.wait_gone(ROLLOUT, ns, APP).await;
    estate.fitout("reconcile managedresource/app-c1").await.success();
    assert_eq!(estate.uids().await.len(), 2);

    // A namesake takes the copy back, and this time lets go of all its children.
    estate.roll_out(APP, json!({"deletionPolicy": "Orphan", "template": template})).await;
    estate.ready(APP).await;
    hub.delete(ROLLOUT, ns, APP).await;
    hub.wait_gone(ROLLOUT, ns, APP).await;
    for child in ["app-c0", "app-c1"] {
        estate.fitout(&format!("reconcile managedresource/{child}")).await.success();
    }
    assert_eq!(estate.uids().await.len(), 4);
}

#[tokio::test]
async fn a_renamed_roll_out_takes_over_cluster_by_cluster() {
    let estate @ Estate { hub, ns, .. } = &Estate::start(hub().await, "renamed", 8).await;
    estate.roll_out("old", json!({"waves": [{"name": "all", "maxParallel": "100%"}]})).await;
    estate.ready("old").await;
    let before = estate.uids().await;
    let first = json!({"name": "first", "clusterSelector": {"matchLabels": {"ring": "first"}}});
    hub.patch("TargetCluster", ns, "c0", json!({"metadata": {"labels": {"ring": "first"}}})).await;
    estate.roll_out("new", json!({"waves": [first, {"name": "later", "approval": true}]})).await;
    hub.wait_stalled(SET, ns, "new-c0", "Conflict").await;

    hub.delete(ROLLOUT, ns, "old").await;
    assert_has(&hub.wait_stalled(ROLLOUT, ns, "old", "PruneHeld").await, &["FleetRollout new has yet to reach c1"]);
    obey_fitout(hub, &hub.wait_not_ready(ROLLOUT, ns, "new", "AwaitingApproval").await).await;
    hub.wait_gone(ROLLOUT, ns, "old").await;
    estate.ready("new").await;
    assert_eq!(estate.uids().await, before);
}

#[tokio::test]
async fn orphan_protects_the_components_when_the_children_are_deleted_too() {
    let estate @ Estate { hub, ns, .. } = &Estate::start(hub().await, "all-at-once", 2).await;
    estate.roll_out(APP, json!({"deletionPolicy": "Orphan"})).await;
    estate.ready(APP).await;
    let before = estate.uids().await;
    let child = hub.wait_exists(SET, ns, "app-c0").await;
    hub.delete(SET, ns, "app-c0").await;
    hub.wait_for(SET, ns, "app-c0", |again| again["metadata"]["uid"] != child["metadata"]["uid"]).await;
    hub.wait_ready(SET, ns, "app-c0").await;

    hub.kubectl(&["delete", "fleetrollouts,managedresources,targetclusters", "--all", "-n", ns]).await;
    assert_eq!(estate.uids().await, before);
}

#[tokio::test]
async fn a_deleted_namespace_removes_nothing_even_with_on_unmatch_delete() {
    let estate @ Estate { hub, ns, .. } = &Estate::start(hub().await, "namespace", 4).await;
    estate.roll_out(APP, json!({"onUnmatch": "Delete"})).await;
    estate.ready(APP).await;
    let before = estate.uids().await;
    hub.delete("Namespace", "", ns).await;
    hub.wait_gone("Namespace", "", ns).await;
    assert_eq!(estate.uids().await, before);
}

#[tokio::test]
async fn a_deleted_crd_of_clusters_removes_nothing_even_with_on_unmatch_delete() {
    let hub = ControlPlane::start().await;
    let estate @ Estate { ns, .. } = &Estate::start(&hub, "crd", 24).await;
    estate.roll_out(APP, json!({"onUnmatch": "Delete", "waves": [{"name": "all", "maxParallel": "100%"}]})).await;
    estate.ready(APP).await;
    let before = estate.uids().await;
    hub.delete("CustomResourceDefinition", "", "targetclusters.fitout.dev").await;
    hub.wait_gone("CustomResourceDefinition", "", "targetclusters.fitout.dev").await;
    hub.wait_stalled(ROLLOUT, ns, APP, "UnknownKind").await;
    assert_eq!((hub.names(SET, ns).await.len(), estate.uids().await), (24, before));
}

#[tokio::test]
async fn a_restored_registration_still_knows_its_cluster() {
    let mut estate = Estate::start(hub().await, "identity", 1).await;
    let (hub, ns) = (estate.hub.clone(), estate.ns);
    hub.wait_ready("TargetCluster", ns, "c0").await;
    estate.controllers[0].terminate().await;
    hub.restore_from_backup("TargetCluster", ns, "c0").await;
    hub.apply_secret(ns, "c0-kubeconfig", &[("value", hub.kubeconfig().to_string())]).await;
    estate.controllers[0].restart().await;
    hub.wait_stalled("TargetCluster", ns, "c0", "ClusterChanged").await;
}

#[tokio::test]
async fn a_held_child_stays_held_when_kubectl_restores_it() {
    let mut estate = Estate::start(hub().await, "restored", 2).await;
    let (hub, ns) = (estate.hub.clone(), estate.ns);
    estate.roll_out(APP, json!({})).await;
    estate.ready(APP).await;
    let before = estate.uids().await;
    estate.label("c1", "prdo").await;
    hub.wait_stalled(ROLLOUT, ns, APP, "PruneHeld").await;

    for controller in &mut estate.controllers {
        controller.terminate().await;
    }
    for (kind, name) in [(ROLLOUT, APP), (SET, "app-c0"), (SET, "app-c1")] {
        hub.restore_from_backup(kind, ns, name).await;
        // kubectl leaves the field managers out of a backup, and becomes the only one.
        let manager = json!({
            "manager": "kubectl-create", "operation": "Update", "apiVersion": "fitout.dev/v1alpha1",
            "fieldsType": "FieldsV1", "fieldsV1": {"f:spec": {}},
        });
        hub.patch(kind, ns, name, json!({"metadata": {"managedFields": [manager]}})).await;
    }
    for controller in &mut estate.controllers {
        controller.restart().await;
    }
    let message = hub.wait_stalled(ROLLOUT, ns, APP, "PruneHeld").await;
    assert_has(&message, &["c1 no longer matches", "app-c1"]);
    assert_eq!(estate.uids().await, before);
    hub.obey(&message, "If that is meant").await;
    hub.wait_gone(SET, ns, "app-c1").await;
}
