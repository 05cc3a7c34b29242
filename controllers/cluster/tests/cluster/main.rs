//! `TargetCluster` against real API servers.

mod credentials;
mod discovery;
mod holds;
mod many;

use fitout_testkit::*;

const KIND: &str = "TargetCluster";

struct Lab {
    hub: &'static Cluster,
    ns: &'static str,
    to_hub: Proxy,
    to_east: Proxy,
    controller: Controller,
}

/// Registers `east` from the example. The controller's account on it may only read namespaces.
async fn start(name: &str) -> Lab {
    let (hub, east): (&Cluster, &Cluster) = (hub().await, target().await);
    let (ns, to_hub, to_east) = (hub.namespace(name).await, Proxy::start(hub).await, Proxy::start(east).await);
    let controller = Controller::builder(env!("CARGO_BIN_EXE_fitout-cluster"), hub, ns).via(&to_hub).start().await;
    let rules = json!([{"apiGroups": [""], "resources": ["namespaces"], "verbs": ["get", "watch"]}]);
    let kubeconfig = east.service_account("default", ns, rules).await.via(&to_east);
    hub.apply_secret(ns, "east-kubeconfig", &[("value", kubeconfig.to_string())]).await;
    hub.apply(ns, include_str!("../../examples/east.yaml")).await;
    hub.wait_ready(KIND, ns, "east").await;
    Lab { hub, ns, to_hub, to_east, controller }
}

impl Lab {
    async fn status(&self) -> Value {
        self.hub.get(KIND, self.ns, "east").await.unwrap()["status"].clone()
    }

    /// Puts a ManagedResource on `east`, with its controller running.
    async fn use_east(&self) -> Controller {
        let binary = programs::workspace_binary("fitout-managed-resource");
        let controller = Controller::start(binary, self.hub, self.ns).await;
        controller.register_target_via("east", &self.to_east).await;
        let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": self.ns}});
        let spec = json!({"clusterRef": {"name": "east"}, "objects": [map]});
        let app = json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "ManagedResource", "metadata": {"name": "app"}, "spec": spec});
        self.hub.apply(self.ns, app).await;
        self.hub.wait_ready("ManagedResource", self.ns, "app").await;
        controller
    }
}

#[tokio::test]
async fn status_shows_version_identity_and_reachability() {
    let mut lab = start("status").await;
    let (east, status) = (lab.to_east.upstream().clone(), lab.status().await);
    assert_eq!(status["identity"], east.get("Namespace", "", "kube-system").await.unwrap()["metadata"]["uid"]);
    assert!(east.get_path("/version").await.unwrap().contains(status["kubernetesVersion"].as_str().unwrap()));
    assert_eq!(status["reachable"], true);

    let mark = lab.to_hub.mark();
    lab.controller.restart().await;
    lab.controller.wait_metric("fitout_reconciles_total", &[("result", "ready")], |done| done >= 1.0).await;
    lab.to_hub.assert_no_writes_since(mark);

    lab.to_east.refuse().await;
    assert!(lab.hub.wait_not_ready(KIND, lab.ns, "east", "ClusterUnreachable").await.contains("Check that https://"));
    let down = lab.status().await;
    assert_eq!((&down["reachable"], &down["identity"]), (&json!(false), &status["identity"]));
    lab.to_east.resume();
    lab.hub.wait_ready(KIND, lab.ns, "east").await;
}

#[tokio::test]
async fn a_different_cluster_is_recorded_only_once_it_is_accepted() {
    let lab = start("identity").await;
    let before = lab.status().await["identity"].clone();
    lab.hub.apply_secret(lab.ns, "east-kubeconfig", &[("value", lab.hub.kubeconfig().to_string())]).await;
    let message = lab.hub.wait_stalled(KIND, lab.ns, "east", "ClusterChanged").await;
    assert_eq!(lab.status().await["identity"], before);

    lab.hub.kubectl(&message.split_once("kubectl ").unwrap().1.split(' ').collect::<Vec<_>>()).await;
    let accepted = lab.hub.wait_ready(KIND, lab.ns, "east").await;
    assert_eq!(
        accepted["status"]["identity"],
        lab.hub.get("Namespace", "", "kube-system").await.unwrap()["metadata"]["uid"]
    );
}

