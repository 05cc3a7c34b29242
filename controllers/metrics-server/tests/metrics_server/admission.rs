//! What the CRD refuses.

use fitout_testkit::{hub, json, run};

use crate::fixture::{BINARY, example};

#[tokio::test]
async fn a_bad_spec_is_refused_with_its_field_and_the_remedy() {
    let hub = hub().await;
    let ns = hub.namespace("metrics-admission").await;
    hub.install_crds(run(hub.command(BINARY).arg("crds")).await.success()).await;
    let both = json!({"insecureTLS": true, "caSecretRef": {"name": "ca"}});
    let refused = [
        (json!({"kubelet": both}), "spec.kubelet", "exclude each other"),
        (json!({"kubelet": {"preferredAddressTypes": ["[InternalIP"]}}), "preferredAddressTypes[0]", "\"Hostname\""),
        (json!({"kubelet": {"caSecretRef": {"name": "other/ca"}}}), "spec.kubelet.caSecretRef.name", "should match"),
        (json!({"replicas": 0}), "spec.replicas", "at least 1"),
        (json!({"extraArgs": ["--secure-port=4443"]}), "spec.extraArgs", "set by the controller"),
        (json!({"extraArgs": ["--tls-cert-file", "/x"]}), "spec.extraArgs", "set by the controller"),
        (json!({"extraArgs": ["--v=2", "--kubelet-insecure-tls"]}), "spec.extraArgs", "spec.kubelet"),
        (json!({"extraArgs": ["--kubelet-preferred-address-types=Hostname"]}), "spec.extraArgs", "spec.kubelet"),
        (json!({"apiServerHost": "https://api.example.com"}), "spec.apiServerHost", "no scheme or port"),
        (json!({"apiServerHost": "api.example.com:6443"}), "spec.apiServerHost", "no scheme or port"),
        (json!({"resources": {"limits": {"memory": "1GB"}}}), "spec.resources.limits.memory", "should match"),
    ];
    for (spec, field, remedy) in refused {
        let refusal = hub.try_apply(ns, example(spec.clone())).await.expect_err(&spec.to_string());
        assert!(refusal.message.contains(field) && refusal.message.contains(remedy), "{spec}: {refusal}");
    }
    for spec in [
        json!({"kubelet": {"insecureTLS": false, "caSecretRef": {"name": "ca"}}}),
        json!({"extraArgs": ["--v", "2", "--kubelet-request-timeout=5s"]}),
        json!({"apiServerHost": "fd00::1"}),
        json!({"apiServerHost": "10.0.0.1"}),
    ] {
        hub.apply(ns, example(spec)).await;
    }
    let moved = hub.try_apply(ns, example(json!({"clusterRef": {"name": "west"}}))).await.unwrap_err();
    assert!(moved.message.contains("clusterRef cannot be changed"), "{moved}");
}
