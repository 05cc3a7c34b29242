//! Losing the leader.

use base64::prelude::{BASE64_STANDARD, Engine};
use fitout_e2e::{Place, StandIn, settings};
use fitout_testkit::{Value, eventually, json, text};

use crate::lab::{EAST, Lab, SYSTEM};
use crate::objects::{config_map, deployment};
use crate::site::{is_ready, name};

const KIND: &str = "ManagedResource";
const PROGRAM: &str = "fitout-managed-resource";

/// Has the creation of the ConfigMap `held` in the test's namespace on the target hang.
async fn hold(Lab { target, ns, .. }: &Lab, webhook: &StandIn) {
    let hook = json!({
        "name": "hold.fitout.dev",
        "clientConfig": {"url": webhook.url, "caBundle": BASE64_STANDARD.encode(&webhook.ca)},
        "rules": [{"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"]}],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": ns}},
        "matchConditions": [{"name": "held", "expression": "request.name in ['held', 'probe']"}],
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "timeoutSeconds": 30,
    });
    let (version, kind) = ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration");
    target.apply("", json!({"apiVersion": version, "kind": kind, "metadata": {"name": ns}, "webhooks": [hook]})).await;
    eventually("the webhook to be called", async || {
        target
            .try_kubectl(&["create", "configmap", "probe", "-n", ns, "--dry-run=server", "--request-timeout=2s"])
            .await;
        webhook.container.output().await.contains("probe")
    })
    .await;
}

async fn parts(Lab { target, ns, .. }: &Lab) -> Vec<Value> {
    target.list("ConfigMap", ns).await.into_iter().filter(|map| name(map) != "kube-root-ca.crt").collect()
}

#[tokio::test]
async fn deleting_its_pod_in_mid_apply_loses_and_leaks_nothing() {
    let lab = Lab::alone("leader").await;
    let (Lab { hub, target, ns, .. }, webhook) = (&lab, StandIn::webhook(&Place::Network).await);
    hold(&lab, &webhook).await;
    let set = |parts: std::ops::Range<u8>| {
        let mut objects = Vec::from_iter(parts.map(|number| config_map(&format!("part-{number:02}"))));
        objects.extend([config_map("held"), deployment("web", &settings::stand_in_image())]);
        json!({"clusterRef": {"name": EAST}, "targetNamespace": ns, "objects": objects})
    };
    let leader = hub.wait_pod("Deployment", SYSTEM, PROGRAM, is_ready).await;
    let is_led_by = |pod: &Value, lease: &Value| text(lease, "/spec/holderIdentity").starts_with(name(pod));
    hub.wait_for("Lease", SYSTEM, PROGRAM, |lease| is_led_by(&leader, lease)).await;

    lab.apply(KIND, "app", set(0..20)).await;
    let early = eventually("the apply to hang part of the way", async || {
        let parts = parts(&lab).await;
        (parts.len() == 20 && webhook.container.output().await.contains("held")).then_some(parts)
    })
    .await;
    assert_eq!(target.get("Deployment", ns, "web").await, None);
    // One second is too short to finish the write, so the kubelet kills it with the lease still held.
    hub.kubectl(&["delete", "pod", "-n", SYSTEM, name(&leader), "--grace-period=1"]).await;

    // Only the lost leader ever knew of part-00.
    lab.apply(KIND, "app", set(1..20)).await;
    target.delete("ValidatingWebhookConfiguration", "", ns).await;
    hub.wait_ready(KIND, ns, "app").await;
    let successor = hub.wait_pod("Deployment", SYSTEM, PROGRAM, is_ready).await;
    assert!(is_led_by(&successor, &hub.wait_exists("Lease", SYSTEM, PROGRAM).await));
    target.wait_pod("Deployment", ns, "web", is_ready).await;
    let now = parts(&lab).await;
    assert_eq!(name(&now[0]), "held");
    assert_eq!(now[1..], early[1..], "what the lost leader applied was written again, or was not pruned");

    hub.delete(KIND, ns, "app").await;
    hub.wait_gone(KIND, ns, "app").await;
    assert_eq!((parts(&lab).await, target.get("Deployment", ns, "web").await), (vec![], None));
    lab.finish().await;
}
