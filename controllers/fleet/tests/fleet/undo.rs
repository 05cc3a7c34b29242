//! The history, and the ways back to a revision in it.

use fitout_testkit::{Value, json};

use crate::scene::{APP, ROLLOUT, Scene, State, assert_has, canary, outcomes, refusal};

const BOTH: [&str; 2] = ["east", "west"];

/// Sizes 1, 2 and 3 have passed. Then the waves get a soak and an approval that no test waits for.
async fn three_revisions(name: &str) -> (Scene, Vec<String>) {
    let scene = Scene::rolled_out(name, json!({})).await;
    let mut revisions = vec![scene.revision().await];
    for size in [2, 3] {
        scene.resize(size).await;
        scene.finish(&BOTH, size).await;
        revisions.push(scene.revision().await);
    }
    scene.edit(json!({"waves": [canary("60m"), {"name": "prod", "approval": true}]})).await;
    scene.ready().await;
    (scene, revisions)
}

#[tokio::test]
async fn a_revert_to_the_previous_good_revision_is_at_once_and_any_other_goes_through_the_waves() {
    let (scene, _) = three_revisions("revert").await;
    scene.resize(1).await;
    scene.report("east", 1, State::Ready).await;
    scene.not_ready("Soaking").await;
    assert_eq!(scene.size("west").await, Some(3));
    scene.resize(3).await;
    scene.finish(&["east"], 3).await;

    scene.resize(2).await;
    let status = scene.finish(&["west", "east"], 2).await;
    assert_eq!(outcomes(&status), ["Passed", "Undone", "Passed"]);

    scene.resize(3).await;
    scene.report("east", 3, State::Ready).await;
    scene.not_ready("Soaking").await;
    assert_eq!(scene.size("west").await, Some(2));
}

#[tokio::test]
async fn an_undo_needs_no_wave_and_stays_in_force_until_the_spec_changes_or_a_retry() {
    let (mut scene, revisions) = three_revisions("undo").await;
    let [one, two, three] = &revisions[..] else { unreachable!() };
    assert_has(&refusal(scene.fitout("rollout retry app").await), &["has failed nowhere"]);
    assert_has(&refusal(scene.fitout("rollout undo app --to 0123").await), &["not a revision", one, two]);
    assert_has(&refusal(scene.fitout(&format!("rollout undo app --to {three}")).await), &["itself"]);
    // It was asked of a revision that the spec has left since.
    scene.annotate("fitout.dev/undo", &format!("{two}..{one}")).await;
    assert_has(&scene.hub.wait_event(ROLLOUT, scene.ns, APP, "UndoRefused").await, &[three]);

    let children =
        async { _ = tokio::join!(scene.report("west", 2, State::Ready), scene.report("east", 2, State::Ready)) };
    let (undone, ()) = tokio::join!(scene.fitout("rollout undo app"), children);
    assert_has(&undone.success(), &[&format!("from revision {three} to {two}")]);
    let history = scene.fitout("rollout history fleetrollout/app").await.success();
    let rows = Vec::from_iter(history.lines().map(|line| Vec::from_iter(line.split_whitespace().take(3)).join(" ")));
    let expected = ["REVISION IS OUTCOME", &format!("{three} spec Undone"), &format!("{two} good Passed")];
    assert_eq!(rows[..3], expected);

    // A GitOps tool puts its own copy back, with other waves, while the controller loses all that it can.
    let mut from_git = scene.hub.wait_exists(ROLLOUT, scene.ns, APP).await["spec"].take();
    from_git["waves"][0]["soak"] = json!("30m");
    scene.hub.patch(ROLLOUT, scene.ns, APP, json!({"metadata": {"annotations": null}, "spec": from_git})).await;
    scene.lose_status(APP).await;
    assert_has(&scene.not_ready("RolledBack").await, &["was undone"]);
    assert_has(&refusal(scene.fitout("rollout approve app prod").await), &["was undone", "rollout retry"]);
    assert_eq!((scene.size("east").await, scene.size("west").await), (Some(2), Some(2)));

    scene.fitout(&format!("rollout undo app --to {one} --no-wait")).await.success();
    for cluster in BOTH {
        scene.report(cluster, 1, State::Ready).await;
    }
    assert_has(&scene.not_ready("RolledBack").await, &[one]);
    assert_has(&refusal(scene.fitout(&format!("rollout undo app --to {two}")).await), &["not a revision"]);
    let listed: Value = serde_json::from_str(&scene.fitout("rollout history app -o json").await.success()).unwrap();
    assert_eq!(outcomes(&json!({"history": listed})), ["Undone", "Undone", "Passed"]);

    scene.fitout("rollout retry app").await.success();
    scene.report("east", 3, State::Ready).await;
    scene.not_ready("Soaking").await;
    assert_eq!(scene.size("west").await, Some(1));
}
