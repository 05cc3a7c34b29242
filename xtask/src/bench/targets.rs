//! Many targets, some of them hanging, on clusters full of other people's objects.

use std::time::{Duration, Instant};

use anyhow::Result;
use fitout_testkit::{Cluster, ControlPlane, Proxy, json};

use super::workload::{self, BINARY, apply_all, resource};
use super::{Bench, Benchmark, median_and_worst, resident_mib};
use crate::stage::{progress, say, table};

pub const BENCHMARK: Benchmark = Benchmark {
    name: "targets",
    title: "one app on each of many targets; then a tenth hanging; then unrelated objects",
    binaries: Some(&[BINARY]),
    programs: &[],
    size: (500, "targets"),
    run: |bench| Box::pin(run(bench)),
};

const NS: &str = "fitout";
const UNRELATED: usize = 10_000;
const EDITS: usize = 20;

async fn run(bench: &Bench) -> Result<()> {
    let (hub, target) = tokio::join!(ControlPlane::start(), ControlPlane::start());
    let (count, hanging, proxy) = (bench.size, bench.size / 10, Proxy::start(&target).await);
    hub.create_namespace(NS).await;
    target.create_namespace(NS).await;
    let mut controller = workload::prepare(bench, &hub, NS).await?;
    let kubeconfig = controller.kubeconfig_for(&target).await;
    for number in 0..count {
        let kubeconfig = if number < hanging { kubeconfig.via(&proxy) } else { kubeconfig.clone() };
        hub.register_target(NS, &format!("target-{number}"), kubeconfig).await;
    }
    apply_all(&hub, (0..count).map(|number| resource(NS, number, &format!("target-{number}")))).await?;
    progress("Applying", workload::converge(&mut controller, count)).await?;
    let mut rows = vec![
        ["peak memory".into(), format!("{:.1} MiB", workload::peak_mib(controller.pid())?)],
        ["connections a target".into(), format!("{:.2}", proxy.open_connections() as f64 / hanging.max(1) as f64)],
    ];

    let healthy = || (hanging..count).rev().take(EDITS);
    let calm = progress("Editing", latency(&hub, &target, healthy(), "calm")).await?;
    proxy.hang();
    for number in 0..hanging {
        edit(&hub, number, "never").await;
    }
    let troubled = progress("Editing while a tenth hang", latency(&hub, &target, healthy(), "troubled")).await?;
    proxy.resume();
    rows.push(["median time for an edit to land".into(), format!("{calm:.1?}")]);
    rows.push([format!("the same while {hanging} targets hang"), format!("{troubled:.1?}")]);
    drop((controller, hub, target));

    let (bare, crowded) = progress("Adding unrelated objects", unrelated(bench)).await?;
    rows.push(["memory with one app".into(), format!("{bare:.1} MiB")]);
    rows.push([
        format!("the same beside {UNRELATED} Secrets and as many ConfigMaps on each cluster"),
        format!("{crowded:.1} MiB"),
    ]);
    table(["Measure", "Result"], rows);
    say("The targets share one API server, so each one's watches carry the objects of them all.");
    Ok(())
}

async fn edit(hub: &Cluster, number: usize, label: &str) {
    hub.patch("ManagedResource", NS, &format!("app-{number}"), json!({"spec": {"injectLabels": {"edit": label}}}))
        .await;
}

async fn latency(hub: &Cluster, target: &Cluster, apps: impl Iterator<Item = usize>, label: &str) -> Result<Duration> {
    let mut times = Vec::new();
    for number in apps {
        let began = Instant::now();
        edit(hub, number, label).await;
        target
            .wait_for("Deployment", NS, &format!("app-{number}"), |it| it["metadata"]["labels"]["edit"] == label)
            .await;
        times.push(began.elapsed());
    }
    Ok(median_and_worst(times)?.0)
}

/// The controller's memory once it has been over its one app, without and with other objects around.
async fn unrelated(bench: &Bench) -> Result<(f64, f64)> {
    let (hub, target) = tokio::join!(ControlPlane::start(), ControlPlane::start());
    hub.create_namespace(NS).await;
    target.create_namespace(NS).await;
    let mut controller = workload::prepare(bench, &hub, NS).await?;
    controller.register_target("east", &target).await;
    hub.apply(NS, resource(NS, 0, "east")).await;
    workload::converge(&mut controller, 1).await?;
    let bare = resident_mib(controller.pid())?;

    controller.terminate().await;
    let object = |kind, number| {
        let metadata = json!({"namespace": NS, "name": format!("other-{number}")});
        json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, "data": {"key": "AAAA".repeat(256)}})
    };
    for cluster in [&hub, &target] {
        apply_all(cluster, (0..UNRELATED).flat_map(|number| [object("Secret", number), object("ConfigMap", number)]))
            .await?;
    }
    controller.restart().await;
    controller.wait_ready().await;
    controller.wait_metric("fitout_reconciles_total", &[], |done| done >= 1.0).await;
    Ok((bare, resident_mib(controller.pid())?))
}
