//! The set of objects that a controller wants, and the report on applying it.

use std::{collections::BTreeMap, fmt};

use serde_json::Value;

use super::readiness::UntoldLapse;
use crate::{
    api::inventory::{InventoryKey, Side},
    model::{
        error::{Error, Result},
        object::{Object, ObjectId},
        reason::Reason,
        weight,
    },
};

/// How many requests one reconcile has in flight.
pub(super) const IN_PARALLEL: usize = 16;

/// The step of what is applied just before deletion.
pub(super) const BEFORE_DELETION: u16 = u16::MAX;

/// The objects wanted on the hub and on the target. What was wanted before and is not now gets pruned.
///
/// ```
/// use fitout_sdk::{Desired, ObjectId};
/// use serde_json::json;
///
/// let mut desired = Desired::default();
/// desired.on_target(json!({"apiVersion": "v1", "kind": "Service", "metadata": {"namespace": "web", "name": "web"}}));
/// desired.pending_on_target(ObjectId::new("apps/v1", "Deployment", "web", "web"), "its Service has no address");
/// ```
#[derive(Debug, Default)]
pub struct Desired {
    pub(super) objects: Vec<DesiredObject>,
    step: u16,
    /// The first step that waits for the controller.
    pub(super) held_step: Option<u16>,
    pub(super) pending: Vec<(InventoryKey, String)>,
    pub(super) namespace: Option<String>,
    pub(super) is_guarded: bool,
    pub(super) knows_its_state: bool,
    pub(super) doubts: Vec<String>,
    pub(super) empty_inputs: Vec<String>,
    pub(super) released: Vec<ObjectId>,
    pub(super) notes: Vec<String>,
    pub(super) obstacle: Option<Error>,
    pub(super) problems: Vec<Error>,
    pub(crate) version: Option<String>,
}

#[derive(Debug)]
pub(super) struct DesiredObject {
    pub(super) side: Side,
    pub(super) step: u16,
    pub(super) object: Object,
    pub(super) spec: Option<LazySpec>,
}

/// Makes the spec that its object is held without.
pub(super) struct LazySpec(pub(super) Box<dyn Fn() -> Value + Send + Sync>);

impl fmt::Debug for LazySpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("LazySpec")
    }
}

impl Desired {
    pub(crate) fn objects(&self) -> impl Iterator<Item = &Object> {
        self.objects.iter().map(|desired| &desired.object)
    }

    /// Wants an object on the target, which is the hub for an object with no `clusterRef`.
    pub fn on_target(&mut self, object: impl Into<Object>) -> &mut Self {
        self.objects.push(DesiredObject { side: Side::Target, step: self.step, object: object.into(), spec: None });
        self
    }

    /// Wants an object on the hub.
    pub fn on_hub(&mut self, object: impl Into<Object>) -> &mut Self {
        self.objects.push(DesiredObject { side: Side::Hub, step: self.step, object: object.into(), spec: None });
        self
    }

    /// Wants a custom resource on the hub, whose `spec` is made each time that it is needed, and must come out the same.
    ///
    /// Many large objects then take only the memory of those in flight.
    pub fn on_hub_with_spec(
        &mut self,
        object: impl Into<Object>,
        spec: impl Fn() -> Value + Send + Sync + 'static,
    ) -> &mut Self {
        let spec = Some(LazySpec(Box::new(spec)));
        self.objects.push(DesiredObject { side: Side::Hub, step: self.step, object: object.into(), spec });
        self
    }

    /// Starts a step. The objects added from now on are created or changed only once all before them are healthy.
    ///
    /// Meanwhile their drift is still undone, and nothing is pruned. Deletion goes through the steps in reverse.
    ///
    /// ```
    /// # let (migration, deployment) = (serde_json::json!({}), serde_json::json!({}));
    /// let mut desired = fitout_sdk::Desired::default();
    /// desired.on_target(migration).next_step().on_target(deployment);
    /// ```
    pub fn next_step(&mut self) -> &mut Self {
        self.step = (self.step + 1).min(BEFORE_DELETION - 1);
        self
    }

    /// Starts a step that waits for work which the controller does itself, such as a chart's hooks.
    ///
    /// Its objects are validated and claimed, and their drift is undone. None is created or changed, and nothing is pruned.
    pub fn held_step(&mut self) -> &mut Self {
        let step = self.next_step().step;
        self.held_step.get_or_insert(step);
        self
    }

    /// An object whose inputs are not there yet. It is neither applied nor pruned, and the owner is not ready.
    pub fn pending_on_target(&mut self, id: ObjectId, because: impl Into<String>) -> &mut Self {
        self.pending.push((InventoryKey { side: Side::Target, id }, because.into()));
        self
    }

    /// Like [`pending_on_target`](Self::pending_on_target), for the hub.
    pub fn pending_on_hub(&mut self, id: ObjectId, because: impl Into<String>) -> &mut Self {
        self.pending.push((InventoryKey { side: Side::Hub, id }, because.into()));
        self
    }

