//! A real Prometheus, which scrapes running controllers and evaluates the alerts of their charts.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::process::Command;

use fitout_testkit::{
    Cluster, Controller, Kubeconfig, Port, Process, Value, eventually, json, programs, scratch_dir, target, yaml,
};
use regex::Regex;
use tempfile::TempDir;

use crate::workspace::{controllers, files, items, of_kind, read, render, root, rules, text};

/// Between them they have every series of the SDK. Only the last has a credential.
const ALWAYS_RUN: [&str; 3] = ["cluster", "managed-resource", "metrics-server"];

struct Prometheus {
    client: reqwest::Client,
    process: Process,
    port: Port,
    _folder: TempDir,
}

impl Prometheus {
    /// Scrapes and labels each controller as the chart's ServiceMonitor asks.
    async fn start(objects: &[Value], running: &[(String, Controller)], agent: &Port) -> Self {
        let (folder, port, mut jobs) = (scratch_dir(), Port::reserve(), Vec::new());
        for (name, controller) in running {
            let name = format!("fitout-{name}");
            let own = |kind| of_kind(objects, kind).into_iter().find(|it| it["metadata"]["name"] == name).unwrap();
            let (monitor, pod) = (&own("ServiceMonitor")["spec"], &own("Deployment")["spec"]["template"]["metadata"]);
            let mut labels = json!({"namespace": "platform"});
            for label in items(&monitor["podTargetLabels"]).iter().map(text) {
                labels[label.replace(['.', '/'], "_")] = pod["labels"][label].clone();
            }
            jobs.push(json!({
                "job_name": name,
                "honor_labels": monitor["endpoints"][0]["honorLabels"],
                "static_configs": [{"targets": [controller.address().await], "labels": labels}],
            }));
            fs::write(folder.path().join(format!("{name}.rules")), own("PrometheusRule")["spec"].to_string()).unwrap();
        }
        let labels = json!({"namespace": "platform", "app_kubernetes_io_instance": "logs"});
        let agent = json!({"targets": [agent.address()], "labels": labels});
        jobs.push(json!({"job_name": "agent", "honor_labels": true, "static_configs": [agent]}));
        let global = json!({"scrape_interval": "2s", "evaluation_interval": "1s"});
        let config = json!({"global": global, "rule_files": ["*.rules"], "scrape_configs": jobs});
        fs::write(folder.path().join("prometheus.yml"), config.to_string()).unwrap();
        let mut command = Command::new(programs::find("prometheus"));
        command
            .env_clear()
            .current_dir(folder.path())
            .args(["--config.file=prometheus.yml", "--storage.tsdb.path=data"]);
        let process = Process::spawn(command.arg(format!("--web.listen-address={}", port.address())));
        #[allow(deprecated, reason = "the client needs a provider, and speaks no TLS here")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        Self { client: reqwest::Client::builder().no_proxy().build().unwrap(), process, port, _folder: folder }
    }

    /// The labels of each series in the result. Panics if the query is refused.
    async fn query(&self, query: &str) -> Vec<Value> {
        let answer: Value = eventually("Prometheus to answer", async || {
            self.process.assert_running();
            let request = self.client.get(format!("http://{}/api/v1/query", self.port.address()));
            request.query(&[("query", query)]).send().await?.json().await
        })
        .await;
        assert_eq!(answer["status"], "success", "{query}: {answer}");
        items(&answer["data"]["result"]).iter().map(|series| series["metric"].clone()).collect()
    }

    async fn wait_series(&self, query: &str) -> Vec<Value> {
        eventually(query, async || Some(self.query(query).await).filter(|series| !series.is_empty())).await
    }

    /// Every metric that `query` names exists, and every label that it matches or groups by is on one of them.
    async fn assert_grounded(&self, query: &str) {
        let mut known = BTreeSet::from(["job".to_owned()]);
        for metric in Regex::new(r"fitout_\w+").unwrap().find_iter(query) {
            let series = self.wait_series(metric.as_str()).await;
            known.extend(series.iter().flat_map(|labels| labels.as_object().unwrap().keys().cloned()));
        }
        let uses = Regex::new(r#"(\w+)(?:=|!=|=~|!~)"|\b(?:by|on|without|ignoring) ?\(([^)]+)\)"#).unwrap();
        for (_, [labels]) in uses.captures_iter(query).map(|found| found.extract()) {
            for label in labels.split(',').map(str::trim) {
                assert!(known.contains(label), "no series has the label {label} of: {query}");
            }
        }
        self.query(query).await;
    }
}

fn object(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "fitout.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// Objects in each state, on a cluster that answers and on one that does not.
async fn populate(hub: &Cluster, ns: &str, dead: &Port) {
    hub.register_target(ns, "east", hub.kubeconfig()).await;
    hub.register_target(ns, "dead", Kubeconfig { server: format!("https://{}", dead.address()), ..hub.kubeconfig() })
        .await;
    let on_east = ["ready", "held", "suspended"].map(|name| (name, "east"));
    for (name, cluster) in on_east.into_iter().chain([("cut-off", "dead"), ("lost", "nowhere")]) {
        let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}});
        let spec = json!({"clusterRef": {"name": cluster}, "targetNamespace": ns, "objects": [map]});
        hub.apply(ns, object("ManagedResource", name, spec)).await;
    }
    hub.apply(ns, object("MetricsServer", "no-pods", json!({}))).await;
    hub.wait_ready("ManagedResource", ns, "held").await;
    hub.patch("ManagedResource", ns, "held", json!({"spec": {"objects": []}})).await;
    hub.patch("ManagedResource", ns, "suspended", json!({"spec": {"suspend": true}})).await;
}

