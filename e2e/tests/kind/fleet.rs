//! A roll-out to two clusters: the target is the canary, and the hub is the rest.

use fitout_e2e::{assert_has, settings};
use fitout_testkit::{Value, json};

use crate::lab::{EAST, Lab};
use crate::objects::deployment;
use crate::site::{image, is_ready};

const KIND: &str = "FleetRollout";

fn rollout(ns: &str, image: &str, deadline: &str) -> Value {
    json!({
        "clusterSelector": {},
        "template": {"kind": "ManagedResource", "spec": {"targetNamespace": ns, "objects": [deployment("web", image)]}},
        "waves": [{"name": "canary", "clusterSelector": {"matchLabels": {"site": EAST}}}],
        "progressDeadline": deadline,
    })
}

#[tokio::test]
async fn an_image_that_cannot_start_is_rolled_back_at_the_canary_while_the_old_pod_serves() {
    let lab = Lab::shared("fleet").await;
    let (Lab { hub, target, ns, .. }, good) = (&lab, settings::stand_in_image());
    lab.register("west", hub).await;
    lab.apply(KIND, "web", rollout(ns, &good, "10m")).await;
    hub.wait_ready(KIND, ns, "web").await;
    let canary = target.wait_pod("Deployment", ns, "web", is_ready).await;
    let rest = hub.wait_pod("Deployment", ns, "web", is_ready).await;

    lab.apply(KIND, "web", rollout(ns, "localhost/no-such-image:1", "45s")).await;
    let message = hub.wait_stalled(KIND, ns, "web", "RolledBack").await;
    assert_has(&message, "failed at wave canary");
    assert_has(&message, EAST);
    let events = target.list("Event", ns).await;
    assert!(events.iter().any(|event| event["reason"] == "ErrImageNeverPull"), "no pod tried the image: {events:#?}");

    hub.wait_ready("ManagedResource", ns, "web-east").await;
    target.wait_pod("Deployment", ns, "web", |pod| image(pod) == good).await;
    target.assert_undisturbed(&canary).await;
    hub.assert_undisturbed(&rest).await;
    assert_eq!(hub.wait_exists("Deployment", ns, "web").await["metadata"]["generation"], 1);
    lab.finish().await;
}
