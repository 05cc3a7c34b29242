//! Whether an applied object counts as ready: its health, and what only its manifest or another object can tell.

use std::{fmt, sync::Arc, time::Duration};

use k8s_openapi::api::storage::v1::StorageClass;
use serde_json::Value;

use super::{
    cache::{AppliedCache, LiveObject},
    engine::Mode,
    execute::{Execution, Outcome},
};
use crate::model::{
    error::{Error, Result},
    health::{Health, SELECTED_NODE, is_suspended},
    json::Json,
    object::{HealthCheck, ObjectId},
    reason::Reason,
};

/// A condition's time is in whole seconds, and a soak goes by the change of that time.
const LAPSE_SHOWS_FOR: Duration = Duration::from_secs(1);

/// An object that is healthy, but was not while its owner's status said `Ready`.
pub(super) struct UntoldLapse {
    cache: Arc<AppliedCache>,
    id: ObjectId,
    why: String,
}

impl UntoldLapse {
    pub(super) fn error(&self) -> Error {
        let message = format!("{} has recovered, but was not ready a moment ago: {}", self.id, self.why);
        Error::waiting(Reason::PROGRESSING, message).retry_after(LAPSE_SHOWS_FOR)
    }

    /// For an owner whose status does not tell of its objects' health.
    pub(super) fn dismiss(&self) {
        self.cache.with_lapses(&self.id, |lapses, key| lapses.forget(key, None));
    }
}

impl fmt::Debug for UntoldLapse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "UntoldLapse({})", self.id)
    }
}

impl Execution<'_> {
    /// A preview takes every object to become healthy, so that it goes on to the later steps.
    pub(super) async fn judge(&self, live: &LiveObject) -> Outcome {
        if self.engine.mode == Mode::Preview {
            return Outcome::Applied(None);
        }
        let problem = match self.health(live).await {
            Ok(Health::Healthy) => {
                self.recall_lapse(live);
                return Outcome::Applied(None);
            }
            Ok(Health::Progressing(why)) => {
                Error::waiting(Reason::PROGRESSING, format!("{} is not ready: {why}", self.id()))
            }
            Ok(Health::Failed(why)) => Error::stalled(Reason::UNHEALTHY, format!("{} has failed: {why}", self.id())),
            Err(error) => return Outcome::Applied(Some(error.about(self.id()))),
        };
        Outcome::Applied(Some(self.item.object.hint.iter().fold(problem, Error::remedy)))
    }

    /// A lapse is forgotten only once the stored status is not `Ready`, so a reconcile that is cut short loses none.
    fn recall_lapse(&self, live: &LiveObject) {
        let (Some(cache), object) = (self.client.health_cache(), &self.item.object) else { return };
        let has_check = object.health_check.is_some();
        let is_exempt = !has_check && (is_suspended(&object.body) || live.state.health != Health::Healthy);
        let untold = cache.with_lapses(self.id(), |lapses, key| {
            if !has_check {
                lapses.stop_keeping_versions(key);
            }
            if is_exempt {
                lapses.forget(key, None);
            } else if !self.engine.owner.is_stored_as_ready {
                lapses.forget(key, Some(&*live.resource_version));
            }
            lapses.untold(key)
        });
        let lapse = untold.map(|why| UntoldLapse { cache: cache.clone(), id: self.id().clone(), why });
        self.engine.lapses.lock().extend(lapse);
    }

    async fn health(&self, LiveObject { state, .. }: &LiveObject) -> Result<Health> {
        let is_unbound = self.id().is("", "PersistentVolumeClaim") && matches!(state.health, Health::Progressing(_));
        match &self.item.object.health_check {
            _ if state.is_deleting => Ok(state.health.clone()),
            Some(check) => Box::pin(self.run_check(check)).await,
            // The manifest decides: what someone pauses on the cluster has still not rolled out.
            None if is_suspended(&self.item.object.body) => Ok(Health::Healthy),
            None if is_unbound && Box::pin(self.awaits_first_consumer()).await? => Ok(Health::Healthy),
            None => Ok(state.health.clone()),
        }
    }

    /// The cache keeps no whole objects, and tells only of changes in the health that it judges itself.
    async fn run_check(&self, check: &HealthCheck) -> Result<Health> {
        let client = self.client;
        client.cluster.follow(&client.resource, &self.id().namespace, "", &client.mark.selector()).await?;
        match client.peek(self.id()).await? {
            Some(object) => {
                self.check_missed_versions(check, object["metadata"]["resourceVersion"].text());
                check(&object).inspect(|health| self.remember_verdict(health))
            }
            None => Ok(Health::Progressing("it is gone".into())),
        }
    }

    /// Looks for a lapse in what the object went through since the check last ran.
    fn check_missed_versions(&self, check: &HealthCheck, current: &str) {
        let Some(cache) = self.client.health_cache() else { return };
        let missed = cache.with_lapses(self.id(), |lapses, key| lapses.take_versions(key, current));
        if !self.engine.owner.is_stored_as_ready {
            return;
        }
        let versions = missed.iter().filter_map(|json| serde_json::from_slice::<Value>(json).ok());
        // A check that cannot be run says nothing of the object, and may take long each time.
        let verdict = versions.map_while(|version| check(&version).ok()).find(|health| *health != Health::Healthy);
        verdict.iter().for_each(|health| self.remember_verdict(health));
    }

    fn remember_verdict(&self, health: &Health) {
        if let (Some(cache), Health::Progressing(why) | Health::Failed(why)) = (self.client.health_cache(), health) {
            cache.with_lapses(self.id(), |lapses, key| lapses.add(key, why.clone()));
        }
    }

    /// Such a claim gets no volume until a pod uses it, and that pod's workload reports the wait.
    async fn awaits_first_consumer(&self) -> Result<bool> {
        let claim = self.client.peek(self.id()).await?.unwrap_or_default();
        let class = claim["spec"]["storageClassName"].text();
        if class.is_empty() || claim.annotation(SELECTED_NODE).is_some() || claim["spec"]["volumeName"].is_string() {
            return Ok(false);
        }
        let waits = |class: Value| class["volumeBindingMode"] == "WaitForFirstConsumer";
        match self.client.cluster.get_json(&ObjectId::of::<StorageClass>("", class)).await {
            Err(error) if error.reason() == Reason::FORBIDDEN => Ok(false),
            class => Ok(class?.is_some_and(waits)),
        }
    }
}
