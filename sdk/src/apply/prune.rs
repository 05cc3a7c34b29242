//! Removes objects from a set: hands them over, keeps them or deletes them, and only ever those with our mark.

use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

use futures::{StreamExt, TryStreamExt, stream};

use super::{
    adopt,
    cache::LiveObject,
    change_set::Action,
    decide::{Decision, Facts, Intent, Unwanted, decide},
    engine::{Engine, IN_PARALLEL, Mode, OtherClaims, Versions},
    guard::{self, Proposal, Threshold},
    kind_client::KindClient,
    nested,
    stage::Stage,
    validate::ValidSet,
};
use crate::{
    api::{
        inventory::{InventoryKey, Record, Side},
        mark::{self, Mark},
    },
    model::{
        error::{Error, Result},
        object::ObjectId,
        reason::Reason,
    },
};

const ATTEMPTS: usize = 6;

/// An object that is no longer wanted, exists, and carries our mark.
pub(super) struct Leaving {
    pub(super) key: InventoryKey,
    client: Arc<KindClient>,
    live: LiveObject,
    record: Record,
    /// The mark of the other owner that wants it.
    heir: Option<Mark>,
    pub(super) is_spared: bool,
    /// It loses every trace of its owner, and not only the mark.
    pub(super) is_orphaned: bool,
    is_held: bool,
}

impl Leaving {
    /// The patch that leaves no trace of its owner.
    async fn orphaning(&self) -> Result<serde_json::Value> {
        let mut patch = mark::removal();
        if let Some(entries) = self.client.peek(&self.key.id).await?.as_ref().and_then(adopt::handed_to_helm) {
            patch["metadata"]["managedFields"] = entries;
        }
        Ok(patch)
    }

    pub(super) fn decision(&self) -> Decision {
        let unwanted = Unwanted { has_heir: self.heir.is_some(), is_spared: self.is_spared, is_held: self.is_held };
        decide(Facts {
            id: &self.key.id,
            owner: &self.client.mark,
            intent: Intent::Absent(unwanted),
            live: Some(&self.live.state),
            record: self.record,
        })
    }
}

/// What to do about an object that takes time to go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Terminating {
    /// Touch nothing of an earlier stage until it is gone.
    Blocks,
    Ignored,
}

