//! The clusters that an object may reach, under the trust rules.

use super::Context;
use crate::{
    Cluster, Error, Reason, Result, SecretData, cluster::target::Standing, engine::inventory::Side, json::Json, names,
};

impl Context {
    /// The hub. Unless the object is in an admin namespace, only its own namespace is within reach.
    pub fn hub(&self) -> Cluster {
        let namespace = self.id.namespace();
        Cluster {
            user: self.service_account().map(|name| format!("system:serviceaccount:{namespace}:{name}").into()),
            confined_to: (!self.is_admin()).then(|| namespace.into()),
            ..Cluster::new(self.env.hub.clone(), self.reads.clone(), true)
        }
    }

    /// The cluster in `spec.clusterRef`, or with none the hub. It fails at once while that cluster is down.
    pub async fn target(&self) -> Result<Cluster> {
        let Some(name) = self.cluster_name() else { return Ok(self.hub()) };
        let remembered = self.draft.lock().status["inventory"]["cluster"].as_str().map(str::to_owned);
        self.reach(name, remembered.as_deref()).await
    }

    /// The cluster of any `TargetCluster` in the object's namespace.
    pub async fn cluster(&self, name: &str) -> Result<Cluster> {
        self.reach(name, None).await
    }

    /// The contents of a Secret in the object's namespace, which must exist.
    pub async fn secret(&self, name: &str) -> Result<SecretData> {
        self.hub().secret(self.id.namespace(), name).await
    }

    async fn reach(&self, name: &str, remembered: Option<&str>) -> Result<Cluster> {
        let reached = self.standing(name).await?.reached?;
        if let Some(known) = reached.differs_from(remembered) {
            let (namespace, found) = (self.id.namespace(), &reached.identity);
            let message = format!(
                "TargetCluster {namespace}/{name} now leads to another cluster ({found}, not {known}), so nothing is \
                 applied or pruned. Correct its kubeconfig, or accept the new cluster: \
                 kubectl annotate --overwrite -n {namespace} targetclusters.fitout.dev {name} {}={found}",
                names::ACCEPT_IDENTITY
            );
            return Err(Error::stalled(Reason::CLUSTER_CHANGED, message));
        }
        Ok(Cluster::new(reached.link, self.reads.clone(), false))
    }

    async fn standing(&self, name: &str) -> Result<Standing> {
        let target = {
            let targets = &mut self.draft.lock().targets;
            let get = || {
                let target = self.env.targets.get(self.id.namespace(), name);
                let subscription = self.reads.listener.clone().map(|listener| target.listen(listener));
                self.reads.subscriptions.lock().extend(subscription);
                target
            };
            targets.entry(name.into()).or_insert_with(get).clone()
        };
        target.standing().await
    }

    /// Whether the `TargetCluster` is being, or was, deleted with `Orphan`.
    pub(crate) async fn is_target_abandoned(&self) -> Result<bool> {
        let Some(name) = self.cluster_name() else { return Ok(false) };
        let standing = self.standing(name).await?;
        let is_gone = standing.reached.is_err_and(|error| error.reason() == Reason::CLUSTER_NOT_FOUND);
        Ok(standing.is_abandoned || (is_gone && self.annotation(names::CLUSTER_ORPHANED).is_some()))
    }

    pub(crate) fn cluster_name(&self) -> Option<&str> {
        self.object["spec"]["clusterRef"]["name"].as_str()
    }

    pub(crate) fn real_side(&self, side: Side) -> Side {
        if self.cluster_name().is_some() { side } else { Side::Hub }
    }

    pub(crate) async fn side(&self, side: Side) -> Result<Cluster> {
        match side {
            Side::Hub => Ok(self.hub()),
            Side::Target => self.target().await,
        }
    }

    fn service_account(&self) -> Option<&str> {
        Some(self.object["spec"]["serviceAccountName"].text())
            .filter(|name| self.kind().carries_manifests && !name.is_empty())
    }

    /// Arbitrary manifests, applied with the controller's rights, would make anyone in the namespace its admin.
    pub(crate) fn check_account(&self) -> Result<()> {
        if !self.kind().carries_manifests
            || self.is_admin()
            || self.cluster_name().is_some()
            || self.service_account().is_some()
        {
            return Ok(());
        }
        let message = format!(
            "{} is not an admin namespace, so manifests for the hub are applied as a ServiceAccount in it. \
             Set spec.serviceAccountName",
            self.id.namespace
        );
        Err(Error::stalled(Reason::FORBIDDEN, message))
    }
}
