//! The fields in the spec of every kind.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The shared fields of a kind that puts something on a cluster. Flatten it into the spec.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Shared {
    /// A TargetCluster in the same namespace. Absent means the hub. It cannot be changed, added or removed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster_ref: Option<LocalRef>,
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
    /// Leave everything as it is. Deletion waits too, unless the policy is Orphan.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub suspend: bool,
    /// Take over objects that exist and have no owner.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub adopt: bool,
    /// What deleting this object does to the things it made: Delete (the default) or Orphan.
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

/// An object in the same namespace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LocalRef {
    /// Its name.
    #[schemars(length(min = 1, max = 253), regex(pattern = r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"))]
    pub name: String,
}

/// One key of a Secret in the same namespace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SecretKeyRef {
    /// The Secret's name.
    #[schemars(length(min = 1, max = 253), regex(pattern = r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"))]
    pub name: String,
    /// The key, if it is not the usual one.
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
