//! The event logger's image, which is both the controller and the agent.

use fitout_e2e::settings;
use fitout_testkit::{json, target};

use crate::hub;
use crate::pod::Pod;

#[tokio::test]
async fn the_agent_prints_a_targets_event_from_the_controllers_image() {
    let (hub, east) = tokio::join!(hub(), target());
    let ns = hub.namespace("agent").await;
    east.create_namespace(ns).await;
    let _controller = Pod::of_chart(hub, ns, "event-logger").await;
    hub.register_target(ns, "east", east.kubeconfig()).await;
    let spec = json!({"clusterRef": {"name": "east"}, "namespaces": [ns]});
    let metadata = json!({"name": "events"});
    hub.apply(
        ns,
        json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "EventLogger", "metadata": metadata, "spec": spec}),
    )
    .await;
    let deployment = hub.wait_exists("Deployment", ns, "events").await;
    assert_eq!(
        deployment["spec"]["template"]["spec"]["containers"][0]["image"],
        settings::controller_image("event-logger")
    );

    let agent = Pod::start(hub, ns, "events").await;
    let about = json!({"kind": "Pod", "namespace": ns, "name": "web"});
    let event =
        json!({"apiVersion": "v1", "kind": "Event", "metadata": metadata, "involvedObject": about, "reason": "Seen"});
    east.create(ns, event).await;
    let line = agent.container.wait_json("the Event's line", |line| line["reason"] == "Seen").await;
    assert_eq!((&line["cluster"], &line["object"]), (&json!("east"), &json!("Pod/web")));
    assert_eq!(agent.terminate().await, 0);
}
