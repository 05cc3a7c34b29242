//! What each controller costs when it has nothing to do, and how soon a standby takes over.

use std::time::{Duration, Instant};

use anyhow::Result;
use fitout_testkit::{Controller, Mark, Proxy, Request, Value, condition, eventually};
use futures::future::try_join_all;

use super::log::Log;
use super::results::{Metric, Unit};
use super::{Bench, Benchmark, usage};
use crate::controllers::program;
use crate::programs::pins::HELM;
use crate::stage::{Stage, example, progress, text};

pub const BENCHMARK: Benchmark = Benchmark {
    name: "rest",
    title: "each controller's memory and requests at rest, its writes on restart, and failover",
    binaries: None,
    programs: &[HELM],
    size: None,
    rounds: 3,
    run: |bench| Box::pin(run(bench)),
};

const IDLE_MEMORY: Metric = Metric::new("idle memory", Unit::Mebibytes).always_at_most(15.0);
const MEMORY: Metric = Metric::new("memory", Unit::Mebibytes);
const AT_REST: Metric = Metric::new("requests a minute at rest", Unit::Count).always_at_most(0.0);
const RESTART_WRITES: Metric = Metric::new("writes on restart", Unit::Count).always_at_most(0.0);
const FAILOVER: Metric = Metric::new("failover after SIGTERM", Unit::Milliseconds);

/// A controller that has sent nothing for this long has finished its work.
const SETTLED: Duration = Duration::from_secs(2);
const STARTED: &str = "\"started\"";

type Examples = (&'static str, &'static str, [&'static str; 2]);

/// The controllers that are also measured with objects: their kind, and their examples.
const EXAMPLES: [Examples; 3] = [
    ("cluster", "TargetCluster", ["east.yaml", "west.yaml"]),
    ("managed-resource", "ManagedResource", ["inline.yaml", "from-secret.yaml"]),
    ("metrics-server", "MetricsServer", ["east.yaml", "west.yaml"]),
];

/// A controller in a namespace of its own, whose every request passes a recording proxy.
struct Subject {
    title: String,
    namespace: &'static str,
    controller: Controller,
    /// To the hub, east and west.
    proxies: [Proxy; 3],
    objects: usize,
}

async fn run(bench: &Bench<'_>) -> Result<()> {
    let (stage, names) = (&Stage::start(bench.binaries.clone()).await, &bench.args.controllers);
    let mut subjects = Vec::new();
    for name in names {
        subjects.push(progress(&format!("Starting {name}"), Subject::start(stage, name)).await?);
    }
    for examples @ (name, ..) in EXAMPLES.into_iter().filter(|(name, ..)| names.iter().any(|it| it == name)) {
        let mut subject = Subject::start(stage, name).await?;
        progress(&format!("Applying the examples of {name}"), subject.converge(stage, examples)).await?;
        subjects.push(subject);
    }
    let measuring = try_join_all(subjects.iter_mut().map(|subject| subject.measure(bench)));
    let values = progress("Watching them rest, then restarting them", measuring).await?;
    for (subject, values) in subjects.into_iter().zip(values) {
        values.into_iter().for_each(|(metric, value)| bench.record(&subject.title, metric, value));
    }
    if let Some(name) = names.iter().find(|name| *name == "managed-resource") {
        progress("Stopping leaders", fail_over(bench, stage, name)).await?;
    }
    Ok(())
}

impl Subject {
    async fn start(stage: &Stage, name: &str) -> Result<Self> {
        let (namespace, binary) = (stage.hub.namespace(name).await, program(name));
        let proxies =
            [Proxy::start(&stage.hub).await, Proxy::start(&stage.east).await, Proxy::start(&stage.west).await];
        let builder = Controller::builder(stage.binaries.path(&binary)?, &stage.hub, namespace);
        let as_installed = builder.flag("--leader-elect", true).env("FITOUT_IMAGE", binary);
        let controller = as_installed.via(&proxies[0]).start().await;
        Ok(Self { title: name.into(), namespace, controller, proxies, objects: 0 })
    }

    async fn converge(&mut self, Stage { hub, .. }: &Stage, (name, kind, files): Examples) -> Result<()> {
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
        self.title = format!("{name} with {} objects", self.objects);
        Ok(())
    }

    /// Each round reads the memory and restarts it; the first watches it rest before that.
    async fn measure(&mut self, bench: &Bench<'_>) -> Result<Vec<(Metric, f64)>> {
        let (mut values, window) = (Vec::new(), Duration::from_secs(bench.args.rest.into()));
        self.settle().await;
        if !window.is_zero() {
            let marks = self.marks();
            tokio::time::sleep(window).await;
            values.push((AT_REST, self.count(self.work_since(marks)) * 60.0 / window.as_secs_f64()));
        }
        for _ in 0..bench.rounds {
            let memory = if self.objects == 0 { IDLE_MEMORY } else { MEMORY };
            values.push((memory, usage::resident_mib(self.controller.pid())?));
            let marks = self.marks();
            self.controller.restart().await;
            self.controller.wait_log(STARTED).await;
            self.controller.wait_metric("fitout_reconciles_total", &[], |count| count >= self.objects as f64).await;
            self.settle().await;
            values.push((RESTART_WRITES, self.count(self.work_since(marks).into_iter().filter(Request::is_write))));
        }
        Ok(values)
    }

    /// There should be none, so each is shown.
    fn count(&self, requests: impl IntoIterator<Item = Request>) -> f64 {
        requests.into_iter().inspect(|request| eprintln!("  {} sent {request:?}", self.title)).count() as f64
    }

    async fn settle(&self) {
        eventually(&format!("{} to fall silent", self.title), async || {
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
        let requests = self.proxies.iter().zip(marks).flat_map(|(proxy, mark)| proxy.requests_since(mark));
        requests.filter(Request::is_work).collect()
    }
}

/// Times each from sending the leader SIGTERM until the standby has begun to reconcile.
async fn fail_over(bench: &Bench<'_>, Stage { hub, binaries, .. }: &Stage, name: &str) -> Result<()> {
    let (binary, namespace) = (binaries.path(&program(name))?, hub.namespace("failover").await);
    let replica = || Controller::builder(binary, hub, namespace).flag("--leader-elect", true).start();
    let mut leader = replica().await;
    leader.wait_log(STARTED).await;
    for _ in 0..bench.rounds {
        let standby = replica().await;
        standby.wait_log("standing by").await;
        let (mut log, began) = (Log::of(standby.process())?, Instant::now());
        let (_, time) = tokio::join!(leader.terminate(), async { log.until(STARTED).await.map(|()| began.elapsed()) });
        bench.record_time(name, FAILOVER, time?);
        leader = standby;
    }
    Ok(())
}
