//! What goes into the engine and what comes out of it. None of the engine is generic: it is compiled once.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use futures::{StreamExt, future::BoxFuture, stream};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::OnceCell;

pub(super) use super::desired::IN_PARALLEL;
use super::{
    cache::LiveObject,
    change_set::{Action, ChangeSetEntry},
    kind_client::KindClient,
    readiness::UntoldLapse,
};
use crate::{
    api::{
        directions::Directions,
        inventory::{Inventory, InventoryKey, Side},
        mark::Mark,
        shared::{IgnoreFields, Lifecycle},
    },
    client::{
        listeners::{Listener, Subscription, topic},
        resource::Resource,
    },
    cluster::{contention::Contention, handle::Cluster},
    model::{
        error::{Error, Result},
        object::ObjectId,
        rbac::Rbac,
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Apply,
    /// Every write is a dry run or is left out, and nothing is watched.
    Preview,
}

/// The custom resource whose objects are applied.
pub(crate) struct Owner<'a> {
    pub(crate) id: &'a ObjectId,
    /// Its kind as kubectl takes it, for the commands in messages.
    pub(crate) resource: &'a Resource,
    /// The name in `spec.clusterRef`.
    pub(crate) target: Option<&'a str>,
    pub(crate) mark_on_hub: &'a Mark,
    pub(crate) mark_on_target: &'a Mark,
    pub(crate) lifecycle: &'a Lifecycle,
    pub(crate) ignore_fields: Vec<IgnoreFields>,
    /// `status.notes`, as the last reconcile left them.
    pub(crate) earlier_notes: Vec<String>,
    /// Whether the status that the server has says `Ready`.
    pub(crate) is_stored_as_ready: bool,
    pub(crate) rbac: &'a Rbac,
    /// Its objects are a user's, and not the controller's own.
    pub(crate) carries_manifests: bool,
    /// The user asked for every object to be applied again.
    pub(crate) is_forced: bool,
    /// What to report for a change that has to wait, if the target is frozen.
    pub(crate) freeze: Option<Error>,
    pub(crate) directions: Directions,
    /// The value of `fitout.dev/confirm-prune`.
    pub(crate) confirmation: Option<&'a str>,
    /// The values of `fitout.dev/accept-job` and `fitout.dev/rerun-job`.
    pub(crate) accepted_jobs: &'a str,
    pub(crate) rerun_jobs: &'a str,
    /// What outlasts a lost inventory.
    pub(crate) remembered_jobs: Option<Inventory>,
    /// While status has no inventory, the objects that were recorded with the finalizer.
    pub(crate) first_set: Vec<InventoryKey>,
    pub(crate) now: jiff::Timestamp,
    /// Why manifests that a user wrote may not go to the hub, if they may not.
    pub(crate) manifests_refused: Option<Error>,
    /// How the names of its state Secrets begin, and those that this reconcile has used.
    pub(crate) state_prefix: String,
    pub(crate) used_state: HashSet<InventoryKey>,
    /// In a preview, the objects that another owner in the same preview would hand over to this one.
    pub(crate) inherited: HashSet<InventoryKey>,
}

impl Owner<'_> {
    pub(super) fn mark(&self, side: Side) -> &Mark {
        match side {
            Side::Hub => self.mark_on_hub,
            Side::Target => self.mark_on_target,
        }
    }

    /// The command that sets an annotation on it.
    pub(super) fn annotate(&self, key: &str, value: impl std::fmt::Display) -> String {
        let (ObjectId { namespace, name, .. }, api) = (self.id, &self.resource.api);
        format!("kubectl annotate --overwrite -n {namespace} {}.{} {name} {key}={value}", api.plural, api.group)
    }

    /// The command that shows its held deletion, and asks.
    pub(super) fn confirm(&self) -> String {
        let ObjectId { namespace, name, kind, .. } = self.id;
        format!("fitout confirm -n {namespace} {}/{name}", kind.to_lowercase())
    }

    /// With no `clusterRef`, the target is the hub.
    pub(super) fn real_side(&self, side: Side) -> Side {
        if self.target.is_some() { side } else { Side::Hub }
    }

    pub(super) fn sides(&self) -> &'static [Side] {
        if self.target.is_some() { &[Side::Hub, Side::Target] } else { &[Side::Hub] }
    }
}

