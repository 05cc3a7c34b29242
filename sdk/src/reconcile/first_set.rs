//! A new owner's first inventory goes in one write with its finalizer, as an annotation.
//!
//! Removing the annotation would cost the write that it saves. So it stays, and counts only while status has no
//! inventory, and only for objects that carry the owner's mark.

use serde_json::{Value, json};

use super::context::Context;
use crate::{
    api::inventory::{Inventory, Record},
    model::{error::Result, names},
};

/// A larger set takes long enough to deserve a status meanwhile, and one more write is little beside its own.
const MOST_OBJECTS: usize = 32;

impl Context {
    /// Puts the finalizer on, if that was put off. It is tried once, and its failure stands for the whole reconcile.
    pub(super) async fn require_finalizer(&self) -> Result<()> {
        if !self.draft.lock().has_put_off_finalizer {
            return Ok(());
        }
        let set = async || {
            let status = self.draft.lock().status.clone();
            self.decisions_from(&status).iter().for_each(|decisions| self.annotate(names::DECISIONS, decisions));
            self.set_finalizer(true).await
        };
        self.finalizer.get_or_init(|| Box::pin(set())).await.clone()
    }

    pub(super) fn owes_finalizer(&self) -> bool {
        self.draft.lock().has_put_off_finalizer && !self.finalizer.initialized()
    }

    /// Returns whether the finalizer has taken the inventory along.
    pub(super) async fn record_first_set(&self, inventory: &Inventory) -> Result<bool> {
        let records = &inventory.records;
        let is_plain = records.len() <= MOST_OBJECTS && records.values().all(|record| *record == Record::Wanted);
        if !(is_plain && self.owes_finalizer() && self.draft.lock().stored.1["inventory"].is_null()) {
            return Ok(false);
        }
        self.check_size(inventory)?;
        let bare = Inventory { cluster: inventory.cluster.clone(), records: records.clone(), ..Inventory::default() };
        let mut stored = bare.write();
        stored["uid"] = self.object["metadata"]["uid"].clone();
        self.annotate(names::FIRST_SET, &stored.to_string());
        self.require_finalizer().await?;
        Ok(true)
    }

    /// `None` once status has an inventory, and for a copy of the object or one that was restored.
    pub(super) fn first_set(&self) -> Option<Inventory> {
        if !self.draft.lock().status["inventory"].is_null() {
            return None;
        }
        let stored: Value = serde_json::from_str(self.annotation(names::FIRST_SET)?).ok()?;
        let is_its_own = stored["uid"] == self.object["metadata"]["uid"];
        Inventory::read(&json!({"inventory": stored})).ok().flatten().filter(|_| is_its_own)
    }
}
