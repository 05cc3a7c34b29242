//! What other people's Secrets and ConfigMaps cost the controllers that watch those kinds.

use anyhow::Result;
use fitout_testkit::{Cluster, Controller, json};
use futures::{StreamExt, TryStreamExt, stream};

use super::arena::Arena;
use super::results::{Metric, Unit, median};
use super::workload::{self, IN_PARALLEL, NS};
use super::{Bench, Benchmark, fitout, usage};
use crate::stage::progress;

pub const BENCHMARK: Benchmark = Benchmark {
    name: "unrelated",
    title: "memory beside other people's Secrets and ConfigMaps",
    binaries: Some(&[fitout::BINARY, CLUSTER]),
    programs: &[],
    size: Some((10_000, "Secrets, and as many ConfigMaps, on each cluster")),
    rounds: 3,
    run: |bench| Box::pin(run(bench)),
};

const CLUSTER: &str = "fitout-cluster";
const ALONE: Metric = Metric::new("peak memory without them", Unit::Mebibytes);
const CROWDED: Metric = Metric::new("peak memory beside them", Unit::Mebibytes);
const ADDED: Metric = Metric::new("memory that they add", Unit::Mebibytes).always_at_most(10.0);

async fn run(bench: &Bench<'_>) -> Result<()> {
    let arena = &Arena::start(bench).await?;
    let mut managed = fitout::prepare(bench, arena).await?;
    managed.register_target("east", &arena.target).await;
    add_app(&arena.hub).await;
    fitout::converge(&mut managed, arena, 1).await?;
    let cluster = Controller::builder(bench.binaries.path(CLUSTER)?, &arena.hub, NS).without_flag("--watch-namespace");
    let mut controllers = [("managed-resource", managed), ("cluster", cluster.start().await)];

    let mut alone = Vec::new();
    for (name, controller) in &mut controllers {
        alone.push(median(&peaks(bench, arena, name, controller, ALONE).await?));
        controller.terminate().await;
    }
    let filling = async { tokio::try_join!(fill(&arena.hub, bench.size), fill(&arena.target, bench.size)) };
    progress("Creating them", filling).await?;
    for ((name, controller), alone) in controllers.iter_mut().zip(alone) {
        for crowded in peaks(bench, arena, name, controller, CROWDED).await? {
            bench.record(name, ADDED, crowded - alone);
        }
    }
    Ok(())
}

/// An app that comes from a Secret and holds one, so that Secrets matter on both clusters.
async fn add_app(hub: &Cluster) {
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"namespace": NS, "name": "token"}});
    hub.apply_secret(NS, "manifests", &[("secret.json", secret.to_string())]).await;
    let mut resource = workload::resource(NS, 0, "east");
    resource["spec"]["secretRefs"] = json!([{"name": "manifests"}]);
    hub.apply(NS, resource).await;
}

/// A round is a new process, for the lists at its start are what would cost most.
async fn peaks(bench: &Bench<'_>, arena: &Arena, name: &str, it: &mut Controller, metric: Metric) -> Result<Vec<f64>> {
    let mut peaks = Vec::new();
    for _ in 0..bench.rounds {
        fitout::restart(it, 1).await?;
        arena.settle(Some(it.pid())).await?;
        let peak = usage::peak_mib(it.pid())?;
        bench.record(name, metric, peak);
        peaks.push(peak);
    }
    Ok(peaks)
}

/// Each holds 1 kB of text, in the app's own namespace.
async fn fill(cluster: &Cluster, count: usize) -> Result<()> {
    let client = &cluster.client();
    let create = async |(kind, number): (&str, usize)| {
        let metadata = json!({"namespace": NS, "name": format!("other-{number}")});
        let object =
            json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, "data": {"key": "A".repeat(1_000)}});
        let request = workload::collection(&object).create(&Default::default(), object.to_string().into())?;
        client.request_text(request).await?;
        Ok(())
    };
    let objects = (0..count).flat_map(|number| [("Secret", number), ("ConfigMap", number)]);
    stream::iter(objects).map(create).buffer_unordered(IN_PARALLEL).try_collect().await
}
