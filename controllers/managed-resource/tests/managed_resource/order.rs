//! What has to come first, and what must not wait.

use fitout_testkit::*;

use crate::lab::*;

#[tokio::test]
async fn a_custom_resource_goes_before_its_operator_whether_pruned_or_deleted() {
    let lab = Lab::start("operator").await;
    let group = format!("{}.example.com", lab.ns);
    let (crd, kind) = (stand_in_crd(&group, "Gadget", "gadgets"), format!("Gadget.{group}"));
    let gadget =
        object(&format!("{group}/v1"), "Gadget", "it", json!({"metadata": {"finalizers": ["example.com/op"]}}));
    let stays = config_map("stays", "v");
    for is_pruned in [true, false] {
        lab.settle("app", [crd.clone(), stays.clone(), paused(deployment("operator", "operator")), gadget.clone()])
            .await;
        if is_pruned {
            lab.want("app", [crd.clone(), stays.clone()]).await;
        } else {
            lab.hub.delete(KIND, lab.ns, "app").await;
        }
        assert_mentions(&lab.not_ready("app", "Deleting").await, &["Gadget", "still terminating"]);
        lab.live("Deployment", "operator").await;
        lab.east.patch(&kind, lab.ns, "it", json!({"metadata": {"finalizers": null}})).await;
        lab.east.wait_gone("Deployment", lab.ns, "operator").await;
    }
    lab.hub.wait_gone(KIND, lab.ns, "app").await;
}

#[tokio::test]
async fn a_missing_namespace_is_named_and_watched_for() {
    let lab = Lab::start("later").await;
    let later = format!("{}-later", lab.ns);
    lab.spec("app", json!({"objects": [config_map("a", "v")], "targetNamespace": later})).await;
    assert_mentions(&lab.not_ready("app", "DependencyNotReady").await, &[&format!("namespace {later} does not exist")]);
    lab.east.create_namespace(&later).await;
    lab.ready("app").await;
    assert_eq!(lab.controller.metric("fitout_reconciles_total", &[("result", "retry")]).await.unwrap_or_default(), 0.0);
}

#[tokio::test]
async fn the_fix_to_a_broken_webhook_is_not_withheld_by_what_it_intercepts() {
    let lab = Lab::start("deadlock").await;
    let objects = |value: &str, policy: &str| {
        let webhook = json!({
            "name": "broken.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"],
            "failurePolicy": policy, "clientConfig": {"url": "https://127.0.0.1:1"},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": lab.ns}},
            "rules": [{"operations": ["UPDATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"]}],
        });
        let version = "admissionregistration.k8s.io/v1";
        [
            config_map("a", value),
            object(version, "ValidatingWebhookConfiguration", lab.ns, json!({"webhooks": [webhook]})),
        ]
    };
    lab.settle("app", objects("old", "Fail")).await;
    let touch = json!({"metadata": {"labels": {"probe": "yes"}}});
    eventually("the webhook to bite", async || {
        lab.east.try_patch("ConfigMap", lab.ns, "a", touch.clone()).await.is_err()
    })
    .await;
    lab.settle("app", objects("new", "Ignore")).await;
    assert_eq!(lab.live("ConfigMap", "a").await["data"]["key"], "new");
}

#[tokio::test]
async fn a_policy_can_be_relaxed_in_the_change_that_it_would_deny() {
    let lab = Lab::start("policy").await;
    let objects = |value: &str| {
        let version = "admissionregistration.k8s.io/v1";
        let constraints = json!({
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": lab.ns}},
            "resourceRules": [{"operations": ["UPDATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"]}],
        });
        let validations = json!([{"expression": format!("object.data.key == '{value}'")}]);
        let policy = json!({"spec": {"matchConstraints": constraints, "validations": validations}});
        let binding = json!({"spec": {"policyName": lab.ns, "validationActions": ["Deny"]}});
        [
            config_map("a", value),
            object(version, "ValidatingAdmissionPolicy", lab.ns, policy),
            object(version, "ValidatingAdmissionPolicyBinding", lab.ns, binding),
        ]
    };
    lab.settle("app", objects("old")).await;
    let probe = ["patch", "-n", lab.ns, "configmap/a", "--dry-run=server", "-p", r#"{"data": {"key": "new"}}"#];
    eventually("the policy to bite", async || !lab.east.try_kubectl(&probe).await.status.success()).await;
    lab.settle("app", objects("new")).await;
}
