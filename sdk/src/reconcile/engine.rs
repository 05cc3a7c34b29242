//! Runs the apply engine for a reconcile: hands it the owner as data, does its I/O, and takes in what it did.

use futures::future::BoxFuture;

use parking_lot::Mutex;
use serde::Deserialize;
use tracing::Instrument;

use super::{context::Context, environment::Trigger, finalize::Disposal};
use crate::{
    api::inventory::{Inventory, Side},
    apply::{
        change_set::{Action, ChangeSetEntry},
        deletion::Deletion,
        desired::{Applied, Desired},
        engine::{Changed, Engine, Host, OtherClaims, Owner, Progress, Versions},
    },
    client::listeners::{Listener, Subscription},
    cluster::handle::Cluster,
    model::{
        error::{Error, Result},
        names,
        object::ObjectId,
    },
};

impl Context {
    /// Applies a set, and prunes what was applied before and is not in it. An invalid set is an error, and changes nothing.
    ///
    /// The SDK calls this for a [`Component`](crate::Component). What it applied is removed with the object.
    pub async fn apply(&self, desired: Desired) -> Result<Applied> {
        for object in desired.objects().filter(|_| self.is_preview()) {
            let ObjectId { kind, name, .. } = object.id();
            *self.draft.lock().wanted.entry((kind, name)).or_default() |= object.sensitive;
        }
        self.reserve_memory(desired.weight()).await;
        let has_version = desired.version.is_some();
        desired.version.iter().for_each(|version| self.set_version(version));
        let run = Run::begin(self)?;
        let engine = run.engine();
        let applying: BoxFuture<'_, _> = Box::pin(engine.apply(desired));
        let applied = applying.instrument(tracing::info_span!("apply")).await?;
        self.draft.lock().version.is_applied = has_version && applied.is_complete();
        Ok(applied)
    }

    /// Adds to a preview an object that the controller would create on the target by itself, outside its set.
    pub fn foresee_creation(&self, id: ObjectId, reason: impl Into<String>) {
        let entry = ChangeSetEntry {
            action: Action::Create,
            cluster: self.cluster_name().map(Into::into),
            id,
            reason: Some(reason.into()),
            diff: String::new(),
            undoes_drift: false,
        };
        self.draft.lock().changes.push(Changed { entry, versions: Versions::default() });
    }

    /// The objects in the inventory: those applied so far, or about to be.
    pub async fn applied(&self) -> Result<Vec<ObjectId>> {
        Ok(self.require_inventory().await?.records.into_keys().map(|key| key.id).collect())
    }

    /// The inventory, rebuilt from the marks if it was lost.
    pub(super) async fn require_inventory(&self) -> Result<Inventory> {
        let run = Run::begin(self)?;
        Box::pin(run.engine().require_inventory()).await?;
        Ok(run.progress.lock().inventory.clone().unwrap_or_default())
    }

    /// Removes what a deleted owner has applied.
    pub(crate) async fn delete_applied(&self, object: &serde_json::Value) -> Result<()> {
        let has_objects_on_target =
            self.inventory()?.is_none_or(|it| it.records.keys().any(|key| key.side == Side::Target));
        let orphaned: &[Side] = match self.disposal() {
            Disposal::Delete if has_objects_on_target && self.is_target_abandoned().await? => &[Side::Target],
            Disposal::Delete => &[],
            _ => &[Side::Hub, Side::Target],
        };
        let hold = self.find_hold().await?;
        if has_objects_on_target && orphaned.is_empty() {
            hold.check().map_err(|held| held.remedy("The deletion waits, unless spec.deletionPolicy is Orphan"))?;
        }
        let handler = &self.kind().handler;
        let preparation = Box::new(|departure| handler.before_deletion(object, self, departure));
        let run = Run::begin(self)?;
        let (may_return, doubts) = (self.disposal() == Disposal::Keep, self.draft.lock().doubts.clone());
        let deletion = Deletion { orphaned, may_return, is_guarded: self.kind().guards_deletion, doubts, preparation };
        Box::pin(run.engine().delete(deletion)).await?;
        drop(run);
        if orphaned.is_empty() { handler.after_deletion(object, self).await } else { Ok(()) }
    }
}

/// One run of the engine. Its progress goes into the reconcile's result however the run ends, even at a deadline.
struct Run<'a> {
    ctx: &'a Context,
    progress: Mutex<Progress>,
}

