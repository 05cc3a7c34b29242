//! More live Events than the agent remembers.

use base64::prelude::{BASE64_STANDARD, Engine};
use fitout_testkit::{Value, json};

use crate::fixture::{CHECKPOINT, Fixture, NOTHING, lists_events, terminate, text};

const EVENTS: usize = 76_000;

/// Creating so many takes minutes, so the proxy makes up the list. Their counts take the most room that any can.
#[tokio::test]
async fn the_checkpoint_stays_within_a_config_map_and_a_list_still_repeats_nothing() {
    let f = Fixture::new("capacity").await;
    let namespace = f.east.wait_exists("Namespace", "", f.ns).await;
    let version = text(&namespace["metadata"]["resourceVersion"]);
    let item = |uid| format!(r#"{{"metadata":{{"uid":"{uid}","resourceVersion":"{version}"}},"count":{}}}"#, i32::MAX);
    let items: Vec<String> = (0..EVENTS).map(item).collect();
    let answer_list_as_of = |object: &Value| {
        let metadata = json!({"resourceVersion": object["metadata"]["resourceVersion"]});
        let list = format!(r#"{{"metadata":{metadata},"items":[{}]}}"#, items.join(","));
        f.proxy.when(lists_events).times(1).answer(200, list);
    };

    answer_list_as_of(&namespace);
    let mut agent = f.agent().await;
    for _ in 0..EVENTS {
        agent.next_line().await.unwrap();
    }
    assert_eq!(f.rest(&mut agent).await, NOTHING);
    agent.wait_metric("fitout_events_forgotten_total", &[], |events| events == 1001.0).await;
    assert_eq!(terminate(&mut agent).await, NOTHING);
    let map = f.hub.wait_exists("ConfigMap", f.ns, CHECKPOINT).await;
    let size = BASE64_STANDARD.decode(text(&map["binaryData"]["counts"])).unwrap().len();
    assert!((974_000..=975_000).contains(&size), "{size}");

    answer_list_as_of(&f.create("unlisted").await);
    f.expire_next_watch();
    let mark = f.proxy.mark();
    let mut agent = f.agent().await;
    f.proxy.wait_request(mark, lists_events).await;
    assert_eq!(f.rest(&mut agent).await, NOTHING);
}
