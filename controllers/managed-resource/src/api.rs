//! The kind `ManagedResource`.

use std::collections::BTreeMap;

use fitout_health_checks::HealthCheck;
use fitout_sdk::{Dependency, LocalRef, Shared, Status};
use kube::CustomResource;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The manifests, and where they go. Limits: 5,000 objects and 32 MiB unpacked.
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "fitout.dev", version = "v1alpha1", kind = "ManagedResource", namespaced, status = "Status")]
#[kube(doc = "Keeps any manifests applied to a cluster.")]
#[kube(annotation("fitout.dev/content", "Secret secretRefs[].name, ConfigMap configMapRefs[].name"))]
#[serde(rename_all = "camelCase")]
pub struct ManagedResourceSpec {
    /// Objects, written inline. Secrets may not be: put them in secretRefs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "inline_objects")]
    pub objects: Vec<Value>,
    /// Secrets in this namespace. Each key holds YAML or JSON as kubectl takes it; gzip if the key ends in .gz.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secret_refs: Vec<LocalRef>,
    /// ConfigMaps in this namespace, read like secretRefs. Diffs show their values, so they may hold no Secret.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub config_map_refs: Vec<LocalRef>,
    /// The namespace of the objects that name none.
    #[serde(default = "default_namespace")]
    #[schemars(length(max = 63), regex(pattern = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"))]
    pub target_namespace: String,
    /// Labels for every object. Selectors and pod templates are left as they are.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub inject_labels: BTreeMap<String, String>,
    /// Objects in this namespace that must be Ready before anything is applied. Their deletion waits for this one's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub depends_on: Vec<Dependency>,
    /// CEL expressions that decide the health of a kind, instead of the built-in rules.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64))]
    pub health_checks: Vec<HealthCheck>,
    /// The ServiceAccount in this namespace as which the hub is read and written.
    /// Outside the admin namespaces, an object with no clusterRef must name one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), regex(pattern = r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"))]
    pub service_account_name: Option<String>,
    #[serde(flatten)]
    pub shared: Shared,
}

fn default_namespace() -> String {
    "default".into()
}

fn inline_objects(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "array",
        "maxItems": 5000,
        "items": {
            "type": "object",
            "x-kubernetes-preserve-unknown-fields": true,
            "required": ["apiVersion", "kind"],
            "properties": {"apiVersion": {"type": "string"}, "kind": {"type": "string"}},
            "x-kubernetes-validations": [{
                "rule": "self.kind != 'Secret' || self.apiVersion != 'v1'",
                "message": "a Secret may not be written inline: put its manifest in a Secret, and name that in spec.secretRefs",
            }],
        },
    })
}
