//! The set of objects that a controller wants, and the report on applying it.

use std::collections::BTreeMap;

use super::inventory::{Place, Side};
use crate::{Error, Object, ObjectId, Result};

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
    pub(super) objects: Vec<(Side, Object)>,
    pub(super) pending: Vec<(Place, String)>,
    pub(super) namespace: Option<String>,
    pub(super) is_guarded: bool,
    pub(super) problems: Vec<Error>,
}

impl Desired {
    /// Wants an object on the target, which is the hub for an object with no `clusterRef`.
    pub fn on_target(&mut self, object: impl Into<Object>) -> &mut Self {
        self.objects.push((Side::Target, object.into()));
        self
    }

    /// Wants an object on the hub.
    pub fn on_hub(&mut self, object: impl Into<Object>) -> &mut Self {
        self.objects.push((Side::Hub, object.into()));
        self
    }

    /// An object whose inputs are not there yet. It is neither applied nor pruned, and the owner is not ready.
    pub fn pending_on_target(&mut self, id: ObjectId, because: impl Into<String>) -> &mut Self {
        self.pending.push((Place { side: Side::Target, id }, because.into()));
        self
    }

    /// Like [`pending_on_target`](Self::pending_on_target), for the hub.
    pub fn pending_on_hub(&mut self, id: ObjectId, because: impl Into<String>) -> &mut Self {
        self.pending.push((Place { side: Side::Hub, id }, because.into()));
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
}

impl Applied {
    /// Whether an object is on its cluster as it was rendered, healthy or not. `None` if it was pending or skipped.
    pub fn result(&self, id: &ObjectId) -> Option<Result<(), &Error>> {
        self.results.get(id).map(|result| result.as_ref().copied())
    }

    /// `Ok` if all is applied, healthy and pruned; else the gravest fault.
    pub fn ready(self) -> Result<()> {
        Error::gravest(self.faults.into_iter().chain(self.problems)).map_or(Ok(()), Err)
    }

    /// Like [`ready`](Self::ready), but health, pending objects and the set's own problems do not count.
    pub fn written(self) -> Result<()> {
        let fights = self.problems.into_iter().filter(|problem| problem.reason() == crate::Reason::CONTESTED);
        Error::gravest(self.faults.into_iter().chain(fights)).map_or(Ok(()), Err)
    }
}
