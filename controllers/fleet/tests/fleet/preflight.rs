//! Faults that are named before any cluster is touched.

use fitout_testkit::{Value, json};

use crate::scene::{APP, Scene, State, WIDGET, assert_has, canary, rollout, waves};

#[tokio::test]
async fn a_fault_in_the_last_wave_keeps_a_change_from_the_canary_too() {
    let scene = Scene::rolled_out("refused", json!({"template": {"spec": {"colour": "red"}}})).await;
    let before = scene.hub.list(WIDGET, scene.ns).await;
    let not_canary = json!({"matchExpressions": [{"key": "ring", "operator": "DoesNotExist"}]});
    let cases: [(Value, &[&str]); 6] = [
        (json!({"size": 11}), &["for west, the server refuses the Widget", "spec.size", "10"]),
        (json!({"sise": 2}), &["for west, the server refuses", "sise"]),
        (json!({"colour": "blue"}), &["for west, the server refuses", "it is for good"]),
        (json!({"words": ["${cluster.labels.area}"]}), &["for west, spec.words[0] needs the label area"]),
        (json!({"words": ["${cluster.nmae}"]}), &["unknown ${cluster.nmae}"]),
        (json!({"words": ["${cluster.name"]}), &["not closed"]),
    ];
    for (patch, parts) in cases {
        let overrides = json!([{"clusterSelector": not_canary, "spec": patch}]);
        scene.edit(json!({"template": {"spec": {"size": 2}}, "overrides": overrides})).await;
        assert_has(&scene.not_ready("InvalidTemplate").await, parts);
        assert_eq!(waves(&scene.status().await), ["canary Pending 0/0/0/1", "rest Pending 0/0/1/1"]);
        assert_eq!(scene.hub.list(WIDGET, scene.ns).await, before);
    }
}

#[tokio::test]
async fn a_missing_label_fails_only_that_child_and_adding_it_mends_that() {
    let scene = Scene::new("label").await;
    scene.join("east", json!({"ring": "canary"})).await;
    scene.join("west", json!({})).await;
    scene.create(json!({"template": {"spec": {"words": ["${cluster.labels.ring}"]}}})).await;
    assert_has(&scene.not_ready("InvalidTemplate").await, &["for west", "the label ring"]);
    assert!(scene.children().await.is_empty());

    scene.edit(json!({"maxFailures": 1})).await;
    scene.report("east", 1, State::Ready).await;
    assert_has(&scene.not_ready("Unproven").await, &["wave rest", "no valid child"]);
    scene.noted("for west, spec.words[0] needs the label ring").await;
    scene.label("west", json!({"ring": "main"})).await;
    scene.finish(&["west"], 1).await;
}

#[tokio::test]
async fn a_selector_that_matches_nothing_is_named() {
    let scene = Scene::new("nothing").await;
    scene.create(json!({})).await;
    assert_has(&scene.not_ready("NoClusters").await, &["spec.clusterSelector matches no TargetCluster"]);

    scene.join("west", json!({})).await;
    assert_has(&scene.not_ready("Unproven").await, &["wave canary selects no cluster"]);
    let broken = json!({"name": "moon", "clusterSelector": {"matchExpressions": [{"key": "a", "operator": "Is"}]}});
    scene.edit(json!({"waves": [canary("0s"), broken]})).await;
    assert_has(&scene.not_ready("InvalidSpec").await, &["spec.waves[1].clusterSelector"]);
    assert!(scene.children().await.is_empty());

    scene.join("east", json!({"ring": "canary"})).await;
    let moon = json!({"name": "moon", "clusterSelector": {"matchLabels": {"area": "moon"}}});
    scene.edit(json!({"waves": [canary("0s"), moon]})).await;
    scene.sized("east", 1).await;
    assert_eq!(waves(&scene.status().await)[1], "moon Empty 0/0/0/0");
    assert_eq!(scene.finish(&["east", "west"], 1).await["notes"], json!(["waves that select no cluster: moon"]));
}

#[tokio::test]
async fn an_object_in_the_way_is_named_and_taken_only_with_adopt() {
    let scene = Scene::new("in-the-way").await;
    scene.join("east", json!({"ring": "canary"})).await;
    scene.join("west", json!({})).await;
    let spec = json!({"clusterRef": {"name": "west"}, "size": 7});
    let own = json!({"apiVersion": "fitout.dev/v1", "kind": WIDGET, "metadata": {"name": "app-west"}, "spec": spec});
    scene.hub.apply(scene.ns, own).await;
    scene.create(json!({})).await;
    assert_has(&scene.not_ready("InvalidTemplate").await, &["app-west exists and has no owner mark", "spec.adopt"]);
    assert_eq!(scene.children().await, ["app-west"]);

    scene.edit(json!({"adopt": true})).await;
    scene.sized("east", 1).await;
    scene.settle().await;
    assert_eq!(scene.size("west").await, Some(7));
    scene.finish(&["east", "west"], 1).await;
}

#[tokio::test]
async fn admission_refuses_what_it_can_see() {
    let scene = Scene::new("admission").await;
    let patch = |spec: Value| json!({"overrides": [{"clusterSelector": {}, "spec": spec}]});
    let cases = [
        (json!({"template": {"spec": {"suspend": false}}}), "suspend is not rolled out"),
        (patch(json!({"suspend": true})), "suspend is not rolled out"),
        (patch(json!({"clusterRef": {"name": "east"}})), "clusterRef is set for each child"),
        (json!({"waves": [canary("1s"), canary("2s")]}), "same name"),
        (json!({"waves": [canary("soon")]}), "soak"),
        (json!({"waves": [{"name": "rest", "clusterSelector": {}}]}), "rest is the wave"),
        (json!({"waves": [{"name": "all", "maxParallel": 0}]}), "maxParallel"),
        (json!({"waves": [{"name": "all", "maxParallel": "0%"}]}), "maxParallel"),
        (json!({"progressDeadline": "0s"}), "longer than 0s"),
        (json!({"maxFailures": -1}), "maxFailures"),
    ];
    for (spec, cause) in cases {
        assert_has(&scene.hub.try_apply(scene.ns, rollout(APP, spec)).await.unwrap_err().message, &[cause]);
    }
    scene.create(json!({"waves": [{"name": "all", "maxParallel": 3, "soak": "1h30m"}]})).await;
    scene.not_ready("NoClusters").await;
    let other_kind = rollout(APP, json!({"template": {"kind": "ManagedResource"}}));
    assert_has(&scene.hub.try_apply(scene.ns, other_kind).await.unwrap_err().message, &["cannot be changed"]);
}

#[tokio::test]
async fn a_template_too_large_to_keep_for_a_rollback_is_not_begun() {
    let scene = Scene::new("large").await;
    scene.join("east", json!({"ring": "canary"})).await;
    scene.create(json!({"template": {"spec": {"words": ["x".repeat(1001 << 10)]}}})).await;
    assert_has(&scene.not_ready("LimitExceeded").await, &["1,000 KiB"]);
    assert!(scene.children().await.is_empty());
}
