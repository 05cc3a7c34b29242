//! A real fleet in which dublin was rolled back, lagos is unreachable, tokyo is frozen, and ohio is well.

use std::process::Command;

use fitout_testkit::programs::workspace_binary;
use fitout_testkit::{Cluster, Controller, Proxy, Value, hub, json, target, text};

use crate::fixture::Run;

pub const PASSWORD: &str = "planted-password-4711";
const CLUSTERS: [&str; 4] = ["dublin", "lagos", "ohio", "tokyo"];
const ROLLOUT: &str = "FleetRollout";
const CHILD: &str = "ManagedResource";

pub struct TroubledFleet {
    pub hub: &'static Cluster,
    /// Every TargetCluster leads here.
    pub target: &'static Cluster,
    pub ns: &'static str,
    pub to_lagos: Proxy,
    _controllers: Vec<Controller>,
}

impl TroubledFleet {
    pub async fn start() -> Self {
        let (hub, target) = tokio::join!(hub(), target());
        let ns = hub.namespace("views").await;
        target.create_namespace(ns).await;
        let mut controllers = Vec::new();
        for name in ["fitout-cluster", "fitout-managed-resource", "fitout-fleet"] {
            controllers.push(Controller::start(workspace_binary(name), hub, ns).await);
        }
        let fleet = Self { hub, target, ns, to_lagos: Proxy::start(target).await, _controllers: controllers };
        fleet.install().await;
        fleet.get_into_trouble().await;
        fleet
    }

    async fn install(&self) {
        let Self { hub, ns, .. } = self;
        for name in CLUSTERS {
            let kubeconfig = if name == "lagos" { self.to_lagos.kubeconfig() } else { self.target.kubeconfig() };
            hub.register_target(ns, name, kubeconfig).await;
            let labels = json!({"ring": if name == "dublin" { "canary" } else { "prod" }});
            hub.patch("TargetCluster", ns, name, json!({"metadata": {"labels": labels}})).await;
            hub.wait_ready("TargetCluster", ns, name).await;
        }
        let secret =
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "keys"}, "stringData": {"a": PASSWORD}});
        hub.apply_secret(ns, "keys", &[("keys.json", secret.to_string())]).await;
        let spec = json!({"clusterRef": {"name": "ohio"}, "targetNamespace": ns, "secretRefs": [{"name": "keys"}]});
        hub.apply(ns, object(CHILD, "keys-ohio", spec)).await;
        self.roll_out("settings", settings("level")).await;
        self.roll_out_workload("ingress", "4.13.9", &CLUSTERS).await;
        self.roll_out_workload("logs", "2.4.0", &CLUSTERS).await;
        for (kind, name) in [(ROLLOUT, "settings"), (ROLLOUT, "ingress"), (ROLLOUT, "logs"), (CHILD, "keys-ohio")] {
            hub.wait_ready(kind, ns, name).await;
        }
    }

    async fn get_into_trouble(&self) {
        let Self { hub, ns, .. } = self;
        self.roll_out("settings", settings("no spaces allowed")).await;
        hub.wait_stalled(ROLLOUT, ns, "settings", "RolledBack").await;
        hub.wait_ready(CHILD, ns, "settings-dublin").await;

        self.freeze_tokyo("Year-end sale").await;
        self.to_lagos.refuse().await;
        hub.wait_not_ready("TargetCluster", ns, "lagos", "ClusterUnreachable").await;
        self.roll_out_workload("ingress", "4.15.1", &["dublin", "ohio"]).await;
        hub.wait_for(ROLLOUT, ns, "ingress", |rollout| rollout["status"]["ready"] == 2).await;
    }

    pub async fn freeze_tokyo(&self, reason: &str) {
        let Self { hub, ns, .. } = self;
        hub.patch("TargetCluster", ns, "tokyo", json!({"spec": {"freeze": {"reason": reason}}})).await;
        hub.wait_for("TargetCluster", ns, "tokyo", |it| text(it, "/status/notes/0").ends_with(reason)).await;
    }

    async fn roll_out(&self, name: &str, manifest: Value) {
        let spec = json!({
            "clusterSelector": {},
            "template": {"kind": CHILD, "spec": {"targetNamespace": self.ns, "objects": [manifest]}},
            "waves": [{"name": "canary", "clusterSelector": {"matchLabels": {"ring": "canary"}}}, {"name": "prod", "maxParallel": 3}],
        });
        self.hub.apply(self.ns, object(ROLLOUT, name, spec)).await;
    }

    async fn roll_out_workload(&self, name: &str, tag: &str, clusters: &[&str]) {
        let labels = json!({"app": name});
        let pod = json!({"containers": [{"name": name, "image": format!("registry.example/{name}:{tag}")}]});
        let spec =
            json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
        let metadata = json!({"name": format!("{name}-${{cluster.name}}")});
        self.roll_out(name, json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}))
            .await;
        futures::future::join_all(clusters.iter().map(|cluster| self.run_pods(name, cluster, tag))).await;
    }

    /// Does the part of the cluster's workload controllers, once the Deployment has this tag.
    pub async fn run_pods(&self, component: &str, cluster: &str, tag: &str) {
        let name = &format!("{component}-{cluster}");
        let has_tag = |it: &Value| text(it, "/spec/template/spec/containers/0/image").ends_with(tag);
        self.target.wait_for("Deployment", self.ns, name, has_tag).await;
        self.target.roll_out("Deployment", self.ns, name).await;
        self.hub.wait_ready(CHILD, self.ns, name).await;
    }

    pub async fn revision(&self, rollout: &str, field: &str) -> String {
        text(&self.hub.get(ROLLOUT, self.ns, rollout).await.unwrap()["status"], &format!("/{field}")).into()
    }

    pub fn command(&self, account: &Cluster, args: &str) -> Command {
        let mut command = account.command(env!("CARGO_BIN_EXE_fitout"));
        command.args(args.split_whitespace());
        command.args((!args.contains(" -n ")).then_some(["-n", self.ns]).into_iter().flatten());
        command
    }

    pub async fn run(&self, args: &str) -> Run {
        let run = Run::of_async(&mut self.command(self.hub, args)).await;
        assert!(!run.out.contains(PASSWORD) && !run.err.contains(PASSWORD), "{args}");
        run
    }
}

pub fn object(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "fitout.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn settings(key: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings-${cluster.name}"}, "data": {key: "info"}})
}
