//! Many apps on one target, beside the least that the API servers allow and beside the alternatives.

mod afterwards;
mod contender;
mod gardener;
mod ocm;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use super::arena::Arena;
use super::results::Unit::{Count, Mebibytes, Ratio, Seconds};
use super::results::chart::Chart;
use super::results::{Metric, Outcome};
use super::{Bench, Benchmark, fitout, usage};
use crate::programs::pins::KUBECTL;
use crate::stage::progress;
use contender::{Contender, Entrant};

pub const BENCHMARK: Benchmark = Benchmark {
    name: "apps",
    title: "apps of four objects each, applied to a second cluster; then rest, drift and a restart",
    binaries: Some(&[fitout::BINARY]),
    programs: &[KUBECTL],
    size: Some((1_000, "apps")),
    rounds: 3,
    run: |bench| Box::pin(run(bench)),
};

const TIME: Metric = Metric::new("time", Seconds);
const OVER_FLOOR: Metric = Metric::new("time over the floor", Ratio).median_at_most(1.7);
const CPU: Metric = Metric::new("own CPU", Seconds).median_at_most(5.0);
const MEMORY: Metric = Metric::new("peak memory", Mebibytes).always_at_most(30.0);
/// In the order of [`Arena::cpu_seconds`].
const SERVERS_CPU: [Metric; 4] = [
    Metric::new("CPU of the hub's API server", Seconds),
    Metric::new("CPU of the hub's etcd", Seconds),
    Metric::new("CPU of the target's API server", Seconds),
    Metric::new("CPU of the target's etcd", Seconds),
];
const HARNESS_CPU: Metric = Metric::new("CPU of the harness, waiting", Seconds);
const WRITES: Metric = Metric::new("writes an app", Count);
const READS: Metric = Metric::new("reads an app", Count);
const RESTART: Metric = Metric::new("restart", Seconds);
const RESTART_OVER_FLOOR: Metric = Metric::new("restart over the floor", Ratio).median_at_most(1.0);
const RESTART_WRITES: Metric = Metric::new("writes on restart", Count).always_at_most(0.0);

#[derive(clap::Args)]
#[group(id = "apps")]
pub struct Args {
    /// In `apps`, run only these. Ratios need the floor
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    contenders: Vec<Contender>,
    /// A binary of gardener-resource-manager 1.83, to contend in `apps`
    #[arg(long, value_name = "FILE", required_if_eq("contenders", "gardener"))]
    gardener: Option<PathBuf>,
    /// A binary of Open Cluster Management's `cmd/work`, to contend in `apps`
    #[arg(long, value_name = "FILE", required_if_eq("contenders", "ocm"))]
    ocm: Option<PathBuf>,
}

impl Args {
    pub fn check(&mut self) -> Result<()> {
        for (flag, file) in [("--gardener", &mut self.gardener), ("--ocm", &mut self.ocm)] {
            let Some(file) = file else { continue };
            ensure!(file.is_file(), "{flag}: {} is not a file. Give the path of the binary", file.display());
            *file = file.canonicalize()?;
        }
        Ok(())
    }

    /// The name and binary of each other project's controller that was given.
    pub fn peers(&self) -> Vec<(&'static str, &Path)> {
        let peers = [(Contender::Gardener, &self.gardener), (Contender::Ocm, &self.ocm)];
        peers.into_iter().filter_map(|(peer, binary)| Some((peer.name(), binary.as_deref()?))).collect()
    }

    fn contenders(&self) -> Vec<Contender> {
        let by_default = |it: &Contender| match it {
            Contender::Gardener => self.gardener.is_some(),
            Contender::Ocm => self.ocm.is_some(),
            _ => true,
        };
        let is_chosen =
            |it: &Contender| if self.contenders.is_empty() { by_default(it) } else { self.contenders.contains(it) };
        Contender::value_variants().iter().copied().filter(is_chosen).collect()
    }
}

