//! Memory when large sets are due at once: one Secret on many clusters, and several sets near the size limit.

use std::time::Instant;

use anyhow::{Result, ensure};
use fitout_testkit::{ControlPlane, Controller, extremes, json};
use futures::future::join_all;
use futures::{StreamExt, stream};

use super::{SUBJECT, ready_reconciles, resource, until_ready};
use crate::bench::arena::Arena;
use crate::bench::results::{Metric, Unit};
use crate::bench::workload::{self, IN_PARALLEL, NS};
use crate::bench::{Bench, Benchmark, fitout, usage};
use crate::stage::progress;

pub const FAN_OUT: Benchmark = Benchmark {
    name: "fan-out",
    title: "one Secret with 0.9 MiB of manifests on many clusters: applied, edited, and after a restart",
    binaries: Some(&[fitout::BINARY]),
    programs: &[],
    size: Some((60, "clusters")),
    rounds: 1,
    run: |bench| Box::pin(bench.each_round(fan_out)),
};

pub const LARGE_SETS: Benchmark = Benchmark {
    name: "large-sets",
    title: "different sets of 30 MiB at once, each for a cluster of its own",
    binaries: Some(&[fitout::BINARY]),
    programs: &[],
    size: Some((12, "sets")),
    rounds: 1,
    run: |bench| Box::pin(bench.each_round(large_sets)),
};

const TIME: Metric = Metric::new("time to apply all", Unit::Seconds);
const EDIT_TIME: Metric = Metric::new("time for an edit", Unit::Seconds);
const RESTART_TIME: Metric = Metric::new("time for a restart", Unit::Seconds);
const MEMORY: Metric = Metric::new("peak memory", Unit::Mebibytes);
const RESTART_MEMORY: Metric = Metric::new("peak memory after a restart", Unit::Mebibytes);

const MANIFESTS: usize = (9 << 20) / 10;
const NEAR_THE_LIMIT: usize = 30 << 20;
/// A server reads all its ConfigMaps for each registration's list, so its work grows with the square of this.
const CLUSTERS_A_SERVER: usize = 60;

async fn fan_out(bench: &Bench<'_>) -> Result<()> {
    let arena = &Arena::start(bench).await?;
    let objects = bench.args.objects.map_or(45, usize::from);
    let line = bench.args.key_bytes.map_or(100, usize::from);
    let store =
        async |edit| arena.hub.apply_secret(NS, "shared", &[("all.yaml", manifests(objects, line, edit))]).await;
    store("first").await;
    let more = join_all((1..bench.size.div_ceil(CLUSTERS_A_SERVER)).map(|_| ControlPlane::start())).await;
    let servers = Vec::from_iter([&arena.target].into_iter().chain(&more));
    let mut controller = prepare(bench, arena, &servers, |_| "shared".into()).await?;
    apply(bench, &mut controller).await?;

    let (before, began) = (ready_reconciles(&controller).await, Instant::now());
    store("second").await;
    progress("The edit", until_ready(&controller, before + bench.size as f64)).await?;
    bench.record_time(SUBJECT, EDIT_TIME, began.elapsed());
    let edited = join_all(servers.iter().map(|server| server.list_labelled("ConfigMap", "", "edit=second"))).await;
    let edited: usize = edited.iter().map(Vec::len).sum();
    ensure!(edited == bench.size, "the edit reached {edited} of {} clusters", bench.size);
    finish(bench, &mut controller, 256.0).await
}

async fn large_sets(bench: &Bench<'_>) -> Result<()> {
    let arena = &Arena::start(bench).await?;
    let objects = bench.args.objects.map_or(300, usize::from);
    for number in 0..bench.size {
        // No two are equal, so none can share what another has parsed.
        let packed = extremes::gzip(&extremes::config_maps(objects, NEAR_THE_LIMIT / objects - number));
        arena.hub.apply_secret(NS, &workload::name(number), &[("all.yaml.gz", packed)]).await;
    }
    let mut controller = prepare(bench, arena, &[&arena.target], workload::name).await?;
    apply(bench, &mut controller).await?;
    finish(bench, &mut controller, 512.0).await
}

/// Each cluster is a registration of one of the servers, with a namespace of its own there.
async fn prepare(
    bench: &Bench<'_>,
    arena: &Arena,
    servers: &[&ControlPlane],
    secret: fn(usize) -> String,
) -> Result<Controller> {
    let controller = fitout::prepare(bench, arena).await?;
    let kubeconfigs = join_all(servers.iter().map(|server| controller.kubeconfig_for(server))).await;
    let register = async |number| {
        let (name, at) = (workload::name(number), number % servers.len());
        tokio::join!(arena.hub.register_target(NS, &name, &kubeconfigs[at]), servers[at].create_namespace(&name));
        arena.hub.apply(NS, resource(&name, &name, &name, json!({"secretRefs": [{"name": secret(number)}]}))).await;
    };
    stream::iter(0..bench.size).for_each_concurrent(IN_PARALLEL, register).await;
    Ok(controller)
}

async fn apply(bench: &Bench<'_>, controller: &mut Controller) -> Result<()> {
    let began = Instant::now();
    controller.restart().await;
    progress("Applying", until_ready(controller, bench.size as f64)).await?;
    bench.record_time(SUBJECT, TIME, began.elapsed());
    Ok(())
}

async fn finish(bench: &Bench<'_>, controller: &mut Controller, most_mib: f64) -> Result<()> {
    bench.record(SUBJECT, MEMORY.always_at_most(most_mib), usage::peak_mib(controller.pid())?);
    controller.terminate().await;
    let began = Instant::now();
    controller.restart().await;
    progress("The restart", until_ready(controller, bench.size as f64)).await?;
    bench.record_time(SUBJECT, RESTART_TIME, began.elapsed());
    bench.record(SUBJECT, RESTART_MEMORY.always_at_most(most_mib), usage::peak_mib(controller.pid())?);
    Ok(())
}

/// ConfigMaps with a key for each line of `line` bytes. An edit changes the first.
fn manifests(objects: usize, line: usize, edit: &str) -> String {
    const HEAD: usize = 100;
    let lines = (MANIFESTS / objects).saturating_sub(HEAD) / line;
    let data = String::from_iter((0..lines).map(|key| format!("  key-{key:05}: {}\n", "x".repeat(line - 14))));
    let map = |number| {
        let edit = if number == 0 { edit } else { "never" };
        let metadata = format!("{{name: map-{number:05}, labels: {{edit: {edit}}}}}");
        format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {metadata}\ndata:\n{data}")
    };
    (0..objects).map(map).collect()
}
