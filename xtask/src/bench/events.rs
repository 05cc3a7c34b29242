//! Whether the event logger's agent keeps up with an API server, and in how much memory.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use fitout_testkit::{Cluster, Pod, Value, json};
use futures::{StreamExt, stream};

use super::{Bench, Benchmark, memory_mib};
use crate::stage::{NAMESPACE, Stage, progress, say, table, text};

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
    size: (50_000, "Events"),
    run: |bench| Box::pin(run(bench)),
};

async fn run(Bench { binaries, size, .. }: &Bench) -> Result<()> {
    let stage = Stage::start(binaries.clone()).await;
    let (hub, east, binary) = (&stage.hub, &stage.east, binaries.path(BINARY)?);
    stage.controller("event-logger").await?;
    hub.register_target(NAMESPACE, "east", east.kubeconfig()).await;
    stage.apply_example("event-logger", "east.yaml").await?;
    let mut seen = vec![0_u32; *size];

    let mut agent = Pod::start(binary, hub, NAMESPACE, LOGGER).await;
    agent.wait_metric("fitout_event_stream_up", &[], |streams| streams == 2.0).await;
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
    let mut rows = vec![finish("Watching as they are created", &agent, &seen, read).await?];
    let counts = text(&hub.wait_exists("ConfigMap", NAMESPACE, CHECKPOINT).await, "/binaryData/counts");
    let checkpoint_kib = BASE64_STANDARD.decode(counts)?.len() / 1024;

    create(east, "zz-restarted").await;
    let began = Instant::now();
    let mut agent = Pod::start(binary, hub, NAMESPACE, LOGGER).await;
    count_until(&mut agent, "zz-restarted", &mut seen).await?;
    rows.push(finish("Started again after SIGTERM", &agent, &seen, began.elapsed()).await?);
    let mut is_exact = seen.iter().all(|times| *times == 1);

    hub.delete("ConfigMap", NAMESPACE, CHECKPOINT).await;
    seen.fill(0);
    let mut agent = Pod::start(binary, hub, NAMESPACE, LOGGER).await;
    tokio::time::sleep(BLOCKED_FOR).await;
    let began = Instant::now();
    progress("Listing them with no checkpoint", count_until(&mut agent, "zz-watched", &mut seen)).await?;
    rows.push(finish("Listing all, for a reader blocked at first", &agent, &seen, began.elapsed()).await?);
    is_exact &= seen.iter().all(|times| *times == 1);

    table(["Agent", "Lost", "Doubled", "Time", "Peak memory"], rows);
    let (rate, lag) = (*size as f64 / created.as_secs_f64(), read.saturating_sub(created));
    say(format_args!("The API server took {rate:.0} Events a second. The last line came {lag:.1?} after its Event."));
    say(format_args!("The checkpoint holds {checkpoint_kib} KiB."));
    ensure!(is_exact, "Events were lost or doubled");
    Ok(())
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

/// Stops the agent, and returns its row.
async fn finish(title: &str, agent: &Pod, seen: &[u32], time: Duration) -> Result<[String; 5]> {
    let peak = memory_mib(agent.process().pid(), "VmHWM:")?;
    ensure!(agent.process().terminate().await.success(), "the agent did not stop cleanly");
    let lost = seen.iter().filter(|times| **times == 0).count();
    let doubled = seen.iter().filter(|times| **times > 1).count();
    Ok([title.into(), lost.to_string(), doubled.to_string(), format!("{time:.1?}"), format!("{peak:.1} MiB")])
}
