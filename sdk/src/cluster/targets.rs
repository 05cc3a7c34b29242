//! One client per `TargetCluster`, kept in step with its Secret and probed for as long as an object uses it.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock, Weak},
    time::Duration,
};

use http_body_util::BodyExt;
use k8s_openapi::api::core::v1::Namespace;
use kube::api::{Patch, WatchParams};
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::{Notify, watch};
use tokio_util::task::AbortOnDropHandle;

use super::{handle::Cluster, hold::Hold, read_log::ReadLog};
use crate::{
    api::{shared::DeletionPolicy, target_cluster::TargetCluster},
    client::{
        gate::LeaderGate,
        kubeconfig,
        listeners::{Listener, Listeners, Subscription},
        request::patch_params,
        resource::{Detail, Resource},
        server::{ApiServer, ServerRole, Version},
    },
    model::{
        backoff,
        digest::checksum,
        error::{Error, Result},
        names,
        reason::Reason,
        secret::SecretValue,
    },
};

const PROBE_TIMEOUT: Duration = Duration::from_secs(10);
const PROBE_INTERVAL: Duration = Duration::from_secs(120);
const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(20);

#[derive(Default)]
pub(super) struct KubeconfigChecksum(pub(super) OnceLock<String>);

/// A target that answers.
#[derive(Clone)]
pub(crate) struct Reached {
    pub(crate) server: Arc<ApiServer>,
    pub(crate) identity: String,
    /// Whether the user has accepted this identity, whatever was recorded before.
    accepted: bool,
    recorded: Option<String>,
    version: Version,
}

impl PartialEq for Reached {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.server, &other.server)
            && (&self.identity, &self.version) == (&other.identity, &other.version)
            && self.accepted == other.accepted
            && self.differs_from(None).is_some() == other.differs_from(None).is_some()
    }
}

