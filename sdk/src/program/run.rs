//! The command `run`.

use std::{sync::Arc, time::Duration};

use clap::ArgMatches;
use tokio::sync::Notify;

use super::{
    commands::{Program, parsed},
    flags::{TrustFlags, WorkFlags},
};
use crate::{
    api::announcement::Announcement,
    cluster::{handle::Cluster, read_log::ReadLog},
    model::error::Result,
    reconcile::registered::Registered,
    runtime::{daemon::Daemon, workers::Workers},
    telemetry::metrics::METRICS,
};

pub(super) async fn run(program: Program, matches: ArgMatches) -> Result<()> {
    let daemon = Daemon::start(program.name, parsed(&matches)?).await?;
    let (trust, flags): (TrustFlags, &WorkFlags) = (parsed(&matches)?, &parsed(&matches)?);
    let mut settings = flags.settings(daemon.namespace(), trust.into_settings(program.name, matches));
    let identified = async {
        while let Err(error) = settings.identify_hub(&daemon.server).await {
            tracing::warn!(%error, "waiting for the hub");
            tokio::time::sleep(Duration::from_secs(2)).await;
        }
    };
    if daemon.stop.run_until_cancelled(identified).await.is_none() {
        return Ok(());
    }
    let (settings, kinds) = (Arc::new(settings), Arc::<[Registered]>::from(program.kinds));
    for kind in &*kinds {
        METRICS.drift_undone.with_label_values(&[&kind.resource.api.kind]).reset();
        if daemon.stop.run_until_cancelled(until_served(&daemon, program.name, kind)).await.is_none() {
            return Ok(());
        }
    }
    let term = |stop| {
        let workers = Workers::new(kinds.clone(), settings.clone(), daemon.server.clone(), daemon.gate.clone());
        let on_synced = || {
            daemon.set_ready(true);
            tracing::info!("started");
        };
        async move {
            let running = workers.clone().run(on_synced, stop);
            #[cfg(debug_assertions)]
            if let Some(file) = &flags.clock_file {
                tokio::select! {
                    biased;
                    never = crate::reconcile::clock::follow(file, || workers.wake_all()) => match never {},
                    () = running => return Ok(()),
                }
            }
            running.await;
            Ok(())
        }
    };
    let crds = kinds.iter().map(|kind| (kind.crd)());
    let announcement = Announcement::new(program.name, &settings.watch_namespace, &settings.selector, crds);
    daemon.lead_with_all(&flags.lease_names(&settings), Some(announcement), term).await
}

async fn until_served(daemon: &Daemon, program: &str, kind: &Registered) {
    let changed = Arc::new(Notify::new());
    let (id, mut _watching) = (kind.resource.id("", ""), None);
    loop {
        let notify = changed.clone();
        let reads = ReadLog::listening(Some(Arc::new(move || notify.notify_one())), "");
        let hub = Cluster::new(daemon.server.clone(), Arc::new(reads));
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
