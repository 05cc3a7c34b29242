//! A mutating admission webhook on loopback.

use std::convert::Infallible;
use std::sync::{Arc, Weak};

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

use crate::tls::Identity;
use crate::wait::Wait;
use crate::{Cluster, Port, background};

const PROBE: &str = "testkit.fitout.dev/probe";

/// Rewrites objects as they are created or updated in one namespace, until it is dropped.
///
/// ```no_run
/// # async fn example(hub: &fitout_testkit::Cluster, ns: &str) {
/// let _webhook = fitout_testkit::Webhook::mutate(hub, ns, &["secrets"], |secret| {
///     secret["data"]["extra"] = "aGk=".into();
/// })
/// .await;
/// # }
/// ```
#[must_use = "the webhook stops mutating when it is dropped"]
pub struct Webhook(Arc<Mutator>);

struct Mutator {
    mutate: Box<dyn Fn(&mut Value) + Send + Sync>,
    reviewed: Mutex<Vec<Value>>,
}

impl Webhook {
    /// Passes each object of these `resources` (plurals, of any group) in `ns` to `mutate`. Returns once it is in effect.
    pub async fn mutate(
        cluster: &Cluster,
        ns: &str,
        resources: &[&str],
        mutate: impl Fn(&mut Value) + Send + Sync + 'static,
    ) -> Self {
        let mutator = Arc::new(Mutator { mutate: Box::new(mutate), reviewed: Mutex::default() });
        let (identity, port) = (Identity::new("webhook"), Port::reserve());
        background::spawn(serve(port.listen(), identity.acceptor(), Arc::downgrade(&mutator)));

        let name = format!("testkit-{}", port.address().port());
        let hook = |hook: &str, resources: &[&str], labels: Value| {
            json!({
                "name": format!("{hook}.testkit.fitout.dev"),
                "admissionReviewVersions": ["v1"],
                "sideEffects": "None",
                "timeoutSeconds": 30,
                "clientConfig": {
                    "url": format!("https://{}/{hook}", port.address()),
                    "caBundle": BASE64_STANDARD.encode(&identity.ca),
                },
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": ns}},
                "objectSelector": {"matchExpressions": [labels]},
                "rules": [{
                    "operations": ["CREATE", "UPDATE"],
                    "apiGroups": ["*"],
                    "apiVersions": ["*"],
                    "resources": resources,
                    "scope": "Namespaced",
                }],
            })
        };
        let configuration = json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "MutatingWebhookConfiguration",
            "metadata": {"name": name},
            "webhooks": [
                hook("mutate", resources, json!({"key": PROBE, "operator": "DoesNotExist"})),
                hook("probe", &["configmaps"], json!({"key": PROBE, "operator": "In", "values": [name]})),
            ],
        });
        cluster.apply("", configuration).await;
        wait_in_effect(cluster, ns, &name).await;
        Self(mutator)
    }

    /// The objects that it has been sent, as they came.
    pub fn reviewed(&self) -> Vec<Value> {
        self.0.reviewed.lock().clone()
    }
}

/// Both hooks of a configuration take effect together, and the second answers a dry run that changes nothing.
async fn wait_in_effect(cluster: &Cluster, ns: &str, name: &str) {
    let probe = json!({"metadata": {"name": name, "labels": {PROBE: name}}});
    let mut wait = Wait::new("the webhook to take effect");
    loop {
        match cluster.post(&format!("/api/v1/namespaces/{ns}/configmaps"), "dryRun=All", &probe).await {
            Ok(answer) if answer["data"]["probed"] == "yes" => return,
            seen => wait.again(format!("{seen:?}")).await,
        }
    }
}

/// Outlives the [`Webhook`], then admitting everything unchanged: that ends its effect at once, as unregistering would not.
async fn serve(listener: TcpListener, tls: TlsAcceptor, mutator: Weak<Mutator>) {
    while let Ok((stream, _)) = listener.accept().await {
        let (tls, mutator) = (tls.clone(), mutator.clone());
        tokio::spawn(async move {
            let service = service_fn(|request| review(request, mutator.upgrade()));
            let stream = TokioIo::new(tls.accept(stream).await.ok()?);
            auto::Builder::new(TokioExecutor::new()).serve_connection(stream, service).await.ok()
        });
    }
}

async fn review(
    request: http::Request<Incoming>,
    mutator: Option<Arc<Mutator>>,
) -> Result<http::Response<Full<Bytes>>, Infallible> {
    let is_probe = request.uri().path() == "/probe";
    let body = request.into_body().collect().await.map(|body| body.to_bytes()).unwrap_or_default();
    let review: Value = serde_json::from_slice(&body).unwrap_or_default();
    let before = &review["request"]["object"];
    let mut after = before.clone();
    if is_probe {
        after["data"] = json!({"probed": "yes"});
    } else if let Some(mutator) = mutator {
        mutator.reviewed.lock().push(before.clone());
        (mutator.mutate)(&mut after);
    }
    let answer = json!({
        "apiVersion": "admission.k8s.io/v1",
        "kind": "AdmissionReview",
        "response": {
            "uid": review["request"]["uid"],
            "allowed": true,
            "patchType": "JSONPatch",
            "patch": BASE64_STANDARD.encode(json_patch::diff(before, &after).to_string()),
        },
    });
    let response = http::Response::builder().header("content-type", "application/json");
    Ok(response.body(answer.to_string().into()).expect("a valid response"))
}
