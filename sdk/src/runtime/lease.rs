//! Leader election on a Lease, where a holder that cannot renew stops before a successor can start.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use k8s_openapi::{
    api::coordination::v1::{Lease as StoredLease, LeaseSpec},
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use serde_json::json;
use tokio::sync::Notify;

use crate::{
    api::announcement::Announcement,
    client::{
        gate::{LeaderGate, Ungated},
        request::{optional, patch_params, post_params},
        resource::{Detail, Resource, replace_fields},
        server::ApiServer,
    },
    cluster::{handle::Cluster, read_log::ReadLog},
    model::{error::Result, names, object::ObjectId},
};

const RETRY: Duration = Duration::from_millis(500);

/// A lock on the cluster that one process holds at a time. No two machines' clocks are ever compared.
///
/// ```no_run
/// # async fn example(cluster: fitout_sdk::Cluster) -> fitout_sdk::Result<()> {
/// let mut lease = fitout_sdk::Lease::new(&cluster, "default", "nightly");
/// lease.acquire(|holder| println!("waiting for {holder}")).await?;
/// let outcome = lease.hold_during(async { "done" }).await;
/// lease.release().await;
/// # Ok(()) }
/// ```
pub struct Lease {
    server: Arc<ApiServer>,
    gate: LeaderGate,
    holder: Holder,
    id: ObjectId,
    identity: String,
    /// The Lease as last seen, and when it was first seen so.
    seen: (Option<StoredLease>, Instant),
    /// When the last write of ours that succeeded was sent.
    renewed: Instant,
    pub(super) announcement: Option<Announcement>,
}

/// The two differ in the rights that their documented roles give them.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holder {
    /// It updates the Lease, and watches it while it waits.
    Daemon,
    /// It patches the Lease, and polls it while it waits.
    Command,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Write {
    Hold,
    Release,
}

impl Holder {
    /// How long the others must see no renewal before they take over. A command has no standby to hurry for.
    fn duration(self) -> Duration {
        Duration::from_secs(if self == Self::Daemon { 15 } else { 30 })
    }

    /// How long after a renewal was sent the holder goes on. The rest of the duration is for writes under way.
    fn trusted(self) -> Duration {
        self.duration() * 2 / 3
    }

    fn renew_every(self) -> Duration {
        self.duration() / 5
    }
}

impl Lease {
    /// A lease of 30 seconds, for a command. It needs `get`, `create` and `patch` on Leases.
    pub fn new(cluster: &Cluster, namespace: &str, name: &str) -> Self {
        Self { holder: Holder::Command, ..Self::of_daemon(cluster.server.clone(), LeaderGate::shut(), namespace, name) }
    }

    pub(super) fn of_daemon(server: Arc<ApiServer>, gate: LeaderGate, namespace: &str, name: &str) -> Self {
        let (host, now) = (std::env::var("HOSTNAME").unwrap_or_else(|_| "fitout".into()), Instant::now());
        gate.trust_until(name, now);
        let (id, identity) =
            (ObjectId::of::<StoredLease>(namespace, name), format!("{host}_{:016x}", fastrand::u64(..)));
        Self { server, gate, holder: Holder::Daemon, id, identity, seen: (None, now), renewed: now, announcement: None }
    }

    /// Returns once this process holds it. Meanwhile it calls `on_wait` with the name of each other holder.
    pub async fn acquire(&mut self, mut on_wait: impl FnMut(&str)) -> Result<()> {
        let changed = Arc::new(Notify::new());
        let notify = changed.clone();
        let reads = ReadLog::listening(Some(Arc::new(move || notify.notify_one())), "");
        let watcher = Cluster::new(self.server.clone(), Arc::new(reads));
        let (mut is_watching, mut announced) = (false, None);
        loop {
            let left = match tokio::time::timeout(self.holder.trusted(), self.try_to_take()).await {
                Ok(Ok(None)) => return Ok(()),
                Ok(Ok(Some(left))) => left,
                Ok(Err(error)) if error.code() != Some(409) => return Err(error.about(&self.id)),
                Ok(Err(_)) | Err(_) => {
                    tokio::time::sleep(RETRY).await;
                    continue;
                }
            };
            if announced != self.spec().holder_identity {
                announced = self.spec().holder_identity;
                on_wait(announced.as_deref().unwrap_or_default());
            }
            let pause = match self.holder {
                Holder::Command => RETRY,
                Holder::Daemon if is_watching => left,
                Holder::Daemon => {
                    is_watching = watcher.follow(&resource(), &self.id.namespace, &self.id.name, "").await.is_ok();
                    if is_watching { Duration::ZERO } else { self.holder.renew_every() }
                }
            };
            let _ = tokio::time::timeout(pause, changed.notified()).await;
        }
    }

    /// Renews it while `work` runs, which must not block. `None` if it was lost: then `work` was dropped where it
    /// stood, before anyone else could take over.
    pub async fn hold_during<T>(&mut self, work: impl Future<Output = T>) -> Option<T> {
        let work = self.gate.clone().while_open(work);
        tokio::select! {
            biased;
            () = self.keep() => None,
            outcome = work => Some(outcome),
        }
    }

