//! Leader election on a Lease, where a leader that cannot renew stops before a successor can start.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::{
    Cluster, ObjectId, Result,
    cluster::{
        call::{Call, optional},
        discovery::Resource,
        link::Link,
        reads::Reads,
        wire::Gate,
    },
    json::Json,
};

/// How long the others must see no renewal before they take over.
const DURATION: Duration = Duration::from_secs(15);
/// How long after a renewal was sent the leader may write. The rest of `DURATION` is for writes under way.
const TRUSTED: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(3);
const RETRY: Duration = Duration::from_millis(500);

pub(crate) struct Lease {
    hub: Arc<Link>,
    gate: Gate,
    resource: Arc<Resource>,
    id: ObjectId,
    holder: String,
    /// The Lease as last seen, and when it was first seen so. Other machines' clocks are never trusted.
    seen: (Value, Instant),
    /// When the last write of ours that succeeded was sent.
    renewed: Instant,
}

impl Lease {
    pub(crate) fn new(hub: Arc<Link>, gate: Gate, namespace: &str, name: &str) -> Self {
        let resource = Arc::new(Resource::known("coordination.k8s.io/v1", "Lease", "leases", true));
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "fitout".into());
        let (id, holder) = (resource.id(namespace, name), format!("{host}_{:016x}", fastrand::u64(..)));
        Self { hub, gate, resource, id, holder, seen: (Value::Null, Instant::now()), renewed: Instant::now() }
    }

    /// Returns once this process leads. Meanwhile it calls `on_standby` whenever it finds that another does.
    pub(crate) async fn acquire(&mut self, on_standby: impl Fn()) {
        let changed = Arc::new(Notify::new());
        let notify = changed.clone();
        let reads = Reads::listening(Some(Arc::new(move || notify.notify_one())), "");
        let watcher = Cluster::new(self.hub.clone(), Arc::new(reads), false);
        let mut is_watching = false;
        loop {
            let pause = match tokio::time::timeout(TRUSTED, self.try_to_take()).await {
                Ok(Ok(None)) => return,
                Ok(Ok(Some(left))) if is_watching => left,
                Ok(Ok(Some(_))) => {
                    on_standby();
                    tracing::info!(leader = self.seen.0["spec"]["holderIdentity"].text(), "standing by");
                    is_watching = watcher.follow(&self.resource, &self.id.namespace, &self.id.name, "").await.is_ok();
                    if is_watching { Duration::ZERO } else { RENEW_EVERY }
                }
                Ok(Err(error)) if error.code() == Some(409) => RETRY,
                Ok(Err(error)) => {
                    tracing::warn!(error = %error.about(&self.id), "cannot take the lease");
                    RENEW_EVERY
                }
                Err(_) => RETRY,
            };
            let _ = tokio::time::timeout(pause, changed.notified()).await;
        }
    }

    /// Renews, and returns once the lease can no longer be trusted.
    pub(crate) async fn keep(&mut self) {
        let mut pause = RENEW_EVERY;
        loop {
            let deadline = self.renewed + TRUSTED;
            let renewal = async {
                tokio::time::sleep(pause).await;
                // After a failure it is unknown whether that write landed.
                if pause == RETRY {
                    self.look().await?;
                }
                if self.is_ours() { self.write(true).await.map(|()| true) } else { Ok(false) }
            };
            // A process that was frozen wakes with both branches ready.
            let outcome = tokio::select! {
                biased;
                () = tokio::time::sleep_until(deadline.into()) => Ok(false),
                outcome = renewal => outcome,
            };
            pause = match outcome {
                Ok(true) => RENEW_EVERY,
                Ok(false) => return self.gate.open_until(Instant::now()),
                Err(error) => {
                    tracing::warn!(%error, "cannot renew the lease");
                    RETRY
                }
            };
        }
    }

    /// Lets a standby take over at once.
    pub(crate) async fn release(&mut self) {
        self.gate.open_until(Instant::now());
        let released = async {
            loop {
                self.look().await?;
                // A renewal that was cut short may land in between.
                match if self.is_ours() { self.write(false).await } else { Ok(()) } {
                    Err(error) if error.code() == Some(409) => {}
                    released => return released,
                }
            }
        };
        if !matches!(tokio::time::timeout(RENEW_EVERY, released).await, Ok(Ok(()))) {
            tracing::warn!("cannot release the lease: it will expire");
        }
    }

    /// `None` once it is ours; else how long the other's lease has left.
    async fn try_to_take(&mut self) -> Result<Option<Duration>> {
        self.look().await?;
        let spec = &self.seen.0["spec"];
        let lasts = spec["leaseDurationSeconds"].as_u64().map_or(DURATION, Duration::from_secs);
        let is_free = spec["holderIdentity"].text().is_empty() || self.is_ours();
        match lasts.checked_sub(self.seen.1.elapsed()) {
            Some(left) if !is_free => Ok(Some(left)),
            _ => self.write(true).await.map(|()| None),
        }
    }

    fn is_ours(&self) -> bool {
        self.seen.0["spec"]["holderIdentity"] == *self.holder
    }

    async fn look(&mut self) -> Result<()> {
        let lease =
            optional(self.hub.wire.call(Call::get(self.resource.path(&self.id)), None).await)?.unwrap_or_default();
        if lease != self.seen.0 {
            self.seen = (lease, Instant::now());
        }
        Ok(())
    }

    async fn write(&mut self, hold: bool) -> Result<()> {
        let (sent, now) = (Instant::now(), format!("{:.6}", jiff::Timestamp::now()));
        let mut lease = self.seen.0.clone();
        let exists = !lease.is_null();
        if !exists {
            lease =
                json!({"apiVersion": self.id.api_version, "kind": self.id.kind, "metadata": {"name": self.id.name}});
        }
        let spec = &mut lease["spec"];
        if !self.is_ours() {
            spec["acquireTime"] = json!(now);
            spec["leaseTransitions"] = json!(spec["leaseTransitions"].as_i64().map_or(0, |count| count + 1));
        }
        spec["holderIdentity"] = json!(hold.then_some(&self.holder));
        spec["leaseDurationSeconds"] = json!(DURATION.as_secs());
        spec["renewTime"] = json!(now);
        let call = if exists {
            Call::replace(self.resource.path(&self.id), &lease)
        } else {
            Call::create(self.resource.collection(&self.id.namespace), &lease)
        };
        self.seen = (self.hub.wire.call(call.ungated(), None).await?, Instant::now());
        if hold {
            self.renewed = sent;
            self.gate.open_until(sent + TRUSTED);
        }
        Ok(())
    }
}
