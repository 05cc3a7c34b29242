//! The agent's pod.

use fitout_testkit::{Value, json};

use crate::lab::{EAST, Lab};
use crate::objects::event;
use crate::site::{is_ready, name};

#[tokio::test]
async fn an_event_on_the_target_is_a_line_of_the_agents_pod_and_a_new_pod_does_not_repeat_it() {
    let lab = Lab::shared("events").await;
    let Lab { hub, target, ns, .. } = lab;
    lab.apply("EventLogger", "events", json!({"clusterRef": {"name": EAST}, "namespaces": [ns]})).await;
    hub.wait_ready("EventLogger", ns, "events").await;
    let first = hub.wait_pod("Deployment", ns, "events", is_ready).await;

    let created = target.create(ns, event(ns, "BeforeTheRestart")).await;
    let line: Value = serde_json::from_str(&hub.wait_log(&first, "BeforeTheRestart").await).unwrap();
    assert_eq!(
        [&line["origin"], &line["cluster"], &line["namespace"], &line["object"]],
        ["target", EAST, ns, "Pod/web"]
    );
    assert_eq!(line["uid"], created["metadata"]["uid"]);

    hub.delete("Pod", ns, name(&first)).await;
    hub.wait_gone("Pod", ns, name(&first)).await;
    target.create(ns, event(ns, "DuringTheRestart")).await;
    let second = hub.wait_pod("Deployment", ns, "events", is_ready).await;
    hub.wait_log(&second, "DuringTheRestart").await;
    let log = hub.kubectl(&["logs", "-n", ns, name(&second)]).await;
    assert!(!log.contains("BeforeTheRestart"), "{log}");
    lab.finish().await;
}
