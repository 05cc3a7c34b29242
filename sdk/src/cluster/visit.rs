//! Reaching a target from outside any controller.

use std::sync::Arc;

use super::handle::Cluster;
use crate::{
    api::target_cluster::TargetCluster,
    client::{
        gate::LeaderGate,
        kubeconfig,
        server::{ApiServer, ServerRole},
    },
    model::{
        error::{Error, Result},
        names,
        reason::Reason,
    },
};

impl Cluster {
    /// The cluster of a `TargetCluster` on this hub, for reading only. The caller must be allowed to read its Secret.
    ///
    /// The kubeconfig is checked as a controller would check it: `programs` are the credential plugins that may run.
    pub async fn visit(&self, namespace: &str, name: &str, programs: &[String]) -> Result<Self> {
        let missing =
            || Error::stalled(Reason::CLUSTER_NOT_FOUND, format!("TargetCluster {namespace}/{name} does not exist"));
        let TargetCluster { metadata, spec, status } = self.get(namespace, name).await?.ok_or_else(missing)?;
        let source = &spec.kubeconfig_secret_ref;
        let secret = self.secret(namespace, &source.name).await?;
        let is_discovered = metadata.annotations.is_some_and(|all| all.contains_key(names::DISCOVERED_FROM));
        let programs = if is_discovered { &[] } else { programs };
        let config = kubeconfig::load(secret.require(source.key_or("value"))?, programs)
            .map_err(|error| error.about(format_args!("the kubeconfig in Secret {namespace}/{}", source.name)))?;
        let role = ServerRole::Target(format!("{namespace}/{name}").into());
        let target = Self::new(ApiServer::open(config, role, LeaderGate::shut()).await?, Arc::default());
        let found = target.identity().await?;
        match status.and_then(|status| status.own.identity) {
            Some(known) if known != found => {
                let message = format!("TargetCluster {namespace}/{name} leads to another cluster than before");
                Err(Error::stalled(Reason::CLUSTER_CHANGED, message))
            }
            _ => Ok(target),
        }
    }
}
