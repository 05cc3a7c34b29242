//! The fields in the spec of every kind.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::object::ObjectId;

/// The shared fields of a kind that puts something on a cluster. Flatten it into the spec.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Shared {
    /// A TargetCluster in the same namespace. Absent means the hub. It cannot be changed, added or removed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster_ref: Option<LocalRef>,
    /// Fields that are set when an object is created. Later changes to them are not reverted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignore_fields: Vec<IgnoreFields>,
    /// The fields that kinds without a cluster have too.
    #[serde(flatten)]
    pub lifecycle: Lifecycle,
}

/// The shared fields of a kind that has no `clusterRef`. Flatten it into the spec.
///
/// None has a default in the schema or is written when unset, so that no tool takes it over from the user.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Lifecycle {
    /// Stop reconciling this object. Its deletion waits too, unless deletionPolicy is Orphan.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub suspend: bool,
    /// Take over objects that exist and have no owner.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub adopt: bool,
    /// Whether deleting this object deletes what it applied (Delete, the default) or leaves that in place (Orphan).
    #[serde(default, skip_serializing_if = "DeletionPolicy::is_delete")]
    pub deletion_policy: DeletionPolicy,
}

/// What deleting an object does to the things it made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum DeletionPolicy {
    /// They are deleted first.
    #[default]
    Delete,
    /// They stay, and lose their owner mark.
    Orphan,
}

impl DeletionPolicy {
    fn is_delete(&self) -> bool {
        *self == Self::Delete
    }
}

/// Fields of some objects that are left to others.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct IgnoreFields {
    /// The objects. Absent means all.
    #[serde(default, skip_serializing_if = "ObjectSelector::is_empty")]
    pub target: ObjectSelector,
    /// JSON pointers, such as /spec/replicas. A * stands for every key or item.
    #[schemars(length(min = 1))]
    pub paths: Vec<String>,
}

/// Selects the objects that match all that is given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ObjectSelector {
    /// Their API group, which is empty for the core kinds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// Their kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// Their namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// Their name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Labels in their manifests.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub match_labels: BTreeMap<String, String>,
}

impl ObjectSelector {
    pub(crate) fn matches(&self, id: &ObjectId, labels: &Value) -> bool {
        let parts = [
            (&self.group, id.group()),
            (&self.kind, id.kind()),
            (&self.namespace, id.namespace()),
            (&self.name, id.name()),
        ];
        parts.iter().all(|(given, actual)| given.as_deref().is_none_or(|given| given == *actual))
            && self.match_labels.iter().all(|(key, value)| labels[key] == *value)
    }

    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// An object in the same namespace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LocalRef {
    /// Its name.
    #[schemars(length(min = 1, max = 253), regex(pattern = r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"))]
    pub name: String,
}

/// Another fitout object in the same namespace. For the field `dependsOn`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Dependency {
    /// Its kind, which may be any fitout kind. Absent means the kind of this object.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63), regex(pattern = r"^[A-Z][A-Za-z0-9]*$"))]
    pub kind: Option<String>,
    /// Its name.
    #[schemars(length(min = 1, max = 253), regex(pattern = r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"))]
    pub name: String,
}

impl Dependency {
    /// The kind and name of each object in an owner's `spec.dependsOn`.
    pub(crate) fn all_of(owner: &Value) -> Vec<(String, String)> {
        let listed = Vec::<Self>::deserialize(&owner["spec"]["dependsOn"]).unwrap_or_default();
        let own_kind = owner["kind"].as_str().unwrap_or_default();
        listed.into_iter().map(|it| (it.kind.unwrap_or_else(|| own_kind.into()), it.name)).collect()
    }
}

/// One key of a Secret in the same namespace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SecretKeyRef {
    /// The Secret's name.
    #[schemars(length(min = 1, max = 253), regex(pattern = r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"))]
    pub name: String,
    /// The key in the Secret. The parent field gives the default.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 253), regex(pattern = r"^[-._a-zA-Z0-9]+$"))]
    pub key: Option<String>,
}

impl SecretKeyRef {
    /// The key, or the usual one.
    pub fn key_or<'a>(&'a self, usual: &'a str) -> &'a str {
        self.key.as_deref().unwrap_or(usual)
    }
}
