//! Roll-outs on a large fleet: one large template, and many small ones with every controller at work.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fitout_testkit::{Cluster, ControlPlane, Controller, TIMEOUT, Value, condition, json};
use futures::{StreamExt, stream};

use super::arena::Arena;
use super::results::{Metric, Unit};
use super::workload::{self, IN_PARALLEL, NS};
use super::{Bench, Benchmark, fitout, usage};
use crate::stage::progress;

const FLEET: &str = "fitout-fleet";
const CLUSTER: &str = "fitout-cluster";

pub const TEMPLATE: Benchmark = Benchmark {
    name: "fleet-template",
    title: "a template of 200 KiB that differs for each cluster: rolled out, changed, and after a restart",
    binaries: Some(&[FLEET, fitout::BINARY]),
    programs: &[],
    size: Some((500, "clusters")),
    rounds: 1,
    run: |bench| Box::pin(bench.each_round(template)),
};

pub const COMPONENTS: Benchmark = Benchmark {
    name: "fleet",
    title: "10 roll-outs of a ManagedResource on each cluster, and then a change of one",
    binaries: Some(&[FLEET, CLUSTER, fitout::BINARY]),
    programs: &[],
    size: Some((1_000, "clusters")),
    rounds: 1,
    run: |bench| Box::pin(bench.each_round(components)),
};

const FIRST: Metric = Metric::new("time for the first roll-out", Unit::Seconds);
const CHANGE: Metric = Metric::new("time for a change", Unit::Seconds);
const MEMORY: Metric = Metric::new("peak memory", Unit::Mebibytes);
const RESTART_MEMORY: Metric = Metric::new("peak memory after a restart", Unit::Mebibytes);

const TEMPLATE_BYTES: usize = 200 << 10;
const ROLLOUTS: usize = 10;

/// No controller runs for the children: their status is written for them.
async fn template(bench: &Bench<'_>) -> Result<()> {
    let hub = &ControlPlane::start().await;
    let crds = fitout_testkit::run(hub.command(bench.binaries.path(fitout::BINARY)?).arg("crds")).await.success();
    hub.install_crds(crds).await;
    hub.create_namespace(NS).await;
    let mut fleet = Controller::start(bench.binaries.path(FLEET)?, hub, NS).await;
    let spec = json!({"kubeconfigSecretRef": {"name": "none"}});
    workload::apply_all(hub, (0..bench.size).map(|at| object("TargetCluster", &cluster(at), &spec))).await?;
    let name = &workload::name(0);

    let began = Instant::now();
    hub.apply(NS, rollout(name, "first", TEMPLATE_BYTES)).await;
    progress("The first roll-out", until(hub, name, |status| status["updated"] == bench.size)).await?;
    bench.record_time(FLEET, FIRST, began.elapsed());
    let ready = json!({"conditions": [{
        "type": "Ready", "status": "True", "reason": "Ready", "message": "applied and healthy",
        "observedGeneration": 1, "lastTransitionTime": "2030-01-01T00:00:00Z",
    }]});
    let report = async |at| {
        hub.patch_status("ManagedResource", NS, &format!("{name}-{}", cluster(at)), ready.clone()).await;
    };
    stream::iter(0..bench.size).for_each_concurrent(IN_PARALLEL, report).await;
    progress("The children's status", until(hub, name, |status| has_passed(status, 1))).await?;

    let began = Instant::now();
    hub.apply(NS, rollout(name, "second", TEMPLATE_BYTES)).await;
    let is_written = |status: &Value| is_at(status, 2) && status["updated"] == bench.size;
    progress("The change", until(hub, name, is_written)).await?;
    bench.record_time(FLEET, CHANGE, began.elapsed());
    bench.record(FLEET, MEMORY.always_at_most(128.0), usage::peak_mib(fleet.pid())?);

    fleet.restart().await;
    fleet.wait_ready().await;
    fleet.wait_metric("fitout_reconciles_total", &[("result", "waiting")], |done| done >= 1.0).await;
    bench.record(FLEET, RESTART_MEMORY.always_at_most(128.0), usage::peak_mib(fleet.pid())?);
    Ok(())
}

