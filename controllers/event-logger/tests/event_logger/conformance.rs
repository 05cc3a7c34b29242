//! The conformance suite, on the main example.

use fitout_testkit::{Conformance, json};

use crate::fixture::{BINARY, KIND, example};

#[tokio::test]
async fn the_main_example_conforms() {
    Conformance::of(BINARY)
        .example(example("east.yaml"))
        .change(KIND, "east-events", json!({"spec": {"namespaces": ["default", "kube-public"], "hubEvents": true}}))
        .run()
        .await;
}
