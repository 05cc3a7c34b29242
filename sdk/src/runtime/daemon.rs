//! What any long-running fitout process needs: logs, probes, metrics, signals and leader election.
//!
//! [`Program`](crate::Program) does all this for a controller. Use it directly for another process, such as an agent.

use std::{
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use axum::{Router, http::StatusCode, routing::get};
use tokio::signal::unix::{SignalKind, signal};
pub use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::lease::Lease;
use crate::{
    api::announcement::Announcement,
    client::{
        gate::LeaderGate,
        hub_config::HubConfig,
        server::{ApiServer, ServerRole, install_tls_provider},
    },
    cluster::handle::Cluster,
    model::{
        error::{Error, Result},
        reason::Reason,
    },
    telemetry::{
        failing_watches,
        logs::{LogFormat, Telemetry},
        metrics::{self, METRICS},
    },
};

/// The flags of a long-running process. Flatten them into its own.
#[derive(clap::Args, Clone, Debug)]
#[group(skip)]
pub struct DaemonFlags {
    /// Where to serve /metrics, /healthz and /readyz.
    #[arg(long, env = "FITOUT_LISTEN", default_value = "0.0.0.0:8080", value_name = "ADDRESS")]
    listen: SocketAddr,
    /// The process's own namespace, which holds its lease [default: that of its pod or kubeconfig].
    #[arg(long, env = "FITOUT_NAMESPACE")]
    namespace: Option<String>,
    /// Whether to use leader election, so that further replicas stand by.
    #[arg(long, env = "FITOUT_LEADER_ELECT", default_value = "true", action = clap::ArgAction::Set)]
    #[arg(num_args = 0..=1, default_missing_value = "true", value_name = "true|false")]
    leader_elect: bool,
    /// The format of log lines, which go to standard error.
    #[arg(long, env = "FITOUT_LOG_FORMAT", default_value = "text", value_name = "FORMAT")]
    log_format: LogFormat,
    /// The lowest level to log: error, warn, info or debug.
    #[arg(long, env = "FITOUT_LOG_LEVEL", default_value = "info", value_name = "LEVEL")]
    log_level: tracing::Level,
}

/// A running process, connected to the hub.
pub struct Daemon {
    pub(crate) server: Arc<ApiServer>,
    pub(crate) gate: LeaderGate,
    namespace: String,
    elects: bool,
    is_ready: Arc<AtomicBool>,
    pub(crate) stop: CancellationToken,
    _tasks: [AbortOnDropHandle<()>; 2],
    _telemetry: Telemetry,
}

impl Daemon {
    /// Starts logging and serving, and finds the hub as kubectl does, or from within its pod. It starts unready.
    pub async fn start(name: &str, flags: DaemonFlags) -> Result<Self> {
        let service = format!("fitout-{name}");
        install_tls_provider();
        // The exporter's HTTP client is a blocking one, which may not be built on the runtime's own threads.
        let telemetry = tokio::task::block_in_place(|| Telemetry::start(&service, flags.log_format, flags.log_level));
        METRICS.build_info.with_label_values(&[name, env!("CARGO_PKG_VERSION")]).set(1);

        let stop = CancellationToken::new();
        let signals = signal(SignalKind::terminate()).and_then(|term| Ok((term, signal(SignalKind::interrupt())?)));
        let (mut terminate, mut interrupt) = signals.map_err(|error| cannot_start("cannot handle signals", error))?;
        let stopper = stop.clone();
        let signals = tokio::spawn(async move {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
            tracing::info!("stopping");
            stopper.cancel();
        });

        let config = hub_config().await?;
        let namespace = flags.namespace.unwrap_or_else(|| config.default_namespace.clone());
        let gate = if flags.leader_elect { LeaderGate::shut() } else { LeaderGate::open() };
        let server = ApiServer::open(config, ServerRole::Hub, gate.clone())
            .await
            .map_err(|error| error.about("the kubeconfig"))?;

        let is_ready = Arc::<AtomicBool>::default();
        let probes = serve(flags.listen, is_ready.clone()).await?;
        let tasks = [AbortOnDropHandle::new(signals), probes];
        Ok(Self {
            server,
            gate,
            namespace,
            elects: flags.leader_elect,
            is_ready,
            stop,
            _tasks: tasks,
            _telemetry: telemetry,
        })
    }

    /// The hub. With leader election, writes through it fail unless this process leads.
    pub fn hub(&self) -> Cluster {
        Cluster::new(self.server.clone(), Arc::default())
    }

    /// The process's own namespace.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// What `/readyz` says, unless a watch is failing. A standby is made ready by [`lead`](Self::lead).
    pub fn set_ready(&self, is_ready: bool) {
        self.is_ready.store(is_ready, Ordering::Relaxed);
    }

    /// Runs `work` whenever this process holds the Lease of this name, and until `work` returns.
    ///
    /// On SIGTERM the token is cancelled, and `work` should finish up and return; then the lease is released. When the
    /// lease is lost, `work` is dropped where it stands, and is called again if the lease comes back.
    pub async fn lead<W>(&self, lease: &str, work: impl FnMut(CancellationToken) -> W) -> Result<()>
    where
        W: Future<Output = Result<()>>,
    {
        self.lead_with_all(&[lease.into()], None, work).await
    }

    /// Like [`lead`](Self::lead), while it holds every one of these Leases.
    pub(crate) async fn lead_with_all<W>(
        &self,
        names: &[String],
        announcement: Option<Announcement>,
        mut work: impl FnMut(CancellationToken) -> W,
    ) -> Result<()>
    where
        W: Future<Output = Result<()>>,
    {
        if !self.elects {
            METRICS.leader.set(1);
            return work(self.stop.clone()).await;
        }
        let lease = |name: &String| Lease::of_daemon(self.server.clone(), self.gate.clone(), &self.namespace, name);
        let mut leases: Vec<Lease> = names.iter().map(lease).collect();
        leases.iter_mut().for_each(|lease| lease.announcement.clone_from(&announcement));
        loop {
            let term = async {
                tracing::info!("leading");
                METRICS.leader.set(1);
                work(self.stop.clone()).await
            };
            let outcome = self.holding(&mut leases, self.gate.clone().while_open(term)).await;
            METRICS.leader.set(0);
            if outcome.is_some() || self.stop.is_cancelled() {
                futures::future::join_all(leases.iter_mut().map(Lease::release)).await;
                return outcome.unwrap_or(Ok(()));
            }
            tracing::warn!("lost the lease");
        }
    }

    /// Takes the leases in order, and runs `work`. `None` if one is lost, or the process stops while it waits.
    async fn holding<T>(&self, leases: &mut [Lease], work: impl Future<Output = T>) -> Option<T> {
        let Some((first, rest)) = leases.split_first_mut() else { return Some(work.await) };
        let acquired = async {
            let stand_by = |leader: &str| {
                self.set_ready(true);
                tracing::info!(leader, "standing by");
            };
            while let Err(error) = first.acquire(stand_by).await {
                tracing::warn!(%error, "cannot take the lease");
                tokio::time::sleep(Duration::from_secs(3)).await;
            }
        };
        self.stop.run_until_cancelled(acquired).await?;
        tokio::select! {
            biased;
            () = first.keep() => None,
            outcome = Box::pin(self.holding(rest, work)) => outcome,
        }
    }
}

pub(crate) async fn hub_config() -> Result<kube::Config> {
    match HubConfig::find(None).await {
        Ok(hub) => Ok(hub.config),
        Err(error) => Err(cannot_start("no cluster found", error).remedy("Set KUBECONFIG, or run in a pod")),
    }
}

fn cannot_start(what: impl std::fmt::Display, cause: impl std::fmt::Display) -> Error {
    Error::stalled(Reason::INTERNAL_ERROR, format!("{what}: {cause}"))
}

async fn serve(address: SocketAddr, is_ready: Arc<AtomicBool>) -> Result<AbortOnDropHandle<()>> {
    let bound = tokio::net::TcpListener::bind(address).await.and_then(|socket| Ok((socket.local_addr()?, socket)));
    let (address, socket) = bound.map_err(|error| {
        cannot_start(format_args!("cannot listen on {address}"), error).remedy("Choose another with --listen")
    })?;
    tracing::info!(%address, "listening");
    let readiness = move || {
        let answer = match &failing_watches::unready()[..] {
            [] if is_ready.load(Ordering::Relaxed) => (StatusCode::OK, "ok\n".to_owned()),
            [] => (StatusCode::SERVICE_UNAVAILABLE, "not ready: the log says what it waits for\n".to_owned()),
            watches => (StatusCode::SERVICE_UNAVAILABLE, format!("not ready: cannot watch {}\n", watches.join(", "))),
        };
        std::future::ready(answer)
    };
    let routes = Router::new()
        .route("/healthz", get(|| async { "ok\n" }))
        .route("/readyz", get(readiness))
        .route("/metrics", get(|| async { ([("content-type", prometheus::TEXT_FORMAT)], metrics::render()) }));
    Ok(AbortOnDropHandle::new(tokio::spawn(async move {
        let _ = axum::serve(socket, routes).await;
    })))
}
