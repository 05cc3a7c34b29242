//! Many apps on one target, beside the least that the API servers allow.

use std::time::Instant;

use anyhow::{Result, ensure};
use fitout_testkit::{Cluster, ControlPlane, Controller, Value, json, scratch_dir};
use futures::{StreamExt, TryStreamExt, stream};
use kube::core::params::{Patch, PatchParams};

use super::workload::{self, BINARY, IN_PARALLEL, app, apply, apply_all, collection, resource, total};
use super::{Bench, Benchmark};
use crate::programs::pins::KUBECTL;
use crate::stage::{progress, say, table, text};

pub const BENCHMARK: Benchmark = Benchmark {
    name: "apps",
    title: "ManagedResources of four objects each, applied to a second cluster",
    binaries: Some(&[BINARY]),
    programs: &[KUBECTL],
    size: (1_000, "apps"),
    run: |bench| Box::pin(run(bench)),
};

const ROUNDS: usize = 3;
const MEASURES: [&str; 10] = [
    "floor: bare applies, 16 at a time (s)",
    "kubectl apply --server-side (times the floor)",
    "the floor plus three hub writes an app (times the floor)",
    "fitout (times the floor)",
    "fitout (s)",
    "fitout's CPU (s)",
    "fitout's peak memory (MiB)",
    "fitout's requests an app, but for watches",
    "restart until all are checked (s)",
    "writes on restart",
];

async fn run(bench: &Bench) -> Result<()> {
    let mut rounds = Vec::new();
    for round in 1..=ROUNDS {
        rounds.push(progress(&format!("Round {round} of {ROUNDS}, on new control planes"), measure(bench)).await?);
    }
    let row = |(index, measure): (usize, &str)| {
        let mut values: Vec<f64> = rounds.iter().map(|round| round[index]).collect();
        values.sort_by(f64::total_cmp);
        [measure.into(), format!("{:.2}", values[ROUNDS / 2]), format!("{:.2} to {:.2}", values[0], values[ROUNDS - 1])]
    };
    table(["Measure", "Median", "Spread"], MEASURES.into_iter().enumerate().map(row));
    say("The contenders take turns in each round, fitout last, each in a namespace of its own.");
    Ok(())
}

async fn measure(bench: &Bench) -> Result<[f64; MEASURES.len()]> {
    let (hub, target) = tokio::join!(ControlPlane::start(), ControlPlane::start());
    let apps = bench.size;
    for namespace in ["warm-up", "floor", "kubectl", "script", "fitout"] {
        hub.create_namespace(namespace).await;
        target.create_namespace(namespace).await;
    }
    let objects = |namespace| (0..apps).flat_map(move |number| app(namespace, number));
    let resources = |namespace| (0..apps).map(move |number| resource(namespace, number, "east"));
    let mut controller = workload::prepare(bench, &hub, "fitout").await?;
    controller.register_target("east", &target).await;
    apply_all(&target, objects("warm-up").take(400)).await?;

    let floor = timed(apply_all(&target, objects("floor"))).await?;
    let kubectl = kubectl(&target, objects("kubectl").collect()).await?;
    apply_all(&hub, resources("script")).await?;
    let script = timed(script(&hub, &target, resources("script"))).await?;
    hub.client()
        .request_text(
            collection(&resource("script", 0, "")).delete_collection(&Default::default(), &Default::default())?,
        )
        .await?;

    apply_all(&hub, resources("fitout")).await?;
    let fitout = workload::converge(&mut controller, apps).await?.as_secs_f64();
    let (cpu, peak) = (workload::cpu_seconds(controller.pid())?, workload::peak_mib(controller.pid())?);
    let requests = requests(&controller, &["GET", "PATCH", "POST", "PUT", "DELETE"]).await / apps as f64;
    ensure!(target.list("Deployment", "fitout").await.len() == apps, "not every app has arrived");

    controller.terminate().await;
    let restart = timed(async {
        controller.restart().await;
        controller.wait_ready().await;
        workload::until(apps, async || total(&controller, "fitout_reconciles_total", &[]).await as usize).await
    });
    let (restart, writes) = (restart.await?, self::requests(&controller, &["PATCH", "POST", "PUT", "DELETE"]).await);
    Ok([floor, kubectl / floor, script / floor, fitout / floor, fitout, cpu, peak, requests, restart, writes])
}

async fn timed(work: impl Future<Output = Result<()>>) -> Result<f64> {
    let began = Instant::now();
    work.await?;
    Ok(began.elapsed().as_secs_f64())
}

async fn requests(controller: &Controller, verbs: &[&str]) -> f64 {
    let mut sum = 0.0;
    for verb in verbs {
        sum += total(controller, "fitout_api_requests_total", &[("verb", verb)]).await;
    }
    sum
}

async fn kubectl(target: &Cluster, objects: Vec<Value>) -> Result<f64> {
    let folder = scratch_dir();
    let file = folder.path().join("apps.json");
    std::fs::write(&file, json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string())?;
    timed(async {
        let applied = target.try_kubectl(&["apply", "--server-side", "-f", &file.to_string_lossy()]).await;
        ensure!(applied.status.success(), "kubectl failed: {}", applied.stderr);
        Ok(())
    })
    .await
}

/// The writes that no controller with a finalizer, an inventory and a status can do without, and nothing else.
async fn script(hub: &Cluster, target: &Cluster, resources: impl Iterator<Item = Value>) -> Result<()> {
    let (hub, target, parameters) = (&hub.client(), &target.client(), &PatchParams::default());
    let one = |resource: Value| async move {
        let (name, path) = (text(&resource, "/metadata/name"), collection(&resource));
        let label = Patch::Merge(json!({"metadata": {"labels": {"in-place-of": "a-finalizer"}}}));
        let status = |note| {
            path.patch_subresource("status", &name, parameters, &Patch::Merge(json!({"status": {"notes": [note]}})))
        };
        hub.request_text(path.patch(&name, parameters, &label)?).await?;
        hub.request_text(status("recorded")?).await?;
        for object in resource["spec"]["objects"].as_array().into_iter().flatten() {
            apply(target, object).await?;
        }
        hub.request_text(status("applied")?).await?;
        Ok(())
    };
    stream::iter(resources).map(one).buffer_unordered(IN_PARALLEL).try_collect().await
}
