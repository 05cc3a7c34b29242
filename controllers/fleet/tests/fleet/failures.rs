//! What counts as a failure, and what follows from one.

use fitout_testkit::json;

use crate::scene::{Scene, State, assert_has, canary, obey_fitout, outcomes, waves};

#[tokio::test]
async fn a_child_that_is_not_ready_by_the_deadline_has_failed() {
    let scene = Scene::rolled_out("deadline", json!({})).await;
    scene.resize(2).await;
    scene.report("east", 2, State::Unready).await;
    scene.settle().await;
    assert_has(&scene.not_ready("Progressing").await, &["wave canary: 0 of 1", "east (Progressing: waiting for pods)"]);

    scene.set_clock(11);
    assert_has(&scene.not_ready("RollingBack").await, &["east was not ready within 10m", "waiting for pods"]);
    scene.report("east", 1, State::Ready).await;
    scene.not_ready("RolledBack").await;
    assert_eq!(scene.sized("west", 1).await["metadata"]["generation"], 1);
}

#[tokio::test]
async fn a_lapse_during_the_soak_is_a_failure_even_between_two_looks() {
    let scene = Scene::rolled_out("lapse", json!({})).await;
    for (size, lapse, cause) in [(2, State::Unready, "turned unready"), (3, State::ReadyAgain, "was unready")] {
        scene.edit(json!({"template": {"spec": {"size": size}}, "waves": [canary("60m")]})).await;
        scene.report("east", size, State::Ready).await;
        scene.not_ready("Soaking").await;
        scene.report("east", size, lapse).await;
        scene.report("east", 1, State::Ready).await;
        assert_has(&scene.not_ready("RolledBack").await, &[&format!("east {cause} during the soak")]);
    }
}

#[tokio::test]
async fn a_failure_in_a_later_wave_rolls_back_the_earlier_too() {
    let scene = Scene::rolled_out("later", json!({})).await;
    scene.resize(2).await;
    scene.report("east", 2, State::Ready).await;
    scene.report("west", 2, State::Stalled).await;
    scene.report("east", 1, State::Ready).await;
    scene.report("west", 1, State::Stalled).await;
    assert_has(&scene.not_ready("RollbackFailed").await, &["at wave rest", "west stalled", "west is not ready"]);
    let status = scene.status().await;
    assert_eq!(waves(&status), ["canary RolledBack 0/0/0/1", "rest RollbackFailed 0/0/1/1"]);
    assert_eq!(outcomes(&status), ["RollbackFailed", "Passed"]);

    scene.report("west", 1, State::Ready).await;
    scene.not_ready("RolledBack").await;
    assert_eq!(outcomes(&scene.status().await), ["RolledBack", "Passed"]);
}

#[tokio::test]
async fn pause_leaves_the_bad_revision_in_place_and_gives_a_newcomer_the_good_one() {
    let scene = Scene::rolled_out("pause", json!({"onFailure": "Pause"})).await;
    scene.resize(2).await;
    scene.report("east", 2, State::Stalled).await;
    assert_has(&scene.not_ready("Paused").await, &["east stalled (Unhealthy: it crashes)", "fitout rollout undo"]);

    scene.join("north", json!({"ring": "canary"})).await;
    scene.report("north", 1, State::Ready).await;
    assert_eq!((scene.size("east").await, scene.size("west").await), (Some(2), Some(1)));

    scene.edit(json!({"onFailure": "Rollback"})).await;
    scene.report("east", 1, State::Ready).await;
    scene.not_ready("RolledBack").await;
}

#[tokio::test]
async fn with_no_good_revision_it_pauses_and_a_retry_gives_the_stalled_child_time() {
    let scene = Scene::new("first").await;
    scene.join("east", json!({"ring": "canary"})).await;
    scene.join("west", json!({})).await;
    scene.create(json!({})).await;
    scene.report("east", 1, State::Stalled).await;
    let message = scene.not_ready("Paused").await;
    assert_has(&message, &["no good revision", "fitout rollout retry"]);
    assert_eq!(waves(&scene.status().await), ["canary Failed 1/0/1/1", "rest Pending 0/0/0/1"]);

    obey_fitout(scene.hub, &message).await;
    scene.settle().await;
    scene.not_ready("Progressing").await;
    assert!(scene.sized("east", 1).await["metadata"]["annotations"]["fitout.dev/reconcile"].is_string());
    assert_eq!(scene.children().await, ["app-east"]);
    scene.finish(&["east", "west"], 1).await;
}

#[tokio::test]
async fn failures_within_the_limit_are_reported_and_a_finished_roll_out_is_not_rolled_back() {
    let scene = Scene::rolled_out("tolerated", json!({"maxFailures": 1})).await;
    scene.resize(2).await;
    scene.report("east", 2, State::Ready).await;
    scene.report("west", 2, State::Stalled).await;
    assert_has(&scene.not_ready("Degraded").await, &["1 of 2", "west (Unhealthy: it crashes)"]);

    scene.report("east", 2, State::Stalled).await;
    scene.settle().await;
    assert_has(&scene.not_ready("Degraded").await, &["0 of 2"]);
    scene.finish(&["east", "west"], 2).await;
}

#[tokio::test]
async fn a_lapse_while_the_controller_is_down_only_starts_the_soak_over() {
    let mut scene = Scene::rolled_out("unseen", json!({})).await;
    scene.edit(json!({"template": {"spec": {"size": 2}}, "waves": [canary("60m")]})).await;
    scene.report("east", 2, State::Ready).await;
    scene.not_ready("Soaking").await;
    scene.set_clock(40);
    scene.wait_clock_recorded().await;

    scene.fleet.kill();
    scene.report("east", 2, State::ReadyAgain).await;
    scene.fleet.restart().await;
    scene.settle().await;
    scene.set_clock(70);
    scene.wait_clock_recorded().await;
    scene.not_ready("Soaking").await;
    assert_eq!(scene.size("west").await, Some(1));

    scene.set_clock(101);
    scene.finish(&["west"], 2).await;
}

#[tokio::test]
async fn a_cluster_that_goes_down_after_its_change_has_failed_and_is_rolled_back_while_down() {
    let scene = Scene::rolled_out("went-down", json!({})).await;
    scene.resize(2).await;
    scene.sized("east", 2).await;
    scene.set_reachable("east", false).await;
    scene.settle().await;
    scene.set_clock(11);
    scene.sized("east", 1).await;
    assert_has(&scene.not_ready("RollbackFailed").await, &["east was not ready within 10m", "east is unreachable"]);
    scene.set_reachable("east", true).await;
    scene.report("east", 1, State::Ready).await;
    scene.not_ready("RolledBack").await;
}
