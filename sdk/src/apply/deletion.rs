//! Removes all that a deleted owner has applied, from its inventory alone.

use std::collections::HashSet;

use futures::future::BoxFuture;

use super::{
    decide::Decision,
    desired::{BEFORE_DELETION, Desired},
    engine::Engine,
    guard::{self, Proposal, Threshold},
    prune::Terminating,
    rebuild::Evidence,
};
use crate::{
    api::inventory::{InventoryKey, Side},
    model::{
        error::{Error, Result},
        reason::Reason,
    },
};

/// How an owner is being deleted.
pub(crate) struct Deletion<'a> {
    /// The clusters on which its objects stay.
    pub(crate) orphaned: &'a [Side],
    /// Whether they say that this owner kept them, so that it takes them back if it returns.
    pub(crate) may_return: bool,
    pub(crate) is_guarded: bool,
    /// The controller's reasons to have any deletion confirmed.
    pub(crate) doubts: Vec<String>,
    /// Gives the objects to apply first. It is not called unless something is really about to be deleted.
    pub(crate) preparation: Box<dyn FnOnce(Departure) -> BoxFuture<'a, Result<Desired>> + Send + 'a>,
}

/// What the deletion of an owner means for the things that it applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Departure {
    /// They go, but for those that are kept.
    Removal,
    /// Another owner takes some of them over, and not just a Namespace or a CRD.
    Handover,
}

impl Engine<'_> {
    pub(crate) async fn delete(&self, deletion: Deletion<'_>) -> Result<()> {
        let Deletion { orphaned, may_return, is_guarded, mut doubts, preparation } = deletion;
        let (orphaned, deleted): (Vec<Side>, Vec<Side>) =
            self.owner.sides().iter().partition(|side| orphaned.contains(side));
        let is_lost = self.progress.lock().inventory.is_none();
        if is_lost {
            self.rebuild_inventory(&deleted, Evidence::Mark).await?;
        }
        for &side in &orphaned {
            self.orphan(side, is_lost, may_return).await?;
        }

        let mut stale = self.recorded_on(&deleted);
        let mut leaving = self.find_owned(&stale).await?;
        doubts.extend(self.find_heirs(&mut leaving).await?);
        let threshold = if is_guarded { Threshold::Count } else { Threshold::None };
        let cause = guard::cause(&doubts);
        let proposal = Proposal { stale: &stale, leaving: &leaving, threshold, doubts };
        if let Err(held) = self.with_inventory(|inventory| guard::check(&self.owner, inventory, proposal)) {
            self.hold(leaving, &cause, true);
            return Err(held);
        }
        let is_prepared = self.with_inventory(|inventory| inventory.is_ready_to_delete);
        let mut handed_over = leaving.iter().filter(|it| it.decision() == Decision::HandOver).map(|it| &it.key.id);
        let is_handover = handed_over.any(|id| !id.is_namespace() && !id.is_crd());
        let departure = if is_handover { Departure::Handover } else { Departure::Removal };
        let needs_preparation = !is_prepared && orphaned.is_empty() && !leaving.is_empty();
        if needs_preparation && self.prepare(preparation(departure).await?).await? {
            stale = self.recorded_on(&deleted);
            leaving = self.find_owned(&stale).await?;
            self.find_heirs(&mut leaving).await?;
        }
        let terminating = self.remove(&stale, leaving, Terminating::Blocks, true).await?;
        let waits = terminating.iter().map(|id| Error::waiting(Reason::DELETING, format!("{id} is still terminating")));
        Error::gravest(waits).map_or(Ok(()), |waiting| Err(waiting.remedy("If that lasts, look at its finalizers")))
    }

    /// Applies the work that comes before deletion, and fails until it is healthy. Returns whether there was any.
    async fn prepare(&self, desired: Desired) -> Result<bool> {
        if desired.objects.is_empty() {
            return Ok(false);
        }
        let set = self.validate(desired).await?;
        let new = self.record(&set).await?;
        self.with_inventory(|inventory| {
            set.objects.iter().for_each(|object| inventory.set_step(&object.key, BEFORE_DELETION))
        });
        self.apply_in_order(&set, &new, &HashSet::new()).await.ready().map_err(|error| {
            let error = error.about("before deletion");
            if error.is_stalled() {
                error.remedy("To leave things as they are, set spec.deletionPolicy to Orphan")
            } else {
                error
            }
        })?;
        self.with_inventory(|inventory| inventory.is_ready_to_delete = true);
        self.store_inventory().await?;
        Ok(true)
    }

    /// Takes our marks off. A cluster that is out of reach keeps them, for this is how it is given up.
    async fn orphan(&self, side: Side, is_lost: bool, may_return: bool) -> Result<()> {
        let released = async {
            if is_lost {
                self.rebuild_inventory(&[side], Evidence::Mark).await?;
            }
            let keys = self.recorded_on(&[side]);
            let mut leaving = self.find_owned(&keys).await?;
            leaving.iter_mut().for_each(|leaving| (leaving.is_spared, leaving.is_orphaned) = (true, !may_return));
            self.remove(&keys, leaving, Terminating::Blocks, true).await
        };
        let is_out_of_reach = |error: &Error| {
            error.is_stalled()
                || (side == Side::Target && [Reason::CLUSTER_UNREACHABLE, Reason::SUSPENDED].contains(&error.reason()))
        };
        match released.await {
            Err(error) if is_out_of_reach(&error) => {
                let cause = self.cluster(Side::Hub).await?.reads.scrubber.lock().scrub(&error.to_string());
                tracing::warn!(error = cause, "orphaned objects keep their owner marks");
                self.with_inventory(|inventory| inventory.records.retain(|key, _| key.side != side));
                Ok(())
            }
            // A partial inventory would hide what is still to be found.
            Err(error) if is_lost => {
                self.progress.lock().inventory = None;
                Err(error)
            }
            released => released.map(drop),
        }
    }

    fn recorded_on(&self, sides: &[Side]) -> Vec<InventoryKey> {
        self.with_inventory(|inventory| {
            inventory.records.keys().filter(|key| sides.contains(&key.side)).cloned().collect()
        })
    }
}
