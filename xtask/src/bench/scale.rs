//! Whether ten times the apps take ten times as long.

use std::time::Instant;

use anyhow::{Result, ensure};

use super::arena::Arena;
use super::results::{Metric, Unit};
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
const CPU: Metric = Metric::new("own CPU", Unit::Seconds);
const SERVERS_CPU: Metric = Metric::new("CPU of the control planes", Unit::Seconds);
const MEMORY: Metric = Metric::new("peak memory", Unit::Mebibytes).always_at_most(150.0);

/// The short run is the noisier, so each long one is set against the mean of one before it and one after.
async fn run(bench: &Bench<'_>) -> Result<()> {
    ensure!(bench.size.is_multiple_of(10), "--size must be a multiple of 10");
    let mut before = trial(bench, 0, bench.size / 10).await?;
    for round in 0..bench.rounds {
        let all = trial(bench, round, bench.size).await?;
        let after = trial(bench, round, bench.size / 10).await?;
        bench.record(&subject(bench.size), OVER_TENTH, all / before.midpoint(after));
        before = after;
    }
    Ok(())
}

fn subject(apps: usize) -> String {
    format!("{apps} apps")
}

/// Returns its time.
async fn trial(bench: &Bench<'_>, round: usize, apps: usize) -> Result<f64> {
    let subject = &subject(apps);
    let work = async {
        let arena = Arena::start_warm(bench).await?;
        let mut controller = fitout::prepare_apps(bench, &arena, apps).await?;
        arena.settle(None).await?;
        let (servers, began) = (arena.cpu_seconds()?.iter().sum::<f64>(), Instant::now());
        fitout::converge(&mut controller, &arena, apps).await?;
        let (time, pid) = (began.elapsed().as_secs_f64(), controller.pid());
        arena.settle(Some(pid)).await?;

        bench.record(subject, TIME, time);
        bench.record(subject, CPU, usage::cpu_seconds(pid)?);
        bench.record(subject, SERVERS_CPU, arena.cpu_seconds()?.iter().sum::<f64>() - servers);
        bench.record(subject, if apps == bench.size { MEMORY } else { MEMORY.without_target() }, usage::peak_mib(pid)?);
        fitout::SIGNS.check(&arena.hub, &arena.target, apps).await?;
        Ok(time)
    };
    progress(&format!("{}: {subject}", bench.round(round)), work).await
}
