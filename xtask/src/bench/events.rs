//! Whether the event logger's agent keeps up with an API server, and in how much memory.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use fitout_testkit::{Cluster, Pod, Value, json};
use futures::{StreamExt, stream};

use super::results::{Metric, Unit};
use super::{Bench, Benchmark, usage};
use crate::cargo::Binaries;
use crate::stage::{NAMESPACE, Stage, progress, text};

const BINARY: &str = "fitout-event-logger";
const LOGGER: &str = "east-events";
const CHECKPOINT: &str = "east-events-checkpoint";
const WRITERS: usize = 16;
const BLOCKED_FOR: Duration = Duration::from_secs(5);

pub const BENCHMARK: Benchmark = Benchmark {
    name: "events",
    title: "Events through the event logger's agent: lost, doubled, lag and memory",
    binaries: Some(&[BINARY]),
    programs: &[],
    size: Some((50_000, "Events")),
    rounds: 1,
    run: |bench| Box::pin(run(bench)),
};

const LOST: Metric = Metric::new("lost", Unit::Count).always_at_most(0.0);
const DOUBLED: Metric = Metric::new("doubled", Unit::Count).always_at_most(0.0);
const TIME: Metric = Metric::new("time", Unit::Seconds);
const MEMORY: Metric = Metric::new("peak memory", Unit::Mebibytes).always_at_most(30.0);
const RATE: Metric = Metric::new("Events a second that the API server took", Unit::Count);
const LAG: Metric = Metric::new("the last line, after its Event", Unit::Milliseconds);
const CHECKPOINT_SIZE: Metric = Metric::new("bytes in the checkpoint", Unit::Count);
const WATCHING: &str = "watching";

async fn run(bench: &Bench<'_>) -> Result<()> {
    for _ in 0..bench.rounds {
        trial(bench).await?;
    }
    Ok(())
}

async fn trial(bench: &Bench<'_>) -> Result<()> {
    let Bench { binaries, size, .. } = bench;
    let stage = Stage::start(Binaries::clone(binaries)).await;
    let (hub, east, binary) = (&stage.hub, &stage.east, binaries.path(BINARY)?);
    stage.controller("event-logger").await?;
    hub.register_target(NAMESPACE, "east", east.kubeconfig()).await;
    stage.apply_example("event-logger", "east.yaml").await?;
    let mut seen = vec![0_u32; *size];

    let mut agent = Pod::start(binary, hub, NAMESPACE, LOGGER).await;
    agent.wait_metric("fitout_event_source_up", &[("origin", "target")], |up| up == 1.0).await;
    let began = Instant::now();
    let creating = async {
        stream::iter(0..*size).for_each_concurrent(WRITERS, async |number| create(east, &name(number)).await).await;
        create(east, "zz-watched").await;
        began.elapsed()
    };
    let reading = async { count_until(&mut agent, "zz-watched", &mut seen).await.map(|()| began.elapsed()) };
    let (created, read) =
        progress("Creating Events while the agent watches", async { tokio::join!(creating, reading) }).await;
    let read = read?;
    finish(bench, WATCHING, &agent, &seen, read).await?;
    bench.record(WATCHING, RATE, *size as f64 / created.as_secs_f64());
    bench.record_time(WATCHING, LAG, read.saturating_sub(created));
    let counts = text(&hub.wait_exists("ConfigMap", NAMESPACE, CHECKPOINT).await, "/binaryData/counts");
    bench.record(WATCHING, CHECKPOINT_SIZE, BASE64_STANDARD.decode(counts)?.len() as f64);

    create(east, "zz-restarted").await;
    let began = Instant::now();
    let mut agent = Pod::start(binary, hub, NAMESPACE, LOGGER).await;
    count_until(&mut agent, "zz-restarted", &mut seen).await?;
    finish(bench, "restarted", &agent, &seen, began.elapsed()).await?;

    hub.delete("ConfigMap", NAMESPACE, CHECKPOINT).await;
    seen.fill(0);
    let mut agent = Pod::start(binary, hub, NAMESPACE, LOGGER).await;
    tokio::time::sleep(BLOCKED_FOR).await;
    let began = Instant::now();
    progress("Listing them with no checkpoint", count_until(&mut agent, "zz-watched", &mut seen)).await?;
    finish(bench, "with no checkpoint", &agent, &seen, began.elapsed()).await
}

fn name(number: usize) -> String {
    format!("web-{number}")
}

async fn create(cluster: &Cluster, name: &str) {
    let event = json!({
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": name},
        "involvedObject": {"kind": "Pod", "namespace": "default", "name": name},
        "type": "Warning",
        "reason": "BackOff",
        "message": format!("Back-off restarting failed container web in pod {name}_default"),
        "count": 1,
        "firstTimestamp": "2026-01-01T00:00:00Z",
        "lastTimestamp": "2026-01-01T00:00:00Z",
        "source": {"component": "kubelet", "host": "node-1"},
    });
    cluster.create("default", event).await;
}

/// Counts each Event's lines, up to that of `last`, which both a watch and a list give after the others.
async fn count_until(agent: &mut Pod, last: &str, seen: &mut [u32]) -> Result<()> {
    loop {
        let line: Value = serde_json::from_str(&agent.next_line().await.context("the agent has ended")?)?;
        let name = line["object"].as_str().unwrap_or_default().trim_start_matches("Pod/");
        if name == last {
            return Ok(());
        }
        if let Some(number) = name.strip_prefix("web-") {
            *seen.get_mut(number.parse::<usize>()?).context("a line is of no Event that was created")? += 1;
        }
    }
}

/// Stops the agent, and records how it did.
async fn finish(bench: &Bench<'_>, subject: &str, agent: &Pod, seen: &[u32], time: Duration) -> Result<()> {
    bench.record(subject, LOST, seen.iter().filter(|times| **times == 0).count() as f64);
    bench.record(subject, DOUBLED, seen.iter().filter(|times| **times > 1).count() as f64);
    bench.record_time(subject, TIME, time);
    bench.record(subject, MEMORY, usage::peak_mib(agent.process().pid())?);
    ensure!(agent.process().terminate().await.success(), "the agent did not stop cleanly");
    Ok(())
}
