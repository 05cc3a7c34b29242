//! The controller in `examples/hello.rs`, and the page that shows it.

use fitout_testkit::{Controller, hub, json, programs::workspace_example, target};

const SOURCE: &str = include_str!("../../examples/hello.rs");
const PAGE: &str = include_str!("../../../docs/tasks/write-your-own-controller.md");

/// The page's first block of code in this language.
fn block(language: &str) -> &'static str {
    let (_, rest) = PAGE.split_once(&format!("```{language}\n")).expect("the page has such a block");
    rest.split_once("```\n").expect("the block ends").0
}

#[test]
fn the_page_shows_the_whole_example_which_has_under_80_lines() {
    assert_eq!(block("rust"), SOURCE);
    assert!(SOURCE.lines().count() < 80);
}

#[tokio::test]
async fn the_pages_object_keeps_a_greeting_on_its_cluster_until_it_is_deleted() {
    let (hub, east) = tokio::join!(hub(), target());
    let ns = hub.namespace("hello").await;
    east.create_namespace(ns).await;
    let controller = Controller::start(workspace_example("hello"), hub, ns).await;
    controller.register_target("east", east).await;

    hub.apply(ns, block("yaml")).await;
    hub.wait_ready("Hello", ns, "world").await;
    let data = &east.wait_exists("ConfigMap", ns, "world").await["data"];
    assert_eq!(data["greeting"], "Hello, world!");
    assert!(east.get_path("/version").await.unwrap().contains(&data["kubernetes"].to_string()), "{data}");
    assert_eq!(hub.get("ConfigMap", ns, "world").await, None);

    east.patch("ConfigMap", ns, "world", json!({"data": {"greeting": "Go away"}})).await;
    east.wait_for("ConfigMap", ns, "world", |map| map["data"] == *data).await;
    hub.patch("Hello", ns, "world", json!({"spec": {"who": "fleet"}})).await;
    east.wait_for("ConfigMap", ns, "world", |map| map["data"]["greeting"] == "Hello, fleet!").await;
    let listed = hub.kubectl(&["-n", ns, "get", "fitout", "-o", "name"]).await;
    assert!(listed.contains("hello.example.fitout.dev/world"), "{listed}");

    hub.delete("Hello", ns, "world").await;
    hub.wait_gone("Hello", ns, "world").await;
    assert_eq!(east.get("ConfigMap", ns, "world").await, None);
}