async fn run(bench: &Bench<'_>) -> Result<()> {
    let mut order = bench.args.apps.contenders();
    for round in 0..bench.rounds {
        let mut times = Vec::new();
        for &contender in &order {
            let what = format!("{}: {}", bench.round(round), contender.name());
            let own = progress(&what, trial(bench, contender, round + 1 == bench.rounds)).await?;
            times.extend(own.into_iter().map(|(metric, seconds)| (contender, metric, seconds)));
        }
        if let Some(&(.., floor)) = times.iter().find(|(contender, ..)| *contender == Contender::Floor) {
            times.into_iter().for_each(|(contender, metric, seconds)| contender.record(bench, metric, seconds / floor));
        }
        order.rotate_left(1);
    }
    Ok(())
}

/// One contender on new control planes. Returns the times that are to be set against the floor's.
async fn trial(bench: &Bench<'_>, contender: Contender, is_last: bool) -> Result<Vec<(Metric, f64)>> {
    let record = |metric, value| contender.record(bench, metric, value);
    let arena = &Arena::start_warm(bench).await?;
    let mut entrant = Entrant::prepare(contender, bench, arena).await?;
    let requests = arena.requests().await?;
    arena.settle(None).await?;

    let harness = || usage::cpu_seconds(std::process::id());
    let before = (arena.cpu_seconds()?, harness()?, usage::children_cpu_seconds()?);
    let began = Instant::now();
    entrant.apply(arena, bench.size).await?;
    let time = began.elapsed().as_secs_f64();
    // Work that trails the last write is off the clock, but it counts as CPU and as requests.
    arena.settle(entrant.pid()).await?;
    let (servers, harness) = (arena.cpu_seconds()?, harness()? - before.1);

    record(TIME, time);
    if let Some(pid) = entrant.pid() {
        record(CPU, usage::cpu_seconds(pid)?);
        record(MEMORY, usage::peak_mib(pid)?);
        record(HARNESS_CPU, harness);
    } else {
        record(CPU, harness + usage::children_cpu_seconds()? - before.2);
    }
    for (index, metric) in SERVERS_CPU.into_iter().enumerate() {
        record(metric, servers[index] - before.0[index]);
    }
    let requests = arena.requests().await? - requests;
    record(WRITES, requests.writes / bench.size as f64);
    record(READS, requests.reads / bench.size as f64);
    entrant.check(arena, bench.size).await?;

    if entrant.pid().is_some() {
        // An API server writes this up to ten seconds after its start, which would spoil a count that should be zero.
        for cluster in [&arena.hub, &arena.target] {
            cluster.wait_exists("Service", "default", "kubernetes").await;
        }
    }
    if is_last && entrant.pid().is_some() && bench.args.rest > 0 {
        afterwards::rest(bench, contender, arena).await?;
        afterwards::drift(bench, contender, arena).await?;
    }
    let mut times = vec![(OVER_FLOOR, time)];
    if let Entrant::Fitout(controller) = &mut entrant {
        controller.terminate().await;
        let requests = arena.requests().await?;
        arena.settle(None).await?;
        let restart = fitout::restart(controller, bench.size).await?.as_secs_f64();
        arena.settle(Some(controller.pid())).await?;
        record(RESTART, restart);
        record(RESTART_WRITES, (arena.requests().await? - requests).writes);
        times.push((RESTART_OVER_FLOOR, restart));
    }
    Ok(times)
}

pub fn chart(Outcome { size, measures, .. }: &Outcome) -> Chart<'_> {
    let names = Contender::value_variants().iter().map(|contender| contender.name());
    Chart {
        title: format!("Applying {} apps of four objects each to a second cluster", size.unwrap_or_default()),
        subjects: names.filter(|name| measures.iter().any(|measure| measure.subject == *name)).collect(),
        own: Contender::Fitout.name(),
        panels: &[("Time over the floor", OVER_FLOOR), ("Own CPU", CPU), ("Peak memory", MEMORY)],
        measures,
    }
}
