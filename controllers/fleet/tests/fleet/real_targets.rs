//! The example, with the real `managed-resource` controller and two real targets.

use std::sync::{Arc, Mutex};

use axum::{Router, body::Bytes, routing::post};
use fitout_testkit::{
    Controller, ControllerBuilder, Proxy, Value, eventually, json, programs::workspace_binary, run, second_target,
    target, yaml,
};
use opentelemetry_proto::tonic::{collector::trace::v1::ExportTraceServiceRequest, trace::v1::Span};
use prost::Message;

use crate::scene::{APP, ROLLOUT, Scene, assert_has, canary, crate_folder, obey_fitout, waves};

const CHILD: &str = "ManagedResource";
const MAP: &str = "fleet-settings";

struct Real {
    scene: Scene,
    east: Proxy,
    west: Proxy,
    _children: Controller,
}

impl Real {
    async fn start(name: &str, configure: impl Fn(ControllerBuilder) -> ControllerBuilder) -> Self {
        let (scene, east, west) = tokio::join!(Scene::with(name, &configure), target(), second_target());
        let children = Controller::builder(workspace_binary("fitout-managed-resource"), scene.hub, scene.ns);
        let children = configure(children).start().await;
        let (east, west) = tokio::join!(Proxy::start(east), Proxy::start(west));
        for (name, proxy, ring) in [("east", &east, "canary"), ("west", &west, "main")] {
            proxy.upstream().create_namespace(scene.ns).await;
            children.register_target_via(name, proxy).await;
            scene.label(name, json!({"tier": "prod", "ring": ring})).await;
        }
        Self { scene, east, west, _children: children }
    }

    /// Applies the example with these waves, and with this merged into its ConfigMap's data.
    async fn apply(&self, waves: &Value, data: Value) {
        let mut rollout = yaml(&std::fs::read_to_string(crate_folder().join("examples/settings.yaml")).unwrap());
        rollout["metadata"]["name"] = json!(APP);
        rollout["spec"]["waves"] = waves.clone();
        let spec = &mut rollout["spec"]["template"]["spec"];
        spec["targetNamespace"] = json!(self.scene.ns);
        json_patch::merge(&mut spec["objects"][0]["data"], &data);
        self.scene.hub.apply(self.scene.ns, rollout).await;
    }

    async fn data(&self, cluster: &Proxy) -> Value {
        cluster.upstream().wait_exists("ConfigMap", self.scene.ns, MAP).await["data"].take()
    }

    async fn child(&self, cluster: &str) -> Value {
        self.scene.hub.wait_exists(CHILD, self.scene.ns, &format!("{APP}-{cluster}")).await["metadata"].take()
    }
}

#[tokio::test]
async fn a_good_change_passes_through_soak_and_approval() {
    let real = Real::start("good", |builder| builder).await;
    let Real { scene, east, west, .. } = &real;
    real.apply(&json!([canary("1s")]), json!({})).await;
    let first = scene.ready().await;
    assert_eq!(real.data(west).await, json!({"cluster": "west", "logLevel": "info"}));

    let mark = west.mark();
    real.apply(&json!([canary("10m"), {"name": "europe", "approval": true}]), json!({"logLevel": "debug"})).await;
    assert_has(&scene.not_ready("Soaking").await, &["wave canary"]);
    assert_eq!(real.data(east).await, json!({"cluster": "east", "logLevel": "debug"}));
    assert_eq!(waves(&scene.status().await), ["canary Soaking 1/1/0/1", "europe Pending 0/0/0/1"]);

    let table = scene.hub.kubectl(&["get", "fleetrollouts", "-n", scene.ns]).await;
    let table = table.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_has(&table, &["WAVE UPDATED READY-CLUSTERS TOTAL", "app False Soaking canary 1 1 2"]);

    scene.set_clock(11);
    let message = scene.not_ready("AwaitingApproval").await;
    // An approval is for one revision.
    scene.annotate("fitout.dev/approve", &format!("europe@{}", first["revision"].as_str().unwrap())).await;
    scene.settle().await;
    assert_eq!(waves(&scene.status().await), ["canary Done 1/1/0/1", "europe AwaitingApproval 0/0/0/1"]);
    west.assert_no_writes_since(mark);

    obey_fitout(scene.hub, &message).await;
    let status = scene.ready().await;
    assert_eq!(real.data(west).await["logLevel"], "debug");
    assert_eq!(waves(&status), ["canary Done 1/1/0/1", "europe Done 1/1/0/1"]);
    assert_eq!(status["goodRevision"], status["revision"]);
    assert_ne!(status["revision"], first["revision"]);
}

