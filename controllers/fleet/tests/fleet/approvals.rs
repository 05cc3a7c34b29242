//! An approval opens one wave of one attempt.

use fitout_testkit::json;

use crate::scene::{APP, ROLLOUT, Scene, State, assert_has, canary, refusal};

const APPROVE: &str = "fitout.dev/approve";

#[tokio::test]
async fn an_approval_is_used_up_and_recorded() {
    let scene = Scene::rolled_out("used-up", json!({})).await;
    let (hub, ns, first) = (scene.hub, scene.ns, scene.revision().await);
    let waves = |soak| json!([canary(soak), {"name": "prod", "approval": true}]);
    scene.edit(json!({"template": {"spec": {"size": 2}}, "waves": waves("60m")})).await;
    scene.report("east", 2, State::Ready).await;
    scene.not_ready("Soaking").await;
    let second = scene.revision().await;
    scene.annotate(APPROVE, &format!("prod@{second}")).await;
    assert_has(&hub.wait_event(ROLLOUT, ns, APP, "Approved").await, &["wave prod", &second]);
    assert!(hub.wait_exists(ROLLOUT, ns, APP).await["metadata"]["annotations"][APPROVE].is_null());
    assert_has(&scene.fitout("rollout approve app prod").await.success(), &["Already approved"]);

    scene.resize(1).await;
    scene.finish(&["east"], 1).await;
    assert_has(&refusal(scene.fitout("rollout approve app prod").await), &["passed every wave already"]);
    // One that is handed in between two attempts is not saved up either.
    scene.annotate(APPROVE, &format!("prod@{second}")).await;
    hub.wait_event(ROLLOUT, ns, APP, "ApprovalIgnored").await;

    scene.edit(json!({"template": {"spec": {"size": 2}}, "waves": waves("0s")})).await;
    scene.report("east", 2, State::Ready).await;
    let command = format!("fitout rollout approve -n {ns} app prod --revision {second}");
    assert_has(&scene.not_ready("AwaitingApproval").await, &[&command]);

    scene.annotate(APPROVE, "prod, prdo@x").await;
    scene.noted(&format!("prod approves nothing, because it names no revision. Write prod@{second}")).await;
    scene.noted("prdo@x approves nothing, because there is no such wave").await;
    let mistakes = [
        ("app prdo".to_owned(), "did you mean `prod`?"),
        ("app canary".into(), "asks for no approval"),
        ("ap prod".into(), "did you mean `app`?"),
        (format!("app prod --revision {first}"), "and not at"),
    ];
    for (words, cause) in mistakes {
        assert_has(&refusal(scene.fitout(&format!("rollout approve {words}")).await), &[cause]);
    }
    assert_eq!(scene.size("west").await, Some(1));

    // The same annotation as before counts when it is given again.
    scene.annotate(APPROVE, &format!("prod@{second}")).await;
    scene.finish(&["west"], 2).await;
}
