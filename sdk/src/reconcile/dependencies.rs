//! `spec.dependsOn`: an object is applied after those that it names, and deleted before them.

use std::{
    collections::{BTreeSet, VecDeque},
    time::Duration,
};

use super::{claims::Claimants, context::Context, finalize::Disposal};
use crate::{
    api::{
        shared::Dependency,
        summary::{Phase, Summary},
    },
    model::{
        error::{Error, Result},
        json::Json,
        object::ObjectId,
        reason::Reason,
    },
};

/// A controller may list the other kinds but not watch them, so it has to ask again.
const LOOK_AGAIN: Duration = Duration::from_secs(5);

impl Context {
    /// Fails with `DependencyNotReady` until every [`Dependency`] in the object's `spec.dependsOn` is ready.
    ///
    /// A preview waits for nothing. The controller's RBAC must read every fitout kind.
    pub async fn require_dependencies(&self) -> Result<()> {
        if self.is_preview() {
            return Ok(());
        }
        let own = (self.id().kind.clone(), self.id().name.clone());
        let mut paths: VecDeque<_> = Dependency::all_of(&self.object).into_iter().map(|direct| vec![direct]).collect();
        let (mut seen, mut waits) = (BTreeSet::new(), Vec::new());
        // The dependencies of an unready one are followed too, to tell a wait from a cycle.
        while let Some(path) = paths.pop_front() {
            let Some(last @ (kind, name)) = path.last().filter(|last| seen.insert((*last).clone())) else { continue };
            if *last == own {
                let names = Vec::from_iter(path.iter().map(|(_, name)| name.as_str())).join(" → ");
                let message = format!("spec.dependsOn is a cycle: {name} → {names}. Remove one link");
                return Err(Error::stalled(Reason::INVALID_SPEC, message));
            }
            let is_direct = path.len() == 1;
            let Some(id) = self.sibling(kind, name).await? else {
                let message =
                    format!("it depends on a {kind}, and the hub has no such fitout kind. Check the spelling");
                waits.extend(is_direct.then(|| Error::waiting(Reason::DEPENDENCY_NOT_READY, message)));
                continue;
            };
            let dependency = self.hub().get_json(&id).await?;
            let state = match dependency.as_ref().map(Summary::of) {
                Some(summary) if summary.phase == Phase::Ready => continue,
                Some(summary) => format!("is not ready ({})", summary.reason),
                None => "does not exist".into(),
            };
            if is_direct {
                waits.push(Error::waiting(Reason::DEPENDENCY_NOT_READY, format!("it depends on {id}, which {state}")));
            }
            for next in dependency.iter().flat_map(Dependency::all_of) {
                paths.push_back([&path[..], &[next]].concat());
            }
        }
        Error::gravest(waits).map_or(Ok(()), Err)
    }

    /// `None` if there is no such fitout kind.
    async fn sibling(&self, kind: &str, name: &str) -> Result<Option<ObjectId>> {
        let (hub, own) = (self.hub(), self.id());
        let in_own_group = ObjectId::new(&own.api_version, kind, &own.namespace, name);
        if kind == own.kind || hub.resource(&in_own_group).await?.is_some() {
            return Ok(Some(in_own_group));
        }
        let served = hub.fitout_kinds().await?.into_iter().find(|served| served.kind == kind);
        Ok(served.map(|served| ObjectId::new(&served.api_version, kind, &own.namespace, name)))
    }

    /// Holds the deletion of what this object applied while another object, which has applied something, depends on it.
    pub(super) fn await_dependents(&self, others: &Claimants) -> Result<()> {
        if !self.object.is_deleting() || self.disposal() != Disposal::Delete {
            return Ok(());
        }
        let own = (self.id().kind.clone(), self.id().name.clone());
        let neighbours = others.iter().filter(|(id, _)| id != self.id() && id.namespace == self.id().namespace);
        let dependents = neighbours.filter(|(_, claims)| claims.depends_on.contains(&own));
        let waits = dependents.map(|(id, _)| Error::waiting(Reason::DELETING, format!("{id} depends on it")));
        let Some(waiting) = Error::gravest(waits) else { return Ok(()) };
        self.wake_after(LOOK_AGAIN);
        Err(waiting.remedy("Delete what depends on it, or take it out of their spec.dependsOn"))
    }
}
