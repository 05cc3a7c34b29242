//! A roll-out gives nobody more than they could get by creating its children themselves.

use fitout_testkit::{Value, json};

use crate::scene::{APP, ROLLOUT, Scene, WIDGET, assert_has, rollout};

#[tokio::test]
async fn only_fitout_kinds_with_a_cluster_ref_can_be_rolled_out() {
    let scene = Scene::new("kinds").await;
    scene.join("east", json!({"ring": "canary"})).await;
    let cluster = json!({"size": null, "kubeconfigSecretRef": {"name": "any"}});
    let cases = [
        ("secret", json!({"kind": "Secret"}), "UnknownKind", "no kind Secret in the category fitout"),
        ("group", json!({"kind": WIDGET, "apiVersion": "apps/v1"}), "UnknownKind", "no kind Widget"),
        ("cluster", json!({"kind": "TargetCluster", "spec": cluster}), "InvalidTemplate", "has no clusterRef"),
    ];
    for (name, template, reason, cause) in cases {
        scene.hub.apply(scene.ns, rollout(name, json!({"template": template}))).await;
        assert_has(&scene.hub.wait_stalled(ROLLOUT, scene.ns, name, reason).await, &[cause]);
    }
    assert_eq!(scene.hub.names("TargetCluster", scene.ns).await, ["east"]);
}

#[tokio::test]
async fn clusters_and_children_are_those_of_its_own_namespace() {
    let scene = Scene::with("tenant", |builder| builder.flag("--namespace", "default")).await;
    scene.join("east", json!({"ring": "canary"})).await;
    let elsewhere = scene.hub.namespace("elsewhere").await;
    scene.hub.register_target(elsewhere, "west", "none").await;
    scene.create(json!({"clusterSelector": {"matchLabels": null}})).await;
    assert_eq!(scene.finish(&["east"], 1).await["total"], 1);
    assert!(scene.hub.names(WIDGET, elsewhere).await.is_empty());
}

#[tokio::test]
async fn state_from_a_newer_release_stops_the_roll_out() {
    let scene = Scene::rolled_out("newer", json!({})).await;
    let secret = format!("{APP}.fleetrollout.progress");
    let mut state: Value = serde_json::from_str(&scene.hub.secret_value(scene.ns, &secret, "state").await).unwrap();
    state["version"] = json!("3");
    scene.hub.patch("Secret", scene.ns, &secret, json!({"stringData": {"state": state.to_string()}})).await;
    scene.resize(2).await;
    assert_has(&scene.not_ready("UnreadableState").await, &[&secret]);
    assert_eq!(scene.size("east").await, Some(1));
}
