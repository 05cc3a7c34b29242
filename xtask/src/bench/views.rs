//! How `status` and the web page fare with a large fleet. No controller runs: the objects are written with their status.

use std::time::Instant;

use anyhow::{Result, ensure};
use fitout_testkit::{Cluster, ControlPlane, Manifests, Value, json};

use super::results::{Metric, Unit};
use super::workload::{self, NS};
use super::{Bench, Benchmark, fitout, usage};
use crate::stage::{Page, progress};

pub const BENCHMARK: Benchmark = Benchmark {
    name: "views",
    title: "status and the web page, with 10 components on each cluster",
    binaries: Some(&["fitout", "fitout-cluster", "fitout-fleet", fitout::BINARY]),
    programs: &[],
    size: Some((1_000, "clusters")),
    rounds: 3,
    run: |bench| Box::pin(run(bench)),
};

const COMPONENTS: usize = 10;
const STATUS: Metric = Metric::new("time of status --by cluster", Unit::Seconds);
const FIRST: Metric = Metric::new("time from start to the first matrix", Unit::Seconds);
const ANSWER: Metric = Metric::new("time to turn a page", Unit::Milliseconds).median_at_most(100.0);
const CHANGE: Metric = Metric::new("time from a change to the new matrix", Unit::Milliseconds).median_at_most(1_000.0);
const SIZE: Metric = Metric::new("kilobytes in an answer", Unit::Count);
const MEMORY: Metric = Metric::new("peak memory", Unit::Mebibytes);

async fn run(bench: &Bench<'_>) -> Result<()> {
    let hub = &ControlPlane::start().await;
    progress("Writing the fleet", fill(bench, hub)).await?;
    #[allow(deprecated, reason = "the client insists on a provider, although the page is plain HTTP")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::Client::builder().no_proxy().build()?;
    for round in 0..bench.rounds {
        let began = Instant::now();
        let mut status = hub.command(bench.binaries.path("fitout")?);
        let matrix = fitout_testkit::run(status.args(["status", "--by", "cluster"])).await.success();
        bench.record_time("status", STATUS, began.elapsed());
        ensure!(matrix.matches("1.0.0 Ready").count() == bench.size * COMPONENTS, "the matrix is not whole");

        let began = Instant::now();
        let page = Page::serve(bench.binaries, hub).await?;
        let ask = async |query: String| -> Result<Value> {
            Ok(client.get(format!("{}api/view?{query}", page.url)).send().await?.json().await?)
        };
        let until = async |mut answer: Value, is_done: &dyn Fn(&Value) -> bool| -> Result<Value> {
            while !is_done(&answer) {
                answer = ask(format!("after={}", answer["edition"])).await?;
            }
            Ok(answer)
        };
        let answer = until(ask(String::new()).await?, &|answer| answer["loaded"] == true).await?;
        bench.record_time("ui", FIRST, began.elapsed());
        ensure!(answer["content"]["rows"]["total"] == bench.size, "the page lacks clusters");
        bench.record("ui", SIZE, (answer.to_string().len() / 1_000) as f64);

        let began = Instant::now();
        ask("page=1".into()).await?;
        bench.record_time("ui", ANSWER, began.elapsed());

        let (name, began) = (cluster_name(round % bench.size), Instant::now());
        hub.patch("TargetCluster", NS, &name, json!({"spec": {"suspend": true}})).await;
        until(answer, &|answer| answer["content"]["rows"]["items"][0]["state"] == "Suspended").await?;
        bench.record_time("ui", CHANGE, began.elapsed());
        bench.record("ui", MEMORY, usage::peak_mib(page.process.pid())?);
        let restored = json!({"spec": {"suspend": null}, "status": ready("v1.34.0", 2 * (round / bench.size) + 3)});
        hub.patch("TargetCluster", NS, &name, restored).await;
    }
    Ok(())
}

async fn fill(bench: &Bench<'_>, hub: &Cluster) -> Result<()> {
    for binary in ["fitout-cluster", "fitout-fleet", fitout::BINARY] {
        let printed = fitout_testkit::run(hub.command(bench.binaries.path(binary)?).arg("crds")).await.success();
        for mut crd in printed.objects() {
            // Then one request writes an object with its status.
            crd["spec"]["versions"][0]["subresources"] = json!({});
            hub.install_crds(crd).await;
        }
    }
    hub.create_namespace(NS).await;
    let clusters = (0..bench.size).map(|number| {
        let (metadata, spec) =
            (json!({"name": cluster_name(number)}), json!({"kubeconfigSecretRef": {"name": "none"}}));
        object("TargetCluster", metadata, spec, ready("v1.34.0", 1))
    });
    let children = (0..COMPONENTS).flat_map(|component| (0..bench.size).map(move |cluster| child(component, cluster)));
    workload::apply_all(hub, clusters.chain((0..COMPONENTS).map(rollout)).chain(children)).await
}

fn cluster_name(number: usize) -> String {
    format!("cluster-{number:04}")
}

fn rollout(number: usize) -> Value {
    let spec = json!({"clusterSelector": {}, "template": {"kind": "ManagedResource", "spec": {}}});
    let mut status = ready("0123456789", 1);
    status["revision"] = json!("0123456789");
    object("FleetRollout", json!({"name": workload::name(number)}), spec, status)
}

fn child(component: usize, cluster: usize) -> Value {
    let (rollout, cluster) = (workload::name(component), cluster_name(cluster));
    let owner = format!("v1:hub/FleetRollout/{NS}/{rollout}");
    let annotations = json!({"fitout.dev/owner": owner, "fitout.dev/revision": "0123456789"});
    let metadata = json!({"name": format!("{rollout}-{cluster}"), "annotations": annotations});
    object("ManagedResource", metadata, workload::resource(NS, component, &cluster)["spec"].take(), ready("1.0.0", 1))
}

fn object(kind: &str, mut metadata: Value, spec: Value, status: Value) -> Value {
    metadata["namespace"] = json!(NS);
    json!({"apiVersion": "fitout.dev/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec, "status": status})
}

fn ready(version: &str, generation: usize) -> Value {
    let condition = |(kind, status)| {
        json!({
            "type": kind, "status": status, "reason": "Ready", "message": "applied and healthy",
            "observedGeneration": generation, "lastTransitionTime": "2030-01-01T00:00:00Z",
        })
    };
    let conditions = [("Ready", "True"), ("Reconciling", "False"), ("Stalled", "False")].map(condition);
    json!({"observedGeneration": generation, "appliedVersion": version, "conditions": conditions})
}
