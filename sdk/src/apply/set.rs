//! Applies a set: validate, record, apply step by step and stage by stage, prune.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
    time::Duration,
};

use futures::{StreamExt, TryStreamExt, stream};

use super::{
    change_set::Action,
    desired::{Applied, Desired},
    engine::{Changed, Engine, IN_PARALLEL, Mode, Versions},
    execute::{Execution, Outcome},
    guard,
    kind_client::KindClient,
    rebuild::Evidence,
    rollback::remember_finished_jobs,
    stage::Stage,
    validate::{ValidObject, ValidSet},
};
use crate::{
    api::inventory::{Age, Inventory, InventoryKey, Record, Side},
    model::{
        error::{Error, Result},
        json::Json,
        reason::Reason,
    },
};

/// How often to ask, a tenth of a second apart, whether the kinds of a stage's CRDs are served yet.
const DISCOVERY_TRIES: u32 = 100;

impl Engine<'_> {
    pub(crate) async fn apply(&self, mut desired: Desired) -> Result<Applied> {
        if let Some(obstacle) = desired.obstacle.take() {
            // What else is wrong can wait too, but a claim that was not stored has to be tried again.
            let claimed = async { self.record(&self.validate(desired).await?).await.map(drop) };
            return Err(claimed
                .await
                .err()
                .filter(|error| error.is_superseded() || error.backs_off())
                .unwrap_or(obstacle));
        }
        let set = self.validate(desired).await?;
        let new = self.record(&set).await?;
        self.host.publish_claims();
        self.progress.lock().contention.forget_old();
        if let Some(freeze) = self.freeze_over(&set).await? {
            return self.maintain(set, freeze).await;
        }

        let unsettled = self.with_inventory(|inventory| guard::to_mark_unsettled(&self.owner, inventory, &set));
        let mut applied = self.apply_in_order(&set, &new, &unsettled).await;
        if applied.faults.is_empty() && applied.is_complete() && set.held_step.is_none() {
            match self.prune(&set).await {
                Ok(()) => {
                    let is_healthy = applied.problems.is_empty();
                    self.with_inventory(|inventory| guard::settle(inventory, &set, is_healthy, self.owner.now));
                    if !unsettled.is_empty() && self.mode == Mode::Apply {
                        applied = self.apply_in_order(&set, &HashSet::new(), &HashSet::new()).await;
                    }
                }
                Err(fault) => applied.faults.push(fault),
            }
        } else if !applied.faults.is_empty() && applied.faults.iter().all(|fault| fault.reason() == Reason::CONFLICT) {
            // Two owners that swap objects would each wait for the other's prune.
            applied.faults.extend(self.hand_over(&set).await.err());
        }
        if self.mode == Mode::Apply {
            self.note_leftovers().await;
            self.note_warnings(&set);
        }
        applied.lapses = std::mem::take(&mut self.lapses.lock());
        let unready = std::mem::replace(&mut applied.problems, set.problems);
        if applied.faults.is_empty() {
            applied.problems.extend(unready);
            applied.problems.extend(self.report_pending(set.pending).await?);
        }
        Ok(applied)
    }

    /// Stores old plus new objects before any is written, and returns the new.
    pub(super) async fn record<'s>(&self, set: &'s ValidSet) -> Result<HashSet<&'s InventoryKey>> {
        let served: Vec<_> =
            set.objects.iter().filter_map(|object| Some((&object.key, object.resource.as_ref()?))).collect();
        let mut clients = Vec::new();
        for (key, resource) in served {
            clients.push((key, self.start_client(key.side, resource).await?));
        }
        self.require_inventory().await?;
        if self.mode == Mode::Preview {
            let reads = clients.iter().map(|(key, client)| async {
                client.fetch(&key.id).await.map(drop).map_err(|error| error.about(&key.id))
            });
            stream::iter(Vec::from_iter(reads)).buffered(IN_PARALLEL).try_collect::<()>().await?;
        }
        let (mut has_gaps, mut is_untouched) = (false, true);
        for (key, client) in &clients {
            client.synced().await?;
            is_untouched &= client.cached(&key.id).is_none();
            has_gaps |= client.cached(&key.id).is_some_and(|live| live.is_owned_by(&client.mark))
                && !self.with_inventory(|inventory| inventory.records.contains_key(key));
        }
        if has_gaps {
            self.rebuild_inventory(self.owner.sides(), Evidence::MarkAndHub).await?;
        }
        if set.objects.iter().any(|object| object.key.side == Side::Target) {
            let identity = self.cluster(Side::Target).await?.identity().await?;
            self.with_inventory(|inventory| bind_to(inventory, identity));
        }

        let new = self.with_inventory(|inventory| {
            guard::age(inventory, self.owner.now);
            remember_finished_jobs(&self.owner, inventory, set);
            let keys = set.objects.iter().map(|object| &object.key);
            let new: HashSet<_> = keys.filter(|key| !inventory.records.contains_key(key)).collect();
            for key in &new {
                inventory.set(key, Record::Wanted);
                inventory.set_age(key, Age::Unsettled);
                inventory.kept.remove(key);
            }
            set.objects.iter().for_each(|object| inventory.set_step(&object.key, object.step));
            new
        });
        if !new.is_empty() {
            let inventory = self.with_inventory(|inventory| inventory.clone());
            // Other owners read claims from status, so a claim on an object that exists has to go there.
            if !(is_untouched && self.host.store_first_set(&inventory).await?) {
                self.host.store_inventory(&inventory).await?;
            }
        }
        self.host.require_finalizer().await?;
        Ok(new)
    }

    /// The `problems` that it returns are those of objects that are not ready.
    pub(super) async fn apply_in_order(
        &self,
        set: &ValidSet,
        new: &HashSet<&InventoryKey>,
        unsettled: &HashSet<&InventoryKey>,
    ) -> Applied {
        let mut batches = BTreeMap::<_, Vec<&ValidObject>>::new();
        for object in &set.objects {
            let id = &object.key.id;
            batches.entry((object.step, Stage::of(id), Stage::is_late(id))).or_default().push(object);
        }
        let (mut applied, mut position, mut is_blocked) = (Applied::default(), None, false);
        let mut has_failed = false;
        for ((step, stage, _), objects) in batches {
            if let Some((last_step, last_stage)) = position.replace((step, stage)) {
                is_blocked |= last_step != step && !(applied.faults.is_empty() && applied.problems.is_empty());
                if last_stage != stage {
                    has_failed = applied.faults.iter().any(|fault| holds_back(fault, stage, set));
                }
            }
            is_blocked |= set.held_step.is_some_and(|held| step >= held);
            let outcomes = self.apply_batch(&objects, new, unsettled, is_blocked || has_failed).await;
            for (object, outcome) in objects.iter().zip(outcomes) {
                let result = match outcome {
                    Ok(Outcome::Applied(problem)) => {
                        applied.problems.extend(problem);
                        Ok(())
                    }
                    Ok(Outcome::Withheld) => {
                        Err(Error::waiting(Reason::PROGRESSING, "it waits for the objects before it"))
                    }
                    Err(error) => {
                        applied.faults.push(error.clone());
                        Err(error)
                    }
                };
                applied.results.insert(object.key.id.clone(), result);
            }
        }
        // Contention says more than the unreadiness that it causes.
        applied.problems.sort_by_key(|problem| problem.reason() != Reason::CONTESTED);
        applied
    }

    pub(super) async fn apply_batch(
        &self,
        objects: &[&ValidObject],
        new: &HashSet<&InventoryKey>,
        unsettled: &HashSet<&InventoryKey>,
        is_blocked: bool,
    ) -> Vec<Result<Outcome>> {
        let mut tries = if is_blocked || self.mode == Mode::Preview { 0 } else { DISCOVERY_TRIES };
        let mut work = Vec::new();
        for &item in objects {
            let client = self.client_for(item, &mut tries).await;
            let execution = async move {
                let completed = item.completed();
                let item = completed.as_deref().unwrap_or(item);
                let (is_new, is_unsettled) = (new.contains(&item.key), unsettled.contains(&item.key));
                let outcome = match &client {
                    Ok(client) => {
                        // Boxed, so that the objects that wait their turn hold no room for it.
                        Box::pin(Execution { engine: self, client, item, is_new, is_blocked, is_unsettled }.run()).await
                    }
                    Err(_) if is_blocked => Ok(Outcome::Withheld),
                    Err(error) => Err(error.clone()),
                };
                outcome.or_else(|error| self.preview_without_schema(item, client.ok(), error))
            };
            work.push((item.key.id.clone(), execution));
        }
        self.in_parallel(work).await
    }

    /// The server cannot check an object against a CRD that the same preview would create or change.
    fn preview_without_schema(
        &self,
        item: &ValidObject,
        client: Option<Arc<KindClient>>,
        error: Error,
    ) -> Result<Outcome> {
        let changes_its_crd = |changed: &Changed| changed.entry.id.is_crd() && item.is_defined_by(&changed.entry.id);
        let is_unknown = item.resource.is_none()
            || (error.reason() == Reason::REJECTED && self.progress.lock().changes.iter().any(changes_its_crd));
        if self.mode == Mode::Apply || !is_unknown {
            return Err(error);
        }
        let before = client.and_then(|client| client.read_before(&item.key.id));
        let action = if before.is_some() { Action::Update } else { Action::Create };
        let reason = "not checked by the server: its CRD is part of the same change";
        let (after, is_sensitive) = (Some(item.object.body.clone()), item.object.sensitive);
        self.report(self.entry(action, &item.key, Some(reason.into())), || Versions { before, after, is_sensitive });
        Ok(Outcome::Applied(None))
    }

    /// Waits for the kind, if it is that of a CRD which an earlier stage applied.
    async fn client_for(&self, item: &ValidObject, tries: &mut u32) -> Result<Arc<KindClient>> {
        let InventoryKey { side, id } = &item.key;
        if let Some(resource) = &item.resource {
            return self.client(*side, resource).await;
        }
        let server = &self.cluster(*side).await?.server;
        loop {
            if let Some(resource) = server.discovery.find(&server.transport, &id.api_version, &id.kind).await? {
                return self.client(*side, &resource).await;
            }
            let not_yet = || Error::retry(Reason::PROGRESSING, "its CRD is applied but not served yet").about(id);
            *tries = tries.checked_sub(1).ok_or_else(not_yet)?;
            tokio::time::sleep(Duration::from_millis(100)).await;
            server.discovery.forget(id.group());
        }
    }

    /// An apply waits for pending objects. A preview shows those that are still to be created.
    pub(super) async fn report_pending(&self, pending: BTreeMap<InventoryKey, String>) -> Result<Vec<Error>> {
        let mut waits = Vec::new();
        for (key, because) in pending {
            if self.mode == Mode::Apply {
                waits.push(Error::waiting(Reason::PROGRESSING, format!("{} is pending: {because}", key.id)));
            } else if self.cluster(key.side).await?.get_json(&key.id).await?.is_none() {
                self.report(
                    self.entry(Action::Create, &key, Some(format!("rendered later: {because}"))),
                    Versions::default,
                );
            }
        }
        Ok(waits)
    }
}

/// Whether a fault keeps changes out of a later stage. One from the set's own admission must not hold back its fix.
fn holds_back(fault: &Error, stage: Stage, set: &ValidSet) -> bool {
    let Some(answer) = fault.answer() else { return true };
    // The server names a webhook or a policy nowhere but in its message.
    let is_named = |item: &ValidObject| {
        let mut webhooks = item.object.body["webhooks"].items().iter();
        webhooks.any(|webhook| answer.message.contains(&format!("webhook {}", webhook["name"])))
            || answer.message.contains(&format!("{} '{}'", item.key.id.kind, item.key.id.name))
    };
    let is_own = set.objects.iter().filter(|item| Stage::of(&item.key.id) == Stage::Extensions).any(is_named);
    // If it could not be called, the fix may be in its Deployment or its Service too.
    !(is_own && (stage == Stage::Extensions || answer.code == 500))
}

/// What is remembered of objects on another cluster says nothing of this one.
fn bind_to(inventory: &mut Inventory, identity: String) {
    if inventory.cluster.replace(identity.clone()).is_some_and(|former| former != identity) {
        let records = inventory.records.iter_mut();
        records.filter(|(key, _)| key.side == Side::Target).for_each(|(_, record)| *record = Record::Wanted);
    }
}
