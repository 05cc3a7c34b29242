//! What a controller costs when it has nothing to do, and how soon it undoes drift.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use fitout_testkit::{Controller, Mark, Proxy, Request, TIMEOUT, Value, condition, eventually, json};
use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt};
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, WatchEvent, WatchParams};

use super::{Bench, Benchmark, median_and_worst, resident_mib};
use crate::programs::pins::HELM;
use crate::stage::{Stage, example, progress, say, table, text};

pub const BENCHMARK: Benchmark = Benchmark {
    name: "rest",
    title: "memory and requests at rest, writes on restart, and the time to undo drift and to fail over",
    binaries: None,
    programs: &[HELM],
    size: (20, "drifts"),
    run: |bench| Box::pin(run(bench)),
};

const FAILOVERS: usize = 5;
const WINDOW: Duration = Duration::from_secs(30);
/// A controller that has sent nothing for this long has finished its work.
const SETTLED: Duration = Duration::from_secs(3);

/// The controllers that are also measured with objects: their kind, and their examples.
const EXAMPLES: [(&str, &str, [&str; 2]); 3] = [
    ("cluster", "TargetCluster", ["east.yaml", "west.yaml"]),
    ("managed-resource", "ManagedResource", ["inline.yaml", "from-secret.yaml"]),
    ("metrics-server", "MetricsServer", ["east.yaml", "west.yaml"]),
];

/// A controller in a namespace of its own, whose every request passes a recording proxy.
struct Subject<'a> {
    name: &'a str,
    namespace: &'static str,
    controller: Controller,
    /// To the hub, east and west.
    proxies: [Proxy; 3],
    objects: usize,
}

async fn run(bench: &Bench) -> Result<()> {
    let stage = Stage::start(bench.binaries.clone()).await;
    let mut subjects = Vec::new();
    for binary in &bench.controllers {
        subjects.push(progress(&format!("Starting {binary}"), Subject::start(&stage, binary)).await?);
    }
    let measuring = try_join_all(subjects.iter_mut().map(Subject::measure));
    let mut rows = progress("Watching them rest with no objects, then restarting them", measuring).await?;

    subjects.retain(|subject| EXAMPLES.iter().any(|(name, ..)| *name == subject.name));
    let applying = try_join_all(subjects.iter_mut().map(|subject| subject.converge_examples(&stage)));
    progress("Applying the examples", applying).await?;
    let measuring = try_join_all(subjects.iter_mut().map(Subject::measure));
    rows.extend(progress("Watching them rest with their examples, then restarting them", measuring).await?);
    rows.sort();
    let requests = format!("Requests in {} s", WINDOW.as_secs());
    table(["Controller", "Objects", "Resident memory", &requests, "Writes on restart"], rows);
    say("Requests leave out watches, the lease and the reachability probe. Writes leave out the lease.");

    if let Some(subject) = subjects.iter().find(|subject| subject.name == "managed-resource") {
        let times = progress("Making drift", drift(&stage, subject.namespace, bench.size)).await?;
        let (median, worst) = median_and_worst(times)?;
        let row = [bench.size.to_string(), format!("{median:.1?}"), format!("{worst:.1?}")];
        table(["Drifts undone", "Median", "Worst"], [row]);
        say("Each is timed from sending the change until a watch shows the value restored.");

        subject.controller.terminate().await;
        let (median, worst) = median_and_worst(progress("Stopping leaders", fail_over(&stage, subject)).await?)?;
        table(
            ["Failovers", "Median", "Worst"],
            [[FAILOVERS.to_string(), format!("{median:.1?}"), format!("{worst:.1?}")]],
        );
        say("Each is timed from sending the leader SIGTERM until the standby has begun to reconcile.");
    }
    Ok(())
}

impl<'a> Subject<'a> {
    async fn start(stage: &Stage, binary: &'a str) -> Result<Self> {
        let name = binary.trim_start_matches("fitout-");
        let namespace = stage.hub.namespace(name).await;
        let proxies =
            [Proxy::start(&stage.hub).await, Proxy::start(&stage.east).await, Proxy::start(&stage.west).await];
        let builder = Controller::builder(stage.binaries.path(binary)?, &stage.hub, namespace);
        let as_installed = builder.flag("--leader-elect", true).env("FITOUT_IMAGE", binary);
        Ok(Self { name, namespace, controller: as_installed.via(&proxies[0]).start().await, proxies, objects: 0 })
    }