#[tokio::test]
async fn a_bad_change_stops_at_the_canary_is_rolled_back_and_is_not_tried_again() {
    let mut real = Real::start("bad", |builder| builder).await;
    let order = json!([canary("1s")]);
    real.apply(&order, json!({})).await;
    let good = real.scene.ready().await["revision"].take();
    let (mark, west_child) = (real.west.mark(), real.child("west").await);

    // The hub cannot tell that no cluster takes such a key.
    real.apply(&order, json!({"logLevel": "debug", "log format": "json"})).await;
    let message = real.scene.not_ready("RolledBack").await;
    assert_has(&message, &["failed at wave canary", "east stalled", "log format", good.as_str().unwrap()]);
    let status = real.scene.status().await;
    assert_eq!(waves(&status), ["canary RolledBack 0/0/1/1", "rest Pending 0/0/0/1"]);
    assert_eq!((&status["goodRevision"], &status["badRevision"]), (&good, &status["revision"]));
    let east_child = real.child("east").await;
    assert_eq!((&east_child["generation"], &east_child["annotations"]["fitout.dev/revision"]), (&json!(3), &good));
    assert_eq!(real.data(&real.east).await, json!({"cluster": "east", "logLevel": "info"}));

    let mut fitout = real.scene.hub.command(workspace_binary("fitout"));
    let shown = run(fitout.args(["status", ROLLOUT, "-n", real.scene.ns])).await.stdout;
    let line = |word: &str| shown.lines().rfind(|line| line.contains(word)).unwrap_or_else(|| panic!("{shown}"));
    assert_has(line("FleetRollout/app"), &["Stalled", "RolledBack"]);
    assert_has(line("canary"), &["RolledBack", "1 failed"]);
    assert_has(line("rest"), &["Pending"]);

    real.scene.lose_status(APP).await;
    assert_eq!(real.scene.not_ready("RolledBack").await, message);
    real.scene.edit(json!({"suspend": true})).await;
    real.scene.not_ready("Suspended").await;
    real.scene.edit(json!({"suspend": null})).await;
    real.scene.set_clock(600);
    real.scene.settle().await;
    assert_eq!(real.child("east").await["generation"], 3);

    real.scene.annotate("fitout.dev/retry", "1").await;
    real.scene.hub.wait_for(CHILD, real.scene.ns, "app-east", |child| child["metadata"]["generation"] == 5).await;
    real.scene.not_ready("RolledBack").await;
    real.scene.hub.patch(ROLLOUT, real.scene.ns, APP, json!({"metadata": {"annotations": null}})).await;
    real.scene.settle().await;
    assert_eq!(real.child("east").await["generation"], 5);

    real.west.assert_no_writes_since(mark);
    assert_eq!(real.child("west").await, west_child);

    real.apply(&order, json!({"logLevel": "debug", "logFormat": "json"})).await;
    assert!(real.scene.ready().await["badRevision"].is_null());
    assert_eq!(real.data(&real.west).await["logFormat"], "json");
}

#[tokio::test]
async fn one_trace_follows_a_change_through_each_child_to_its_target() {
    let (endpoint, spans) = collector().await;
    let real = Real::start("trace", |builder| {
        builder.env("OTEL_EXPORTER_OTLP_ENDPOINT", &endpoint).env("OTEL_BSP_SCHEDULE_DELAY", 100)
    });
    let real = real.await;
    // The soak puts the second wave in a later reconcile.
    real.apply(&json!([canary("1s")]), json!({})).await;
    real.scene.ready().await;

    let mut roots = Vec::new();
    for child in ["app-east", "app-west"] {
        let chain = eventually("the spans from a ConfigMap's apply up to a root", async || {
            let spans = spans.lock().unwrap();
            let applies = spans.iter().filter(|span| span.name == "PATCH" && mentions(span, &format!("/{MAP}")));
            let mut chains = applies.filter_map(|apply| ancestry(apply, &spans));
            chains.find(|chain| chain.iter().any(|span| span.name == "reconcile" && mentions(span, child)))
        });
        let chain = chain.await;
        let names: Vec<&str> = chain.iter().map(|span| span.name.as_str()).collect();
        assert_eq!(names, ["PATCH", "apply", "reconcile", "apply", "roll out", "reconcile"]);
        assert!(mentions(&chain[5], ROLLOUT), "{:?}", chain[5]);
        assert!(chain.iter().all(|span| span.trace_id == chain[0].trace_id));
        roots.push(chain[5].span_id.clone());
    }
    assert_eq!(roots[0], roots[1]);
}

/// A stand-in for an OTLP collector.
async fn collector() -> (String, Arc<Mutex<Vec<Span>>>) {
    let spans = Arc::<Mutex<Vec<Span>>>::default();
    let kept = spans.clone();
    let take = move |body: Bytes| async move {
        let resources = ExportTraceServiceRequest::decode(body).unwrap().resource_spans.into_iter();
        kept.lock().unwrap().extend(resources.flat_map(|resource| resource.scope_spans).flat_map(|scope| scope.spans));
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().route("/v1/traces", post(take))).into_future());
    (endpoint, spans)
}

fn mentions(span: &Span, text: &str) -> bool {
    format!("{:?}", span.attributes).contains(text)
}

/// A span and its ancestors, if all have arrived.
fn ancestry(span: &Span, all: &[Span]) -> Option<Vec<Span>> {
    let mut chain = vec![span.clone()];
    while let Some(parent) = chain.last().map(|last| &last.parent_span_id).filter(|parent| !parent.is_empty()) {
        chain.push(all.iter().find(|span| span.span_id == *parent)?.clone());
    }
    Some(chain)
}