impl Engine<'_> {
    pub(super) async fn prune(&self, set: &ValidSet) -> Result<()> {
        let (stale, mut leaving) = self.find_leaving(set).await?;
        if leaving.iter().any(|leaving| leaving.decision() == Decision::Delete) {
            self.host.await_related_changes().await;
        }
        let mut doubts = self.find_heirs(&mut leaving).await?;
        if self.owner.directions.is_rollback {
            for Leaving { key, is_spared, heir, .. } in &mut leaving {
                *is_spared |= heir.is_none() && self.with_inventory(|inventory| inventory.found.contains(key));
            }
        }

        let is_sensitive = set.objects.is_empty() || set.objects.iter().any(|item| item.object.sensitive);
        let (cause, verdict) = self.with_inventory(|inventory| {
            let is_judged = !self.owner.directions.skips_guard;
            let emptied = set.empty_inputs.iter().filter(|input| is_judged && !inventory.empty_inputs.contains(input));
            doubts.extend(emptied.map(|input| format!("{input} holds no objects")).chain(set.doubts.iter().cloned()));
            let threshold = if set.is_guarded && is_judged { Threshold::Share } else { Threshold::None };
            let cause = guard::cause(&doubts);
            let proposal = Proposal { stale: &stale, leaving: &leaving, threshold, doubts };
            (cause, guard::check(&self.owner, inventory, proposal))
        });
        if let Err(held) = verdict {
            self.hold(leaving, &cause, is_sensitive);
            return Err(held);
        }
        for id in self.remove(&stale, leaving, Terminating::Ignored, is_sensitive).await? {
            self.note(format!("{id} was pruned and is still terminating"));
        }

        Ok(())
    }

    /// Hands over what has left the set and another owner wants. It deletes nothing.
    pub(super) async fn hand_over(&self, set: &ValidSet) -> Result<()> {
        let (_, mut leaving) = self.find_leaving(set).await?;
        self.find_heirs(&mut leaving).await?;
        leaving.retain(|leaving| leaving.decision() == Decision::HandOver);
        let keys = Vec::from_iter(leaving.iter().map(|leaving| leaving.key.clone()));
        self.remove(&keys, leaving, Terminating::Ignored, true).await.map(drop)
    }

    /// What is in the inventory and not in the set, and those of them that are still ours.
    async fn find_leaving(&self, set: &ValidSet) -> Result<(Vec<InventoryKey>, Vec<Leaving>)> {
        let stale = self.with_inventory(|inventory| set.stale(&self.owner, inventory));
        let mut leaving = self.find_owned(&stale).await?;
        for Leaving { key, is_spared, .. } in &mut leaving {
            *is_spared = set.depends_on(key) || (key.side == Side::Hub && set.released.contains(&key.id));
        }
        Ok((stale, leaving))
    }

    /// Those of these objects that exist and carry our mark.
    pub(super) async fn find_owned(&self, keys: &[InventoryKey]) -> Result<Vec<Leaving>> {
        let mut searches = Vec::new();
        for key in keys {
            // An owner that is among its own manifests would wait for itself to go.
            if key.side == Side::Hub && key.id == *self.owner.id {
                continue;
            }
            let cluster = self.cluster(key.side).await?;
            cluster.check_reach(&key.id)?;
            // With its kind, the object is gone.
            let Some(resource) = cluster.any_resource(&key.id).await? else { continue };
            let client = self.client(key.side, &resource).await?;
            let record = self.with_inventory(|inventory| inventory.record(key));
            searches.push(async move {
                // Absence in the cache proves nothing, and would leak the object.
                let live = match client.cached(&key.id).filter(|live| live.is_owned_by(&client.mark)) {
                    Some(live) => Some(live),
                    None => client.fetch(&key.id).await.map_err(|error| error.about(&key.id))?.map(|found| found.live),
                };
                let leaving = |live| Leaving {
                    key: key.clone(),
                    client,
                    live,
                    record,
                    heir: None,
                    is_spared: false,
                    is_orphaned: false,
                    is_held: false,
                };
                Ok::<_, Error>(live.map(leaving).filter(|leaving| leaving.decision() != Decision::Forget))
            });
        }
        let found: Vec<_> = stream::iter(searches).buffered(IN_PARALLEL).try_collect().await?;
        Ok(found.into_iter().flatten().collect())
    }

    /// Finds who else needs each object. Returns the reasons to doubt that this is all.
    pub(super) async fn find_heirs(&self, leaving: &mut [Leaving]) -> Result<Vec<String>> {
        if leaving.iter().all(|leaving| leaving.is_spared || leaving.live.state.is_deleting) {
            return Ok(Vec::new());
        }
        let OtherClaims { mut heirs, undecided } = self.host.other_claims().await?;
        leaving.iter_mut().for_each(|leaving| leaving.heir = heirs.remove(&leaving.key));

        // Deleting a Namespace deletes all that is in it.
        let staying = leaving.iter().filter(|it| matches!(it.decision(), Decision::Keep | Decision::HandOver));
        let mut staying: Vec<InventoryKey> = staying.map(|leaving| leaving.key.clone()).collect();
        self.with_inventory(|inventory| staying.extend(inventory.kept.iter().cloned()));
        for Leaving { key, is_spared, heir, .. } in leaving.iter_mut().filter(|it| it.key.id.is_namespace()) {
            *is_spared |=
                heir.is_none() && staying.iter().any(|it| it.side == key.side && it.id.namespace == key.id.name);
        }
        let waiting =
            undecided.iter().map(|other| format!("{other} waits for an input, and may want the same objects"));
        let is_unproven = |it: &&Leaving| {
            it.client.resource.is_fitout && !it.live.state.is_written_by_us && it.decision() == Decision::Delete
        };
        let restored = leaving.iter().filter(is_unproven).map(|it| format!("{} was restored or copied", it.key.id));
        let mut doubts: Vec<String> = waiting.chain(restored).collect();
        doubts.extend(self.find_nested_owners(leaving).await?);
        Ok(doubts)
    }

    /// Names the fitout objects among a user's manifests that would take something with them.
    async fn find_nested_owners(&self, leaving: &[Leaving]) -> Result<Vec<String>> {
        let is_doomed_owner = |it: &&Leaving| it.client.resource.is_fitout && it.decision() == Decision::Delete;
        let doomed = Vec::from_iter(leaving.iter().filter(|_| self.owner.carries_manifests).filter(is_doomed_owner));
        let mut doubts = Vec::new();
        for Leaving { key, client, .. } in doomed {
            let live = client.peek(&key.id).await.map_err(|error| error.about(&key.id))?;
            if live.as_ref().is_some_and(nested::may_have_applied) {
                doubts.push(format!("{} would take what it has applied with it", key.id));
            }
        }
        Ok(doubts)
    }

    /// While deletions wait for confirmation, nothing else leaves the set either.
    pub(super) fn hold(&self, leaving: Vec<Leaving>, cause: &str, is_sensitive: bool) {
        for leaving in leaving.into_iter().map(|leaving| Leaving { is_held: true, ..leaving }) {
            if leaving.decision() == Decision::Hold {
                self.report_removal(Action::Hold, &leaving, Some(cause), is_sensitive);
            }
        }
    }

    /// Goes through steps and stages in reverse, narrows the inventory, and returns the objects still terminating.
    ///
    /// After an error the inventory is as it was.
    pub(super) async fn remove(
        &self,
        stale: &[InventoryKey],
        leaving: Vec<Leaving>,
        slow: Terminating,
        is_sensitive: bool,
    ) -> Result<Vec<ObjectId>> {
        if leaving.iter().any(|leaving| !leaving.live.state.is_deleting) {
            self.host.confirm_current().await?;
        }
        let mut batches = BTreeMap::<_, Vec<Leaving>>::new();
        for leaving in leaving {
            let step = self.with_inventory(|inventory| inventory.step(&leaving.key));
            // A custom resource goes before the workloads, among which may be the operator that finalizes it.
            let id = &leaving.key.id;
            batches.entry(Reverse((step, Stage::of(id), id.is_custom()))).or_default().push(leaving);
        }
        let mut terminating: Vec<InventoryKey> = Vec::new();
        for batch in batches.into_values() {
            let may_serve = |Leaving { key, .. }: &Leaving| key.id.is_crd() || key.id.group() == "apps";
            if let Some(InventoryKey { id, .. }) = terminating.iter().find(|key| key.id.is_custom())
                && batch.iter().any(|leaving| may_serve(leaving) && leaving.decision() == Decision::Delete)
            {
                let message =
                    format!("{id} is still terminating, and may need a workload or CRD that is pruned with it");
                return Err(Error::waiting(Reason::DELETING, message).remedy("If that lasts, look at its finalizers"));
            }
            let removal = |mut leaving: Leaving| async move {
                let is_gone =
                    self.remove_one(&mut leaving, is_sensitive).await.map_err(|error| error.about(&leaving.key.id))?;
                Ok::<_, Error>((!is_gone).then_some(leaving.key))
            };
            let removals = batch.into_iter().map(|leaving| (leaving.key.id.clone(), removal(leaving)));
            let results = self.in_parallel(removals.collect()).await;
            Error::gravest(results.iter().filter_map(|result| result.clone().err())).map_or(Ok(()), Err)?;
            terminating.extend(results.into_iter().flatten().flatten());
            if slow == Terminating::Blocks && !terminating.is_empty() {
                return Ok(terminating.into_iter().map(|key| key.id).collect());
            }
        }
        self.with_inventory(|inventory| {
            stale.iter().for_each(|key| inventory.remove(key));
            terminating.iter().for_each(|key| inventory.set(key, Record::Wanted));
        });
        Ok(terminating.into_iter().map(|key| key.id).collect())
    }

    /// Returns false while the object is terminating.
    async fn remove_one(&self, leaving: &mut Leaving, is_sensitive: bool) -> Result<bool> {
        for _ in 0..ATTEMPTS {
            let Leaving { key: InventoryKey { id, .. }, client, live, heir, .. } = &*leaving;
            let (action, done) = match leaving.decision() {
                Decision::Delete => (Action::Delete, client.delete(id, live).await),
                Decision::Keep => {
                    let patch = if leaving.is_orphaned { leaving.orphaning().await? } else { client.mark.keeping() };
                    (Action::Keep, client.release(id, live, patch).await.map(|()| true))
                }
                Decision::HandOver => {
                    let patch = heir.as_ref().map(Mark::handover).unwrap_or_default();
                    (Action::HandOver, client.release(id, live, patch).await.map(|()| true))
                }
                Decision::AwaitDeletion => return Ok(self.mode == Mode::Preview),
                _ => return Ok(true),
            };
            match done {
                Err(error) if matches!(error.code(), Some(404 | 409)) => match client.fetch(id).await? {
                    Some(found) => leaving.live = found.live,
                    None => return Ok(true),
                },
                done => return done.inspect(|_| self.report_removal(action, leaving, None, is_sensitive)),
            }
        }
        Err(Error::retry(Reason::API_ERROR, "it changed each time that it was about to be removed"))
    }

    fn report_removal(&self, action: Action, leaving: &Leaving, cause: Option<&str>, is_sensitive: bool) {
        let Leaving { key, client, heir, .. } = leaving;
        let reason = match heir {
            Some(heir) if action == Action::HandOver => Some(format!("to {}", mark::describe(&heir.owner))),
            _ => cause.map(str::to_owned),
        };
        self.with_inventory(|inventory| match action {
            Action::Keep => _ = inventory.kept.insert(key.clone()),
            Action::Delete => {
                _ = inventory.pruned_kinds.insert(InventoryKey { id: client.resource.id("", ""), side: key.side })
            }
            _ => {}
        });
        let goes = matches!(action, Action::Delete | Action::Hold);
        let versions = || Versions { before: client.read_before(&key.id).filter(|_| goes), after: None, is_sensitive };
        self.report(self.entry(action, key, reason), versions);
    }
}
