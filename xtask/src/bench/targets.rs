//! Many targets, and then some of them hanging.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fitout_testkit::{Cluster, Proxy, TIMEOUT, Value, condition, json};
use futures::{StreamExt, TryStreamExt, stream};

use super::arena::{self, Arena};
use super::results::{Metric, Unit, median};
use super::workload::{self, IN_PARALLEL, NS};
use super::{Bench, Benchmark, fitout, usage};
use crate::stage::progress;

pub const BENCHMARK: Benchmark = Benchmark {
    name: "targets",
    title: "one app on each of many targets, then a tenth of them hanging",
    binaries: Some(&[fitout::BINARY]),
    programs: &[],
    size: Some((500, "targets")),
    rounds: 3,
    run: |bench| Box::pin(run(bench)),
};

const SUBJECT: &str = "fitout";
const TIME: Metric = Metric::new("time to apply all", Unit::Seconds);
const CONNECTIONS: Metric = Metric::new("connections a target", Unit::Count).always_at_most(1.0);
const CALM: Metric = Metric::new("an edit lands after", Unit::Milliseconds);
const TROUBLED: Metric = Metric::new("the same while a tenth hang", Unit::Milliseconds);
const RISE: Metric = Metric::new("latency, hanging over calm", Unit::Ratio).median_at_most(1.2);
const LATER: Metric = Metric::new("the same once they count as unreachable", Unit::Ratio).median_at_most(1.2);
const MEMORY: Metric = Metric::new("peak memory", Unit::Mebibytes).always_at_most(100.0);

const BETWEEN_EDITS: Duration = Duration::from_millis(50);
/// The first edits take paths that are still cold, and would flatter the later ones.
const WARM_UP_EDITS: usize = 20;
const EDITS: usize = 100;

async fn run(bench: &Bench<'_>) -> Result<()> {
    ensure!(bench.size >= 2, "--size must be at least 2: one target to hang, and one to answer");
    for round in 0..bench.rounds {
        progress(&bench.round(round), trial(bench, round + 1 == bench.rounds)).await?;
    }
    Ok(())
}

async fn trial(bench: &Bench<'_>, is_last: bool) -> Result<()> {
    let arena = &Arena::start(bench).await?;
    let (count, hanging, proxy) = (bench.size, bench.size.div_ceil(10), Proxy::start(&arena.target).await);
    let mut controller = fitout::prepare(bench, arena).await?;
    let direct = controller.kubeconfig_for(&arena.target).await;
    let (proxied, name) = (direct.via(&proxy), |number| format!("target-{number}"));
    let register = async |number| {
        arena.hub.register_target(NS, &name(number), if number < hanging { &proxied } else { &direct }).await;
    };
    stream::iter(0..count).for_each_concurrent(IN_PARALLEL, register).await;
    workload::apply_all(&arena.hub, (0..count).map(|number| workload::resource(NS, number, &name(number)))).await?;
    arena.settle(None).await?;

    let began = Instant::now();
    fitout::converge(&mut controller, arena, count).await?;
    bench.record_time(SUBJECT, TIME, began.elapsed());
    let pid = controller.pid();
    arena.settle(Some(pid)).await?;
    fitout::SIGNS.check(&arena.hub, &arena.target, count).await?;
    let connections = usage::connections(pid, &[arena::port(&direct)?, arena::port(&proxied)?])?;
    bench.record(SUBJECT, CONNECTIONS, connections as f64 / count as f64);

    latency(arena, hanging..count, WARM_UP_EDITS, "warm").await?;
    let calm = latency(arena, hanging..count, EDITS, "calm").await?;
    proxy.hang();
    // Each hanging target gets work, so that a reconcile is stuck on it.
    for number in 0..hanging {
        edit(&arena.hub, number, "stuck").await;
    }
    let troubled = latency(arena, hanging..count, EDITS, "troubled").await?;
    bench.record(SUBJECT, CALM, calm);
    bench.record(SUBJECT, TROUBLED, troubled);
    bench.record(SUBJECT, RISE, troubled / calm);
    // It may take the controller half a minute to give them up, so only one round waits for that.
    if is_last {
        let is_given_up = |resource: &Value| condition(resource, "Ready")["reason"] == "ClusterUnreachable";
        for number in 0..hanging {
            arena.hub.wait_for("ManagedResource", NS, &workload::name(number), is_given_up).await;
        }
        bench.record(SUBJECT, LATER, latency(arena, hanging..count, EDITS, "later").await? / calm);
    }
    bench.record(SUBJECT, MEMORY, usage::peak_mib(pid)?);
    let stuck = arena.target.list_labelled("ServiceAccount", NS, "edit=stuck").await;
    ensure!(stuck.is_empty(), "{} edits reached targets that should hang", stuck.len());
    Ok(())
}

async fn edit(hub: &Cluster, number: usize, label: &str) {
    let patch = json!({"spec": {"injectLabels": {"edit": label}}});
    hub.patch("ManagedResource", NS, &workload::name(number), patch).await;
}

/// The median time, in milliseconds, from an edit on the hub until a watch shows it on the app's Deployment.
async fn latency(Arena { hub, target, .. }: &Arena, apps: Range<usize>, edits: usize, phase: &str) -> Result<f64> {
    let [.., deployment] = workload::app(NS, 0);
    let (mut changes, mut times) = (workload::watch(target, &deployment).await?, Vec::new());
    for (index, number) in apps.cycle().take(edits).enumerate() {
        tokio::time::sleep(BETWEEN_EDITS).await;
        let (label, began) = (format!("{phase}-{index}"), Instant::now());
        edit(hub, number, &label).await;
        let mut landed =
            changes.by_ref().try_filter(|it| std::future::ready(it["metadata"]["labels"]["edit"] == label));
        let landed = tokio::time::timeout(TIMEOUT, landed.try_next()).await.unwrap_or(Ok(None))?;
        landed.with_context(|| format!("an edit of {} did not land", workload::name(number)))?;
        times.push(Unit::Milliseconds.of(began.elapsed()));
    }
    Ok(median(&times))
}
