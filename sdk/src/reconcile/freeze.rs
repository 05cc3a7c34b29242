//! An owner whose `TargetCluster` is suspended or frozen.

use serde_json::Value;

use super::context::Context;
use crate::{
    api::target_cluster::TargetCluster,
    apply::desired::Applied,
    client::{
        request::optional,
        resource::{Detail, Resource},
    },
    cluster::{hold::Hold, read::decode},
    model::{
        error::{Error, Result},
        json::Json,
    },
};

/// All of an object's annotations may take 256 KiB.
const LARGEST_SPEC: usize = 64 << 10;

impl Context {
    /// Finds what its cluster forbids. A freeze then holds for the whole reconcile, even if it ends meanwhile.
    pub(super) async fn find_hold(&self) -> Result<Hold> {
        let Some(name) = self.cluster_name() else { return Ok(Hold::default()) };
        let target = self.registered_target(name);
        target.state().await?;
        let hold = target.hold.lock().clone();
        let freeze = hold.check_freeze().err().filter(|_| !self.directions().passes_freeze);
        freeze.iter().filter_map(Error::delay).for_each(|remaining| self.wake_after(remaining));
        self.draft.lock().freeze = freeze;
        Ok(hold)
    }

    /// Asks the hub itself, because the watch may be behind and a deletion cannot be undone.
    pub(super) async fn confirm_no_hold(&self) -> Result<()> {
        let Some(name) = self.cluster_name().filter(|_| !self.is_preview()) else { return Ok(()) };
        let resource = Resource::namespaced::<TargetCluster>();
        let request = resource.get(&resource.id(self.id().namespace(), name), Detail::Whole)?;
        let Some(cluster) = optional(self.env.hub.transport.call(request, None).await)? else { return Ok(()) };
        let hold = Hold::of(&decode(&cluster)?);
        if hold == *self.registered_target(name).hold.lock() { Ok(()) } else { Err(Error::superseded()) }
    }

    /// On a frozen cluster, the object with the spec that was last applied, if that is on record and is not its own.
    ///
    /// An edit then cannot keep credentials from being renewed, or change what they are issued for.
    pub(super) fn as_last_applied(&self, object: &Value) -> Option<(Value, Error)> {
        let freeze = self.draft.lock().freeze.clone()?;
        let spec = self.decisions().applied_spec.filter(|spec| *spec != object["spec"])?;
        let mut object = object.clone();
        object["spec"] = spec;
        Some((object, freeze.remedy("The change of spec waits for its end")))
    }

    /// Only an owner with credentials to renew needs the record, which costs a write for each change.
    pub(super) fn remember_spec(&self, applied: &Applied) {
        let (draft, spec) = (&mut *self.draft.lock(), &self.object["spec"]);
        let has_credentials = self.cluster_name().is_some() && !draft.expiries.is_empty();
        if has_credentials && draft.freeze.is_none() && applied.is_complete() {
            draft.applied_spec = Some((spec.bytes().len() <= LARGEST_SPEC).then(|| spec.clone()));
        }
    }
}
