//! What the API server refuses. No controller runs in this namespace, so none of these URLs is called.

use fitout_testkit::{Value, hub, json, run};

use crate::fixture::{BINARY, assert_has};

#[tokio::test]
async fn a_spec_that_cannot_work_is_refused() {
    let hub = hub().await;
    hub.install_crds(run(hub.command(BINARY).arg("crds")).await.success()).await;
    let ns = hub.namespace("admission").await;
    let apply = async |name: &str, fields: Value| {
        let mut spec = json!({"apiUrl": "https://dynatrace.invalid/api", "tokenSecretRef": {"name": "dynatrace"}});
        spec.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let metadata = json!({"name": name});
        hub.try_apply(
            ns,
            json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "ActiveGate", "metadata": metadata, "spec": spec}),
        )
        .await
    };

    assert_eq!(apply(&"a".repeat(40), json!({})).await.unwrap()["spec"]["autoUpdate"], true);
    for url in ["https://host.invalid:8443/e/env/api/", "http://localhost:1/api", "http://[::1]/api"] {
        apply("good", json!({"apiUrl": url})).await.unwrap();
    }
    for name in [&*"a".repeat(41), "1st", "a.b"] {
        assert_has(&apply(name, json!({})).await.unwrap_err().message, "at most 40");
    }
    let refused = [
        (json!({"apiUrl": "http://dynatrace.invalid/api"}), "loopback only"),
        (json!({"apiUrl": "http://127.0.0.1.invalid/api"}), "loopback only"),
        (json!({"apiUrl": "https://dynatrace.invalid"}), "write it as"),
        (json!({"apiUrl": "https://user:password@dynatrace.invalid/api"}), "write it as"),
        (json!({"capabilities": ["teleport"]}), "supported values"),
        (json!({"capabilities": ["routing", "routing"]}), "uplicate"),
        (json!({"env": [{"name": "A"}, {"name": "A"}]}), "uplicate"),
        (json!({"proxy": {"noProxy": ["a"]}}), "exactly one"),
        (json!({"proxy": {"value": "p", "noProxy": ["a\nkey=value"]}}), "noProxy[0]"),
        (json!({"customProperties": {"value": "", "secretRef": {"name": "a"}}}), "exactly one"),
        (json!({"targetNamespace": "elsewhere"}), "needs clusterRef"),
    ];
    for (fields, text) in refused {
        assert_has(&apply("bad", fields).await.unwrap_err().message, text);
    }
}
