//! Whether ten times the apps take ten times as long, and how much of any excess the API server alone accounts for.

use std::time::Instant;

use anyhow::{Result, ensure};

use super::arena::Arena;
use super::results::{Metric, Unit};
use super::workload::{self, NS};
use super::{Bench, Benchmark, fitout, usage};
use crate::stage::progress;

pub const BENCHMARK: Benchmark = Benchmark {
    name: "scale",
    title: "ten times the apps: time against a tenth of them, and memory",
    binaries: Some(&[fitout::BINARY]),
    programs: &[],
    size: Some((10_000, "apps")),
    rounds: 1,
    run: |bench| Box::pin(run(bench)),
};

const TIME: Metric = Metric::new("time", Unit::Seconds);
const OVER_TENTH: Metric = Metric::new("time over that of a tenth", Unit::Ratio).median_at_most(11.0);
const OVER_FLOOR: Metric = Metric::new("time over the floor", Unit::Ratio).median_at_most(1.5);
const CPU: Metric = Metric::new("own CPU", Unit::Seconds);
const HUB_CPU: Metric = Metric::new("CPU of the hub's control plane", Unit::Seconds);
const TARGET_CPU: Metric = Metric::new("CPU of the target's control plane", Unit::Seconds);
const MEMORY: Metric = Metric::new("peak memory", Unit::Mebibytes).always_at_most(150.0);

#[derive(Clone, Copy, PartialEq)]
enum Applier {
    Floor,
    Fitout,
}

impl Applier {
    fn subject(self, apps: usize) -> String {
        format!("{}, {apps} apps", if self == Self::Floor { "floor" } else { "fitout" })
    }
}

/// The short run is the noisier, so each long one is set against the mean of one before it and one after.
async fn run(bench: &Bench<'_>) -> Result<()> {
    ensure!(bench.size.is_multiple_of(10), "--size must be a multiple of 10");
    let mut floors = Vec::new();
    for (applier, over_tenth) in [(Applier::Floor, OVER_TENTH.without_target()), (Applier::Fitout, OVER_TENTH)] {
        let mut before = trial(bench, applier, 0, bench.size / 10).await?;
        for round in 0..bench.rounds {
            let all = trial(bench, applier, round, bench.size).await?;
            let after = trial(bench, applier, round, bench.size / 10).await?;
            bench.record(&applier.subject(bench.size), over_tenth, all / before.midpoint(after));
            match applier {
                Applier::Floor => floors.push(all),
                Applier::Fitout => bench.record(&applier.subject(bench.size), OVER_FLOOR, all / floors[round]),
            }
            before = after;
        }
    }
    Ok(())
}

/// Returns its time.
async fn trial(bench: &Bench<'_>, applier: Applier, round: usize, apps: usize) -> Result<f64> {
    let subject = &applier.subject(apps);
    let work = async {
        let arena = Arena::start_warm(bench).await?;
        let (_, target) = arena.accounts().await;
        let mut controller = match applier {
            Applier::Floor => None,
            Applier::Fitout => Some(fitout::prepare_apps(bench, &arena, apps).await?),
        };
        arena.settle(None).await?;
        let (before, began) = (arena.cpu_seconds()?, Instant::now());
        match &mut controller {
            None => workload::apply_all(&target, (0..apps).flat_map(|number| workload::app(NS, number))).await?,
            Some(controller) => fitout::converge(controller, &arena, apps).await?,
        }
        let (time, pid) = (began.elapsed().as_secs_f64(), controller.as_ref().map(|controller| controller.pid()));
        arena.settle(pid).await?;

        bench.record(subject, TIME, time);
        let after = arena.cpu_seconds()?;
        for (metric, servers) in [(HUB_CPU, 0..2), (TARGET_CPU, 2..4)] {
            bench.record(subject, metric, servers.map(|server| after[server] - before[server]).sum());
        }
        let Some(pid) = pid else { return workload::check_arrival(&arena.target, apps).await.map(|()| time) };
        bench.record(subject, CPU, usage::cpu_seconds(pid)?);
        bench.record(subject, if apps == bench.size { MEMORY } else { MEMORY.without_target() }, usage::peak_mib(pid)?);
        fitout::SIGNS.check(&arena.hub, &arena.target, apps).await?;
        Ok(time)
    };
    progress(&format!("{}: {subject}", bench.round(round)), work).await
}
