//! The conformance suite, on the example that reaches a target.

use fitout_testkit::{Conformance, json, yaml};

use crate::fixture::{BINARY, KIND};
use crate::tenant::{API_TOKEN, PAAS_TOKEN, TENANT_TOKEN, Tenant};

#[tokio::test]
async fn the_monitoring_example_conforms() {
    let tenant = Tenant::start().await;
    let mut example = yaml(include_str!("../../examples/monitor-a-target.yaml"));
    example["spec"]["apiUrl"] = tenant.url.as_str().into();
    let tokens = json!({"apiToken": API_TOKEN, "paasToken": PAAS_TOKEN});
    Conformance::of(BINARY)
        .given(
            "hub",
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "dynatrace"}, "stringData": tokens}),
        )
        .secret(TENANT_TOKEN)
        .secret("AUTHSECRETPART")
        .example(example)
        // A Service comes, and the rights to read the cluster go.
        .change(KIND, "east", json!({"spec": {"capabilities": ["routing"]}}))
        .run()
        .await;
}
