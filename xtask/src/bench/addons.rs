//! Addons against `helm install` of the same releases, and one chart on many clusters.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fitout_testkit::{ChartRepository, Cluster, Controller, json, programs, run as run_program, scratch_dir};
use futures::{StreamExt, TryStreamExt, stream};

use super::arena::Arena;
use super::log::Log;
use super::results::{Metric, Unit};
use super::workload::{self, IN_PARALLEL, NS};
use super::{Bench, Benchmark, fitout, usage};
use crate::cargo;
use crate::programs::pins::HELM;
use crate::stage::progress;

const BINARY: &str = "fitout-addon";

pub const BENCHMARK: Benchmark = Benchmark {
    name: "addons",
    title: "Addons against `helm install` on all cores, and one chart on half as many clusters",
    binaries: Some(&[BINARY, fitout::BINARY]),
    programs: &[HELM],
    size: Some((200, "releases")),
    rounds: 3,
    run: |bench| Box::pin(run(bench)),
};

const TIME: Metric = Metric::new("time to install all", Unit::Seconds);
const OVER_HELM: Metric = Metric::new("time over Helm's", Unit::Ratio).median_at_most(1.0);
const DOWNLOADS: Metric = Metric::new("downloads of the chart", Unit::Count).always_at_most(1.0);
const MEMORY: Metric = Metric::new("peak memory, without Helm", Unit::Mebibytes).always_at_most(64.0);
const RESTART: Metric = Metric::new("time to check all after a restart", Unit::Seconds);
const RERENDERED: Metric = Metric::new("runs of Helm after a restart", Unit::Count).always_at_most(0.0);

async fn run(bench: &Bench<'_>) -> Result<()> {
    for round in 0..bench.rounds {
        let both = async {
            // Each goes first in every other round.
            if round % 2 == 0 {
                let helm = with_helm(bench).await?;
                anyhow::Ok((with_addons(bench, "fitout", bench.size, 1).await?, helm))
            } else {
                Ok((with_addons(bench, "fitout", bench.size, 1).await?, with_helm(bench).await?))
            }
        };
        let (ours, helms) = progress(&bench.round(round), both).await?;
        bench.record("fitout", OVER_HELM, ours.div_duration_f64(helms));
    }
    let clusters = bench.size.div_ceil(2);
    let subject = format!("fitout, {clusters} clusters");
    progress(&subject, with_addons(bench, &subject, clusters, clusters)).await.map(drop)
}

fn chart() -> PathBuf {
    cargo::root().join("controllers/addon/examples/charts/hello")
}

/// Helm is given the chart's folder, and a warm cache of what the server serves.
async fn with_helm(bench: &Bench<'_>) -> Result<Duration> {
    let (arena, home) = (Arena::start(bench).await?, scratch_dir());
    let (_, target) = arena.accounts().await;
    let helm = async |args: &[&str]| {
        let mut command = target.command(programs::find("helm"));
        let output =
            run_program(command.env("HOME", home.path()).args(args).arg(chart()).args(["--namespace", NS])).await;
        ensure!(output.status.success(), "helm {} failed: {}", args.join(" "), output.stderr);
        Ok(())
    };
    helm(&["install", "--dry-run=server", "warm-up"]).await?;
    arena.settle(None).await?;

    let began = Instant::now();
    let installs = stream::iter(0..bench.size).map(async |number| helm(&["install", &workload::name(number)]).await);
    // Twice the cores, because each Helm also waits for the server.
    installs.buffer_unordered(2 * usage::cores()).try_collect::<()>().await?;
    let time = began.elapsed();
    require_installed(&arena.target, bench.size).await?;
    bench.record_time("helm install", TIME, time);
    Ok(time)
}

/// The time runs from the start of the controller, and covers its download of the chart.
async fn with_addons(bench: &Bench<'_>, subject: &str, addons: usize, clusters: usize) -> Result<Duration> {
    let (arena, repository) = (Arena::start(bench).await?, ChartRepository::start_plain().await);
    repository.publish(&chart()).await;
    let builder = Controller::builder(bench.binaries.path(BINARY)?, &arena.hub, NS).without_flag("--watch-namespace");
    let mut controller = builder.flag("--helm-processes", usage::cores()).start().await;
    controller.terminate().await;
    let (kubeconfig, cluster) = (controller.kubeconfig_for(&arena.target).await, |number| format!("target-{number}"));
    let register = async |number| arena.hub.register_target(NS, &cluster(number), &kubeconfig).await;
    stream::iter(0..clusters).for_each_concurrent(IN_PARALLEL, register).await;
    let create = async |number| {
        let spec = json!({
            "clusterRef": {"name": cluster(number % clusters)},
            "targetNamespace": NS,
            "chart": {"repository": repository.url(), "name": "hello", "version": "1.0.0", "insecure": true},
        });
        let metadata = json!({"name": workload::name(number)});
        arena
            .hub
            .apply(
                NS,
                json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "Addon", "metadata": metadata, "spec": spec}),
            )
            .await;
    };
    stream::iter(0..addons).for_each_concurrent(IN_PARALLEL, create).await;
    arena.settle(None).await?;

    let began = Instant::now();
    controller.restart().await;
    Log::of(controller.process())?.until_apps(addons, fitout::SIGNS.line).await?;
    let time = began.elapsed();
    arena.settle(Some(controller.pid())).await?;
    require_installed(&arena.target, addons).await?;
    bench.record_time(subject, TIME, time);
    bench.record(subject, MEMORY, usage::peak_mib(controller.pid())?);

    bench.record_time(subject, RESTART, fitout::restart(&mut controller, addons).await?);
    bench.record(subject, MEMORY, usage::peak_mib(controller.pid())?);
    bench.record(subject, RERENDERED, controller.metric("fitout_addon_renders_total", &[]).await.unwrap_or(f64::NAN));
    bench.record(subject, DOWNLOADS, repository.downloads() as f64);
    Ok(time)
}

async fn require_installed(target: &Cluster, releases: usize) -> Result<()> {
    for kind in ["ServiceAccount", "ConfigMap", "Service", "Deployment"] {
        let found = target.list_labelled(kind, NS, "app.kubernetes.io/managed-by=Helm").await.len();
        ensure!(found == releases, "{found} of {releases} releases have their {kind}");
    }
    Ok(())
}
