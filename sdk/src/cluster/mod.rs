//! A handle on one cluster, and all that lies beneath it.

pub(crate) mod call;
mod connection;
pub(crate) mod discovery;
pub(crate) mod feed;
pub(crate) mod fence;
pub(crate) mod kinds;
mod kubeconfig;
pub(crate) mod link;
pub(crate) mod listeners;
pub(crate) mod read;
pub(crate) mod reads;
pub(crate) mod target;
mod watch;
pub(crate) mod wire;
pub(crate) mod write;

use std::sync::Arc;

use serde_json::Value;

use self::{
    call::Call,
    link::{Endpoint, Link, Version},
    reads::Reads,
    wire::Gate,
};
use crate::{Error, ObjectId, Reason, Result};

/// The hub or a target.
///
/// One from a [`Context`](crate::Context) keeps to the trust rules, and watches whatever is read through it, so
/// that a change reconciles the object again. One from [`Cluster::connect`] stands alone and watches nothing.
#[derive(Clone)]
pub struct Cluster {
    pub(crate) link: Arc<Link>,
    pub(crate) reads: Arc<Reads>,
    pub(crate) is_hub: bool,
    /// The account to read and write as.
    pub(crate) user: Option<Arc<str>>,
    /// The only namespace within reach.
    pub(crate) confined_to: Option<Arc<str>>,
}

impl Cluster {
    /// Connects to a cluster, outside any controller.
    ///
    /// ```no_run
    /// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
    /// let cluster = fitout_sdk::Cluster::connect(kube::Config::infer().await?).await?;
    /// let settings = serde_json::json!({
    ///     "apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "default", "name": "settings"},
    /// });
    /// println!("{:?}", cluster.create_or_update(settings).await?);
    /// # Ok(()) }
    /// ```
    pub async fn connect(config: kube::Config) -> Result<Self> {
        Ok(Self::new(Link::open(config, Gate::open()).await?, Arc::default(), false))
    }

    pub(crate) fn new(link: Arc<Link>, reads: Arc<Reads>, is_hub: bool) -> Self {
        Self { link, reads, is_hub, user: None, confined_to: None }
    }

    /// A plain kube client on the same connection, as the same account.
    ///
    /// What is read through it is not watched, and it is not kept to the object's namespace.
    pub fn client(&self) -> kube::Client {
        match &self.user {
            None => self.link.client(),
            user => self.link.wire.client(user.clone()),
        }
    }

    /// The UID of its `kube-system` namespace.
    pub async fn identity(&self) -> Result<String> {
        let known = self.link.identity.lock().clone();
        match known {
            Some(identity) => Ok(identity),
            None => self.link.read_identity().await,
        }
    }

    /// The version of its API server.
    pub async fn version(&self) -> Result<Version> {
        let known = self.link.version.lock().clone();
        match known {
            Some(version) => Ok(version),
            None => self.link.read_version().await,
        }
    }

    /// Where its API server is.
    pub fn endpoint(&self) -> &Endpoint {
        &self.link.endpoint
    }

    pub(crate) async fn call(&self, call: Call) -> Result<Value> {
        if call.is_write() {
            if let Some(fence) = &self.reads.fence {
                fence.pass().await?;
            }
            *self.reads.answers.lock() = None;
        }
        self.link.wire.call(call, self.user.as_deref()).await
    }

    pub(crate) fn check_reach(&self, id: &ObjectId) -> Result<()> {
        match &self.confined_to {
            Some(own) if **own != *id.namespace => {
                let message = format!(
                    "on the hub, an object in {own} reaches only that namespace. \
                     Keep to it, or add {own} to the controller's --admin-namespaces"
                );
                Err(Error::stalled(Reason::FORBIDDEN, message).about(id))
            }
            _ => Ok(()),
        }
    }
}
