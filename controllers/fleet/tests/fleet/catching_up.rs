//! There is no way round a wave for a cluster that is unreachable, suspended or frozen.

use fitout_testkit::json;

use crate::scene::{Scene, State, assert_has, canary, obey_fitout, waves};

const LAST: [&str; 5] = ["a", "b", "c", "d", "e"];

/// A canary, and five clusters that change one at a time.
async fn six_clusters(name: &str) -> Scene {
    let scene = Scene::new(name).await;
    scene.join("east", json!({"ring": "canary"})).await;
    for cluster in LAST {
        scene.join(cluster, json!({})).await;
    }
    scene.create(json!({"waves": [canary("0s"), {"name": "last", "maxParallel": 1}]})).await;
    scene.finish(&[&["east"][..], &LAST].concat(), 1).await;
    scene
}

async fn sizes(scene: &Scene) -> Vec<i64> {
    scene.settle().await;
    futures::future::join_all(LAST.map(|cluster| scene.size(cluster))).await.into_iter().flatten().collect()
}

#[tokio::test]
async fn a_wave_of_suspended_children_has_not_passed_and_stops_at_its_first_failure() {
    let scene = six_clusters("all-suspended").await;
    for cluster in LAST {
        scene.suspend_child(cluster, true).await;
    }
    scene.resize(2).await;
    scene.report("east", 2, State::Ready).await;
    assert_has(&scene.not_ready("Unproven").await, &["wave last"]);
    assert_eq!(waves(&scene.status().await), ["canary Done 1/1/0/1", "last Unproven 0/0/0/5"]);

    for cluster in LAST {
        scene.suspend_child(cluster, false).await;
    }
    scene.report("a", 2, State::Stalled).await;
    for cluster in ["a", "east"] {
        scene.report(cluster, 1, State::Ready).await;
    }
    assert_has(&scene.not_ready("RolledBack").await, &["a stalled"]);
    assert_eq!(sizes(&scene).await, [1; 5]);
    // Suspending and resuming are all that happened to the others.
    assert_eq!(scene.sized("b", 1).await["metadata"]["generation"], 3);
}

#[tokio::test]
async fn clusters_catch_up_within_max_parallel_and_max_failures() {
    let scene = six_clusters("late").await;
    for cluster in ["b", "c", "d"] {
        scene.set_reachable(cluster, false).await;
    }
    let suspend =
        async |is: bool| scene.hub.patch("TargetCluster", scene.ns, "e", json!({"spec": {"suspend": is}})).await;
    suspend(true).await;
    scene.resize(2).await;
    let status = scene.finish(&["east", "a"], 2).await;
    assert_eq!(status["notes"], json!(["unreachable or suspended, and to catch up on their return: b, c, d, e"]));
    assert_eq!(status["failed"], 0);

    for cluster in ["b", "c", "d"] {
        scene.set_reachable(cluster, true).await;
    }
    suspend(false).await;
    scene.sized("b", 2).await;
    assert_eq!(sizes(&scene).await, [2, 2, 1, 1, 1]);
    scene.report("b", 2, State::Stalled).await;
    let message = scene.not_ready("Degraded").await;
    assert_has(&message, &["b (Unhealthy", "stay behind: c, d, e", "fitout rollout undo"]);
    assert_eq!(sizes(&scene).await, [2, 2, 1, 1, 1]);

    obey_fitout(scene.hub, &message).await;
    scene.finish(&["c", "d", "e", "b"], 2).await;
}

#[tokio::test]
async fn a_frozen_cluster_makes_its_wave_wait_and_never_fails() {
    let scene = Scene::rolled_out("frozen", json!({})).await;
    scene.join("north", json!({"ring": "canary"})).await;
    scene.finish(&["north"], 1).await;
    scene.freeze("north", true).await;
    scene.resize(2).await;
    scene.report("east", 2, State::Ready).await;
    assert_has(&scene.not_ready("Frozen").await, &["wave canary", "north"]);
    assert_eq!(waves(&scene.status().await), ["canary Frozen 1/1/0/2", "rest Pending 0/0/0/1"]);
    assert_eq!((scene.size("north").await, scene.size("west").await), (Some(1), Some(1)));

    // This time the change has reached its child already.
    scene.freeze("north", false).await;
    scene.report("north", 2, State::Unready).await;
    scene.freeze("north", true).await;
    scene.not_ready("Frozen").await;
    scene.set_clock(600);
    scene.report("north", 2, State::Stalled).await;
    scene.settle().await;
    scene.not_ready("Frozen").await;
    assert_eq!(scene.status().await["failed"], 0);

    scene.report("north", 2, State::Ready).await;
    scene.finish(&["west"], 2).await;
}
