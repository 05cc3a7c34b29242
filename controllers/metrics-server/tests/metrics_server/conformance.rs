//! The conformance suite, on the example.

use fitout_testkit::{Conformance, condition, json, optional_crd};

use crate::fixture::{BINARY, EAST, KIND, KUBELET_CA, example};

#[tokio::test]
async fn the_example_conforms() {
    let data = json!({"ca.crt": KUBELET_CA});
    let ca = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "kubelets"}, "stringData": data});
    Conformance::of(BINARY)
        .given("hub", ca)
        .given(EAST, optional_crd("VerticalPodAutoscaler"))
        .example(example(json!({"kubelet": {"caSecretRef": {"name": "kubelets"}}})))
        .change(KIND, EAST, json!({"spec": {"kubelet": null, "verticalAutoscaling": true}}))
        .settles_when(|object| {
            let message = condition(object, "Ready")["message"].as_str().unwrap_or_default();
            message.starts_with("APIService") && message.contains("EndpointsNotFound")
        })
        .run()
        .await;
}