    async fn converge_examples(&mut self, Stage { hub, .. }: &Stage) -> Result<()> {
        let Some((name, kind, files)) = EXAMPLES.into_iter().find(|(name, ..)| *name == self.name) else {
            bail!("{} has no examples to measure", self.name)
        };
        for (target, proxy) in ["east", "west"].into_iter().zip(&self.proxies[1..]) {
            self.controller.register_target_via(target, proxy).await;
        }
        for file in files {
            hub.apply(self.namespace, example(name, file)?).await;
        }
        // With no nodes, waiting for pods is as far as a workload gets.
        let has_converged = |object: &Value| {
            let ready = condition(object, "Ready");
            ready["status"] == "True" || text(ready, "/message").contains("waiting for pods")
        };
        for object in hub.names(kind, self.namespace).await {
            hub.wait_for(kind, self.namespace, &object, has_converged).await;
            self.objects += 1;
        }
        Ok(())
    }

    async fn measure(&mut self) -> Result<[String; 5]> {
        self.settle().await;
        let marks = self.marks();
        tokio::time::sleep(WINDOW).await;
        let (memory, requests) = (resident_mib(self.controller.pid())?, self.work_since(marks));

        let marks = self.marks();
        self.controller.restart().await;
        self.controller.wait_log("\"started\"").await;
        self.controller.wait_metric("fitout_reconciles_total", &[], |count| count >= self.objects as f64).await;
        self.settle().await;
        let writes: Vec<Request> = self.work_since(marks).into_iter().filter(Request::is_write).collect();
        for request in requests.iter().chain(&writes) {
            eprintln!("  {} sent {request:?}", self.name);
        }
        let [objects, requests, writes] = [self.objects, requests.len(), writes.len()].map(|count| count.to_string());
        Ok([self.name.into(), objects, format!("{memory:.1} MiB"), requests, writes])
    }

    async fn settle(&self) {
        eventually(&format!("{} to fall silent", self.name), async || {
            let marks = self.marks();
            tokio::time::sleep(SETTLED).await;
            let work = self.work_since(marks);
            if work.is_empty() { Ok(()) } else { Err(work) }
        })
        .await;
    }

    fn marks(&self) -> [Mark; 3] {
        self.proxies.each_ref().map(Proxy::mark)
    }

    fn work_since(&self, marks: [Mark; 3]) -> Vec<Request> {
        let is_probe = |request: &Request| matches!(&*request.path, "/version" | "/api/v1/namespaces/kube-system");
        let requests = self.proxies.iter().zip(marks).flat_map(|(proxy, mark)| proxy.requests_since(mark));
        requests.filter(|request| !(request.is_watch() || request.is_lease() || is_probe(request))).collect()
    }
}

/// Changes each of `count` ConfigMaps once, because a second change of one would count as a fight and be slowed.
async fn drift(Stage { hub, east, .. }: &Stage, namespace: &str, count: usize) -> Result<Vec<Duration>> {
    let names: Vec<String> = (0..count).map(|number| format!("map-{number}")).collect();
    let map = |name| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"state": "wanted"}});
    let objects: Vec<Value> = names.iter().map(map).collect();
    east.create_namespace(namespace).await;
    let resource = json!({
        "apiVersion": "fitout.dev/v1alpha1",
        "kind": "ManagedResource",
        "metadata": {"name": "drift"},
        "spec": {"clusterRef": {"name": "east"}, "targetNamespace": namespace, "objects": objects},
    });
    hub.apply(namespace, resource).await;
    hub.wait_ready("ManagedResource", namespace, "drift").await;

    let kind = ApiResource::from_gvk(&GroupVersionKind::gvk("", "v1", "ConfigMap"));
    let maps = Api::<DynamicObject>::namespaced_with(east.client(), namespace, &kind);
    let mut times = Vec::new();
    for name in &names {
        let revision = text(&east.wait_exists("ConfigMap", namespace, name).await, "/metadata/resourceVersion");
        let events = maps.watch(&WatchParams::default().fields(&format!("metadata.name={name}")), &revision).await?;
        let mut repairs = events.boxed().try_filter(|event| {
            std::future::ready(matches!(event, WatchEvent::Modified(map) if map.data["data"]["state"] == "wanted"))
        });
        let began = Instant::now();
        east.patch("ConfigMap", namespace, name, json!({"data": {"state": "drifted"}})).await;
        let repair = tokio::time::timeout(TIMEOUT, repairs.try_next()).await.unwrap_or(Ok(None))?;
        ensure!(repair.is_some(), "the watch on ConfigMap {name} ended, or ran {TIMEOUT:?}, without showing a repair");
        times.push(began.elapsed());
    }
    Ok(times)
}

async fn fail_over(stage: &Stage, subject: &Subject<'_>) -> Result<Vec<Duration>> {
    let binary = stage.binaries.path(&format!("fitout-{}", subject.name))?;
    let replica = || Controller::builder(binary, &stage.hub, subject.namespace).flag("--leader-elect", true).start();
    let (mut leader, mut times) = (replica().await, Vec::new());
    for _ in 0..FAILOVERS {
        let standby = replica().await;
        let began = Instant::now();
        tokio::join!(leader.terminate(), standby.wait_log("\"started\""));
        times.push(began.elapsed());
        leader = standby;
    }
    Ok(times)
}
