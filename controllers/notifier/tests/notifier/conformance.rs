//! The conformance suite, with the deliveries among the writes that are disturbed.

use fitout_testkit::{Conformance, Request, json, yaml};

use crate::scene::{BINARY, KEY, KIND, PATH, PROBES, WEBHOOK, probe, receiver};

#[tokio::test]
async fn the_webhook_example_conforms() {
    let receiver = receiver().await;
    let data = json!({"url": receiver.url() + PATH, "signingKey": KEY});
    let mut example = yaml(WEBHOOK);
    example["spec"]["groupWaitSeconds"] = 0.into();

    Conformance::of(BINARY)
        .clusters(&[])
        .given("hub", json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "pager"}, "stringData": data}))
        .given("hub", PROBES)
        .given("hub", vec![probe("east", "Rejected", "it is invalid"), probe("west", "PruneHeld", "it would delete")])
        .secret(PATH)
        .example(example)
        .change(KIND, "pager", json!({"spec": {"events": ["Stalled", "DeletionHeld"]}}))
        .service("receiver", receiver, Request::is_write)
        .run()
        .await;
}