impl<'a> Run<'a> {
    fn begin(ctx: &'a Context) -> Result<Self> {
        let inventory = ctx.inventory()?;
        let contention = std::mem::take(&mut ctx.draft.lock().contention);
        Ok(Self { ctx, progress: Mutex::new(Progress { inventory, contention, ..Progress::default() }) })
    }

    fn engine(&self) -> Engine<'_> {
        let ctx = self.ctx;
        let freeze = ctx.draft.lock().freeze.clone();
        let earlier_notes = Vec::deserialize(&ctx.draft.lock().stored.1["notes"]).unwrap_or_default();
        let is_stored_as_ready = ctx.is_stored_as_ready();
        let first_set = ctx.first_set().unwrap_or_default().records.into_keys().collect();
        let owner = Owner {
            id: ctx.id(),
            resource: &ctx.kind().resource,
            target: ctx.cluster_name(),
            mark_on_hub: ctx.mark(Side::Hub),
            mark_on_target: ctx.mark(Side::Target),
            lifecycle: ctx.lifecycle(),
            ignore_fields: Vec::deserialize(&ctx.object["spec"]["ignoreFields"]).unwrap_or_default(),
            earlier_notes,
            is_stored_as_ready,
            rbac: &ctx.kind().rbac,
            carries_manifests: ctx.kind().carries_manifests,
            is_forced: ctx.is_forced(),
            freeze,
            directions: ctx.directions(),
            confirmation: ctx.annotation(names::CONFIRM_PRUNE),
            accepted_jobs: ctx.annotation(names::ACCEPT_JOB).unwrap_or_default(),
            rerun_jobs: ctx.annotation(names::RERUN_JOB).unwrap_or_default(),
            remembered_jobs: ctx.decisions().jobs(),
            first_set,
            now: ctx.now(),
            manifests_refused: ctx.check_manifests_on_hub().err(),
            state_prefix: ctx.state_prefix(),
            used_state: ctx.draft.lock().states.clone(),
            inherited: ctx.assumed.inherited.clone(),
        };
        Engine::new(ctx.env.settings.mode, owner, ctx, &self.progress)
    }
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        let Progress { inventory, changes, notes, contention, wake } = std::mem::take(self.progress.get_mut());
        let before = self.ctx.draft.lock().status["inventory"].clone();
        inventory.iter().for_each(|inventory| self.ctx.set_inventory(inventory));
        notes.into_iter().for_each(|note| self.ctx.note(note));
        wake.into_iter().for_each(|delay| self.ctx.wake_after(delay));
        let draft = &mut *self.ctx.draft.lock();
        draft.contention = contention;
        draft.has_advanced |= !changes.is_empty() || draft.status["inventory"] != before;
        draft.changes.extend(changes);
    }
}

impl Host for Context {
    fn cluster(&self, side: Side) -> BoxFuture<'_, Result<Cluster>> {
        Box::pin(self.cluster_on(side))
    }

    fn store_inventory<'a>(&'a self, inventory: &'a Inventory) -> BoxFuture<'a, Result<()>> {
        Box::pin(self.record_inventory(inventory))
    }

    fn store_first_set<'a>(&'a self, inventory: &'a Inventory) -> BoxFuture<'a, Result<bool>> {
        Box::pin(async {
            let is_stored = self.record_first_set(inventory).await?;
            self.draft.lock().has_unpublished_claims = is_stored;
            Ok(is_stored)
        })
    }

    fn require_finalizer(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(Self::require_finalizer(self))
    }

    fn confirm_owner(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async {
            if let Some(generation) = &self.reads.generation {
                generation.check().await?;
                generation.witness(&self.object);
            }
            Ok(())
        })
    }

    fn confirm_current(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async {
            self.confirm_owner().await?;
            self.confirm_no_hold().await?;
            if self.reads.still_hold().await? { Ok(()) } else { Err(Error::superseded()) }
        })
    }

    fn publish_claims(&self) {
        if !self.draft.lock().has_unpublished_claims {
            self.env.owners.has_planned(&self.key, self.began);
        }
    }

    fn await_related_changes(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            if self.is_preview() || !self.kind().carries_manifests {
                return;
            }
            while let Some(left) = self.env.owners.until_quiet(&self.key, self.began) {
                tokio::time::sleep(left).await;
            }
        })
    }

    fn other_claims(&self) -> BoxFuture<'_, Result<OtherClaims>> {
        Box::pin(self.find_other_claims())
    }

    fn listen(&self, subscribe: &dyn Fn(Listener) -> Subscription) {
        self.reads.subscriptions.lock().push(subscribe(self.env.listener(&self.key, Trigger::AppliedObject)));
    }
}
