//! The apps that the benchmarks of `managed-resource` apply, and what they read off the controller.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fitout_testkit::{Cluster, Controller, Value, json};
use futures::{StreamExt, TryStreamExt, stream};
use kube::core::Request;
use kube::core::params::{Patch, PatchParams};

use super::Bench;
use crate::stage::text;

pub const BINARY: &str = "fitout-managed-resource";
pub const IN_PARALLEL: usize = 16;

/// A ServiceAccount, a ConfigMap, a Service, and a Deployment at zero replicas.
pub fn app(namespace: &str, number: usize) -> [Value; 4] {
    let name = format!("app-{number}");
    let (metadata, labels) = (json!({"namespace": namespace, "name": name}), json!({"app": name}));
    let pod = json!({"serviceAccountName": name, "containers": [{"name": "main", "image": "example.com/app:1"}]});
    let deployment = json!({"replicas": 0, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
    [
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}),
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"level": "info"}}),
        json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"selector": labels, "ports": [{"port": 80}]}}),
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": deployment}),
    ]
}

pub fn resource(namespace: &str, number: usize, cluster: &str) -> Value {
    json!({
        "apiVersion": "fitout.dev/v1alpha1",
        "kind": "ManagedResource",
        "metadata": {"namespace": namespace, "name": format!("app-{number}")},
        "spec": {"clusterRef": {"name": cluster}, "objects": app(namespace, number)},
    })
}

/// For kinds whose plural is their name with an s.
pub fn collection(object: &Value) -> Request {
    let (version, kind) = (text(object, "/apiVersion"), text(object, "/kind").to_lowercase());
    let root = if version.contains('/') { "apis" } else { "api" };
    Request::new(format!("/{root}/{version}/namespaces/{}/{kind}s", text(object, "/metadata/namespace")))
}

/// One bare server-side apply.
pub async fn apply(client: &kube::Client, object: &Value) -> Result<()> {
    let (name, parameters) = (text(object, "/metadata/name"), PatchParams::apply("bench"));
    client.request_text(collection(object).patch(&name, &parameters, &Patch::Apply(object))?).await?;
    Ok(())
}

pub async fn apply_all(cluster: &Cluster, objects: impl Iterator<Item = Value>) -> Result<()> {
    let client = &cluster.client();
    let applies = stream::iter(objects).map(|object| async move { apply(client, &object).await });
    applies.buffer_unordered(IN_PARALLEL).try_collect().await
}

/// A controller with its CRDs and RBAC in place, stopped.
pub async fn prepare(bench: &Bench, hub: &Cluster, namespace: &str) -> Result<Controller> {
    let builder = Controller::builder(bench.binaries.path(BINARY)?, hub, namespace);
    let controller = builder.without_flag("--watch-namespace").without_waiting().start().await;
    controller.wait_ready().await;
    controller.terminate().await;
    Ok(controller)
}

/// Starts the controller, and times it until it has applied `apps` apps. With no nodes, each ends waiting for pods.
pub async fn converge(controller: &mut Controller, apps: usize) -> Result<Duration> {
    let began = Instant::now();
    controller.restart().await;
    // The log is the one place to look that costs neither the controller nor a server anything.
    until(apps, async || controller.process().logs().matches("waiting for pods").count()).await?;
    Ok(began.elapsed())
}

/// Waits until a count reaches its goal, for as long as it keeps rising.
pub async fn until(goal: usize, count: impl AsyncFn() -> usize) -> Result<()> {
    let (mut reached, mut since) = (0, Instant::now());
    while reached < goal {
        tokio::time::sleep(Duration::from_micros(50) * u32::try_from((goal - reached).max(200))?).await;
        let now = count().await;
        if now > reached {
            (reached, since) = (now, Instant::now());
        }
        ensure!(since.elapsed() < fitout_testkit::TIMEOUT, "the controller is stuck at {reached} of {goal}");
    }
    Ok(())
}

pub async fn total(controller: &Controller, metric: &str, labels: &[(&str, &str)]) -> f64 {
    controller.metric(metric, labels).await.unwrap_or_default()
}

/// The most memory that a process has had resident, in MiB.
pub fn peak_mib(pid: u32) -> Result<f64> {
    super::memory_mib(pid, "VmHWM:")
}

/// The CPU time that a process has used, in seconds.
pub fn cpu_seconds(pid: u32) -> Result<f64> {
    /// Fixed in the kernel's interface to programs.
    const TICKS_A_SECOND: f64 = 100.0;
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let fields = stat.rsplit_once(") ").context("/proc has an unknown format")?.1.split(' ');
    Ok(fields.skip(11).take(2).filter_map(|ticks| ticks.parse::<f64>().ok()).sum::<f64>() / TICKS_A_SECOND)
}
