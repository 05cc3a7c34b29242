//! The real metrics-server. kind's kubelets sign their own certificates, which name only the host.

mod adoption;
mod faults;
mod rotation;

use base64::prelude::{BASE64_STANDARD, Engine};
use fitout_e2e::checkout::helm;
use fitout_e2e::settings;
use fitout_testkit::{Value, eventually, json, text};
use tokio::sync::{Mutex, MutexGuard};

use crate::lab::{EAST, Lab};
use crate::site::{Site, is_ready};

const KIND: &str = "MetricsServer";
const NAME: &str = "metrics-server";
const API: &str = "v1beta1.metrics.k8s.io";
const KUBE_SYSTEM: &str = "kube-system";
/// The name of each object for the hub. Those for the target are named [`EAST`].
const HUB: &str = "hub";

/// A cluster takes one install, so tests take turns with it. `name` is [`HUB`] or [`EAST`].
async fn claim(lab: &Lab, name: &str) -> MutexGuard<'static, ()> {
    static TURNS: [Mutex<()>; 2] = [const { Mutex::const_new(()) }; 2];
    let (site, turn) = if name == HUB { (lab.hub, &TURNS[0]) } else { (lab.target, &TURNS[1]) };
    let turn = turn.lock().await;
    // A test that failed has left its install.
    lab.hub.kubectl(&["delete", "metricsservers", "-A", "--field-selector", &format!("metadata.name={name}")]).await;
    helm(site, KUBE_SYSTEM, &["uninstall", NAME, "--ignore-not-found"]).await;
    let is_vacant = async || !site.names("Pod", KUBE_SYSTEM).await.iter().any(|pod| pod.starts_with(NAME));
    eventually("the pods of the last install to go", is_vacant).await;
    turn
}

/// Returns its pod once `kubectl top` answers.
async fn install_on_target(lab: &Lab) -> Value {
    let image = settings::get("METRICS_SERVER_IMAGE");
    lab.apply(KIND, EAST, json!({"clusterRef": {"name": EAST}, "image": image, "kubelet": {"insecureTLS": true}}))
        .await;
    lab.hub.wait_ready(KIND, lab.ns, EAST).await;
    eventually("kubectl top to answer", async || top(lab.target).await).await;
    lab.target.wait_pod("Deployment", KUBE_SYSTEM, NAME, is_ready).await
}

/// Whether `kubectl top nodes` shows the node's use of memory.
async fn top(site: &Site) -> Result<(), String> {
    let output = site.try_kubectl(&["top", "nodes", "--no-headers"]).await;
    match Vec::from_iter(output.stdout.split_whitespace())[..] {
        [node, _, _, memory, _] if node == site.node && memory.ends_with("Mi") && memory != "0Mi" => Ok(()),
        _ => Err(format!("{output:?}")),
    }
}

/// Waits for the APIService to trust this many CAs, and returns them.
async fn wait_bundle(site: &Site, count: usize) -> String {
    let bundle = |it: &Value| String::from_utf8(BASE64_STANDARD.decode(text(it, "/spec/caBundle")).unwrap()).unwrap();
    let service =
        site.wait_for("APIService", "", API, |it| bundle(it).matches("BEGIN CERTIFICATE").count() == count).await;
    assert_ne!(service["spec"]["insecureSkipTLSVerify"], true);
    bundle(&service)
}
