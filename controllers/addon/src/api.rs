//! The kind `Addon`.

use fitout_health_checks::HealthCheck;
use fitout_sdk::{Dependency, Resolved, Shared, Status};
use fitout_source::Source;
use kube::{CustomResource, ResourceExt};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::progress::Uninstall;

/// The chart or folder, its values, and where it goes. Limits: 5,000 objects and 32 MiB rendered.
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "fitout.dev", version = "v1alpha1", kind = "Addon", namespaced, status = "Status<Facts>")]
#[kube(doc = "Keeps a Helm chart, or a folder in Git, installed on a cluster.")]
#[kube(annotation(
    "fitout.dev/content",
    "ConfigMap valuesFrom[].configMapRef.name, Secret valuesFrom[].secretRef.name"
))]
#[kube(annotation("fitout.dev/credentials", "Secret chart.secretRef.name, Secret git.secretRef.name"))]
#[kube(annotation("fitout.dev/sources", "chart,git"))]
#[serde(rename_all = "camelCase")]
pub struct AddonSpec {
    #[serde(flatten)]
    pub source: Source,
    /// The name of the release. Absent means the name of the Addon.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 53), regex(pattern = r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"))]
    pub release_name: Option<String>,
    /// The namespace of the release, and of the objects that name none.
    #[serde(default = "default_namespace")]
    #[schemars(length(max = 63), regex(pattern = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"))]
    pub target_namespace: String,
    /// Create targetNamespace if it is missing. It is never deleted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub create_namespace: bool,
    /// Values for the chart. They win over those of valuesFrom.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    #[schemars(schema_with = "free_form")]
    pub values: Map<String, Value>,
    /// Files of values in this namespace. A later one wins over an earlier one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64))]
    pub values_from: Vec<ValuesFrom>,
    /// Run none of the chart's hooks, as with Helm's --no-hooks.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skip_hooks: bool,
    /// Objects in this namespace that must be Ready before a change is applied. Their deletion waits for this one's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub depends_on: Vec<Dependency>,
    /// CEL expressions that decide the health of a kind, instead of the built-in rules.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64))]
    pub health_checks: Vec<HealthCheck>,
    /// The ServiceAccount in this namespace as which the hub is read and written.
    /// Outside the admin namespaces, an Addon with no clusterRef must name one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), regex(pattern = r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"))]
    pub service_account_name: Option<String>,
    #[serde(flatten)]
    pub shared: Shared,
}

/// One file of values. Set one of configMapRef and secretRef.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.configMapRef) != has(self.secretRef)",
    "message": "set one of configMapRef and secretRef",
}]))]
pub struct ValuesFrom {
    /// A ConfigMap. Diffs show its values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_map_ref: Option<ValuesRef>,
    /// A Secret. Its values are masked in messages and diffs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<ValuesRef>,
    /// The key that holds the file, unless the reference names one. Absent means values.yaml.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 253), regex(pattern = r"^[-._a-zA-Z0-9]+$"))]
    pub key: Option<String>,
}

/// A ConfigMap or a Secret in the same namespace.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ValuesRef {
    /// Its name.
    #[schemars(length(min = 1, max = 253), regex(pattern = r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"))]
    pub name: String,
    /// The key that holds the file. Absent means values.yaml.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 253), regex(pattern = r"^[-._a-zA-Z0-9]+$"))]
    pub key: Option<String>,
}

/// The fields of status that are particular to an Addon.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Facts {
    /// How far the delete hooks have come, once the Addon is deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uninstall: Option<Uninstall>,
    /// What the source holds, for an Addon that a roll-out has made to find that out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolved: Option<Resolved>,
}

impl Addon {
    pub fn release_name(&self) -> String {
        self.spec.release_name.clone().unwrap_or_else(|| self.name_any())
    }
}

fn default_namespace() -> String {
    "default".into()
}

fn free_form(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}
