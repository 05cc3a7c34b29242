//! The command `run`.

use std::{sync::Arc, time::Duration};

use clap::ArgMatches;
use tokio::sync::Notify;

use super::{Program, parsed, registered::Registered, settings::Settings};
use crate::{Cluster, Result, cluster::reads::Reads, daemon::Daemon, metrics::METRICS, runtime::Env};

pub(super) async fn run(program: Program, matches: ArgMatches) -> Result<()> {
    let daemon = Daemon::start(program.name, parsed(&matches)?).await?;
    let settings = Settings::for_run(program.name, daemon.namespace(), parsed(&matches)?, parsed(&matches)?, matches);
    let (settings, kinds) = (Arc::new(settings), Arc::<[Registered]>::from(program.kinds));
    for kind in &*kinds {
        METRICS.drift_undone.with_label_values(&[&kind.resource.api.kind]).reset();
        if daemon.stop.run_until_cancelled(until_served(&daemon, program.name, kind)).await.is_none() {
            return Ok(());
        }
    }
    let term = |stop| {
        let env = Env::new(kinds.clone(), settings.clone(), daemon.link.clone(), daemon.gate.clone());
        let on_synced = || {
            daemon.set_ready(true);
            tracing::info!("started");
        };
        async move {
            env.run(on_synced, stop).await;
            Ok(())
        }
    };
    daemon.lead(&settings.lease_name(), term).await
}

async fn until_served(daemon: &Daemon, program: &str, kind: &Registered) {
    let changed = Arc::new(Notify::new());
    let (id, mut _watching) = (kind.resource.id("", ""), None);
    loop {
        let notify = changed.clone();
        let reads = Reads::listening(Some(Arc::new(move || notify.notify_one())), "");
        let hub = Cluster::new(daemon.link.clone(), Arc::new(reads), true);
        let pause = match hub.resource(&id).await {
            Ok(Some(_)) => return,
            Ok(None) => {
                tracing::warn!(
                    kind = id.kind,
                    "waiting for its CRD. Install it: fitout-{program} crds | kubectl apply --server-side -f -"
                );
                Duration::from_secs(60)
            }
            Err(error) => {
                tracing::warn!(%error, "waiting for the hub");
                Duration::from_secs(2)
            }
        };
        _watching = Some(hub);
        let _ = tokio::time::timeout(pause, changed.notified()).await;
    }
}
