//! A target or a hub that goes away, and comes back.

use fitout_testkit::{Pod, Proxy, json};

use crate::fixture::{BINARY, Fixture, NAME, event, line, text};

#[tokio::test]
async fn while_the_target_is_away_the_hub_is_logged_and_afterwards_nothing_is_missing() {
    let f = Fixture::without_logger("target-away", |builder| builder).await;
    f.apply(json!({"clusterRef": {"name": "east"}, "namespaces": [f.ns], "hubEvents": true})).await;
    let mut agent = f.watching_agent().await;
    f.proxy.refuse().await;
    agent.wait_metric("fitout_event_stream_up", &[("origin", "target")], |up| up == 0.0).await;
    agent.wait_log("cannot read Events").await;
    assert!(agent.http_get("/readyz").await.is_some());

    f.create("away").await;
    f.set_count("away", 2).await;
    f.hub.create(f.ns, event(f.ns, "at-home")).await;
    // The controller's own Events about the EventLogger come too.
    let mut next = async || loop {
        let line = line(&mut agent).await;
        if line["object"] == "Pod/web" {
            let [origin, cluster, reason] = ["origin", "cluster", "reason"].map(|key| text(&line[key]));
            return format!("{origin} {cluster} {reason} {}", line["count"]);
        }
    };
    assert_eq!(next().await, "hub hub at-home 1");
    f.proxy.resume();
    assert_eq!([next().await, next().await], ["target east away 1", "target east away 2"]);
    agent.wait_metric("fitout_event_stream_up", &[("origin", "target")], |up| up == 1.0).await;
}

#[tokio::test]
async fn a_lease_that_is_lost_and_comes_back_repeats_nothing() {
    let f = Fixture::new("hub-away").await;
    let to_hub = Proxy::start(f.hub).await;
    let saved = f.create("saved").await;
    let mut agent = Pod::start_via(BINARY, &to_hub, f.ns, NAME).await;
    f.wait_checkpoint(&saved).await;

    to_hub.refuse().await;
    f.create("unsaved").await;
    agent.wait_log("lost the lease").await;
    f.create("meanwhile").await;
    to_hub.resume();
    assert_eq!(f.rest(&mut agent).await, ["saved 1", "unsaved 1", "meanwhile 1"]);
}
