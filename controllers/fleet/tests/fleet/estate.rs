//! Roll-outs of real `ManagedResource`s. Each registered cluster is a namespace of one real target.

use std::collections::BTreeMap;

use fitout_testkit::{Cluster, Controller, Output, Value, json, programs::workspace_binary, target};

use crate::scene::{APP, ROLLOUT, canary, fitout};

pub const SET: &str = "ManagedResource";

pub struct Estate {
    pub hub: Cluster,
    pub east: &'static Cluster,
    pub ns: &'static str,
    pub controllers: Vec<Controller>,
    /// On the target.
    pub namespaces: Vec<String>,
}

impl Estate {
    /// With the clusters `c0`, `c1` and so on, all labelled `tier=prod`.
    pub async fn start(hub: &Cluster, name: &str, clusters: usize) -> Self {
        let (east, ns) = (target().await, hub.namespace(name).await);
        let mut controllers = Vec::new();
        for binary in ["fitout-cluster", "fitout-managed-resource", "fitout-fleet"] {
            controllers.push(
                Controller::builder(workspace_binary(binary), hub, ns)
                    .flag("--namespace", "default")
                    .flag("--hub-name", ns)
                    .start()
                    .await,
            );
        }
        let mut estate = Self { hub: hub.clone(), east, ns, controllers, namespaces: Vec::new() };
        for cluster in (0..clusters).map(|number| format!("c{number}")) {
            estate.add_namespace(&cluster).await;
            hub.register_target(ns, &cluster, east.kubeconfig()).await;
            estate.label(&cluster, "prod").await;
        }
        estate
    }

    pub async fn add_namespace(&mut self, suffix: &str) -> String {
        let name = format!("{}-{suffix}", self.ns);
        self.east.create_namespace(&name).await;
        self.namespaces.push(name.clone());
        name
    }

    pub async fn label(&self, cluster: &str, tier: &str) {
        self.hub.patch("TargetCluster", self.ns, cluster, json!({"metadata": {"labels": {"tier": tier}}})).await;
    }

    /// Applies a roll-out of one ConfigMap, with this merged into its spec.
    pub async fn roll_out(&self, name: &str, more_spec: Value) {
        let set =
            json!({"targetNamespace": format!("{}-${{cluster.name}}", self.ns), "objects": [config_map("add-on")]});
        let mut spec =
            json!({"clusterSelector": {"matchLabels": {"tier": "prod"}}, "template": {"kind": SET, "spec": set}});
        json_patch::merge(&mut spec, &more_spec);
        self.hub.apply(self.ns, fitout_object(ROLLOUT, name, spec)).await;
    }

    /// Applies the roll-out `app` with this in its template. `c0` is its canary, and the others follow all at once.
    pub async fn stage(&self, set: Value) {
        self.hub.patch("TargetCluster", self.ns, "c0", json!({"metadata": {"labels": {"ring": "canary"}}})).await;
        let waves = json!([canary("0s"), {"name": "rest", "maxParallel": "100%"}]);
        self.roll_out(APP, json!({"template": {"spec": set}, "waves": waves})).await;
    }

    /// Waits until the roll-out's newest revision has this outcome, after so many others. Returns its status.
    pub async fn outcome(&self, others: usize, outcome: &str) -> Value {
        let has_it = |rollout: &Value| {
            let (history, reason) = (&rollout["status"]["history"], &rollout["status"]["conditions"][0]["reason"]);
            let is_said = reason == if outcome == "Passed" { "Ready" } else { outcome };
            history.as_array().is_some_and(|all| all.len() == others + 1) && history[0]["outcome"] == outcome && is_said
        };
        self.hub.wait_for(ROLLOUT, self.ns, APP, has_it).await["status"].take()
    }

    /// Runs the `fitout` command with these words, in the estate's namespace.
    pub async fn fitout(&self, words: &str) -> Output {
        fitout(&self.hub, &format!("{words} -n {}", self.ns)).await
    }

    pub async fn ready(&self, name: &str) {
        self.hub.wait_ready(ROLLOUT, self.ns, name).await;
    }

    /// The UID of every ConfigMap and claim on the target, by namespace and name.
    pub async fn uids(&self) -> BTreeMap<(String, String), Value> {
        let mut uids = BTreeMap::new();
        for kind in ["ConfigMap", "PersistentVolumeClaim"] {
            for object in self.east.list(kind, "").await {
                let [ns, name] =
                    ["namespace", "name"].map(|key| crate::scene::text(&object["metadata"][key]).to_owned());
                uids.extend(self.namespaces.contains(&ns).then(|| ((ns, name), object["metadata"]["uid"].clone())));
            }
        }
        uids
    }
}

pub fn fitout_object(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "fitout.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

pub fn config_map(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}})
}
