//! A GitOps tool that keeps putting Query's file or Deployment back.

use fitout_testkit::{Value, condition, eventually, json};

use crate::fixture::*;

/// Undoes each correction until the federation says that it is slowing down. Returns the message.
async fn fight(site: &Site, kind: &str, name: &str, undo: Value) -> String {
    let (gitops, mut rounds) = (site.hub.as_manager("gitops"), 0);
    loop {
        let undone = gitops.patch(kind, site.ns, name, undo.clone()).await;
        rounds += 1;
        assert!(rounds < 10, "it does not slow down");
        let message = eventually("a correction, or a pause", async || {
            let ready = condition(&site.get(FEDERATION, "fleet").await, "Ready").clone();
            if ready["reason"] == "Contested" {
                return Some(ready["message"].as_str().map(String::from));
            }
            let live = site.get(kind, name).await;
            ["data", "spec"].iter().any(|part| live[part] != undone[part]).then_some(None)
        });
        if let Some(message) = message.await {
            return message;
        }
    }
}

#[tokio::test]
async fn corrections_of_the_file_slow_down_and_name_the_writer() {
    let site = Site::start("file-fight").await;
    site.federate(json!({"mode": "Native"})).await;
    site.publish("east", json!({"host": "east.example.com"})).await;
    let message = fight(&site, "ConfigMap", MAP, json!({"data": {KEY: "endpoints: []\n"}})).await;
    assert_says(&message, &[MAP, "slowed", "field manager \"gitops\"", KEY]);
    site.wait_listed(&["east.example.com:443"]).await;
}

#[tokio::test]
async fn corrections_of_the_deployment_slow_down_and_name_the_writer() {
    let site = Site::start("query-fight").await;
    // It owns the rest of the Deployment, as such a tool would. Another manager of the same second would tie with it.
    site.hub.as_manager("gitops").apply(site.ns, query()).await;
    site.apply(object(FEDERATION, "fleet", json!({}))).await;
    site.settled().await;
    let undo = json!({"spec": {"template": {"metadata": {"annotations": {VOLUMES: null, MOUNTS: null}}}}});
    assert_says(&fight(&site, "Deployment", QUERY, undo).await, &[QUERY, "slowed", "\"gitops\""]);
}