impl Reached {
    /// The identity on record, in the `TargetCluster` or else with the caller, if this is another cluster.
    pub(crate) fn differs_from<'a>(&'a self, remembered: Option<&'a str>) -> Option<&'a str> {
        self.recorded.as_deref().into_iter().chain(remembered).find(|known| !self.accepted && *known != self.identity)
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct TargetState {
    pub(crate) reached: Result<Reached>,
    /// The `TargetCluster` is being deleted with `Orphan`.
    pub(crate) is_abandoned: bool,
}

pub(crate) struct Target {
    /// Known once there is a state. It changes as soon as the hub is read, without waiting for a probe.
    pub(crate) hold: Arc<Mutex<Hold>>,
    state: watch::Receiver<Option<TargetState>>,
    listeners: Arc<Listeners>,
    _prober: AbortOnDropHandle<()>,
}

impl Target {
    pub(crate) fn listen(self: &Arc<Self>, listener: Listener) -> Subscription {
        self.listeners.listen("".into(), listener, self.clone())
    }

    /// Waits only for the very first probe.
    pub(crate) async fn state(&self) -> Result<TargetState> {
        let state = self.state.clone().wait_for(Option::is_some).await.ok().and_then(|known| known.clone());
        state.ok_or_else(|| Error::retry(Reason::INTERNAL_ERROR, "a cluster's probe ended unexpectedly"))
    }
}

pub(crate) struct Targets {
    hub: Arc<ApiServer>,
    gate: LeaderGate,
    /// `None` if registrations are read once and not watched; else the namespace to watch, or empty for all.
    watch_namespace: Option<String>,
    known: Mutex<HashMap<(String, String), Weak<Target>>>,
}

impl Targets {
    pub(crate) fn new(hub: Arc<ApiServer>, gate: LeaderGate, watch_namespace: Option<String>) -> Self {
        Self { hub, gate, watch_namespace, known: Mutex::default() }
    }

    /// `programs` are the credential plugins that its kubeconfig may run.
    pub(crate) fn get(&self, namespace: &str, name: &str, programs: &[String]) -> Arc<Target> {
        let mut known = self.known.lock();
        let key = (namespace.to_owned(), name.to_owned());
        if let Some(target) = known.get(&key).and_then(Weak::upgrade) {
            return target;
        }
        known.retain(|_, target| target.strong_count() > 0);
        let (report, state) = watch::channel(None);
        let listeners = Arc::<Listeners>::default();
        let hold = Arc::<Mutex<Hold>>::default();
        let prober = Prober {
            hold: hold.clone(),
            is_refused: false,
            is_busy: false,
            hub: self.hub.clone(),
            gate: self.gate.clone(),
            watch_namespace: self.watch_namespace.clone(),
            programs: programs.to_vec(),
            namespace: namespace.into(),
            name: name.into(),
            report,
            listeners: listeners.clone(),
            current: None,
        };
        let target =
            Arc::new(Target { hold, state, listeners, _prober: AbortOnDropHandle::new(tokio::spawn(prober.run())) });
        known.insert(key, Arc::downgrade(&target));
        target
    }

    /// Namespace, name and whether it answers, for each target in use.
    pub(crate) fn reachability(&self) -> Vec<(String, String, bool)> {
        let reachable = |((namespace, name), target): (&(String, String), &Weak<Target>)| {
            let is_up = target.upgrade()?.state.borrow().as_ref()?.reached.is_ok();
            Some((namespace.clone(), name.clone(), is_up))
        };
        self.known.lock().iter().filter_map(reachable).collect()
    }
}

struct Prober {
    hold: Arc<Mutex<Hold>>,
    /// The last probe was answered with 401.
    is_refused: bool,
    /// The last probe was answered with 429, so what the one before found still stands.
    is_busy: bool,
    hub: Arc<ApiServer>,
    gate: LeaderGate,
    watch_namespace: Option<String>,
    programs: Vec<String>,
    namespace: String,
    name: String,
    report: watch::Sender<Option<TargetState>>,
    listeners: Arc<Listeners>,
    /// The kubeconfig in use, and the client built from it.
    current: Option<(SecretValue, Arc<ApiServer>)>,
}

/// What the hub says of a target.
struct Registration {
    cluster: Option<TargetCluster>,
    kubeconfig: Result<SecretValue>,
    /// Holds the watches on both.
    _reads: Arc<ReadLog>,
}

impl Registration {
    fn is_in_doubt(&self) -> bool {
        self.kubeconfig.as_ref().is_err_and(Error::backs_off)
    }
}

impl Prober {
    async fn run(mut self) {
        let changed = Arc::new(Notify::new());
        // The steps are boxed, so that a target at rest holds no room for them.
        let mut registration = Box::pin(self.read(&changed)).await;
        let (mut failures, mut hub_failed) = (0, registration.is_in_doubt());
        loop {
            let was_refused = self.is_refused;
            let mut reached = Box::pin(self.connect(&registration)).await;
            if self.is_refused && !was_refused {
                // After a rotation, the watch may not have brought the new credentials yet.
                let newer = Box::pin(self.read(&changed)).await;
                if newer.kubeconfig.is_ok() && newer.kubeconfig != registration.kubeconfig {
                    registration = newer;
                    reached = Box::pin(self.connect(&registration)).await;
                }
            }
            let reached = reached.map_err(|error| self.disconnect(error));
            failures = if reached.is_ok() && !hub_failed && !self.is_busy { 0 } else { failures + 1 };
            let server = reached.as_ref().ok().map(|reached| reached.server.clone());

            let must_retry = hub_failed || self.is_busy || reached.as_ref().is_err_and(|error| !error.is_stalled());
            self.publish(reached, &registration);
            if self.is_refused && !was_refused {
                Box::pin(self.report_refusal(&registration)).await;
            }
            let doubt = async {
                if must_retry {
                    return tokio::time::sleep(backoff::delay(failures, SHORTEST_PAUSE, LONGEST_PAUSE)).await;
                }
                let Some(server) = server else { return std::future::pending().await };
                tokio::join!(until_in_doubt(&server), tokio::time::sleep(SHORTEST_PAUSE));
            };
            let must_read = tokio::select! {
                () = changed.notified() => true,
                () = doubt => hub_failed,
            };
            if must_read {
                let newer = Box::pin(self.read(&changed)).await;
                hub_failed = newer.is_in_doubt();
                // A hub that fails for a moment must not take every target down with it.
                if !(hub_failed && registration.kubeconfig.is_ok()) {
                    registration = newer;
                }
            }
        }
    }

    async fn read(&self, changed: &Arc<Notify>) -> Registration {
        let changed = changed.clone();
        let listener: Listener = Arc::new(move || changed.notify_one());
        let reads = Arc::new(ReadLog::listening(
            self.watch_namespace.as_ref().map(|_| listener),
            self.watch_namespace.as_deref().unwrap_or_default(),
        ));
        let hub = Cluster::new(self.hub.clone(), reads.clone());
        let cluster = hub.get::<TargetCluster>(&self.namespace, &self.name).await;
        if let Ok(cluster) = &cluster {
            let hold = cluster.as_ref().map(Hold::of).unwrap_or_default();
            let before = std::mem::replace(&mut *self.hold.lock(), hold.clone());
            if before != hold && self.report.borrow().is_some() {
                self.listeners.notify_all();
            }
        }
        let kubeconfig = match &cluster {
            Ok(Some(TargetCluster { spec, .. })) => {
                let source = &spec.kubeconfig_secret_ref;
                let secret = hub.secret(&self.namespace, &source.name).await;
                secret.and_then(|secret| secret.require(source.key_or("value")).cloned())
            }
            Ok(None) => Err(Error::stalled(Reason::CLUSTER_NOT_FOUND, "it does not exist. Create it")),
            Err(error) => Err(error.clone()),
        };
        Registration { cluster: cluster.ok().flatten(), kubeconfig, _reads: reads }
    }

    fn disconnect(&mut self, error: Error) -> Error {
        let error = error.about(format_args!("TargetCluster {}/{}", self.namespace, self.name));
        if let Some((_, server)) = self.current.take() {
            server.transport.close(error.clone());
        }
        error
    }

    /// The cluster's own controller sends it nothing between probes. Any change of the `TargetCluster` has it probe.
    async fn report_refusal(&self, registration: &Registration) {
        let is_reachable = registration.cluster.as_ref().and_then(|cluster| cluster.status.as_ref()?.own.reachable);
        if is_reachable != Some(true) || self.watch_namespace.is_none() {
            return;
        }
        let patch = Patch::Merge(json!({"status": {"lastRefused": format!("{:.0}", jiff::Timestamp::now())}}));
        let request = Resource::namespaced::<TargetCluster>()
            .build(&self.namespace, |all| all.patch_subresource("status", &self.name, &patch_params(), &patch));
        if let Err(error) = async { self.hub.transport.call(request?, None).await }.await {
            tracing::warn!(%error, cluster = self.name, "cannot report that the credentials are refused");
        }
    }

    async fn connect(&mut self, registration: &Registration) -> Result<Reached> {
        (self.is_refused, self.is_busy) = (false, false);
        let file = registration.kubeconfig.as_ref().map_err(Clone::clone)?;
        let cluster = registration.cluster.as_ref();
        let annotation = |key| cluster?.metadata.annotations.as_ref()?.get(key);
        let server = match &self.current {
            Some((in_use, server)) if in_use == file => server.clone(),
            _ => {
                let source = cluster.map_or("", |cluster| &cluster.spec.kubeconfig_secret_ref.name);
                let opened = async {
                    // A discovered kubeconfig comes from a namespace that need not be an admin's.
                    let programs = if annotation(names::DISCOVERED_FROM).is_some() { &[] } else { &self.programs[..] };
                    let config = kubeconfig::load(file, programs)?;
                    let role = ServerRole::Target(format!("{}/{}", self.namespace, self.name).into());
                    ApiServer::open(config, role, self.gate.clone()).await
                };
                let about = format!("the kubeconfig in Secret {}/{source}", self.namespace);
                opened.await.map_err(|error| error.about(about))?
            }
        };
        let before = server.identity.lock().clone();
        server.attachment::<KubeconfigChecksum>().0.get_or_init(|| checksum(&json!(file)));
        let began = tokio::time::Instant::now();
        let probed = probe(&server).await.or_else(|fault| {
            // Closing its watches would only add a list of everything to its load.
            let is_alive =
                matches!(fault.code(), None | Some(429)) && server.transport.throttle.has_refused_since(began);
            let known = server.identity.lock().clone().zip(server.version.lock().clone()).filter(|_| is_alive);
            self.is_busy = known.is_some();
            known.ok_or(fault)
        });
        let (identity, version) = probed.map_err(|fault| {
            self.is_refused = fault.code() == Some(401);
            let message = format!("{fault}. Check that {} is up, and the kubeconfig", server.endpoint.server);
            Error::waiting(Reason::CLUSTER_UNREACHABLE, message)
        })?;
        if before.is_some_and(|before| before != identity) {
            // Its watches and requests in flight belong to the cluster that was there before.
            return Err(Error::waiting(Reason::CLUSTER_UNREACHABLE, "another cluster now answers at its address"));
        }
        self.current = Some((file.clone(), server.clone()));
        let accepted = annotation(names::ACCEPT_IDENTITY);
        let recorded = cluster.and_then(|cluster| cluster.status.as_ref()?.own.identity.as_ref());
        let recorded = recorded.or(annotation(names::IDENTITY)).cloned();
        Ok(Reached { server, accepted: accepted == Some(&identity), recorded, identity, version })
    }

    fn publish(&self, reached: Result<Reached>, registration: &Registration) {
        let is_abandoned = registration.cluster.as_ref().is_some_and(|cluster| {
            cluster.metadata.deletion_timestamp.is_some()
                && cluster.spec.lifecycle.deletion_policy == DeletionPolicy::Orphan
        });
        let state = TargetState { reached, is_abandoned };
        if self.report.send_replace(Some(state.clone())).is_some_and(|before| before != state) {
            self.listeners.notify_all();
        }
    }
}

async fn probe(server: &ApiServer) -> Result<(String, Version)> {
    let asked = async { Ok::<_, Error>((server.read_identity().await?, server.read_version().await?)) };
    tokio::time::timeout(PROBE_TIMEOUT, asked).await.unwrap_or_else(|_| {
        let message = format!("no answer from the API server in {} s", PROBE_TIMEOUT.as_secs());
        Err(Error::waiting(Reason::CLUSTER_UNREACHABLE, message))
    })
}

/// Returns when it is time to probe again. An open watch ends with its connection, so it tells of a loss at once.
async fn until_in_doubt(server: &ApiServer) {
    let connection_ends = async {
        let params = WatchParams::default().fields("metadata.name=kube-system").disable_bookmarks();
        let watch = Resource::cluster_scoped::<Namespace>().watch("", &params, "0", Detail::Metadata).ok()?;
        match Box::pin(server.transport.stream(watch)).await {
            Ok(events) => drop(events.collect().await),
            // Its account need not be allowed this watch.
            Err(error) if error.code().is_some() => return None,
            Err(_) => {}
        }
        Some(())
    };
    tokio::select! {
        Some(()) = connection_ends => {}
        () = server.transport.suspect.notified() => {}
        () = tokio::time::sleep(backoff::jitter(PROBE_INTERVAL)) => {}
    }
}