fn assert_lint_free(metrics: &str) {
    let folder = scratch_dir();
    let file = folder.path().join("metrics");
    fs::write(&file, metrics).unwrap();
    let mut promtool = Command::new(programs::find("promtool"));
    let output = promtool.args(["check", "metrics"]).stdin(File::open(file).unwrap()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[tokio::test]
async fn alerts_and_dashboard_work_on_what_is_scraped_and_series_go_with_their_object() {
    let (hub, dead) = (target().await, Port::reserve());
    let ns = hub.namespace("prometheus").await;
    let has_alerts = |name: &str| root().join(format!("charts/fitout-{name}/files/alerts.yaml")).exists();
    let (mut running, mut values) = (Vec::new(), json!({}));
    for name in controllers() {
        values[&name] = json!({"serviceMonitor": {"enabled": true}, "prometheusRule": {"enabled": true}});
        if ALWAYS_RUN.contains(&&*name) || has_alerts(&name) {
            let controller = Controller::start(programs::workspace_binary(&format!("fitout-{name}")), hub, ns).await;
            running.push((name, controller));
        }
    }
    let objects = render("fitout", "fitout", values).await;
    let (port, mut agent) = (Port::reserve(), hub.command(programs::workspace_binary("fitout-event-logger")));
    let _agent = Process::spawn(agent.args(["agent", "--hub-namespaces", ns, "--listen", &port.address().to_string()]));
    let prometheus = Prometheus::start(&objects, &running, &port).await;
    populate(hub, ns, &dead).await;

    // One alert for each cause: none for the object on the dead cluster, nor for the suspended one.
    let expected = [
        "FitoutClusterUnreachable dead",
        "FitoutObjectNotReady no-pods",
        "FitoutObjectStalled lost",
        "FitoutPruneHeld held",
    ];
    eventually("exactly the expected alerts", async || {
        let show = |it: &Value| {
            format!("{} {}", text(&it["alertname"]), it["name"].as_str().or(it["cluster"].as_str()).unwrap_or_default())
        };
        let alerts = BTreeSet::from_iter(prometheus.query("ALERTS").await.iter().map(show));
        if alerts.iter().eq(expected) { Ok(()) } else { Err(alerts) }
    })
    .await;

    // A controller's own series may need an object of its kind.
    let (outside, nowhere) =
        (Regex::new(r"https://[\w.-]*example[\w.:]*").unwrap(), format!("https://{}", dead.address()));
    for (name, _) in running.iter().filter(|(name, _)| has_alerts(name)) {
        let folder = root().join(format!("controllers/{name}/examples"));
        // A folder within holds something else, such as a chart.
        for example in files(&folder, ".yaml").into_iter().filter(|file| file.parent() == Some(&folder)) {
            hub.apply(ns, outside.replace_all(&read(example), &nowhere).into_owned()).await;
        }
    }
    let installed = of_kind(&objects, "PrometheusRule").into_iter().flat_map(|it| rules(&it["spec"]));
    for rule in installed {
        prometheus.assert_grounded(text(&rule["expr"])).await;
    }
    let dashboard = yaml(text(&of_kind(&objects, "ConfigMap")[0]["data"]["fitout.json"]));
    let queries = items(&dashboard["panels"]).iter().flat_map(|panel| items(&panel["targets"]));
    let queries = Vec::from_iter(queries.map(|query| text(&query["expr"])));
    assert!(queries.len() > 10);
    for query in queries {
        let query = query.replace("$__rate_interval", "1m").replace("$controller", ".*").replace("$namespace", ns);
        prometheus.assert_grounded(&query).await;
        prometheus.wait_series(&query).await;
    }
    for variable in items(&dashboard["templating"]["list"]).iter().filter(|variable| variable["type"] == "query") {
        let arguments = text(&variable["query"]).strip_prefix("label_values(").and_then(|it| it.strip_suffix(')'));
        let (metric, label) = arguments.unwrap().split_once(", ").unwrap();
        prometheus.wait_series(&format!(r#"{metric}{{{label}!=""}}"#)).await;
    }
    for (_, controller) in &running {
        assert_lint_free(&controller.metrics().await);
    }

    for (kind, name) in [("ManagedResource", "ready"), ("MetricsServer", "no-pods")] {
        let series = format!(r#"{{__name__=~"fitout_.+", namespace="{ns}", name="{name}"}}"#);
        prometheus.wait_series(&series).await;
        hub.delete(kind, ns, name).await;
        eventually("its series to go", async || prometheus.query(&series).await.is_empty()).await;
    }
}
