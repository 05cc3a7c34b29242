//! A handle on one cluster, and the checks that every request through it passes.

use std::sync::Arc;

use kube::client::Body;
use serde_json::Value;

use super::{hold::WriteGuard, read_log::ReadLog, targets::KubeconfigChecksum};
use crate::{
    client::{
        gate::LeaderGate,
        request::{ApiRequest, is_write},
        server::{ApiServer, Endpoint, ServerRole, Version},
    },
    model::{
        error::{Error, Result},
        object::ObjectId,
        reason::Reason,
    },
};

/// The hub or a target.
///
/// One from a [`Context`](crate::Context) keeps to the trust rules, and watches whatever is read through it, so
/// that a change reconciles the object again. One from [`Cluster::connect`] stands alone and watches nothing.
#[derive(Clone)]
pub struct Cluster {
    pub(crate) server: Arc<ApiServer>,
    pub(crate) reads: Arc<ReadLog>,

    /// The account to read and write as.
    pub(crate) user: Option<Arc<str>>,
    /// The only namespace within reach.
    pub(crate) confined_to: Option<Arc<str>>,
    /// `None` for the hub.
    pub(crate) guard: Option<WriteGuard>,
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
        Ok(Self::new(ApiServer::open(config, ServerRole::Hub, LeaderGate::open()).await?, Arc::default()))
    }

    pub(crate) fn new(server: Arc<ApiServer>, reads: Arc<ReadLog>) -> Self {
        Self { server, reads, user: None, confined_to: None, guard: None }
    }

    /// A plain kube client on the same connection, as the same account.
    ///
    /// Writes through it pass the same checks as all others: the lease, the owner's generation and the trust rules.
    /// What is read through it is not watched, and is not kept to the owner's namespace.
    pub fn client(&self) -> kube::Client {
        let cluster = self.clone();
        let send = tower::service_fn(move |request: http::Request<Body>| {
            let cluster = cluster.clone();
            async move {
                if is_write(&request) {
                    cluster.check_write(request.method(), request.uri().path()).await?;
                }
                cluster.server.transport.exchange(request, cluster.user.as_deref()).await
            }
        });
        kube::Client::new(send, &self.server.transport.default_namespace)
    }

    /// The UID of its `kube-system` namespace.
    pub async fn identity(&self) -> Result<String> {
        let known = self.server.identity.lock().clone();
        match known {
            Some(identity) => Ok(identity),
            None => self.server.read_identity().await,
        }
    }

    /// The version of its API server.
    pub async fn version(&self) -> Result<Version> {
        let known = self.server.version.lock().clone();
        match known {
            Some(version) => Ok(version),
            None => self.server.read_version().await,
        }
    }

    /// Where its API server is.
    pub fn endpoint(&self) -> &Endpoint {
        &self.server.endpoint
    }

    /// For a target, the [`checksum`](crate::checksum) of the [`SecretValue`](crate::SecretValue) of its kubeconfig.
    pub fn kubeconfig_checksum(&self) -> Option<String> {
        self.server.attachment::<KubeconfigChecksum>().0.get().cloned()
    }

    /// Whether its `TargetCluster` is frozen. Then every write through it fails, but for a request of a token.
    pub fn is_frozen(&self) -> bool {
        self.guard.as_ref().is_some_and(|guard| !guard.passes_freeze && guard.hold.lock().check_freeze().is_err())
    }

    pub(crate) fn is_hub(&self) -> bool {
        self.server.role == ServerRole::Hub
    }

    pub(crate) async fn call(&self, request: ApiRequest) -> Result<Value> {
        if is_write(&request) {
            self.check_write(request.method(), request.uri().path()).await?;
        }
        self.server.transport.call(request, self.user.as_deref()).await
    }

    async fn check_write(&self, method: &http::Method, path: &str) -> Result<()> {
        self.check_namespace(namespace_in(path)).map_err(|error| error.about(path))?;
        if let Some(generation) = &self.reads.generation {
            generation.check_once().await?;
        }
        self.guard.iter().try_for_each(|guard| guard.check(method, path))?;
        self.forget_answers();
        Ok(())
    }

    /// Has later reads of this reconcile ask the server. Until it writes, they otherwise repeat their first answer.
    pub fn forget_answers(&self) {
        *self.reads.answers.lock() = None;
    }

    pub(crate) fn check_reach(&self, id: &ObjectId) -> Result<()> {
        self.check_namespace(&id.namespace).map_err(|error| error.about(id))
    }

    pub(super) fn check_namespace(&self, namespace: &str) -> Result<()> {
        match &self.confined_to {
            Some(own) if **own != *namespace => {
                let message = format!(
                    "on the hub, an object in {own} reaches only that namespace. \
                     Keep to it, or add {own} to the controller's --admin-namespaces"
                );
                Err(Error::stalled(Reason::FORBIDDEN, message))
            }
            _ => Ok(()),
        }
    }
}

/// The namespace that a request's object is in. It is empty for a cluster-scoped one, such as a Namespace itself.
pub(super) fn namespace_in(path: &str) -> &str {
    let segments: Vec<&str> = path.split('/').skip(1).collect();
    match segments[..] {
        _ if segments.contains(&"..") => "",
        ["api", _, "namespaces", _, "status" | "finalize"] => "",
        ["api", _, "namespaces", namespace, resource, ..] | ["apis", _, _, "namespaces", namespace, resource, ..]
            if !resource.is_empty() =>
        {
            namespace
        }
        _ => "",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_namespaced_object_is_in_a_namespace() {
        let cases = [
            ("/api/v1/namespaces/a/configmaps", "a"),
            ("/apis/apps/v1/namespaces/a/deployments/web/scale", "a"),
            ("/api/v1/namespaces/a", ""),
            ("/api/v1/namespaces/a/", ""),
            ("/api/v1/namespaces/a/finalize", ""),
            ("/api/v1/namespaces/a/configmaps/../../b/secrets", ""),
            ("/apis/rbac.authorization.k8s.io/v1/clusterroles/namespaces", ""),
        ];
        for (path, namespace) in cases {
            assert_eq!(namespace_in(path), namespace, "{path}");
        }
    }
}
