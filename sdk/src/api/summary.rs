//! The shared fields of an object of any fitout kind.

use serde_json::Value;

use super::inventory::{Inventory, Side};
use crate::model::{error::Result, json::Json, object::ObjectId, reason::Reason};

/// How the version of an object begins when all that names it is a checksum of its spec.
pub(crate) const UNVERSIONED: &str = "spec-";

/// What the shared fields say of an object, whatever its kind.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The name in `spec.clusterRef`.
    pub cluster: Option<String>,
    /// Where it stands at its current generation.
    pub phase: Phase,
    /// The reason of its `Ready` condition.
    pub reason: String,
    /// The message of its `Ready` condition.
    pub message: String,
    /// The version that was last applied in full.
    pub applied_version: Option<String>,
    /// The version that is wanted instead.
    pub pending_version: Option<String>,
}

/// Where an object stands at its current generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Applied and healthy.
    Ready,
    /// On its way, being deleted, or not seen by its controller yet.
    Reconciling,
    /// Waiting for the user to mend something.
    Stalled,
    /// Left as it is, at the user's wish.
    Suspended,
}

/// A deletion that waits for confirmation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeldDeletion {
    /// The value of `fitout.dev/confirm-prune` that confirms exactly this.
    pub token: String,
    /// All that it would delete.
    pub objects: Vec<ObjectId>,
}

impl Summary {
    /// What an object would delete if that were confirmed, as of its last reconcile.
    pub fn held_deletion(object: &Value) -> Option<HeldDeletion> {
        let Inventory { held, held_token, .. } = Inventory::read(&object["status"]).ok()??;
        Some(HeldDeletion { token: held_token?, objects: held.into_iter().map(|key| key.id).collect() })
    }

    /// Reads an object as the API server returned it.
    pub fn of(object: &Value) -> Self {
        let ready = object.condition("Ready");
        let is_current = !ready.is_null() && ready["observedGeneration"] == object["metadata"]["generation"];
        let phase = if object["spec"]["suspend"] == true {
            Phase::Suspended
        } else if is_current && object.condition("Stalled")["status"] == "True" {
            Phase::Stalled
        } else if is_current && ready["status"] == "True" && !object.is_deleting() {
            Phase::Ready
        } else {
            Phase::Reconciling
        };
        let (reason, message) = if is_current {
            (ready["reason"].text(), ready["message"].text())
        } else {
            (Reason::PROGRESSING.as_str(), "its controller has not taken up this generation")
        };
        let cluster = object["spec"]["clusterRef"]["name"].as_str().map(str::to_owned);
        let [applied_version, pending_version] =
            ["appliedVersion", "pendingVersion"].map(|key| object["status"][key].as_str().map(str::to_owned));
        Self { cluster, phase, reason: reason.into(), message: message.into(), applied_version, pending_version }
    }

    /// Whether a version is only a checksum of the spec, and so means little to a person.
    pub fn is_checksum(version: &str) -> bool {
        version.starts_with(UNVERSIONED)
    }

    /// Like [`inventory`](Self::inventory), with each object's `TargetCluster`, or `None` for the hub.
    pub fn inventory_by_cluster(object: &Value) -> Result<Vec<(Option<String>, ObjectId)>> {
        let inventory = Inventory::read(&object["status"])?.unwrap_or_default();
        let target = object["spec"]["clusterRef"]["name"].as_str();
        let cluster = |side| target.filter(|_| side == Side::Target).map(str::to_owned);
        Ok(inventory.records.into_keys().map(|key| (cluster(key.side), key.id)).collect())
    }

    /// The objects in an object's inventory, on the hub and on its target.
    pub fn inventory(object: &Value) -> Result<Vec<ObjectId>> {
        let inventory = Inventory::read(&object["status"])?.unwrap_or_default();
        Ok(inventory.records.into_keys().map(|place| place.id).collect())
    }
}
