//! A controller, an `EventLogger` and its agent, in a namespace of their own on both clusters.

use std::path::Path;

use fitout_testkit::{
    Cluster, Controller, ControllerBuilder, Pod, Proxy, Request, Value, eventually, hub, json, target,
};
use futures::{StreamExt, stream};

pub const BINARY: &str = env!("CARGO_BIN_EXE_fitout-event-logger");
pub const KIND: &str = "EventLogger";
pub const NAME: &str = "logs";
pub const CHECKPOINT: &str = "logs-checkpoint";

pub struct Fixture {
    pub hub: &'static Cluster,
    pub east: &'static Cluster,
    pub ns: &'static str,
    /// The controller and the agent reach `east` through it.
    pub proxy: Proxy,
    pub controller: Controller,
}

impl Fixture {
    /// With an `EventLogger` for the test's namespace on `east`.
    pub async fn new(prefix: &str) -> Self {
        let fixture = Self::without_logger(prefix, |builder| builder).await;
        fixture.apply(json!({"clusterRef": {"name": "east"}, "namespaces": [fixture.ns]})).await;
        fixture
    }

    pub async fn without_logger(prefix: &str, configure: impl FnOnce(ControllerBuilder) -> ControllerBuilder) -> Self {
        let (hub, east) = tokio::join!(hub(), target());
        let ns = hub.namespace(prefix).await;
        east.create_namespace(ns).await;
        let controller = configure(Controller::builder(BINARY, hub, ns)).start().await;
        let proxy = Proxy::start(east).await;
        controller.register_target_via("east", &proxy).await;
        Self { hub, east, ns, proxy, controller }
    }

    /// Applies the `EventLogger`, and waits until it is ready.
    pub async fn apply(&self, spec: Value) -> Value {
        self.hub.apply(self.ns, logger(NAME, spec)).await;
        self.until_ready(NAME).await
    }

    pub async fn until_ready(&self, name: &str) -> Value {
        until_ready(self.hub, self.ns, name).await
    }

    pub async fn agent(&self) -> Pod {
        Pod::start(BINARY, self.hub, self.ns, NAME).await
    }

    /// An agent that has listed, and now watches.
    pub async fn watching_agent(&self) -> Pod {
        let mark = self.proxy.mark();
        let agent = self.agent().await;
        self.proxy.wait_request(mark, |request| watches_events(request) && request.status == Some(200)).await;
        agent
    }

    pub async fn create(&self, name: &str) -> Value {
        self.east.create(self.ns, event(self.ns, name)).await
    }

    /// Events `e0`, `e1` and so on, each with a message of `size` bytes.
    pub async fn create_many(&self, count: usize, size: usize) {
        let create = async |number| {
            let mut event = event(self.ns, &format!("e{number}"));
            event["message"] = json!("x".repeat(size));
            self.east.create(self.ns, event).await;
        };
        stream::iter(0..count).for_each_concurrent(8, create).await;
    }

    pub async fn set_count(&self, name: &str, count: u32) -> Value {
        self.east.patch("Event", self.ns, name, json!({"count": count})).await
    }

    /// An update that is no occurrence.
    pub async fn relabel(&self, name: &str) {
        let labels = json!({"touched": fastrand::u64(..).to_string()});
        self.east.patch("Event", self.ns, name, json!({"metadata": {"labels": labels}})).await;
    }

    /// Every line from here on, in [`brief`]. A last Event, which comes after all that was done before, ends them.
    pub async fn rest(&self, agent: &mut Pod) -> Vec<String> {
        rest(self.east, self.ns, agent).await
    }

    /// Waits until the checkpoint covers this revision of an Event.
    pub async fn wait_checkpoint(&self, event: &Value) {
        let number = |version: &Value| version.as_str().and_then(|version| version.parse::<u64>().ok());
        let covers = |map: &Value| {
            let index: Value = serde_json::from_str(text(&map["data"]["index.json"])).unwrap_or_default();
            number(&index["streams"][0]["resourceVersion"]) >= number(&event["metadata"]["resourceVersion"])
        };
        self.hub.wait_for("ConfigMap", self.ns, CHECKPOINT, covers).await;
    }

    /// Answers the next watch of Events as a server does whose history has been compacted.
    pub fn expire_next_watch(&self) {
        let status = json!({"kind": "Status", "status": "Failure", "reason": "Expired", "code": 410});
        let notice = json!({"type": "ERROR", "object": status});
        self.proxy.when(watches_events).times(1).answer(200, format!("{notice}\n"));
    }
}

pub async fn until_ready(hub: &Cluster, ns: &str, name: &str) -> Value {
    eventually("the EventLogger to be ready", async || {
        hub.roll_out("Deployment", ns, name).await;
        let logger = hub.wait_exists(KIND, ns, name).await;
        let ready = fitout_testkit::condition(&logger, "Ready");
        let is_ready = ready["status"] == "True" && ready["observedGeneration"] == logger["metadata"]["generation"];
        if is_ready { Ok(logger) } else { Err(logger["status"].to_string()) }
    })
    .await
}

pub async fn rest(cluster: &Cluster, ns: &str, agent: &mut Pod) -> Vec<String> {
    // A list goes by name, so this is last there too.
    let last = format!("zz-{}", fastrand::u64(..));
    cluster.create(ns, event(ns, &last)).await;
    let mut lines = Vec::new();
    loop {
        match brief(&line(agent).await) {
            line if line == format!("{last} 1") => return lines,
            line => lines.push(line),
        }
    }
}

pub fn logger(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "fitout.dev/v1alpha1", "kind": KIND, "metadata": {"name": name}, "spec": spec})
}

pub fn example(file: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(file)).unwrap()
}

/// In the old style, with its name as its reason.
pub fn event(ns: &str, name: &str) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": name},
        "involvedObject": {"kind": "Pod", "namespace": ns, "name": "web"},
        "reason": name,
        "count": 1,
    })
}

pub fn watches_events(request: &Request) -> bool {
    request.is_watch() && request.path.ends_with("/events")
}

pub fn lists_events(request: &Request) -> bool {
    let is_whole = request.header("accept") == Some("application/json");
    is_whole && !request.is_watch() && request.path.ends_with("/events")
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub async fn line(agent: &mut Pod) -> Value {
    let line = agent.next_line().await.expect("the agent has ended");
    serde_json::from_str(&line).unwrap_or_else(|error| panic!("{error}: {line}"))
}

/// A line's reason and count.
pub fn brief(line: &Value) -> String {
    format!("{} {}", text(&line["reason"]), line["count"])
}

pub async fn briefs(agent: &mut Pod, count: usize) -> Vec<String> {
    let mut lines = Vec::new();
    while lines.len() < count {
        lines.push(brief(&line(agent).await));
    }
    lines
}

/// Stops it with SIGTERM, and returns the lines that were not read yet.
pub async fn terminate(agent: &mut Pod) -> Vec<String> {
    assert!(agent.process().terminate().await.success());
    let mut lines = Vec::new();
    while let Some(line) = agent.next_line().await {
        lines.push(brief(&serde_json::from_str(&line).unwrap()));
    }
    lines
}

/// Asserts that these are the lines of [`Fixture::create_many`], each once.
#[track_caller]
pub fn assert_each_once(mut lines: Vec<String>, count: usize) {
    let mut expected: Vec<String> = (0..count).map(|number| format!("e{number} 1")).collect();
    expected.sort();
    lines.sort();
    assert_eq!(lines, expected);
}

pub const NOTHING: [&str; 0] = [];
