//! A Lease that lets one command at a time write a region.

use std::time::{Duration, Instant};

use fitout_sdk::{Cluster, ObjectId};
use serde_json::{Value, json};

use super::text;
use crate::diagnostic::{Diagnostic, Result};
use crate::terminal;

/// How long others must see no renewal before they take over. Their clocks are never compared.
const DURATION: Duration = Duration::from_secs(30);
/// How long after a renewal was sent its holder goes on. The rest of `DURATION` is for writes under way.
const TRUSTED: Duration = Duration::from_secs(20);
const RENEW_EVERY: Duration = Duration::from_secs(4);
const POLL: Duration = Duration::from_millis(500);

pub struct Lease {
    cluster: Cluster,
    id: ObjectId,
    holder: String,
    renewed: Instant,
}

impl Lease {
    /// Waits up to `timeout` for another holder to finish.
    pub async fn acquire(cluster: &Cluster, namespace: &str, name: &str, timeout: Duration) -> Result<Self> {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "fitout".into());
        let mut lease = Self {
            cluster: cluster.clone(),
            id: ObjectId::new("coordination.k8s.io/v1", "Lease", namespace, name),
            holder: format!("{host}_{:016x}", fastrand::u64(..)),
            renewed: Instant::now(),
        };
        let (began, mut seen) = (Instant::now(), (Value::Null, Instant::now()));
        loop {
            lease.renewed = Instant::now();
            let lasts = seen.0["leaseDurationSeconds"].as_u64().map_or(DURATION, Duration::from_secs);
            let expired = (seen.1.elapsed() > lasts).then_some(&seen.0);
            let is_free = |spec: &Value| text(&spec["holderIdentity"]).is_empty() || Some(spec) == expired;
            let Some(other) = lease.write(is_free, true).await? else { return Ok(lease) };
            let holder = terminal::one_line(text(&other["holderIdentity"]));
            if began.elapsed() >= timeout {
                let message = format!("another command ({holder}) still holds {}", lease.id);
                return Err(Diagnostic::error(message, "run this one again when that has ended"));
            }
            if other["holderIdentity"] != seen.0["holderIdentity"] {
                terminal::note(&format!("Waiting for another command ({holder}), which holds {}", lease.id));
            }
            if other != seen.0 {
                seen = (other, Instant::now());
            }
            tokio::time::sleep(POLL).await;
        }
    }

    /// Runs `work`, which must not block, and stops it before anyone else could take the Lease.
    pub async fn during<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let keep = async {
            let mut renewed = self.renewed;
            loop {
                let renewal = async {
                    loop {
                        tokio::time::sleep(RENEW_EVERY).await;
                        let sent = Instant::now();
                        if let Ok(other) = self.write(|_| false, true).await {
                            return other.is_none().then_some(sent);
                        }
                    }
                };
                match tokio::time::timeout_at((renewed + TRUSTED).into(), renewal).await {
                    Ok(Some(sent)) => renewed = sent,
                    _ => return,
                }
            }
        };
        let lost = Diagnostic::error(format!("{} was lost, so the work stopped", self.id), "run the command again");
        tokio::select! {
            biased;
            () = keep => Err(lost),
            result = work => result,
        }
    }

    /// If this fails, the Lease expires.
    pub async fn release(self) {
        let _ = tokio::time::timeout(RENEW_EVERY, self.write(|_| false, false)).await;
    }

    /// Writes if the Lease is ours or `is_free`. Otherwise returns its spec.
    async fn write(&self, is_free: impl Fn(&Value) -> bool + Sync, hold: bool) -> Result<Option<Value>> {
        let mut other = None;
        let edit = |lease: &mut Option<Value>| {
            let spec = lease.as_ref().map(|lease| lease["spec"].clone()).unwrap_or_default();
            other = (spec["holderIdentity"] != self.holder && !is_free(&spec)).then_some(spec);
            if other.is_none() {
                lease.get_or_insert_with(|| super::blank(&self.id))["spec"] = json!({
                    "holderIdentity": hold.then_some(&self.holder),
                    "leaseDurationSeconds": DURATION.as_secs(),
                    "renewTime": format!("{:.6}", jiff::Timestamp::now()),
                });
            }
            Ok(())
        };
        self.cluster.modify(&self.id, edit).await?;
        Ok(other)
    }
}
