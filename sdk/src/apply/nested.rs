//! Deleting a fitout object that another one applied deletes all that it has applied in turn, perhaps on every cluster.

use serde_json::Value;

use crate::{
    api::inventory::{Inventory, Record},
    model::{json::Json, names},
};

/// Where its status does not tell, as after a restore or for a kind that writes to Vault, it may have.
pub(super) fn may_have_applied(object: &Value) -> bool {
    match Inventory::read(&object["status"]) {
        Ok(Some(inventory)) => inventory.records.values().any(|record| *record != Record::State),
        _ => object["metadata"]["finalizers"].items().iter().any(|finalizer| finalizer == names::FINALIZER),
    }
}
