//! One client per `TargetCluster`, kept in step with its Secret and probed for as long as an object uses it.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::Duration,
};

use http_body_util::BodyExt;
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio_util::task::AbortOnDropHandle;

use super::{
    Cluster,
    call::Call,
    kubeconfig,
    link::{Link, Version},
    listeners::{Listener, Listeners, Subscription},
    reads::Reads,
    wire::Gate,
};
use crate::{
    DeletionPolicy, Error, Reason, Result, SecretValue, TargetCluster, names, program::settings::Settings,
    runtime::backoff,
};

const PROBE_TIMEOUT: Duration = Duration::from_secs(10);
const PROBE_INTERVAL: Duration = Duration::from_secs(120);
const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(20);

/// A target that answers.
#[derive(Clone)]
pub(crate) struct Reached {
    pub(crate) link: Arc<Link>,
    pub(crate) identity: String,
    /// Whether the user has accepted this identity, whatever was recorded before.
    accepted: bool,
    recorded: Option<String>,
    version: Version,
}

impl PartialEq for Reached {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.link, &other.link)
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
pub(crate) struct Standing {
    pub(crate) reached: Result<Reached>,
    /// The `TargetCluster` is being deleted with `Orphan`.
    pub(crate) is_abandoned: bool,
}

pub(crate) struct Target {
    standing: watch::Receiver<Option<Standing>>,
    listeners: Arc<Listeners>,
    _keeper: AbortOnDropHandle<()>,
}

impl Target {
    pub(crate) fn listen(self: &Arc<Self>, listener: Listener) -> Subscription {
        self.listeners.listen("".into(), listener, self.clone())
    }

    /// Waits only for the very first probe.
    pub(crate) async fn standing(&self) -> Result<Standing> {
        let standing = self.standing.clone().wait_for(Option::is_some).await.ok().and_then(|known| known.clone());
        standing.ok_or_else(|| Error::retry(Reason::INTERNAL_ERROR, "a cluster's probe ended unexpectedly"))
    }
}

pub(crate) struct Targets {
    hub: Arc<Link>,
    gate: Gate,
    settings: Arc<Settings>,
    known: Mutex<HashMap<(String, String), Weak<Target>>>,
}

impl Targets {
    pub(crate) fn new(hub: Arc<Link>, gate: Gate, settings: Arc<Settings>) -> Self {
        Self { hub, gate, settings, known: Mutex::default() }
    }

    pub(crate) fn get(&self, namespace: &str, name: &str) -> Arc<Target> {
        let mut known = self.known.lock();
        let key = (namespace.to_owned(), name.to_owned());
        if let Some(target) = known.get(&key).and_then(Weak::upgrade) {
            return target;
        }
        known.retain(|_, target| target.strong_count() > 0);
        let (report, standing) = watch::channel(None);
        let listeners = Arc::<Listeners>::default();
        let keeper = Keeper {
            hub: self.hub.clone(),
            gate: self.gate.clone(),
            settings: self.settings.clone(),
            namespace: namespace.into(),
            name: name.into(),
            report,
            listeners: listeners.clone(),
            current: None,
        };
        let target =
            Arc::new(Target { standing, listeners, _keeper: AbortOnDropHandle::new(tokio::spawn(keeper.run())) });
        known.insert(key, Arc::downgrade(&target));
        target
    }

    /// Namespace, name and whether it answers, for each target in use.
    pub(crate) fn reachability(&self) -> Vec<(String, String, bool)> {
        let reachable = |((namespace, name), target): (&(String, String), &Weak<Target>)| {
            let is_up = target.upgrade()?.standing.borrow().as_ref()?.reached.is_ok();
            Some((namespace.clone(), name.clone(), is_up))
        };
        self.known.lock().iter().filter_map(reachable).collect()
    }
}

struct Keeper {
    hub: Arc<Link>,
    gate: Gate,
    settings: Arc<Settings>,
    namespace: String,
    name: String,
    report: watch::Sender<Option<Standing>>,
    listeners: Arc<Listeners>,
    /// The kubeconfig in use, and the client built from it.
    current: Option<(SecretValue, Arc<Link>)>,
}

/// What the hub says of a target.
struct Registration {
    cluster: Option<TargetCluster>,
    kubeconfig: Result<SecretValue>,
    /// Holds the watches on both.
    _reads: Arc<Reads>,
}

impl Registration {
    fn is_in_doubt(&self) -> bool {
        self.kubeconfig.as_ref().is_err_and(Error::backs_off)
    }
}