    /// Lets another take over at once. If that fails, the Lease expires.
    pub async fn release(&mut self) {
        self.gate.trust_until(&self.id.name, Instant::now());
        let patience = self.holder.renew_every();
        let released = async {
            loop {
                self.look().await?;
                // A renewal that was cut short may land in between.
                match if self.is_ours() { self.write(Write::Release).await } else { Ok(()) } {
                    Err(error) if error.code() == Some(409) => {}
                    released => return released,
                }
            }
        };
        if !matches!(tokio::time::timeout(patience, released).await, Ok(Ok(()))) {
            tracing::warn!("cannot release the lease: it will expire");
        }
    }

    /// Renews, and returns once the lease can no longer be trusted.
    pub(super) async fn keep(&mut self) {
        let mut pause = self.holder.renew_every();
        loop {
            let deadline = self.renewed + self.holder.trusted();
            let renewal = async {
                tokio::time::sleep(pause).await;
                // After a failure it is unknown whether that write landed.
                if pause == RETRY {
                    self.look().await?;
                }
                if self.is_ours() { self.write(Write::Hold).await.map(|()| true) } else { Ok(false) }
            };
            // A process that was frozen wakes with both branches ready.
            let outcome = tokio::select! {
                biased;
                () = tokio::time::sleep_until(deadline.into()) => Ok(false),
                outcome = renewal => outcome,
            };
            pause = match outcome {
                Ok(true) => self.holder.renew_every(),
                Ok(false) => return self.gate.trust_until(&self.id.name, Instant::now()),
                Err(error) => {
                    tracing::warn!(%error, "cannot renew the lease");
                    RETRY
                }
            };
        }
    }

    /// `None` once it is ours; else how long the other's lease has left.
    async fn try_to_take(&mut self) -> Result<Option<Duration>> {
        self.look().await?;
        let LeaseSpec { holder_identity, lease_duration_seconds, .. } = self.spec();
        let lasts = lease_duration_seconds
            .map_or(self.holder.duration(), |seconds| Duration::from_secs(seconds.unsigned_abs().into()));
        let is_free = holder_identity.is_none_or(|holder| holder.is_empty()) || self.is_ours();
        match lasts.checked_sub(self.seen.1.elapsed()) {
            Some(left) if !is_free => Ok(Some(left)),
            _ => self.write(Write::Hold).await.map(|()| None),
        }
    }

    fn spec(&self) -> LeaseSpec {
        self.seen.0.as_ref().and_then(|lease| lease.spec.clone()).unwrap_or_default()
    }

    fn is_ours(&self) -> bool {
        self.spec().holder_identity.as_ref() == Some(&self.identity)
    }

    async fn look(&mut self) -> Result<()> {
        let lease = optional(self.server.transport.call_for(resource().get(&self.id, Detail::Whole)?).await)?;
        if lease != self.seen.0 {
            self.seen = (lease, Instant::now());
        }
        Ok(())
    }

    async fn write(&mut self, write: Write) -> Result<()> {
        let (sent, now) = (Instant::now(), MicroTime(jiff::Timestamp::now()));
        let mut spec = self.spec();
        if !self.is_ours() {
            spec.acquire_time = Some(now.clone());
            spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
        }
        spec.holder_identity = (write == Write::Hold).then(|| self.identity.clone());
        spec.lease_duration_seconds = self.holder.duration().as_secs().try_into().ok();
        spec.renew_time = Some(now);

        let mut metadata = self.seen.0.as_ref().map(|lease| lease.metadata.clone()).unwrap_or_default();
        metadata.name = Some(self.id.name.clone());
        if let Some(announcement) = &self.announcement {
            let key = names::CONTROLLER;
            metadata.labels.get_or_insert_default().insert(key.into(), announcement.name.clone());
            metadata.annotations.get_or_insert_default().insert(key.into(), json!(announcement).to_string());
        }
        let mut request = match (metadata.resource_version.clone(), self.holder) {
            (None, _) => resource().create(
                &self.id.namespace,
                &post_params(),
                &json!(StoredLease { metadata, spec: Some(spec) }),
            )?,
            (Some(_), Holder::Daemon) => {
                resource().replace(&self.id, &post_params(), &json!(StoredLease { metadata, spec: Some(spec) }))?
            }
            (Some(version), Holder::Command) => {
                resource().patch(&self.id, &patch_params(), &replace_fields(&version, [("spec", json!(spec))]))?
            }
        };
        request.extensions_mut().insert(Ungated);
        self.seen = (Some(self.server.transport.call_for(request).await?), Instant::now());
        if write == Write::Hold {
            self.renewed = sent;
            self.gate.trust_until(&self.id.name, sent + self.holder.trusted());
        }
        Ok(())
    }
}

fn resource() -> Arc<Resource> {
    Resource::namespaced::<StoredLease>()
}