/// Each cluster is a registration of the one target.
async fn components(bench: &Bench<'_>) -> Result<()> {
    let Arena { hub, target, .. } = &Arena::start(bench).await?;
    let mut controllers = Vec::new();
    for binary in [fitout::BINARY, CLUSTER, FLEET] {
        controllers.push((binary, Controller::start(bench.binaries.path(binary)?, hub, NS).await));
    }
    let kubeconfig = controllers[0].1.kubeconfig_for(target).await;
    let register = async |at| hub.register_target(NS, &cluster(at), &kubeconfig).await;
    stream::iter(0..bench.size).for_each_concurrent(IN_PARALLEL, register).await;

    let (names, began) = (Vec::from_iter((0..ROLLOUTS).map(workload::name)), Instant::now());
    workload::apply_all(hub, names.iter().map(|name| rollout(name, "first", 0))).await?;
    for name in &names {
        progress(&format!("The roll-out {name}"), until(hub, name, |status| has_passed(status, 1))).await?;
    }
    bench.record_time(FLEET, FIRST, began.elapsed());

    let began = Instant::now();
    workload::apply(&hub.client(), &rollout(&names[0], "second", 0)).await?;
    progress("The change", until(hub, &names[0], |status| has_passed(status, 2))).await?;
    bench.record_time(FLEET, CHANGE, began.elapsed());
    for (binary, controller) in &controllers {
        bench.record(binary, MEMORY.always_at_most(256.0), usage::peak_mib(controller.pid())?);
    }
    let changed = target.list_labelled("ConfigMap", NS, "edit=second").await.len();
    ensure!(changed == bench.size, "the change reached {changed} of {} clusters", bench.size);
    Ok(())
}

fn cluster(number: usize) -> String {
    format!("cluster-{number:04}")
}

fn object(kind: &str, name: &str, spec: &Value) -> Value {
    json!({"apiVersion": "fitout.dev/v1alpha1", "kind": kind, "metadata": {"namespace": NS, "name": name}, "spec": spec})
}

/// One ConfigMap on every cluster, all at once, with this much text in files of a KiB.
fn rollout(name: &str, edit: &str, bytes: usize) -> Value {
    let data = Value::from_iter((0..=bytes >> 10).map(|file| (format!("file-{file}"), "x".repeat(bytes.min(1 << 10)))));
    let metadata = json!({"namespace": NS, "name": format!("{name}-${{cluster.name}}"), "labels": {"edit": edit}});
    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data});
    let spec = json!({
        "clusterSelector": {},
        "template": {"kind": "ManagedResource", "spec": {"objects": [map]}},
        "waves": [{"name": "all", "maxParallel": "100%", "soak": "0s"}],
        "progressDeadline": "1h",
    });
    object("FleetRollout", name, &spec)
}

/// Whether the counts are of the revision with this number. Status takes up a generation before they are.
fn is_at(status: &Value, revision: usize) -> bool {
    status["history"].as_array().is_some_and(|history| history.len() == revision)
}

fn has_passed(status: &Value, revision: usize) -> bool {
    is_at(status, revision) && status["ready"] == status["total"] && status["goodRevision"] == status["revision"]
}

/// Waits for a roll-out's status, for as long as that keeps changing.
async fn until(hub: &Cluster, name: &str, is_done: impl Fn(&Value) -> bool) -> Result<()> {
    let (mut last, mut progressed) = (Value::Null, Instant::now());
    loop {
        let rollout = hub.wait_exists("FleetRollout", NS, name).await;
        if is_done(&rollout["status"]) {
            return Ok(());
        }
        if rollout["status"] != last {
            (last, progressed) = (rollout["status"].clone(), Instant::now());
        }
        let is_stuck = condition(&rollout, "Stalled")["status"] == "True" || progressed.elapsed() > 10 * TIMEOUT;
        ensure!(!is_stuck, "{name} is stuck: {}", condition(&rollout, "Ready"));
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
}
