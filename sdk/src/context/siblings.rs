//! What has to be known of the world before anything is deleted.

use std::collections::HashMap;

use super::Context;
use crate::{
    Error, Result,
    cluster::call::Call,
    engine::{
        inventory::{Place, Side},
        mark::Mark,
    },
    json::Json,
    runtime::store::Claims,
};

impl Context {
    /// From here on, siblings can tell from the inventory what this object wants.
    pub(crate) fn has_planned(&self) {
        self.env.store.has_planned(&self.key, self.began);
    }

    /// The objects that a sibling (same kind, same namespace) wants and does not hold, and who it is.
    pub(crate) async fn waiting_siblings(&self) -> Result<HashMap<Place, Mark>> {
        self.has_planned();
        let mut siblings = self.env.store.siblings(&self.key).ok_or_else(Error::superseded)?;
        if !self.env.settings.selector.is_empty() {
            let list = Call::get(self.kind().resource.collection(&self.id.namespace));
            let all = self.env.hub.wire.call(list, None).await?;
            siblings = all["items"]
                .items()
                .iter()
                .map(|other| (other["metadata"]["name"].text().into(), Claims::of(other)))
                .collect();
        }
        let mut heirs = HashMap::new();
        for (name, claims) in siblings.into_iter().filter(|(name, _)| **name != *self.id.name) {
            let owner = Mark::new(self.hub_name(), &self.id.kind, &self.id.namespace, &name).owner;
            let is_here = |place: &Place| place.side == Side::Hub || claims.cluster.as_deref() == self.cluster_name();
            for place in claims.awaited.iter().filter(|place| is_here(place)) {
                heirs.entry(place.clone()).or_insert_with(|| self.mark(place.side).of_sibling(owner.clone()));
            }
        }
        Ok(heirs)
    }

    /// Fails unless the server still has the spec and the inputs that this reconcile went by.
    pub(crate) async fn confirm_current(&self) -> Result<()> {
        if let Some(fence) = &self.reads.fence {
            fence.check().await?;
            fence.witness(&self.object);
        }
        if self.reads.still_hold().await? { Ok(()) } else { Err(Error::superseded()) }
    }
}
