//! A new hub and a new target, prepared in the same way for whoever runs on them.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use fitout_testkit::{Cluster, ControlPlane, Kubeconfig, json, run};

use super::requests::Requests;
use super::workload::{self, NS};
use super::{Bench, fitout, usage};

const WARM_UP: &str = "warm-up";
const WARM_UP_APPS: usize = 100;
const QUIET_FOR: Duration = Duration::from_millis(300);
/// Of one core. Two idle control planes take about a third of this.
const QUIET_BELOW: f64 = 0.15;
const SETTLE_WITHIN: Duration = Duration::from_secs(20);

pub struct Arena {
    pub hub: ControlPlane,
    pub target: ControlPlane,
    /// The hub's API server and etcd, then the target's.
    servers: [u32; 4],
}

impl Arena {
    /// Both have the namespace [`NS`], and the hub has the CRD of ManagedResource.
    pub async fn start(bench: &Bench<'_>) -> Result<Self> {
        Self::with_target_flags(bench, &[]).await
    }

    pub async fn with_target_flags(bench: &Bench<'_>, flags: &[&str]) -> Result<Self> {
        let binary = bench.binaries.path(fitout::BINARY)?;
        let (hub, target) = tokio::join!(ControlPlane::start(), ControlPlane::start_with_flags(flags));
        hub.install_crds(run(hub.command(binary).arg("crds")).await.success()).await;
        tokio::join!(hub.create_namespace(NS), target.create_namespace(NS));
        let ([hub_server, hub_etcd], [target_server, target_etcd]) = (processes(&hub)?, processes(&target)?);
        Ok(Self { hub, target, servers: [hub_server, hub_etcd, target_server, target_etcd] })
    }

    /// Has both API servers handle every kind of write that a contender sends, for the first of each is slow.
    pub async fn start_warm(bench: &Bench<'_>) -> Result<Self> {
        let arena = Self::start(bench).await?;
        let Self { hub, target, .. } = &arena;
        tokio::join!(hub.create_namespace(WARM_UP), target.create_namespace(WARM_UP));
        let resources = || (0..WARM_UP_APPS.min(bench.size)).map(|number| workload::resource(WARM_UP, number, "east"));
        workload::apply_all(hub, resources()).await?;
        workload::script(hub, target, resources()).await?;
        let collection = workload::collection(&workload::resource(WARM_UP, 0, "east"));
        hub.client().request_text(collection.delete_collection(&Default::default(), &Default::default())?).await?;
        Ok(arena)
    }

    /// Handles on the hub and the target as a ServiceAccount. An administrator would skip RBAC, which fitout does not.
    pub async fn accounts(&self) -> (Cluster, Cluster) {
        let everything = || json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]);
        let account = async |it: &Cluster| Cluster::connect(it.service_account("default", "bench", everything()).await);
        tokio::join!(account(&self.hub), account(&self.target))
    }

    /// The CPU time so far of the hub's API server and etcd, then of the target's.
    pub fn cpu_seconds(&self) -> Result<[f64; 4]> {
        let [a, b, c, d] = self.servers.map(usage::cpu_seconds);
        Ok([a?, b?, c?, d?])
    }

    pub async fn requests(&self) -> Result<Requests> {
        let (hub, target) = tokio::try_join!(Requests::answered_by(&self.hub), Requests::answered_by(&self.target))?;
        Ok(hub + target)
    }

    /// Waits until the servers, and a contender's process, have all but stopped using the CPU, or for 20 seconds.
    pub async fn settle(&self, contender: Option<u32>) -> Result<()> {
        let used = || self.servers.into_iter().chain(contender).map(usage::cpu_seconds).sum::<Result<f64>>();
        let began = Instant::now();
        while began.elapsed() < SETTLE_WITHIN {
            let before = used()?;
            tokio::time::sleep(QUIET_FOR).await;
            if used()? - before < QUIET_BELOW * QUIET_FOR.as_secs_f64() {
                break;
            }
        }
        Ok(())
    }
}

pub fn port(Kubeconfig { server, .. }: &Kubeconfig) -> Result<u16> {
    server.rsplit(':').next().and_then(|port| port.parse().ok()).with_context(|| format!("{server} names no port"))
}

/// The API server is known by its port, and its etcd by working in the same folder.
fn processes(cluster: &Cluster) -> Result<[u32; 2]> {
    let (children, flag) = (usage::children()?, format!("--secure-port={}\0", port(&cluster.kubeconfig())?));
    let serves = |pid: &&u32| usage::read(&format!("{pid}/cmdline")).is_ok_and(|line| line.contains(&flag));
    let server = *children.iter().find(serves).context("cannot find the API server's process")?;
    let folder = |pid: u32| fs::read_link(format!("/proc/{pid}/cwd")).ok();
    let etcd = children.iter().find(|pid| **pid != server && folder(**pid) == folder(server));
    Ok([server, *etcd.context("cannot find etcd's process")?])
}
