//! The ways to get the apps onto the target.

use anyhow::{Context, Result, ensure};
use fitout_testkit::{Cluster, Controller, Value, json, programs, scratch_dir};
use tempfile::TempDir;

use super::gardener::{self, Gardener};
use super::ocm::{self, WorkAgent};
use crate::bench::arena::Arena;
use crate::bench::results::Metric;
use crate::bench::workload::{self, NS};
use crate::bench::{Bench, fitout};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Contender {
    /// bare server-side applies, 16 at a time
    Floor,
    /// the floor, and two writes to the hub for each app
    Script,
    /// kubectl apply --server-side
    Kubectl,
    /// gardener-resource-manager, from --gardener
    Gardener,
    /// Open Cluster Management's work agent, from --ocm
    Ocm,
    /// fitout-managed-resource
    Fitout,
}

impl Contender {
    pub fn name(self) -> &'static str {
        match self {
            Self::Floor => "floor",
            Self::Script => "script",
            Self::Kubectl => "kubectl",
            Self::Gardener => "gardener-resource-manager",
            Self::Ocm => "ocm-work-agent",
            Self::Fitout => "fitout",
        }
    }

    /// The targets are fitout's alone.
    pub fn record(self, bench: &Bench, metric: Metric, value: f64) {
        bench.record(self.name(), if self == Self::Fitout { metric } else { metric.without_target() }, value);
    }
}

/// A contender whose input is in place, so that only its own work is left for the clock.
pub enum Entrant {
    Floor { target: Cluster },
    Script { hub: Cluster, target: Cluster },
    Kubectl { target: Cluster, folder: TempDir },
    Gardener(Box<Gardener>),
    Ocm(Box<WorkAgent>),
    Fitout(Box<Controller>),
}

const FILE: &str = "apps.json";

impl Entrant {
    pub async fn prepare(contender: Contender, bench: &Bench<'_>, arena: &Arena) -> Result<Self> {
        let (hub, target) = arena.accounts().await;
        Ok(match contender {
            Contender::Floor => Self::Floor { target },
            Contender::Script => {
                workload::apply_all(&hub, resources(bench.size)).await?;
                Self::Script { hub, target }
            }
            Contender::Kubectl => {
                let (folder, items) = (scratch_dir(), Vec::from_iter(objects(bench.size)));
                let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
                std::fs::write(folder.path().join(FILE), list.to_string())?;
                Self::Kubectl { target, folder }
            }
            Contender::Gardener => {
                let binary = bench.args.apps.gardener.as_ref().context("name its binary with --gardener")?;
                Self::Gardener(Gardener::prepare(binary, hub, target, bench.size).await?.into())
            }
            Contender::Ocm => {
                let binary = bench.args.apps.ocm.as_ref().context("name its binary with --ocm")?;
                Self::Ocm(WorkAgent::prepare(binary, hub, target, bench.size).await?.into())
            }
            Contender::Fitout => Self::Fitout(fitout::prepare_apps(bench, arena, bench.size).await?.into()),
        })
    }

    /// All that is on the clock: from nothing running until the last write is stored.
    pub async fn apply(&mut self, arena: &Arena, apps: usize) -> Result<()> {
        match self {
            Self::Floor { target } => workload::apply_all(target, objects(apps)).await,
            Self::Script { hub, target } => workload::script(hub, target, resources(apps)).await,
            Self::Kubectl { target, folder } => {
                let mut kubectl = tokio::process::Command::from(target.command(programs::find("kubectl")));
                kubectl.args(["apply", "--server-side", "-f", FILE]).current_dir(folder.path()).kill_on_drop(true);
                let output = kubectl.output().await.context("cannot run kubectl")?;
                ensure!(output.status.success(), "kubectl failed: {}", String::from_utf8_lossy(&output.stderr));
                Ok(())
            }
            Self::Gardener(gardener) => gardener::SIGNS.wait(&arena.hub, gardener.start(), apps).await,
            Self::Ocm(agent) => ocm::SIGNS.wait(&arena.hub, agent.start(), apps).await,
            Self::Fitout(controller) => fitout::converge(controller, arena, apps).await,
        }
    }

    /// The process of a controller that has been started.
    pub fn pid(&self) -> Option<u32> {
        match self {
            Self::Gardener(gardener) => gardener.pid(),
            Self::Ocm(agent) => agent.pid(),
            Self::Fitout(controller) => Some(controller.pid()),
            _ => None,
        }
    }

    pub async fn check(&self, Arena { hub, target, .. }: &Arena, apps: usize) -> Result<()> {
        match self {
            Self::Gardener(_) => gardener::SIGNS.check(hub, target, apps).await,
            Self::Ocm(_) => ocm::SIGNS.check(hub, target, apps).await,
            Self::Fitout(_) => fitout::SIGNS.check(hub, target, apps).await,
            _ => workload::check_arrival(target, apps).await,
        }
    }
}

fn objects(apps: usize) -> impl Iterator<Item = Value> {
    (0..apps).flat_map(|number| workload::app(NS, number))
}

fn resources(apps: usize) -> impl Iterator<Item = Value> {
    (0..apps).map(|number| workload::resource(NS, number, "east"))
}
