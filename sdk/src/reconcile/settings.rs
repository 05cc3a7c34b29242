//! What a controller's flags come to, the trust settings among them.

use std::time::Duration;

use clap::ArgMatches;

use crate::{
    apply::engine::Mode,
    client::server::ApiServer,
    model::{digest::Digest, error::Result},
};

pub(crate) const DEFAULT_HUB_NAME: &str = "hub";

pub(crate) struct Settings {
    /// The program's, without `fitout-`.
    pub(crate) name: String,
    pub(crate) mode: Mode,
    pub(crate) hub_name: String,
    /// What new owners get as `fitout.dev/hub-id`. A hub with a name of its own needs none.
    pub(crate) hub_id: Option<Digest>,
    /// `None` is all.
    pub(crate) admin_namespaces: Option<Vec<String>>,
    pub(crate) credential_plugins: Vec<String>,
    pub(crate) watch_namespace: String,
    pub(crate) selector: String,
    pub(crate) concurrency: usize,
    /// In bytes.
    pub(crate) work_memory: usize,
    pub(crate) reconcile_timeout: Duration,
    pub(crate) matches: ArgMatches,
}

impl Settings {
    pub(crate) async fn identify_hub(&mut self, hub: &ApiServer) -> Result<()> {
        if self.hub_name == DEFAULT_HUB_NAME {
            self.hub_id = Some(Digest::of([&hub.read_identity().await?.into()]));
        }
        Ok(())
    }

    pub(super) fn is_admin(&self, namespace: &str) -> bool {
        self.admin_namespaces.as_ref().is_none_or(|admins| admins.iter().any(|admin| admin.trim() == namespace))
    }

    /// The credential plugins that a kubeconfig in this namespace may run.
    pub(super) fn credential_plugins_for(&self, namespace: &str) -> &[String] {
        if self.is_admin(namespace) { &self.credential_plugins } else { &[] }
    }
}