#[tokio::test]
async fn another_secret_is_held_in_place_of_the_first() {
    let lab = start("rehold").await;
    let kubeconfig = lab.hub.secret_value(lab.ns, "east-kubeconfig", "value").await;
    lab.hub.patch(KIND, lab.ns, "east", json!({"spec": {"kubeconfigSecretRef": {"name": "newer"}}})).await;
    assert!(lab.hub.wait_stalled(KIND, lab.ns, "east", "SecretNotFound").await.contains("/newer does not exist"));
    lab.hub.apply_secret(lab.ns, "newer", &[("config", &kubeconfig)]).await;
    lab.hub
        .wait_for(KIND, lab.ns, "east", |it| it["status"].to_string().contains("no key value (it has: config)"))
        .await;

    lab.hub.patch(KIND, lab.ns, "east", json!({"spec": {"kubeconfigSecretRef": {"key": "config"}}})).await;
    lab.hub.wait_ready(KIND, lab.ns, "east").await;
    for (name, holds) in [("east-kubeconfig", 0), ("newer", 1)] {
        let secret = lab.hub.get("Secret", lab.ns, name).await.unwrap();
        assert_eq!(secret["metadata"]["finalizers"].as_array().map_or(0, Vec::len), holds, "{name}");
    }
}

#[tokio::test]
async fn deletion_waits_for_referrers_and_holds_the_secret_for_their_clean_up() {
    let lab = start("waits").await;
    let _user = lab.use_east().await;
    lab.hub.delete("Secret", lab.ns, "east-kubeconfig").await;
    lab.hub.delete(KIND, lab.ns, "east").await;
    let message = lab.hub.wait_not_ready(KIND, lab.ns, "east", "Deleting").await;
    assert!(message.contains(&format!("ManagedResource {}/app", lab.ns)), "{message}");

    lab.hub.delete("ManagedResource", lab.ns, "app").await;
    lab.hub.wait_gone(KIND, lab.ns, "east").await;
    lab.hub.wait_gone("Secret", lab.ns, "east-kubeconfig").await;
    assert!(lab.to_east.upstream().get("ConfigMap", "default", lab.ns).await.is_none());
}

#[tokio::test]
async fn orphaning_a_dead_cluster_frees_all_that_refer_to_it() {
    let lab = start("frees").await;
    let _user = lab.use_east().await;
    lab.to_east.refuse().await;
    lab.hub.patch(KIND, lab.ns, "east", json!({"spec": {"deletionPolicy": "Orphan"}})).await;
    lab.hub.delete(KIND, lab.ns, "east").await;
    lab.hub.wait_gone(KIND, lab.ns, "east").await;
    lab.hub.wait_stalled("ManagedResource", lab.ns, "app", "ClusterNotFound").await;

    lab.hub.delete("ManagedResource", lab.ns, "app").await;
    lab.hub.wait_gone("ManagedResource", lab.ns, "app").await;
    assert!(lab.to_east.upstream().get("ConfigMap", "default", lab.ns).await.is_some());
}

#[tokio::test]
async fn a_users_own_kind_holds_deletion_too() {
    // Every cluster's deletion on a hub would have to read this kind.
    let hub = ControlPlane::start().await;
    let controller = Controller::start(env!("CARGO_BIN_EXE_fitout-cluster"), &hub, "default").await;
    let mut crd = stand_in_crd("example.com", "Widget", "widgets");
    crd["spec"]["names"]["categories"] = json!(["fitout"]);
    hub.install_crds(crd).await;
    hub.apply(
        "default",
        "{apiVersion: example.com/v1, kind: Widget, metadata: {name: it}, spec: {clusterRef: {name: east}}}",
    )
    .await;
    controller.register_target("east", &hub).await;
    hub.wait_ready(KIND, "default", "east").await;

    hub.delete(KIND, "default", "east").await;
    assert!(hub.wait_stalled(KIND, "default", "east", "Forbidden").await.contains("Let fitout-cluster list"));
    hub.kubectl(&["create", "clusterrole", "widgets", "--verb=get,list,watch,patch", "--resource=widgets"]).await;
    hub.kubectl(&[
        "create",
        "clusterrolebinding",
        "widgets",
        "--clusterrole=widgets",
        "--group=system:serviceaccounts",
    ])
    .await;
    assert!(hub.wait_not_ready(KIND, "default", "east", "Deleting").await.contains("Widget default/it"));
    hub.delete("Widget", "default", "it").await;
    hub.wait_gone(KIND, "default", "east").await;
}

#[tokio::test]
async fn the_example_conforms() {
    Conformance::of(env!("CARGO_BIN_EXE_fitout-cluster"))
        .example(include_str!("../../examples/east.yaml"))
        .change(KIND, "east", json!({"spec": {"kubeconfigSecretRef": {"key": "value"}}}))
        .run()
        .await;
}
