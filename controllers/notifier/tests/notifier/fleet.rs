//! A roll-out through its wrong turns, with the real `fleet`, `cluster` and `managed-resource` controllers.

use fitout_testkit::{Controller, Proxy, Value, eventually, items, json, programs::workspace_binary, run, target};

use crate::scene::{KIND, SLACK, Scene, assert_has, paragraphs};

const ROLLOUT: &str = "FleetRollout";
const WAIT: u64 = 3600;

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
    scene.apply(SLACK, json!({"groupWaitSeconds": WAIT})).await;
    hub.wait_ready(KIND, ns, "slack").await;
    obey(&scene, &format!("fitout reconcile notifier/slack -n {ns}"), &[]).await;
    assert_eq!(paragraphs(&scene.message("slack", 1).await)[0], "This is a test of the Notifier");

    let (mut count, mut clock) = (1, 0);
    // The wait ends only once the topic is all that is pending. Each tick of the clock spares the test a debounce.
    let mut next = async |topic: &str, title: &str| {
        eventually(&format!("{topic} alone to be pending"), async || {
            clock += 1;
            scene.set_clock(clock);
            let notifier = hub.wait_exists(KIND, ns, "slack").await;
            match items(&notifier, "/status/pending") {
                [only] if only["topic"] == topic && only["objects"] == 1 => Ok(()),
                pending => Err(pending.to_vec()),
            }
        })
        .await;
        (count, clock) = (count + 1, clock + WAIT);
        scene.set_clock(clock);
        let message = paragraphs(&scene.message("slack", count).await);
        assert_eq!(message[0], title, "{message:?}");
        message
    };

    hub.apply(ns, rollout(ns, &json!({"no such key": ""}), false)).await;
    let message = next("RolledBack", "FleetRollout app was rolled back").await;
    assert_has(&message[1], &["RolledBack", "wave canary", "no such key"]);
    assert_eq!(message[2], format!("fitout rollout retry app -n {ns}"));

    hub.apply(ns, rollout(ns, &json!({"level": "debug"}), true)).await;
    let message = next("AwaitingApproval", "FleetRollout app awaits approval").await;
    assert_has(&message[2], &["fitout rollout approve app europe"]);
    obey(&scene, &message[2], &[]).await;
    next("Recovered", "FleetRollout app has recovered").await;
    assert_eq!(target.wait_exists("ConfigMap", ns, "of-west").await["data"]["level"], "debug");

    west.refuse().await;
    let message = next("ClusterLost/ClusterUnreachable", "TargetCluster west is out of reach").await;
    assert_has(&message[1], &["ClusterUnreachable"]);
    west.resume();
    obey(&scene, &message[2], &[]).await;
    next("Recovered", "TargetCluster west has recovered").await;

    hub.patch("TargetCluster", ns, "west", json!({"metadata": {"labels": {"tier": null}}})).await;
    let message = next("DeletionHeld", "FleetRollout app holds a deletion").await;
    assert_has(&message[1], &["west no longer matches", "app-west"]);
    obey(&scene, &message[2], &["--yes"]).await;
    target.wait_gone("ConfigMap", ns, "of-west").await;
    next("Recovered", "FleetRollout app has recovered").await;
    assert_eq!(scene.receiver.requests().len(), 8);
}