impl Keeper {
    async fn run(mut self) {
        let changed = Arc::new(Notify::new());
        // The steps are boxed, so that a target at rest holds no room for them.
        let mut registration = Box::pin(self.read(&changed)).await;
        let (mut failures, mut hub_failed) = (0, registration.is_in_doubt());
        loop {
            let reached = Box::pin(self.reach(&registration)).await;
            failures = if reached.is_ok() && !hub_failed { 0 } else { failures + 1 };
            let link = reached.as_ref().ok().map(|reached| reached.link.clone());

            let must_retry = hub_failed || reached.as_ref().is_err_and(|error| !error.is_stalled());
            self.publish(reached, &registration);
            let doubt = async {
                if must_retry {
                    return tokio::time::sleep(backoff::delay(failures, SHORTEST_PAUSE, LONGEST_PAUSE)).await;
                }
                let Some(link) = link else { return std::future::pending().await };
                tokio::join!(until_in_doubt(&link), tokio::time::sleep(SHORTEST_PAUSE));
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
        let reads =
            Arc::new(Reads::listening(self.settings.watches.then_some(listener), &self.settings.watch_namespace));
        let hub = Cluster::new(self.hub.clone(), reads.clone(), true);
        let cluster = hub.get::<TargetCluster>(&self.namespace, &self.name).await;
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

    async fn reach(&mut self, registration: &Registration) -> Result<Reached> {
        let title = format!("TargetCluster {}/{}", self.namespace, self.name);
        let reached = self.connect(registration).await.map_err(|error| error.about(title));
        if let Err(error) = &reached
            && let Some((_, link)) = self.current.take()
        {
            link.wire.close(error.clone());
        }
        reached
    }

    async fn connect(&mut self, registration: &Registration) -> Result<Reached> {
        let file = registration.kubeconfig.as_ref().map_err(Clone::clone)?;
        let cluster = registration.cluster.as_ref();
        let link = match &self.current {
            Some((in_use, link)) if in_use == file => link.clone(),
            _ => {
                let source = cluster.map_or("", |cluster| &cluster.spec.kubeconfig_secret_ref.name);
                let opened = async {
                    let config = kubeconfig::load(file, self.settings.programs_for(&self.namespace)).await?;
                    Link::open(config, self.gate.clone()).await
                };
                let about = format!("the kubeconfig in Secret {}/{source}", self.namespace);
                opened.await.map_err(|error| error.about(about))?
            }
        };
        let before = link.identity.lock().clone();
        let (identity, version) = probe(&link).await?;
        if before.is_some_and(|before| before != identity) {
            // Its watches and requests in flight belong to the cluster that was there before.
            return Err(Error::waiting(Reason::CLUSTER_UNREACHABLE, "another cluster now answers at its address"));
        }
        self.current = Some((file.clone(), link.clone()));
        let accepted = cluster.and_then(|cluster| cluster.metadata.annotations.as_ref()?.get(names::ACCEPT_IDENTITY));
        let recorded = cluster.and_then(|cluster| cluster.status.as_ref()?.own.identity.clone());
        Ok(Reached { link, accepted: accepted == Some(&identity), recorded, identity, version })
    }

    fn publish(&self, reached: Result<Reached>, registration: &Registration) {
        let is_abandoned = registration.cluster.as_ref().is_some_and(|cluster| {
            cluster.metadata.deletion_timestamp.is_some()
                && cluster.spec.lifecycle.deletion_policy == DeletionPolicy::Orphan
        });
        let standing = Standing { reached, is_abandoned };
        if self.report.send_replace(Some(standing.clone())).is_some_and(|before| before != standing) {
            self.listeners.notify_all();
        }
    }
}

async fn probe(link: &Link) -> Result<(String, Version)> {
    let asked = async { Ok::<_, Error>((link.read_identity().await?, link.read_version().await?)) };
    let fault = match tokio::time::timeout(PROBE_TIMEOUT, asked).await {
        Ok(Ok(facts)) => return Ok(facts),
        Ok(Err(error)) => error.to_string(),
        Err(_) => format!("no answer from the API server in {} s", PROBE_TIMEOUT.as_secs()),
    };
    let message = format!("{fault}. Check that {} is up, and the kubeconfig", link.endpoint.server);
    Err(Error::waiting(Reason::CLUSTER_UNREACHABLE, message))
}

/// Returns when it is time to probe again. An open watch ends with its connection, so it tells of a loss at once.
async fn until_in_doubt(link: &Link) {
    let connection_ends = async {
        let watch = Call::get("/api/v1/namespaces").query("watch", "true").query("resourceVersion", "0");
        let watch = watch.query("fieldSelector", "metadata.name=kube-system").metadata_only();
        let Ok(response) = Box::pin(link.wire.send(watch.into_request().ok()?, None)).await else { return Some(()) };
        response.status().is_success().then_some(())?;
        let _ = response.into_body().collect().await;
        Some(())
    };
    tokio::select! {
        Some(()) = connection_ends => {}
        () = link.wire.suspect.notified() => {}
        () = tokio::time::sleep(backoff::jitter(PROBE_INTERVAL)) => {}
    }
}
