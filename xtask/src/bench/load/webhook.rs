//! Drift in one namespace, while sets for another wait for a webhook that never answers.

use std::net::{SocketAddr, TcpListener};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fitout_testkit::{Cluster, TIMEOUT, json};
use futures::TryStreamExt;

use super::{SUBJECT, config_map, resource, until_ready};
use crate::bench::arena::Arena;
use crate::bench::results::{Metric, Unit};
use crate::bench::workload::{self, NS};
use crate::bench::{Bench, Benchmark, fitout};

pub const BENCHMARK: Benchmark = Benchmark {
    name: "webhook",
    title: "drift, while other sets on its cluster are behind a webhook that hangs",
    binaries: Some(&[fitout::BINARY]),
    programs: &[],
    size: Some((100, "sets behind it")),
    rounds: 1,
    run: |bench| Box::pin(bench.each_round(trial)),
};

const DRIFT: Metric = Metric::new("drift undone after", Unit::Milliseconds).always_at_most(1_000.0);
const GUARDED: &str = "guarded";
/// Together they outlast the webhook's time-out of ten seconds, and so meet its retries too.
const DRIFTS: usize = 12;
const BETWEEN_DRIFTS: Duration = Duration::from_secs(1);

async fn trial(bench: &Bench<'_>) -> Result<()> {
    let arena @ Arena { hub, target, .. } = &Arena::start(bench).await?;
    let mut controller = fitout::prepare(bench, arena).await?;
    controller.register_target("east", target).await;
    let set = |name: String, namespace| resource(&name, "east", namespace, json!({"objects": [config_map(&name)]}));
    workload::apply_all(hub, (0..DRIFTS).map(|number| set(workload::name(number), NS))).await?;
    controller.restart().await;
    until_ready(&controller, DRIFTS as f64).await?;

    let silent = TcpListener::bind("127.0.0.1:0")?;
    guard(target, silent.local_addr()?).await;
    workload::apply_all(hub, (0..bench.size).map(|number| set(format!("stuck-{number}"), GUARDED))).await?;
    let [_, example, ..] = workload::app(NS, 0);
    let mut changes = workload::watch(target, &example).await?;
    for name in (0..DRIFTS).map(workload::name) {
        tokio::time::sleep(BETWEEN_DRIFTS).await;
        let began = Instant::now();
        target.patch("ConfigMap", NS, &name, json!({"data": {"level": "drifted"}})).await;
        let mut undone = (&mut changes).try_filter(|map| std::future::ready(map["data"] == example["data"]));
        let undone = tokio::time::timeout(TIMEOUT, undone.try_next()).await.unwrap_or(Ok(None))?;
        undone.with_context(|| format!("the drift of {name} was not undone"))?;
        bench.record_time(SUBJECT, DRIFT, began.elapsed());
    }
    let passed = target.names("ConfigMap", GUARDED).await.len();
    ensure!(passed < bench.size, "the webhook held up no set");
    Ok(())
}

async fn guard(target: &Cluster, address: SocketAddr) {
    let webhook = json!({
        "name": "silent.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"url": format!("https://{address}/")},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": GUARDED}},
        "rules": [{"operations": ["*"], "apiGroups": [""], "apiVersions": ["*"], "resources": ["configmaps"]}],
    });
    let configuration = json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": "silent"},
        "webhooks": [webhook],
    });
    target.apply("", configuration).await;
    target.create_namespace(GUARDED).await;
}
