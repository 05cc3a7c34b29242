//! Clusters that come, go, or are out of reach.

use fitout_testkit::{Proxy, Request, eventually, hub, json};

use crate::scene::{APP, ROLLOUT, Scene, State, WIDGET, assert_has, canary};

#[tokio::test]
async fn a_cluster_that_joins_gets_the_revision_that_its_wave_has_reached() {
    let scene = Scene::rolled_out("join", json!({})).await;
    scene.edit(json!({"template": {"spec": {"size": 2}}, "waves": [canary("60m")]})).await;
    scene.report("east", 2, State::Ready).await;
    scene.not_ready("Soaking").await;

    scene.join("north", json!({"ring": "canary"})).await;
    scene.join("south", json!({})).await;
    assert_eq!(scene.sized("north", 2).await["metadata"]["generation"], 1);
    assert_eq!(scene.sized("south", 1).await["metadata"]["generation"], 1);
}

#[tokio::test]
async fn a_change_does_not_pass_a_canary_that_is_down() {
    let scene = Scene::rolled_out("unproven", json!({})).await;
    scene.set_reachable("east", false).await;
    scene.resize(2).await;
    assert_has(&scene.not_ready("Unproven").await, &["wave canary", "unreachable"]);
    assert_eq!(scene.size("west").await, Some(1));

    scene.set_reachable("east", true).await;
    scene.finish(&["east", "west"], 2).await;
}

#[tokio::test]
async fn a_suspended_child_is_reported_and_left_alone() {
    let scene = Scene::rolled_out("suspended", json!({})).await;
    let suspend = |value| scene.hub.patch(WIDGET, scene.ns, "app-west", json!({"spec": {"suspend": value}}));
    let suspended = suspend(true).await;
    scene.join("north", json!({})).await;
    scene.report("north", 1, State::Ready).await;
    scene.resize(2).await;
    scene.finish(&["east", "north"], 2).await;
    scene.noted("their child is suspended: west").await;

    scene.label("west", json!({"tier": "test"})).await;
    scene.noted("their cluster has left the fleet: app-west").await;
    assert_eq!(scene.sized("west", 1).await, suspended);

    scene.label("west", json!({"tier": "prod"})).await;
    scene.noted("their child is suspended: west").await;
    suspend(false).await;
    assert_eq!(scene.sized("west", 2).await["spec"]["suspend"], false);
}

#[tokio::test]
async fn with_on_unmatch_delete_a_cluster_loses_its_child_but_the_last_needs_confirming() {
    let scene = Scene::rolled_out("leave", json!({"onUnmatch": "Delete"})).await;
    scene.label("west", json!({"tier": "test"})).await;
    scene.hub.wait_gone(WIDGET, scene.ns, "app-west").await;

    scene.edit(json!({"clusterSelector": {"matchLabels": {"tier": "porf"}}})).await;
    let message = scene.not_ready("PruneHeld").await;
    assert_has(&message, &["spec.clusterSelector matches no TargetCluster", "app-east"]);
    assert_eq!(scene.children().await, ["app-east"]);

    scene.obey(&message).await;
    scene.hub.wait_gone(WIDGET, scene.ns, "app-east").await;
    scene.not_ready("NoClusters").await;
}

#[tokio::test]
async fn clusters_that_are_being_deleted_keep_their_children_until_that_is_confirmed() {
    let scene = Scene::rolled_out("deleted", json!({})).await;
    for cluster in ["east", "west"] {
        let hold = json!({"metadata": {"finalizers": ["example.com/hold"]}});
        scene.hub.patch("TargetCluster", scene.ns, cluster, hold).await;
        scene.hub.delete("TargetCluster", scene.ns, cluster).await;
    }
    let held = scene
        .hub
        .wait_for(ROLLOUT, scene.ns, APP, |it| it["status"].to_string().contains("west is deregistered"))
        .await;
    assert_eq!(scene.children().await, ["app-east", "app-west"]);
    scene.obey(fitout_testkit::condition(&held, "Ready")["message"].as_str().unwrap()).await;
    scene.not_ready("NoClusters").await;
    assert!(scene.children().await.is_empty());
}

#[tokio::test]
async fn a_list_of_clusters_that_fails_and_then_is_empty_deletes_no_child() {
    let proxy = Proxy::start(hub().await).await;
    let scene = Scene::with("slip", |builder| builder.via(&proxy)).await;
    for cluster in ["a", "b", "c"] {
        scene.join(cluster, json!({})).await;
    }
    scene.create(json!({"waves": null})).await;
    scene.finish(&["a", "b", "c"], 1).await;
    scene.settle().await;
    let (mark, children) = (proxy.mark(), scene.hub.list(WIDGET, scene.ns).await);

    let is_list = |request: &Request| request.path.ends_with("/targetclusters") && !request.is_watch();
    let nothing = json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "TargetClusterList", "metadata": {"resourceVersion": "1"}, "items": []});
    proxy.when(is_list).times(1).fail(500);
    let empty = proxy.when(is_list).times(1).answer(200, nothing.clone());
    scene.annotate("example.com/poke", "now").await;
    empty.wait_hits(1).await;
    scene.ready().await;

    let lasting = proxy.when(is_list).answer(200, nothing);
    scene.annotate("example.com/poke", "again").await;
    scene.not_ready("PruneHeld").await;
    lasting.remove();
    scene.settle().await;
    scene.ready().await;

    assert!(proxy.requests_since(mark).iter().all(|request| request.method != "DELETE"));
    assert_eq!(scene.hub.list(WIDGET, scene.ns).await, children);
}

#[tokio::test]
async fn deleting_a_roll_out_needs_confirming_only_past_ten_clusters() {
    let scene = Scene::new("delete").await;
    for number in 0..10 {
        scene.join(&format!("c{number}"), json!({})).await;
    }
    for count in [10, 11] {
        scene.create(json!({"waves": [{"name": "all", "maxParallel": "100%"}]})).await;
        eventually("all children", async || scene.children().await.len() == count).await;
        scene.hub.delete(ROLLOUT, scene.ns, APP).await;
        if count > 10 {
            let message = scene.not_ready("PruneHeld").await;
            assert_eq!(scene.children().await.len(), count);
            scene.obey(&message).await;
        }
        scene.hub.wait_gone(ROLLOUT, scene.ns, APP).await;
        assert_eq!((scene.children().await, scene.hub.names("Secret", scene.ns).await), (vec![], vec![]));
        scene.join("eleventh", json!({})).await;
    }
}

#[tokio::test]
async fn orphan_keeps_the_children_for_a_successor_that_adopts() {
    let scene = Scene::rolled_out("orphan", json!({"deletionPolicy": "Orphan"})).await;
    scene.hub.delete(ROLLOUT, scene.ns, APP).await;
    scene.hub.wait_gone(ROLLOUT, scene.ns, APP).await;
    assert!(scene.sized("west", 1).await["metadata"]["annotations"]["fitout.dev/owner"].is_null());

    scene.create(json!({"adopt": true})).await;
    scene.ready().await;
    let west = scene.sized("west", 1).await["metadata"].take();
    assert!(west["annotations"]["fitout.dev/owner"].is_string());
    assert_eq!(west["generation"], 1);
}
