//! Memory over time, while sets with Jobs come, change and go.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::Result;
use fitout_testkit::json;
use futures::future::join_all;

use super::{KIND, SUBJECT, config_map, resource};
use crate::bench::arena::Arena;
use crate::bench::results::{Metric, Unit, median};
use crate::bench::workload::{self, IN_PARALLEL, NS};
use crate::bench::{Bench, Benchmark, fitout, usage};

pub const BENCHMARK: Benchmark = Benchmark {
    name: "churn",
    title: "sets with Jobs that come, change and go",
    binaries: Some(&[fitout::BINARY]),
    programs: &[],
    size: Some((1_800, "seconds")),
    rounds: 1,
    run: |bench| Box::pin(bench.each_round(trial)),
};

const JOBS: Metric = Metric::new("Jobs run", Unit::Count);
const MEMORY: Metric = Metric::new("heap and stacks, at 30 even steps", Unit::Mebibytes);
const GROWTH: Metric = Metric::new("growth from the middle to the end", Unit::Mebibytes).always_at_most(1.0);
const SAMPLES: u32 = 30;

async fn trial(bench: &Bench<'_>) -> Result<()> {
    let arena = &Arena::start(bench).await?;
    let mut controller = fitout::prepare(bench, arena).await?;
    controller.register_target("east", &arena.target).await;
    controller.restart().await;
    // It keeps the watches, and whatever they remember, from ending with the last of the others.
    run_job(arena, "standing", "standing").await;

    let (length, began, count) = (Duration::from_secs(bench.size as u64), Instant::now(), Cell::new(0));
    let churn = async |_| {
        while began.elapsed() < length {
            let name = workload::name(count.replace(count.get() + 1));
            run_job(arena, &name, &format!("{name}-first")).await;
            run_job(arena, &name, &format!("{name}-second")).await;
            arena.hub.delete(KIND, NS, &name).await;
            arena.hub.wait_gone(KIND, NS, &name).await;
        }
    };
    let sample = async {
        let mut samples = Vec::new();
        for step in 1..=SAMPLES {
            tokio::time::sleep_until((began + length * step / SAMPLES).into()).await;
            samples.push(usage::heap_mib(controller.pid())?);
        }
        anyhow::Ok(samples)
    };
    let (_, samples) = tokio::join!(join_all((0..IN_PARALLEL).map(churn)), sample);
    let samples = samples?;
    samples.iter().for_each(|mib| bench.record(SUBJECT, MEMORY, *mib));
    bench.record(SUBJECT, GROWTH, median(&samples[27..]) - median(&samples[13..16]));
    bench.record(SUBJECT, JOBS, 2.0 * count.get() as f64);
    Ok(())
}

/// Makes this Job the set's only one, and completes it.
async fn run_job(Arena { hub, target, .. }: &Arena, set: &str, name: &str) {
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "example.com/job:1"}]});
    let job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": {"template": {"spec": pod}}});
    hub.apply(NS, resource(set, "east", NS, json!({"objects": [config_map(set), job]}))).await;
    target.wait_exists("Job", NS, name).await;
    target.complete_job(NS, name).await;
    hub.wait_ready(KIND, NS, set).await;
}
