//! What a suspended or frozen `TargetCluster` forbids. Every write to a target is checked against it.

use std::sync::Arc;

use http::Method;
use parking_lot::Mutex;

use crate::{
    api::target_cluster::{Freeze, TargetCluster},
    model::{
        error::{Error, Result},
        reason::Reason,
    },
};

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Hold {
    namespace: String,
    name: String,
    is_suspended: bool,
    freeze: Option<Freeze>,
}

impl Hold {
    pub(crate) fn of(TargetCluster { metadata, spec, .. }: &TargetCluster) -> Self {
        Self {
            namespace: metadata.namespace.clone().unwrap_or_default(),
            name: metadata.name.clone().unwrap_or_default(),
            is_suspended: spec.lifecycle.suspend,
            freeze: spec.freeze.clone(),
        }
    }

    pub(crate) fn check_suspension(&self) -> Result<()> {
        let Self { namespace, name, is_suspended: true, .. } = self else { return Ok(()) };
        let message = format!(
            "TargetCluster {namespace}/{name} is suspended, so nothing on it is touched. \
             Run: fitout resume -n {namespace} targetcluster/{name}"
        );
        Err(Error::waiting(Reason::SUSPENDED, message))
    }

    /// Fails while the cluster is frozen, with the time at which to try again if the freeze has an end.
    pub(crate) fn check_freeze(&self) -> Result<()> {
        let Some(freeze) = self.freeze.as_ref().filter(|freeze| freeze.is_active()) else { return Ok(()) };
        let frozen =
            Error::waiting(Reason::FROZEN, format!("TargetCluster {}/{} is {freeze}", self.namespace, self.name));
        Err(freeze.remaining().into_iter().fold(frozen, Error::retry_after))
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.check_suspension().and_then(|()| self.check_freeze())
    }
}

/// The hold as the hub has it now, so that a reconcile under way stops too.
#[derive(Clone, Default)]
pub(crate) struct WriteGuard {
    pub(crate) hold: Arc<Mutex<Hold>>,
    /// The writer is the engine, which knows of the freeze and only undoes drift and renews credentials.
    pub(crate) is_maintaining: bool,
    /// The owner is being returned by an undo, which a freeze does not hold back.
    pub(crate) passes_freeze: bool,
}

impl WriteGuard {
    pub(super) fn check(&self, method: &Method, path: &str) -> Result<()> {
        let hold = self.hold.lock();
        hold.check_suspension()?;
        let asks_for_token = method == Method::POST && path.ends_with("/token");
        let is_exempt = self.passes_freeze || asks_for_token || (self.is_maintaining && method != Method::DELETE);
        if is_exempt { Ok(()) } else { hold.check_freeze() }
    }
}
