//! The two usual reasons why metrics-server does not work on a cluster.

use std::process::Command;

use fitout_e2e::{assert_has, settings};
use fitout_testkit::{Value, condition, eventually, json, run, stand_in_crd, text};

use super::{API, HUB, KIND, KUBE_SYSTEM, NAME, claim, install_on_target, top};
use crate::lab::{EAST, LABEL, Lab, SYSTEM};
use crate::objects::config_map;
use crate::site::Site;

#[tokio::test]
async fn kubelets_that_name_only_their_host_are_not_trusted_until_the_advice_is_followed() {
    let lab = Lab::shared("kubelets").await;
    let (hub, _turn) = (lab.hub, claim(&lab, HUB).await);
    let metadata = json!({"name": HUB, "labels": {LABEL: "true"}});
    let spec = json!({"image": settings::get("METRICS_SERVER_IMAGE")});
    hub.apply(SYSTEM, json!({"apiVersion": "fitout.dev/v1alpha1", "kind": KIND, "metadata": metadata, "spec": spec}))
        .await;

    let pod = hub.wait_pod("Deployment", KUBE_SYSTEM, NAME, |pod| pod["status"]["phase"] == "Running").await;
    hub.wait_log(&pod, "doesn't contain any IP SANs").await;
    let message = hub.wait_not_ready(KIND, SYSTEM, HUB, "Progressing").await;
    assert_has(&message, "spec.kubelet.preferredAddressTypes to [Hostname]");
    assert_has(&message, "spec.kubelet.caSecretRef");
    let deployment = hub.wait_exists("Deployment", KUBE_SYSTEM, NAME).await;
    assert!(!deployment["spec"].to_string().contains("insecure"), "{deployment:#}");
    assert_eq!(hub.get("APIService", "", API).await, None);

    // The file holds the kubelet's certificate and the CA that it made for it.
    let ca = run(&mut hub.on_node(&["cat", "/var/lib/kubelet/pki/kubelet.crt"])).await.success();
    hub.apply_secret(SYSTEM, "kubelet-ca", &[("ca.crt", ca)]).await;
    let kubelet = json!({"preferredAddressTypes": ["Hostname"], "caSecretRef": {"name": "kubelet-ca"}});
    hub.patch(KIND, SYSTEM, HUB, json!({"spec": {"kubelet": kubelet}})).await;
    hub.wait_ready(KIND, SYSTEM, HUB).await;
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
    let lab = Lab::shared("route").await;
    let _turn = claim(&lab, EAST).await;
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