/// All that the engine needs done for it.
pub(crate) trait Host: Sync {
    fn cluster(&self, side: Side) -> BoxFuture<'_, Result<Cluster>>;
    /// Stores the inventory, so that it outlasts a crash.
    fn store_inventory<'a>(&'a self, inventory: &'a Inventory) -> BoxFuture<'a, Result<()>>;
    /// Like `store_inventory`, for a new owner. `false` if it cannot go in one write with the finalizer.
    fn store_first_set<'a>(&'a self, inventory: &'a Inventory) -> BoxFuture<'a, Result<bool>>;
    fn require_finalizer(&self) -> BoxFuture<'_, Result<()>>;
    /// Fails if the owner has been changed or deleted since this reconcile read it.
    fn confirm_owner(&self) -> BoxFuture<'_, Result<()>>;
    /// Fails unless the server still has the spec and the inputs that this reconcile went by.
    fn confirm_current(&self) -> BoxFuture<'_, Result<()>>;
    /// From now on, other owners can tell from the stored inventory what this one wants.
    fn publish_claims(&self);
    /// Gives the rest of a user's change time to arrive: kubectl sends the owners in one file one after another.
    fn await_related_changes(&self) -> BoxFuture<'_, ()>;
    fn other_claims(&self) -> BoxFuture<'_, Result<OtherClaims>>;
    /// Has the owner reconciled again whenever the listener is called.
    fn listen(&self, subscribe: &dyn Fn(Listener) -> Subscription);
}

/// What the other owners on the hub want.
#[derive(Default)]
pub(crate) struct OtherClaims {
    /// The objects that they want and do not hold, each with the mark that it would get.
    pub(crate) heirs: HashMap<InventoryKey, Mark>,
    /// New owners on the same cluster that cannot say yet what they want.
    pub(crate) undecided: Vec<ObjectId>,
}

/// What the engine has done. It is brought up to date with each object, so a run that is cut short loses nothing.
#[derive(Default)]
pub(crate) struct Progress {
    /// `None` while it is lost.
    pub(crate) inventory: Option<Inventory>,
    pub(crate) changes: Vec<Changed>,
    pub(crate) notes: Vec<String>,
    pub(crate) contention: Contention,
    /// How soon to look again, even if nothing changes.
    pub(crate) wake: Option<Duration>,
}

/// An entry of the change set, with what a preview makes its diff from once every secret is known.
pub(crate) struct Changed {
    pub(crate) entry: ChangeSetEntry,
    pub(crate) versions: Versions,
}

/// An object before and after. An apply leaves both out.
#[derive(Default)]
pub(crate) struct Versions {
    pub(crate) before: Option<Value>,
    pub(crate) after: Option<Value>,
    pub(crate) is_sensitive: bool,
}

type Clients = HashMap<(Side, Arc<Resource>), Arc<KindClient>>;

/// One run of the engine, for one owner.
pub(crate) struct Engine<'a> {
    pub(super) mode: Mode,
    pub(super) owner: Owner<'a>,
    pub(super) host: &'a dyn Host,
    pub(super) progress: &'a Mutex<Progress>,
    pub(super) lapses: Mutex<Vec<UntoldLapse>>,
    clusters: [OnceCell<Cluster>; 2],
    clients: Mutex<Clients>,
    foreign_followed: Mutex<usize>,
}

impl<'a> Engine<'a> {
    pub(crate) fn new(mode: Mode, owner: Owner<'a>, host: &'a dyn Host, progress: &'a Mutex<Progress>) -> Self {
        let (lapses, clusters, clients, foreign_followed) = Default::default();
        Self { mode, owner, host, progress, lapses, clusters, clients, foreign_followed }
    }