    /// The namespace of target objects that name none. Otherwise, and on the hub, it is the owner's.
    pub fn target_namespace(&mut self, namespace: impl Into<String>) -> &mut Self {
        self.namespace = Some(namespace.into());
        self
    }

    /// Holds a change that would prune everything, or more than 10 objects and more than half, until it is confirmed.
    pub fn guard_deletions(&mut self) -> &mut Self {
        self.is_guarded = true;
        self
    }

    /// Says that this reconcile has used all the state that it needs. The rest is pruned even if objects are pending.
    pub fn prune_unused_state(&mut self) -> &mut Self {
        self.knows_its_state = true;
        self
    }

    /// Holds every deletion, however small, until it is confirmed. The message begins with `because`.
    pub fn confirm_deletions(&mut self, because: impl Into<String>) -> &mut Self {
        self.doubts.push(because.into());
        self
    }

    /// Names an input that holds no objects, as after a failed build. Unless it was empty before, deletions are held.
    pub fn empty_input(&mut self, place: impl Into<String>) -> &mut Self {
        self.empty_inputs.push(place.into());
        self
    }

    /// An object on the hub that leaves the set and is kept, whatever its annotations say.
    pub fn release_on_hub(&mut self, id: ObjectId) -> &mut Self {
        self.released.push(id);
        self
    }

    /// Nothing is applied, pruned or repaired, and the owner reports this. Other owners still learn what it wants, and
    /// hand that over to it instead of deleting it.
    pub fn wait_for(&mut self, obstacle: Error) -> &mut Self {
        self.obstacle = Some(obstacle);
        self
    }

    /// Names the set in a few characters, such as `1.21.1`: `status.appliedVersion`, once it is applied in full.
    ///
    /// Without it, a component reports the image tag that its workloads share, or else a checksum of its spec.
    pub fn version(&mut self, version: impl Into<String>) -> &mut Self {
        self.version = Some(version.into());
        self
    }

    /// About how much memory applying it takes. An object in flight is copied, sent, and answered.
    pub(crate) fn weight(&self) -> usize {
        const RECORDS: usize = 2 << 10;
        let mut weights = Vec::from_iter(self.objects().map(|object| weight::of(&object.body)));
        weights.sort_unstable();
        let in_flight: usize = weights.iter().rev().take(IN_PARALLEL).sum();
        let lazy = self.objects.iter().filter_map(|desired| desired.spec.as_ref()).take(IN_PARALLEL);
        let lazy: usize = lazy.map(|LazySpec(make)| weight::of(&make())).sum();
        weights.iter().sum::<usize>() + weights.len() * RECORDS + 3 * in_flight + 4 * lazy
    }

    pub(crate) fn is_waiting(&self) -> bool {
        self.obstacle.is_some()
    }

    /// Adds a line to `status.notes`.
    pub fn note(&mut self, note: impl Into<String>) -> &mut Self {
        self.notes.push(note.into());
        self
    }

    /// A fault to report once the set is applied: for an input that failed while its last value still serves.
    pub fn problem(&mut self, problem: Error) -> &mut Self {
        self.problems.push(problem);
        self
    }
}

/// What came of applying a set.
#[derive(Debug, Default)]
#[must_use = "`ready` says whether the set is applied and healthy"]
pub struct Applied {
    pub(super) results: BTreeMap<ObjectId, Result<()>>,
    /// What went wrong in applying or pruning.
    pub(super) faults: Vec<Error>,
    /// What else keeps the set from being ready.
    pub(super) problems: Vec<Error>,
    pub(super) lapses: Vec<UntoldLapse>,
}

impl Applied {
    /// Whether an object is on its cluster as it was rendered, healthy or not. `None` if it was pending or skipped.
    pub fn result(&self, id: &ObjectId) -> Option<Result<(), &Error>> {
        self.results.get(id).map(|result| result.as_ref().copied())
    }

    /// Whether every object is on its cluster as it was rendered.
    pub fn is_complete(&self) -> bool {
        self.results.values().all(Result::is_ok)
    }

    /// Whether anything went wrong in applying or pruning. An object that is not healthy yet does not count.
    pub fn has_faults(&self) -> bool {
        !self.faults.is_empty()
    }

    /// `Ok` if all is applied, healthy and pruned; else the gravest fault.
    ///
    /// An object that was unhealthy and has recovered counts too, until the owner's status has shown that lapse.
    pub fn ready(self) -> Result<()> {
        let lapse = || Error::gravest(self.lapses.iter().map(UntoldLapse::error));
        Error::gravest(self.faults.into_iter().chain(self.problems)).or_else(lapse).map_or(Ok(()), Err)
    }

    /// Like [`ready`](Self::ready), but health, pending objects and the set's own problems do not count.
    pub fn written(self) -> Result<()> {
        self.lapses.iter().for_each(UntoldLapse::dismiss);
        let contention = self.problems.into_iter().filter(|problem| problem.reason() == Reason::CONTESTED);
        Error::gravest(self.faults.into_iter().chain(contention)).map_or(Ok(()), Err)
    }
}
