//! A position that the server no longer has history for.

use fitout_testkit::{Request, Value, json};

use crate::fixture::{
    CHECKPOINT, Fixture, NOTHING, assert_each_once, briefs, lists_events, terminate, text, watches_events,
};

async fn change_some(f: &Fixture) {
    f.relabel("once").await;
    f.relabel("often").await;
    f.set_count("rising", 2).await;
    f.set_count("rising", 3).await;
    f.east.delete("Event", f.ns, "gone").await;
    f.create("new").await;
}

async fn create_some(f: &Fixture) {
    for name in ["gone", "often", "once", "rising", "still"] {
        f.create(name).await;
    }
    f.set_count("often", 5).await;
}

#[tokio::test]
async fn an_expired_watch_is_followed_by_a_list_of_only_what_is_new() {
    let f = Fixture::new("expired").await;
    create_some(&f).await;
    let mut agent = f.watching_agent().await;
    assert_eq!(briefs(&mut agent, 5).await, ["gone 1", "often 5", "once 1", "rising 1", "still 1"]);

    f.proxy.refuse().await;
    change_some(&f).await;
    f.expire_next_watch();
    f.proxy.resume();
    assert_eq!(f.rest(&mut agent).await, ["new 1", "rising 3"]);
    agent.wait_metric("fitout_events_remembered", &[], |events| events == 6.0).await;
}

#[tokio::test]
async fn so_is_a_restart_from_a_checkpoint_that_has_expired() {
    let f = Fixture::new("stale").await;
    create_some(&f).await;
    let mut agent = f.watching_agent().await;
    assert_eq!(f.rest(&mut agent).await.len(), 5);
    terminate(&mut agent).await;

    change_some(&f).await;
    f.proxy.when(watches_events).times(1).fail(410);
    assert_eq!(f.rest(&mut f.agent().await).await, ["new 1", "rising 3"]);
}

#[tokio::test]
async fn a_list_that_expires_or_is_stopped_between_its_pages_repeats_nothing() {
    let f = Fixture::new("pages").await;
    f.create_many(520, 1).await;
    let is_later_page = |request: &Request| lists_events(request) && request.parameter("continue").is_some();
    f.proxy.when(is_later_page).times(1).fail(410);
    let hanging = f.proxy.when(is_later_page).times(1).hang();
    let mut agent = f.agent().await;
    let mut lines = briefs(&mut agent, 500).await;
    hanging.wait_hits(1).await;
    assert_eq!(terminate(&mut agent).await, NOTHING);

    lines.extend(f.rest(&mut f.agent().await).await);
    assert_each_once(lines, 520);
}

#[tokio::test]
async fn the_position_in_a_quiet_namespace_keeps_up_with_the_cluster() {
    let f = Fixture::new("quiet").await;
    f.create("a").await;
    let held = f.proxy.when(watches_events).times(1).hang();
    let mut agent = f.agent().await;
    held.wait_hits(1).await;
    // As when a watch times out with nothing to tell.
    let end_a_watch_in_silence = || {
        f.proxy.when(watches_events).times(1).answer(200, "");
        f.proxy.cut();
    };
    f.create("b").await;
    f.set_count("b", 2).await;
    end_a_watch_in_silence();
    assert_eq!(f.rest(&mut agent).await, ["a 1", "b 1", "b 2"], "it does not move past what the watch has missed");

    let elsewhere = f.east.apply_secret(f.ns, "no-event", &[("key", "value")]).await;
    end_a_watch_in_silence();
    f.wait_checkpoint(&elsewhere).await;
}

#[tokio::test]
async fn a_cluster_whose_versions_went_back_is_listed_again() {
    let f = Fixture::new("restored").await;
    f.create("a").await;
    let mut agent = f.watching_agent().await;
    assert_eq!(f.rest(&mut agent).await, ["a 1"]);
    terminate(&mut agent).await;

    let map = f.hub.wait_exists("ConfigMap", f.ns, CHECKPOINT).await;
    let mut index: Value = serde_json::from_str(text(&map["data"]["index.json"])).unwrap();
    index["streams"][0]["resourceVersion"] = json!("999999999999");
    f.hub.patch("ConfigMap", f.ns, CHECKPOINT, json!({"data": {"index.json": index.to_string()}})).await;
    f.create("b").await;
    let mut agent = f.agent().await;
    assert_eq!(f.rest(&mut agent).await, ["b 1"]);
    agent.wait_log("went back").await;
}
