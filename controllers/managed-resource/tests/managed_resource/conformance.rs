//! The conformance suite, on each example.

use fitout_testkit::*;

use crate::lab::*;

#[tokio::test]
async fn the_inline_example_conforms() {
    let objects = [namespace("platform"), config_map("settings", "changed"), deployment("web", "web")];
    let mut example = yaml(include_str!("../../examples/inline.yaml"));
    example["spec"]["objects"].as_array_mut().unwrap().push(config_map("dropped", "v"));
    Conformance::of(BINARY)
        .example(example)
        .change(KIND, "baseline", json!({"spec": {"objects": objects}}))
        .run()
        .await;
}

#[tokio::test]
async fn the_example_with_a_secret_conforms() {
    Conformance::of(BINARY)
        .clusters(&["west"])
        .example(include_str!("../../examples/from-secret.yaml"))
        .secret("change-me")
        .change(KIND, "registry", json!({"spec": {"injectLabels": {"team": "builds"}}}))
        .run()
        .await;
}
