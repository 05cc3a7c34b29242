//! The clusters that an object may reach, under the trust rules.

use std::sync::Arc;

use super::context::Context;
use crate::{
    api::inventory::Side,
    cluster::{
        handle::Cluster,
        hold::WriteGuard,
        targets::{Target, TargetState},
    },
    model::{
        error::{Error, Result},
        json::Json,
        names,
        reason::Reason,
        secret::SecretData,
    },
};

impl Context {
    /// The hub. Unless the object is in an admin namespace, only its own namespace is within reach.
    pub fn hub(&self) -> Cluster {
        let namespace = self.id().namespace();
        Cluster {
            user: self.service_account().map(|name| format!("system:serviceaccount:{namespace}:{name}").into()),
            confined_to: (!self.is_admin()).then(|| namespace.into()),
            ..Cluster::new(self.env.hub.clone(), self.reads.clone())
        }
    }

    /// The cluster in `spec.clusterRef`, or with none the hub. It fails at once while that cluster is down.
    pub async fn target(&self) -> Result<Cluster> {
        let Some(name) = self.cluster_name() else { return Ok(self.hub()) };
        let remembered = self.draft.lock().status["inventory"]["cluster"].as_str().map(str::to_owned);
        let remembered = remembered.or_else(|| self.first_set()?.cluster);
        self.reach(name, remembered.as_deref()).await
    }

    /// The cluster of any `TargetCluster` in the object's namespace.
    pub async fn cluster(&self, name: &str) -> Result<Cluster> {
        self.reach(name, None).await
    }

    /// The contents of a Secret in the object's namespace, which must exist.
    pub async fn secret(&self, name: &str) -> Result<SecretData> {
        self.hub().secret(self.id().namespace(), name).await
    }

    async fn reach(&self, name: &str, remembered: Option<&str>) -> Result<Cluster> {
        let reached = self.state(name).await?.reached?;
        if let Some(known) = reached.differs_from(remembered) {
            let (namespace, found) = (self.id().namespace(), &reached.identity);
            let message = format!(
                "TargetCluster {namespace}/{name} now leads to another cluster ({found}, not {known}), so nothing is \
                 applied or pruned. Correct its kubeconfig, or accept the new cluster: \
                 kubectl annotate --overwrite -n {namespace} targetclusters.fitout.dev {name} {}={found}",
                names::ACCEPT_IDENTITY
            );
            return Err(Error::stalled(Reason::CLUSTER_CHANGED, message));
        }
        let (hold, passes_freeze) = (self.registered_target(name).hold.clone(), self.directions().passes_freeze);
        let guard = WriteGuard { hold, is_maintaining: false, passes_freeze };
        Ok(Cluster { guard: Some(guard), ..Cluster::new(reached.server, self.reads.clone()) })
    }

    async fn state(&self, name: &str) -> Result<TargetState> {
        self.registered_target(name).state().await
    }

    pub(super) fn registered_target(&self, name: &str) -> Arc<Target> {
        let get = || {
            let namespace = self.id().namespace();
            let target = self.env.targets.get(namespace, name, self.env.settings.credential_plugins_for(namespace));
            let subscription = self.reads.listener.clone().map(|listener| target.listen(listener));
            self.reads.subscriptions.lock().extend(subscription);
            target
        };
        self.draft.lock().targets.entry(name.into()).or_insert_with(get).clone()
    }

    /// Whether the `TargetCluster` is being, or was, deleted with `Orphan`.
    pub(crate) async fn is_target_abandoned(&self) -> Result<bool> {
        let Some(name) = self.cluster_name() else { return Ok(false) };
        let state = self.state(name).await?;
        let is_gone = state.reached.is_err_and(|error| error.reason() == Reason::CLUSTER_NOT_FOUND);
        Ok(state.is_abandoned || (is_gone && self.annotation(names::CLUSTER_ORPHANED).is_some()))
    }

    pub(crate) fn cluster_name(&self) -> Option<&str> {
        self.object["spec"]["clusterRef"]["name"].as_str()
    }

    pub(super) async fn cluster_on(&self, side: Side) -> Result<Cluster> {
        match side {
            Side::Hub => Ok(self.hub()),
            Side::Target => {
                let mut target = self.target().await?;
                target.guard.iter_mut().for_each(|guard| guard.is_maintaining = self.draft.lock().freeze.is_some());
                Ok(target)
            }
        }
    }

    fn service_account(&self) -> Option<&str> {
        Some(self.object["spec"]["serviceAccountName"].text())
            .filter(|name| self.kind().carries_manifests && !name.is_empty())
    }

    pub(crate) fn check_account(&self) -> Result<()> {
        if self.kind().carries_manifests && self.cluster_name().is_none() && !self.is_resolve_only() {
            self.check_manifests_on_hub()
        } else {
            Ok(())
        }
    }

    /// Arbitrary manifests, applied with the controller's rights, would make anyone in the namespace its admin.
    pub(super) fn check_manifests_on_hub(&self) -> Result<()> {
        if self.is_admin() || self.service_account().is_some() {
            return Ok(());
        }
        let message = format!(
            "{} is not an admin namespace, so manifests for the hub are applied as a ServiceAccount in it. \
             Set spec.serviceAccountName",
            self.id().namespace
        );
        Err(Error::stalled(Reason::FORBIDDEN, message))
    }
}
