//! The real metrics-server. kind's kubelets sign their own certificates, which name only the host.

use std::process::Command;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use fitout_e2e::{assert_has, settings};
use fitout_testkit::{Value, condition, eventually, json, run, stand_in_crd, text};
use tokio::sync::Mutex;
use tokio::time::sleep;

use crate::lab::{EAST, LABEL, Lab, SYSTEM};
use crate::objects::config_map;
use crate::site::{Site, is_ready, name};

const KIND: &str = "MetricsServer";
const NAME: &str = "metrics-server";
const API: &str = "v1beta1.metrics.k8s.io";
const KUBE_SYSTEM: &str = "kube-system";

/// A cluster takes one install.
static TARGET: Mutex<()> = Mutex::const_new(());

/// Returns its pod once `kubectl top` answers.
async fn install_on_target(lab: &Lab) -> Value {
    let image = settings::get("METRICS_SERVER_IMAGE");
    // A test that failed has left its own.
    lab.hub.kubectl(&["delete", "metricsservers", "-A", "--field-selector", &format!("metadata.name={EAST}")]).await;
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

#[tokio::test]
async fn kubectl_top_answers_throughout_a_rotation_of_the_ca() {
    let (lab, _turn) = (Lab::shared("rotation").await, TARGET.lock().await);
    let Lab { hub, target, ns, .. } = lab;
    let (old_pod, old_ca) = (install_on_target(&lab).await, wait_bundle(target, 1).await);

    let rotation = async {
        hub.delete("Secret", ns, "east.metricsserver.ca").await;
        assert_has(&wait_bundle(target, 2).await, &old_ca);
        assert_ne!(wait_bundle(target, 1).await, old_ca);
        target.wait_pod("Deployment", KUBE_SYSTEM, NAME, |pod| name(pod) != name(&old_pod) && is_ready(pod)).await;
        hub.wait_ready(KIND, ns, EAST).await;
    };
    let kubectl = async {
        loop {
            top(target).await.expect("kubectl top answers");
            sleep(Duration::from_secs(3)).await;
        }
    };
    // kubectl starts too slowly to meet a short gap.
    let requests = async {
        loop {
            let answer = target.get_path("/apis/metrics.k8s.io/v1beta1/nodes").await;
            assert_has(&answer.unwrap_or_else(|error| panic!("the metrics API failed: {error}")), &target.node);
            sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::select! {
        () = rotation => {}
        never = kubectl => never,
        never = requests => never,
    }
    top(target).await.unwrap();
    lab.finish().await;
    assert_eq!(target.get("APIService", "", API).await, None);
}

#[tokio::test]
async fn kubelets_that_name_only_their_host_are_not_trusted_until_the_advice_is_followed() {
    let lab = Lab::shared("kubelets").await;
    let hub = lab.hub;
    let metadata = json!({"name": "hub", "labels": {LABEL: "true"}});
    let spec = json!({"image": settings::get("METRICS_SERVER_IMAGE")});
    hub.apply(SYSTEM, json!({"apiVersion": "fitout.dev/v1alpha1", "kind": KIND, "metadata": metadata, "spec": spec}))
        .await;

    let pod = hub.wait_pod("Deployment", KUBE_SYSTEM, NAME, |pod| pod["status"]["phase"] == "Running").await;
    hub.wait_log(&pod, "doesn't contain any IP SANs").await;
    let message = hub.wait_not_ready(KIND, SYSTEM, "hub", "Progressing").await;
    assert_has(&message, "spec.kubelet.preferredAddressTypes to [Hostname]");
    assert_has(&message, "spec.kubelet.caSecretRef");
    let deployment = hub.wait_exists("Deployment", KUBE_SYSTEM, NAME).await;
    assert!(!deployment["spec"].to_string().contains("insecure"), "{deployment:#}");
    assert_eq!(hub.get("APIService", "", API).await, None);

    // The file holds the kubelet's certificate and the CA that it made for it.
    let ca = run(&mut hub.on_node(&["cat", "/var/lib/kubelet/pki/kubelet.crt"])).await.success();
    hub.apply_secret(SYSTEM, "kubelet-ca", &[("ca.crt", ca)]).await;
    let kubelet = json!({"preferredAddressTypes": ["Hostname"], "caSecretRef": {"name": "kubelet-ca"}});
    hub.patch(KIND, SYSTEM, "hub", json!({"spec": {"kubelet": kubelet}})).await;
    hub.wait_ready(KIND, SYSTEM, "hub").await;
    eventually("kubectl top to answer", async || top(hub).await).await;

    hub.kubectl(&["delete", "-n", SYSTEM, "metricsserver/hub", "secret/kubelet-ca"]).await;
    lab.finish().await;
}

/// A firewall rule inside a node, removed on drop.
struct Blocked(Command);

impl Blocked {
    /// The API server dials the Service's address. The kubelet's probes go to the pod's, and pass.
    async fn service(site: &Site, address: &str) -> Self {
        let rule = |verb| {
            site.on_node(&["iptables", "-w", verb, "OUTPUT", "-m", "conntrack", "--ctorigdst", address, "-j", "DROP"])
        };
        run(&mut rule("--insert")).await.success();
        Self(rule("--delete"))
    }
}

impl Drop for Blocked {
    fn drop(&mut self) {
        let removed = self.0.status().is_ok_and(|status| status.success());
        assert!(removed || std::thread::panicking(), "{:?} failed", self.0);
    }
}

#[tokio::test]
async fn a_blocked_route_to_the_pod_is_reported_and_stops_no_other_set() {
    let (lab, _turn) = (Lab::shared("route").await, TARGET.lock().await);
    let Lab { hub, target, ns, .. } = lab;
    let pod = install_on_target(&lab).await;
    let service = target.wait_exists("Service", KUBE_SYSTEM, NAME).await;
    let blocked = Blocked::service(target, text(&service, "/spec/clusterIP")).await;

    let is_down = |object: &Value| text(condition(object, "Ready"), "/message").contains("FailedDiscoveryCheck");
    let object = hub.wait_for(KIND, ns, EAST, is_down).await;
    assert_eq!(condition(&object, "Ready")["status"], "False");
    assert_has(text(condition(&object, "Ready"), "/message"), "spec.hostNetwork");
    target.assert_undisturbed(&pod).await;

    // A kind that is new to the controller has it ask discovery.
    let group = format!("{ns}.example.com");
    let mut crd = stand_in_crd(&group, "Widget", "widgets");
    crd["metadata"]["annotations"] = json!({"fitout.dev/keep": "false"});
    let widget = json!({"apiVersion": format!("{group}/v1"), "kind": "Widget", "metadata": {"name": "one"}});
    let set = json!({"clusterRef": {"name": EAST}, "targetNamespace": ns, "objects": [crd, widget, config_map("one")]});
    lab.apply("ManagedResource", "other", set).await;
    hub.wait_ready("ManagedResource", ns, "other").await;
    assert_eq!(target.names(&format!("Widget.{group}"), ns).await, ["one"]);
    assert!(is_down(&hub.wait_exists(KIND, ns, EAST).await));

    drop(blocked);
    hub.wait_ready(KIND, ns, EAST).await;
    eventually("kubectl top to answer again", async || top(target).await).await;
    lab.finish().await;
}
