//! The status of every kind.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stored_inventory::StoredInventory;

/// The keys of `status` that the SDK keeps. All others are the controller's.
pub(crate) const SHARED_KEYS: [&str; 8] = [
    "observedGeneration",
    "conditions",
    "notes",
    "appliedVersion",
    "pendingVersion",
    "lastHandledReconcile",
    "defaultImage",
    "inventory",
];

/// What the controller last saw and did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Status<Own = NoFields> {
    /// The generation that this status describes; -1 until the controller has seen the object.
    #[serde(default = "unobserved")]
    pub observed_generation: i64,
    /// Ready, Reconciling and Stalled, as kstatus defines them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// Remarks that do not affect readiness.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The version that was last applied in full: that of a chart, a commit or an image, or else a checksum of the spec.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub applied_version: Option<String>,
    /// The desired version, while it differs from the applied one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending_version: Option<String>,
    /// The last value of the annotation fitout.dev/reconcile that was acted on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_handled_reconcile: Option<String>,
    /// The default image in use. A newer one is taken at the next change of spec.
    #[serde(skip_serializing_if = "Option::is_none")]
    default_image: Option<DefaultImage>,
    /// Every object that was, or is about to be, applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    inventory: Option<StoredInventory>,
    /// The fields particular to the kind.
    #[serde(flatten)]
    pub own: Own,
}

/// For a kind whose status has only the shared fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NoFields {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct DefaultImage {
    /// The image.
    image: String,
    /// The generation at which it was chosen.
    generation: i64,
}

fn unobserved() -> i64 {
    -1
}
