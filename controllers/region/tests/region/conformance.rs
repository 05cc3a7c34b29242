//! The conformance suite, on the example with a secret and a chart of several objects.

use fitout_region::stored_chart;
use fitout_testkit::{Conformance, Manifests, Vault, json};

use crate::{charts::chart, fixture::SERVICE};

const TEMPLATE: &str = "
apiVersion: v1
kind: Secret
metadata: {name: greeting}
stringData: {{ toJson .Values.secrets }}
{{- range .Values.maps }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ . }} }, data: {version: {{ quote $.Values.version }} } }
{{- end }}";

#[tokio::test]
async fn the_example_conforms() {
    let (vault, chart) = (Vault::start().await, chart(TEMPLATE));
    vault.put_secret("sample/greeting/KEY", "pl4nted-in-vault").await;
    let [mut region, _, mut service] = include_str!("../../examples/sample.yaml").objects().try_into().unwrap();
    region["spec"]["vault"]["url"] = json!(vault.url());
    service["spec"]["chart"] = json!(chart.digest());
    service["spec"]["values"] = json!({"version": "1.0.0", "env": {"KEY": "IN_VAULT"}, "maps": ["kept", "old"]});
    // The suite wants its inputs left as they were, so this chart is not the region's to remove.
    let mut stored = stored_chart::write(Conformance::NAMESPACE, "sample", &chart).unwrap();
    stored["metadata"]["labels"] = json!({});
    let token = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "vault-token"},
        "stringData": {"token": vault.root_token()}});
    Conformance::of(env!("CARGO_BIN_EXE_fitout-region"))
        .example(vec![stored, token, region, service])
        .secret("pl4nted-in-vault")
        .change(SERVICE, "sample-greeting", json!({"spec": {"values": {"version": "2.0.0", "maps": ["kept", "new"]}}}))
        .run()
        .await;
}
