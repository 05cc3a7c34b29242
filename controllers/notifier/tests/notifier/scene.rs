//! A namespace with a notifier and a receiver.

use axum::{Router, http::StatusCode, response::Redirect, routing::post};
use fitout_testkit::{
    Cluster, Controller, ControllerBuilder, Proxy, Request, Value, eventually, hub, items, json, scratch_dir, text,
    yaml,
};
use tempfile::TempDir;
use tokio::net::TcpListener;

pub const BINARY: &str = env!("CARGO_BIN_EXE_fitout-notifier");
pub const KIND: &str = "Notifier";
pub const SLACK: &str = include_str!("../../examples/slack.yaml");
pub const WEBHOOK: &str = include_str!("../../examples/webhook.yaml");
/// The secret part of every URL.
pub const PATH: &str = "/services/pl4nted-in-the-url";
pub const KEY: &str = "a key of more than 24 bytes";
/// In the body of every refusal.
pub const BODY: &str = "pl4nted-in-the-answer";

/// A kind of a user's own, whose status tests can write with the object.
pub const PROBES: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: probes.fitout.dev}
spec:
  group: fitout.dev
  scope: Namespaced
  names: {kind: Probe, plural: probes, categories: [fitout]}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
";

/// A stalled object on the cluster of the same name.
pub fn probe(name: &str, reason: &str, message: &str) -> Value {
    json!({
        "apiVersion": "fitout.dev/v1",
        "kind": "Probe",
        "metadata": {"name": name},
        "spec": {"clusterRef": {"name": name}},
        "status": {"conditions": [
            {"type": "Ready", "status": "False", "reason": reason, "message": message, "observedGeneration": 1},
            {"type": "Stalled", "status": "True"},
        ]},
    })
}

/// It takes every POST, but for those to `/moved` and `/refusing`.
pub async fn receiver() -> Proxy {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    let routes = Router::new()
        .route("/moved", post(async || Redirect::temporary("/elsewhere")))
        .route("/refusing", post(async || (StatusCode::FORBIDDEN, BODY)))
        .fallback(post(async || "ok"));
    tokio::spawn(async { axum::serve(listener, routes).await });
    Proxy::for_service(&origin)
}

pub struct Scene {
    pub hub: &'static Cluster,
    pub ns: &'static str,
    pub notifier: Controller,
    pub receiver: Proxy,
    folder: TempDir,
}

impl Scene {
    pub async fn start(name: &str, configure: impl FnOnce(ControllerBuilder) -> ControllerBuilder) -> Self {
        let (hub, folder): (&Cluster, _) = (hub().await, scratch_dir());
        let ns = hub.namespace(name).await;
        hub.install_crds(PROBES).await;
        let builder = Controller::builder(BINARY, hub, ns).flag("--clock-file", folder.path().join("clock").display());
        let scene = Self { hub, ns, notifier: configure(builder).start().await, receiver: receiver().await, folder };
        for name in ["slack", "pager"] {
            scene.store_url(name, format!("{}{PATH}/{name}", scene.receiver.url())).await;
        }
        scene
    }

    pub async fn store_url(&self, secret: &str, url: impl AsRef<[u8]>) {
        self.hub.apply_secret(self.ns, secret, &[("url", url.as_ref()), ("signingKey", KEY.as_bytes())]).await;
    }

    /// Applies an example, with these fields set in its spec.
    pub async fn apply(&self, example: &str, fields: Value) {
        let mut notifier = yaml(example);
        notifier["spec"].as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.hub.apply(self.ns, notifier).await;
    }

    /// Asks for a reconcile as `fitout reconcile` does, and waits for its end.
    pub async fn force(&self, name: &str, token: &str) -> Value {
        self.hub
            .patch(KIND, self.ns, name, json!({"metadata": {"annotations": {"fitout.dev/reconcile": token}}}))
            .await;
        self.hub.wait_for(KIND, self.ns, name, |it| it["status"]["lastHandledReconcile"] == token).await
    }

    /// Moves the controller's clock ahead, which also has it reconcile.
    pub fn set_clock(&self, seconds: u64) {
        std::fs::write(self.folder.path().join("clock"), seconds.to_string()).unwrap();
    }

    /// What the receiver has accepted from the Notifier of this name.
    pub fn accepted(&self, name: &str) -> Vec<Request> {
        let is_accepted = |request: &Request| request.path.ends_with(name) && request.status == Some(200);
        self.receiver.requests().into_iter().filter(is_accepted).collect()
    }

    /// Waits for the `count`th message, and for status to say that it is delivered.
    pub async fn message(&self, name: &str, count: usize) -> Request {
        let message = eventually(&format!("message {count} of {name}"), async || {
            let status = self.hub.wait_exists(KIND, self.ns, name).await["status"].to_string();
            self.accepted(name).get(count - 1).cloned().ok_or(status)
        })
        .await;
        self.hub.wait_for(KIND, self.ns, name, |it| it["status"]["outbox"].is_null()).await;
        message
    }
}

/// The paragraphs of a message to Slack. It panics at any element that is not plain text.
pub fn paragraphs(request: &Request) -> Vec<String> {
    let paragraph = |block: &Value| {
        let [element] = items(block, "/elements/0/elements") else { panic!("{block}") };
        assert_eq!((text(block, "/type"), text(element, "/type")), ("rich_text", "text"));
        text(element, "/text").to_owned()
    };
    items(&request.json(), "/blocks").iter().map(paragraph).collect()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is not in: {text}"));
}
