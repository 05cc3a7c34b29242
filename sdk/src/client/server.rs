//! All that a process holds for one cluster: its connection, what it serves, and its shared watches.

use std::sync::Arc;

use k8s_openapi::{api::core::v1::Namespace, apimachinery::pkg::version::Info};
use kube::Config;
use parking_lot::Mutex;

use super::{
    discovery::Discovery,
    gate::LeaderGate,
    list_turns,
    request::get_path,
    resource::{Detail, Resource},
    shared_watch::{Observer, SharedWatch, SharedWatches, WatchQuery, WatchSource},
    throttle::Unthrottled,
    transport::Transport,
};
use crate::model::{
    error::{Error, Result},
    object::ObjectId,
    pem::encode_certificate,
    reason::Reason,
    secret::SecretValue,
};

pub(crate) struct ApiServer {
    pub(crate) role: ServerRole,
    pub(crate) transport: Arc<Transport>,
    pub(crate) discovery: Arc<Discovery>,
    pub(crate) endpoint: Endpoint,
    pub(crate) identity: Mutex<Option<String>>,
    pub(crate) version: Mutex<Option<Version>>,
    attachments: Mutex<http::Extensions>,
}

/// Which cluster it is to this process.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ServerRole {
    Hub,
    /// With the namespace and name of its `TargetCluster`.
    Target(Arc<str>),
}

impl std::fmt::Display for ServerRole {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Hub => f.write_str("the hub"),
            Self::Target(name) => write!(f, "TargetCluster {name}"),
        }
    }
}

/// Where a cluster's API server is, and how to know it: all of a kubeconfig but the credentials.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Endpoint {
    /// The server's URL.
    pub server: String,
    /// The CAs that its certificate is checked against, as PEM. `None` means the system's.
    pub ca: Option<String>,
    /// The name in its certificate, if that is not the URL's.
    pub tls_server_name: Option<String>,
    /// Whether the kubeconfig turns the check of its certificate off.
    pub insecure: bool,
    /// The kubeconfig's `proxy-url`, which may hold the proxy's password.
    pub proxy_url: Option<SecretValue>,
}

/// The version of an API server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version(String);

impl Version {
    /// Whether it is this release or a later one.
    pub fn is_at_least(&self, major: u32, minor: u32) -> bool {
        let mut numbers = self.0.trim_start_matches('v').split('.').map(|number| number.parse().unwrap_or(0));
        (numbers.next(), numbers.next()) >= (Some(major), Some(minor))
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl ApiServer {
    pub(crate) async fn open(config: Config, role: ServerRole, gate: LeaderGate) -> Result<Arc<Self>> {
        let endpoint = Endpoint {
            server: config.cluster_url.to_string().trim_end_matches('/').into(),
            ca: config
                .root_cert
                .as_ref()
                .map(|certificates| certificates.iter().map(|der| encode_certificate(der)).collect()),
            tls_server_name: config.tls_server_name.clone(),
            insecure: config.accept_invalid_certs,
            proxy_url: config.proxy_url.as_ref().map(|url| SecretValue::new(url.to_string())),
        };
        Ok(Arc::new(Self {
            role,
            transport: Transport::open(config, gate).await?,
            discovery: Arc::default(),
            endpoint,
            identity: Mutex::default(),
            version: Mutex::default(),
            attachments: Mutex::default(),
        }))
    }

    /// What a higher layer keeps for this cluster, one value of each type. It goes with the connection.
    pub(crate) fn attachment<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.attachments.lock().get_or_insert_default::<Arc<T>>().clone()
    }

    /// The watch that everyone with this query and this sort of observer shares.
    pub(crate) fn shared_watch<O: Observer>(
        &self,
        query: WatchQuery,
        observer: impl FnOnce() -> O,
    ) -> Arc<SharedWatch<O>> {
        self.attachment::<SharedWatches<O>>().get_or_start(query, |query| self.watch(query, observer()))
    }

    /// A watch that the caller keeps to itself.
    pub(crate) fn watch<O: Observer>(&self, query: WatchQuery, observer: O) -> SharedWatch<O> {
        let source = WatchSource {
            role: self.role.clone(),
            transport: self.transport.clone(),
            discovery: self.discovery.clone(),
            list_turns: list_turns::of(self, &query.resource),
        };
        SharedWatch::start(source, query, observer)
    }

    pub(crate) async fn read_identity(&self) -> Result<String> {
        let id = ObjectId::of::<Namespace>("", "kube-system");
        let mut request = Resource::cluster_scoped::<Namespace>().get(&id, Detail::Metadata)?;
        request.extensions_mut().insert(Unthrottled);
        let namespace = self.transport.call(request, None).await?;
        let Some(identity) = namespace["metadata"]["uid"].as_str() else {
            return Err(Error::retry(Reason::API_ERROR, "the namespace kube-system has no UID"));
        };
        Ok(self.identity.lock().insert(identity.into()).clone())
    }

    pub(crate) async fn read_version(&self) -> Result<Version> {
        let mut request = get_path("/version", "application/json")?;
        request.extensions_mut().insert(Unthrottled);
        let info: Info = self.transport.call_for(request).await?;
        Ok(self.version.lock().insert(Version(info.git_version)).clone())
    }
}

/// Makes ring the process's TLS provider, which an HTTP client needs before it is built. [`Program`](crate::Program)
/// calls it.
pub fn install_tls_provider() {
    #[expect(deprecated, reason = "the provider with post-quantum key exchange needs a second C library")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}
