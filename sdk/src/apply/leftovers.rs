//! Names what is on a cluster because of an owner and is not in its set. Nothing here deletes, or fails a reconcile.

use std::sync::Arc;

use super::{
    engine::Engine,
    kind_client::{KindClient, Returned},
};
use crate::{
    api::inventory::{InventoryKey, Side},
    model::{
        error::{Error, Result},
        json::Json,
        names,
        object::ObjectId,
    },
};

/// Each kept object that is followed costs a watch, and a read at each reconcile.
const MOST_NAMED: usize = 8;

impl Engine<'_> {
    pub(super) async fn note_leftovers(&self) {
        self.note_kept().await;
        self.watch_pruned_kinds().await;
        let mut strays = Vec::new();
        for (side, client) in self.clients() {
            self.with_inventory(|inventory| {
                client.forget_deleted_jobs(|id| inventory.records.contains_key(&InventoryKey { side, id }));
            });
            strays.extend(self.strays(side, &client).await.unwrap_or_default());
        }
        strays.sort();
        if !strays.is_empty() {
            self.note(format!(
                "marked as this object's, but not in its set, so left alone: {}. A restore of that cluster brought \
                 them back, or another hub has the same name",
                list(&strays)
            ));
        }
    }

    async fn note_kept(&self) {
        let kept = self.with_inventory(|inventory| Vec::from_iter(inventory.kept.iter().take(MOST_NAMED).cloned()));
        for key in kept {
            let live = async { self.cluster(key.side).await?.get_json(&key.id).await };
            let is_kept =
                |live: serde_json::Value| live.annotation(names::KEPT_BY) == Some(&self.owner.mark_on_hub.owner);
            if live.await.is_ok_and(|live| !live.is_some_and(is_kept)) {
                self.with_inventory(|inventory| inventory.kept.remove(&key));
            }
        }
        let kept = self.with_inventory(|inventory| Vec::from_iter(inventory.kept.iter().map(|key| key.id.clone())));
        if !kept.is_empty() {
            self.note(format!(
                "kept, although no longer in the set: {}. Deleting one destroys what it holds",
                list(&kept)
            ));
        }
    }

    async fn watch_pruned_kinds(&self) {
        for kind in self.with_inventory(|inventory| inventory.pruned_kinds.clone()) {
            let watched = async {
                match self.cluster(kind.side).await?.any_resource(&kind.id).await? {
                    Some(resource) => self.client(kind.side, &resource).await.map(|_| true),
                    None => Ok(false),
                }
            };
            if !watched.await.unwrap_or_else(|error: Error| !error.is_stalled()) {
                self.with_inventory(|inventory| inventory.pruned_kinds.remove(&kind));
            }
        }
    }

    async fn strays(&self, side: Side, client: &Arc<KindClient>) -> Result<Vec<ObjectId>> {
        let api = &client.resource.api;
        let recorded = self.with_inventory(|inventory| {
            let of_kind = inventory.records.keys().filter(|key| key.side == side && key.id.is(&api.group, &api.kind));
            of_kind.filter(|key| client.cached(&key.id).is_some_and(|live| live.is_owned_by(&client.mark))).count()
        });
        let mut strays = Vec::new();
        if client.count() > recorded {
            for (id, _) in client.owned().await? {
                let key = InventoryKey { side, id };
                if self.with_inventory(|inventory| inventory.records.contains_key(&key))
                    || self.has_just_removed(&key.id)
                {
                    continue;
                }
                // The watch may not have told of a deletion yet, and some controllers copy our mark to their children.
                let is_stray = |found: Returned| {
                    found.live.is_owned_by(&client.mark) && found.object["metadata"]["ownerReferences"].is_null()
                };
                if client.fetch(&key.id).await?.is_some_and(is_stray) {
                    strays.push(key.id);
                }
            }
        }
        Ok(strays)
    }

    fn has_just_removed(&self, id: &ObjectId) -> bool {
        self.progress.lock().changes.iter().any(|changed| changed.entry.id == *id)
    }
}

fn list(ids: &[ObjectId]) -> String {
    let named = Vec::from_iter(ids.iter().take(MOST_NAMED).map(ToString::to_string)).join(", ");
    match ids.len().saturating_sub(MOST_NAMED) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
