//! The pace of a roll-out, and what it renders.

use fitout_testkit::{Proxy, hub, json};

use crate::scene::{APP, Scene, State, WIDGET, canary, rollout, waves};

#[tokio::test]
async fn a_wave_changes_a_quarter_of_its_clusters_at_once_rounded_up() {
    let scene = Scene::new("parallel").await;
    for cluster in ["a", "b", "c", "d", "e"] {
        scene.join(cluster, json!({})).await;
    }
    scene.create(json!({"waves": null})).await;
    scene.sized("b", 1).await;
    scene.settle().await;
    assert_eq!(scene.children().await, ["app-a", "app-b"]);

    scene.report("b", 1, State::Ready).await;
    scene.sized("c", 1).await;
    scene.settle().await;
    assert_eq!(scene.children().await, ["app-a", "app-b", "app-c"]);
    assert_eq!(waves(&scene.status().await), ["rest Updating 3/1/0/5"]);
}

#[tokio::test]
async fn a_soak_survives_a_restart_and_the_loss_of_status_but_unobserved_time_is_no_soak() {
    let mut scene = Scene::rolled_out("soak", json!({})).await;
    scene.edit(json!({"template": {"spec": {"size": 2}}, "waves": [canary("60m")]})).await;
    scene.report("east", 2, State::Ready).await;
    scene.not_ready("Soaking").await;
    scene.set_clock(40);
    scene.wait_clock_recorded().await;

    scene.fleet.kill();
    scene.set_clock(1000);
    scene.lose_status(APP).await;
    scene.not_ready("Soaking").await;
    scene.settle().await;
    assert_eq!(scene.size("west").await, Some(1));

    scene.set_clock(1021);
    scene.finish(&["west"], 2).await;
}

#[tokio::test]
async fn an_edit_in_mid_flight_starts_over_at_the_canary_and_a_revert_needs_no_wave() {
    let scene = Scene::rolled_out("edit", json!({})).await;
    scene.resize(2).await;
    scene.report("east", 2, State::Ready).await;
    scene.sized("west", 2).await;

    scene.edit(json!({"template": {"spec": {"size": 3}}, "waves": [canary("60m")]})).await;
    scene.report("east", 3, State::Ready).await;
    scene.not_ready("Soaking").await;
    assert_eq!(scene.size("west").await, Some(2));

    scene.resize(1).await;
    scene.finish(&["west", "east"], 1).await;
}

#[tokio::test]
async fn overrides_apply_in_order_and_only_cluster_references_are_expanded() {
    let scene = Scene::new("render").await;
    scene.join("east", json!({"ring": "canary", "size": "large", "example.com/area": "eu"})).await;
    scene.join("west", json!({"example.com/area": "us"})).await;
    let words = ["${cluster.name}.${cluster.labels.example.com/area}", "$${cluster.name} ${HOME} $$ \"}"];
    let overrides = json!([
        {"clusterSelector": {}, "spec": {"size": 2}},
        {"clusterSelector": {"matchLabels": {"size": "large"}}, "spec": {"size": 3, "colour": null}},
        {"clusterSelector": {"matchLabels": {"size": "huge"}}, "spec": {"size": 4}},
    ]);
    let mut rollout = rollout(APP, json!({"template": {"spec": {"words": words, "colour": "red"}}}));
    rollout["spec"]["overrides"] = overrides;
    scene.hub.apply(scene.ns, rollout).await;

    scene.report("east", 3, State::Ready).await;
    let revision = scene.finish(&["west"], 2).await["revision"].take();
    let literal = "${cluster.name} ${HOME} $$ \"}";
    let east = json!({"clusterRef": {"name": "east"}, "size": 3, "words": ["east.eu", literal]});
    assert_eq!(scene.sized("east", 3).await["spec"], east);
    assert_eq!(scene.sized("west", 2).await["spec"]["colour"], "red");
    scene.noted("overrides that select no cluster: spec.overrides[2]").await;

    scene.label("west", json!({"size": "huge"})).await;
    assert_eq!(scene.finish(&["west"], 4).await["revision"], revision);
}

#[tokio::test]
async fn a_finished_roll_out_writes_nothing_on_restart_and_undoes_drift() {
    let proxy = Proxy::start(hub().await).await;
    let mut scene = Scene::with("silent", |builder| builder.via(&proxy)).await;
    scene.join("east", json!({"ring": "canary"})).await;
    scene.create(json!({})).await;
    scene.finish(&["east"], 1).await;
    scene.settle().await;

    let mark = proxy.mark();
    scene.fleet.restart().await;
    scene.settle().await;
    let requests = proxy.requests_since(mark);
    assert!(requests.iter().all(|request| request.method == "GET"), "{requests:#?}");

    scene.hub.patch(WIDGET, scene.ns, "app-east", json!({"spec": {"size": 9}})).await;
    scene.finish(&["east"], 1).await;
    scene.hub.delete(WIDGET, scene.ns, "app-east").await;
    scene.sized("east", 1).await;
}
