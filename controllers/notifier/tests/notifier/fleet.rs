//! A roll-out through its wrong turns, with the real `fleet`, `cluster` and `managed-resource` controllers.

use fitout_testkit::{Controller, Proxy, Value, json, programs::workspace_binary, run, target};

use crate::scene::{SLACK, Scene, assert_has, paragraphs};

const ROLLOUT: &str = "FleetRollout";

fn rollout(ns: &str, data: &Value, approval: bool) -> Value {
    let map =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "of-${cluster.name}"}, "data": data});
    json!({
        "apiVersion": "fitout.dev/v1alpha1",
        "kind": ROLLOUT,
        "metadata": {"name": "app"},
        "spec": {
            "clusterSelector": {"matchLabels": {"tier": "prod"}},
            "template": {"kind": "ManagedResource", "spec": {"targetNamespace": ns, "objects": [map]}},
            "waves": [
                {"name": "canary", "clusterSelector": {"matchLabels": {"ring": "east"}}},
                {"name": "europe", "approval": approval},
            ],
        },
    })
}

/// Runs the command in a message, as a user would paste it.
async fn obey(scene: &Scene, command: &str, more: &[&str]) {
    let arguments = command.strip_prefix("fitout ").unwrap().split(' ');
    run(scene.hub.command(workspace_binary("fitout")).args(arguments).args(more)).await.success();
}

#[tokio::test]
async fn each_turn_of_a_roll_out_is_one_message_whose_command_moves_it_on() {
    let (scene, target) = tokio::join!(Scene::start("fleet", |builder| builder), target());
    let Scene { hub, ns, .. } = scene;
    let start = |name: &str| Controller::start(workspace_binary(&format!("fitout-{name}")), hub, ns);
    let _clusters = start("cluster").await;
    let (_fleet, sets) = tokio::join!(start("fleet"), start("managed-resource"));
    target.create_namespace(ns).await;
    let (east, west) = tokio::join!(Proxy::start(target), Proxy::start(target));
    for (name, proxy) in [("east", &east), ("west", &west)] {
        sets.register_target_via(name, proxy).await;
        hub.patch("TargetCluster", ns, name, json!({"metadata": {"labels": {"tier": "prod", "ring": name}}})).await;
    }
    hub.apply(ns, rollout(ns, &json!({"level": "info"}), false)).await;
    hub.wait_ready(ROLLOUT, ns, "app").await;
    // A fault has to show in two surveys, so a child that fails just before its rollback is no news.
    scene.apply(SLACK, json!({"groupWaitSeconds": 7})).await;
    let mut count = 0;
    let mut next = async |title: &str| {
        count += 1;
        let message = paragraphs(&scene.message("slack", count).await);
        assert_eq!(message[0], title, "{message:?}");
        message
    };

    hub.wait_ready("Notifier", ns, "slack").await;
    obey(&scene, &format!("fitout reconcile notifier/slack -n {ns}"), &[]).await;
    next("This is a test of the Notifier").await;

    hub.apply(ns, rollout(ns, &json!({"no such key": ""}), false)).await;
    let message = next("FleetRollout app was rolled back").await;
    assert_has(&message[1], &["RolledBack", "wave canary", "no such key"]);
    assert_eq!(message[2], format!("fitout rollout retry app -n {ns}"));

    hub.apply(ns, rollout(ns, &json!({"level": "debug"}), true)).await;
    let message = next("FleetRollout app awaits approval").await;
    assert_has(&message[2], &["fitout rollout approve app europe"]);
    obey(&scene, &message[2], &[]).await;
    next("FleetRollout app has recovered").await;
    assert_eq!(target.wait_exists("ConfigMap", ns, "of-west").await["data"]["level"], "debug");

    west.refuse().await;
    let message = next("TargetCluster west is out of reach").await;
    assert_has(&message[1], &["ClusterUnreachable"]);
    west.resume();
    obey(&scene, &message[2], &[]).await;
    next("TargetCluster west has recovered").await;

    hub.patch("TargetCluster", ns, "west", json!({"metadata": {"labels": {"tier": null}}})).await;
    let message = next("FleetRollout app holds a deletion").await;
    assert_has(&message[1], &["west no longer matches", "app-west"]);
    obey(&scene, &message[2], &["--yes"]).await;
    target.wait_gone("ConfigMap", ns, "of-west").await;
    next("FleetRollout app has recovered").await;
    assert_eq!(scene.receiver.requests().len(), 8);
}