    pub(super) async fn cluster(&self, side: Side) -> Result<&Cluster> {
        self.clusters[side as usize].get_or_try_init(|| self.host.cluster(side)).await
    }

    /// Starts the watch of what the owner has applied of a kind, without waiting for it.
    pub(super) async fn start_client(&self, side: Side, resource: &Arc<Resource>) -> Result<Arc<KindClient>> {
        let cluster = self.cluster(side).await?;
        let open = || {
            let client = KindClient::new(self.mode, cluster.clone(), resource.clone(), self.owner.mark(side).clone());
            client.listen(self.host, &client.mark.owner);
            Arc::new(client)
        };
        Ok(self.clients.lock().entry((side, resource.clone())).or_insert_with(open).clone())
    }

    pub(super) async fn client(&self, side: Side, resource: &Arc<Resource>) -> Result<Arc<KindClient>> {
        let client = self.start_client(side, resource).await?;
        client.synced().await?;
        Ok(client)
    }

    /// Those that this run has opened.
    pub(super) fn clients(&self) -> Vec<(Side, Arc<KindClient>)> {
        self.clients.lock().iter().map(|((side, _), client)| (*side, client.clone())).collect()
    }

    /// Has the owner woken by changes of an object that is not its own.
    pub(super) async fn follow_foreign(&self, client: &KindClient, id: &ObjectId, live: &LiveObject) -> Result<()> {
        /// Each costs a watch, and a large set can conflict whole.
        const MOST_FOLLOWED: usize = 8;
        if live.state.has_labels {
            client.listen(self.host, &topic(&id.namespace, &id.name));
            return Ok(());
        }
        let followed = {
            let followed = &mut *self.foreign_followed.lock();
            *followed += 1;
            *followed
        };
        if followed <= MOST_FOLLOWED {
            client.cluster.follow(&client.resource, &id.namespace, &id.name, "").await?;
        }
        Ok(())
    }

    pub(super) fn with_inventory<T>(&self, use_it: impl FnOnce(&mut Inventory) -> T) -> T {
        use_it(self.progress.lock().inventory.get_or_insert_default())
    }

    pub(super) async fn store_inventory(&self) -> Result<()> {
        self.host.store_inventory(&self.with_inventory(|inventory| inventory.clone())).await
    }

    pub(super) fn note(&self, note: String) {
        self.progress.lock().notes.push(note);
    }

    pub(super) fn wake_after(&self, delay: Duration) {
        let wake = &mut self.progress.lock().wake;
        *wake = Some(wake.map_or(delay, |earlier| earlier.min(delay)));
    }

    pub(super) fn entry(&self, action: Action, key: &InventoryKey, reason: Option<String>) -> ChangeSetEntry {
        let cluster = self.owner.target.filter(|_| key.side == Side::Target).map(Into::into);
        ChangeSetEntry { action, cluster, id: key.id.clone(), reason, diff: String::new(), undoes_drift: false }
    }

    /// Runs the work on a batch of objects. Its changes are put in the batch's order, whichever is answered first.
    pub(super) async fn in_parallel<T>(&self, batch: Vec<(ObjectId, impl Future<Output = T>)>) -> Vec<T> {
        let earlier = self.progress.lock().changes.len();
        let (ids, work): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        let results = stream::iter(work).buffered(IN_PARALLEL).collect().await;
        let position: HashMap<_, _> = ids.iter().zip(0_usize..).collect();
        self.progress.lock().changes[earlier..].sort_by_key(|changed| position.get(&changed.entry.id));
        results
    }

    /// Adds to the change set. `versions` is called only in a preview.
    pub(super) fn report(&self, entry: ChangeSetEntry, versions: impl FnOnce() -> Versions) {
        let versions = if self.mode == Mode::Preview { versions() } else { Versions::default() };
        self.progress.lock().changes.push(Changed { entry, versions });
    }
}
