//! The account of the pods, its rights, and users' right to read metrics.

use fitout_sdk::{Object, Rbac};
use k8s_openapi::api::rbac::v1::PolicyRule;
use serde_json::{Value, json};

use super::{NAME, NAMESPACE, labels, metadata};

const GROUP: &str = "rbac.authorization.k8s.io";
const API_VERSION: &str = "rbac.authorization.k8s.io/v1";
const SCRAPER: &str = "system:metrics-server";
const READ: &[&str] = &["get", "list", "watch"];

pub fn objects() -> [Object; 6] {
    let mut reader = cluster_role("system:aggregated-metrics-reader", &[read_metrics()]);
    for role in ["view", "edit", "admin"] {
        reader["metadata"]["labels"][format!("{GROUP}/aggregate-to-{role}")] = json!("true");
    }
    [
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata(NAME)}).into(),
        cluster_role(SCRAPER, &scrape()).into(),
        reader.into(),
        binding(SCRAPER, "ClusterRole", SCRAPER),
        binding("metrics-server:system:auth-delegator", "ClusterRole", "system:auth-delegator"),
        binding("metrics-server-auth-reader", "Role", "extension-apiserver-authentication-reader"),
    ]
}

/// All that [`objects`] grants, through the two built-in roles too.
pub fn granted() -> Rbac {
    let authentication = PolicyRule {
        resource_names: Some(vec!["extension-apiserver-authentication".into()]),
        ..rule("", &["configmaps"], READ)
    };
    let delegation = Rbac::default().allow("authentication.k8s.io", &["tokenreviews"], &["create"]);
    let delegation = delegation.allow("authorization.k8s.io", &["subjectaccessreviews"], &["create"]);
    scrape().into_iter().chain([read_metrics(), authentication]).fold(delegation, Rbac::rule)
}

fn scrape() -> [PolicyRule; 2] {
    [rule("", &["pods", "nodes"], READ), rule("", &["nodes/metrics"], &["get"])]
}

fn read_metrics() -> PolicyRule {
    rule("metrics.k8s.io", &["pods", "nodes"], READ)
}

fn rule(group: &str, resources: &[&str], verbs: &[&str]) -> PolicyRule {
    let owned = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect();
    PolicyRule {
        api_groups: Some(vec![group.into()]),
        resources: Some(owned(resources)),
        verbs: owned(verbs),
        ..PolicyRule::default()
    }
}

fn cluster_role(name: &str, rules: &[PolicyRule]) -> Value {
    json!({"apiVersion": API_VERSION, "kind": "ClusterRole", "metadata": {"name": name, "labels": labels()}, "rules": rules})
}

/// The SDK drops the namespace from a ClusterRoleBinding.
fn binding(name: &str, role_kind: &str, role: &str) -> Object {
    Object::from(json!({
        "apiVersion": API_VERSION,
        "kind": format!("{role_kind}Binding"),
        "metadata": metadata(name),
        "roleRef": {"apiGroup": GROUP, "kind": role_kind, "name": role},
        "subjects": [{"kind": "ServiceAccount", "namespace": NAMESPACE, "name": NAME}],
    }))
    .recreate()
}
