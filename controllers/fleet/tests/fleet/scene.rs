//! A fleet controller in a namespace of its own, and a kind of child whose conditions the test writes.

use std::{path::Path, time::SystemTime};

use fitout_testkit::{
    Cluster, Controller, ControllerBuilder, Output, Value, eventually, hub, json, programs::workspace_binary, run,
    scratch_dir, stand_in_crd, yaml,
};
use jiff::Timestamp;
use tempfile::TempDir;

pub const ROLLOUT: &str = "FleetRollout";
pub const WIDGET: &str = "Widget";
/// The name of the roll-out in most tests.
pub const APP: &str = "app";

pub struct Scene {
    pub hub: &'static Cluster,
    pub ns: &'static str,
    pub fleet: Controller,
    folder: TempDir,
}

impl Scene {
    pub async fn new(name: &str) -> Self {
        Self::with(name, |builder| builder).await
    }

    pub async fn with(name: &str, configure: impl FnOnce(ControllerBuilder) -> ControllerBuilder) -> Self {
        Self::on(hub().await, name, configure).await
    }

    pub async fn on(
        hub: &'static Cluster,
        name: &str,
        configure: impl FnOnce(ControllerBuilder) -> ControllerBuilder,
    ) -> Self {
        let (ns, folder) = (hub.namespace(name).await, scratch_dir());
        hub.install_crds(widget_crd("fitout.dev", WIDGET)).await;
        let builder = Controller::builder(env!("CARGO_BIN_EXE_fitout-fleet"), hub, ns);
        let fleet = configure(builder.flag("--clock-file", folder.path().join("clock").display())).start().await;
        Self { hub, ns, fleet, folder }
    }

    /// A scene with the clusters `east`, a canary, and `west`, both ready at `size: 1`.
    pub async fn rolled_out(name: &str, more_spec: Value) -> Self {
        let scene = Self::new(name).await;
        scene.join("east", json!({"ring": "canary"})).await;
        scene.join("west", json!({})).await;
        scene.create(more_spec).await;
        scene.finish(&["east", "west"], 1).await;
        scene
    }

    /// Registers a cluster that nothing ever connects to.
    pub async fn join(&self, name: &str, mut labels: Value) {
        labels["tier"] = json!("prod");
        let cluster = json!({
            "apiVersion": "fitout.dev/v1alpha1",
            "kind": "TargetCluster",
            "metadata": {"name": name, "labels": labels},
            "spec": {"kubeconfigSecretRef": {"name": "none"}},
        });
        self.hub.apply(self.ns, cluster).await;
    }

    pub async fn label(&self, cluster: &str, labels: Value) {
        self.hub.patch("TargetCluster", self.ns, cluster, json!({"metadata": {"labels": labels}})).await;
    }

    pub async fn set_reachable(&self, cluster: &str, is_reachable: bool) {
        self.hub.patch_status("TargetCluster", self.ns, cluster, json!({"reachable": is_reachable})).await;
    }

    pub async fn create(&self, more_spec: Value) {
        self.hub.apply(self.ns, rollout(APP, more_spec)).await;
    }

    pub async fn edit(&self, spec: Value) {
        self.hub.patch(ROLLOUT, self.ns, APP, json!({"spec": spec})).await;
    }

    pub async fn resize(&self, size: i64) {
        self.edit(json!({"template": {"spec": {"size": size}}})).await;
    }

    pub async fn annotate(&self, key: &str, value: &str) {
        self.hub.patch(ROLLOUT, self.ns, APP, json!({"metadata": {"annotations": {key: value}}})).await;
    }

    /// Runs the `kubectl` command with which a message ends.
    pub async fn obey(&self, message: &str) {
        let (_, command) = message.rsplit_once("kubectl ").unwrap_or_else(|| panic!("no command in: {message}"));
        self.hub.kubectl(&command.split(' ').collect::<Vec<_>>()).await;
    }

    /// Runs the `fitout` command with these words, in the scene's namespace.
    pub async fn fitout(&self, words: &str) -> Output {
        fitout(self.hub, &format!("{words} -n {}", self.ns)).await
    }

    pub async fn freeze(&self, cluster: &str, is_frozen: bool) {
        let freeze = is_frozen.then(|| json!({"reason": "sale"}));
        self.hub.patch("TargetCluster", self.ns, cluster, json!({"spec": {"freeze": freeze}})).await;
    }

    pub async fn suspend_child(&self, cluster: &str, is_suspended: bool) {
        self.hub.patch(WIDGET, self.ns, &format!("{APP}-{cluster}"), json!({"spec": {"suspend": is_suspended}})).await;
    }

    /// Waits for a revision other than this one, and returns it.
    pub async fn revision_after(&self, earlier: &str) -> String {
        let rollout = self.hub.wait_for(ROLLOUT, self.ns, APP, |it| it["status"]["revision"] != earlier).await;
        text(&rollout["status"]["revision"]).to_owned()
    }

    pub async fn revision(&self) -> String {
        text(&self.status().await["revision"]).to_owned()
    }

    /// Puts the controller's clock this far ahead of the real one.
    pub fn set_clock(&self, minutes: u64) {
        std::fs::write(self.folder.path().join("clock"), (minutes * 60).to_string()).unwrap();
    }

    /// Waits until the stored progress has taken in the last jump of the clock.
    pub async fn wait_clock_recorded(&self) {
        let ahead: i64 = std::fs::read_to_string(self.folder.path().join("clock")).unwrap().parse().unwrap();
        eventually("the time to be recorded", async || {
            let state = self.hub.secret_value(self.ns, &format!("{APP}.fleetrollout.progress"), "state").await;
            let state: Value = serde_json::from_str(&state).unwrap();
            let seen = text(&state["state"]["progress"]["seenAt"]).parse::<Timestamp>();
            seen.is_ok_and(|seen| seen.duration_since(Timestamp::now()).as_secs() > ahead - 300)
        })
        .await;
    }

    pub async fn status(&self) -> Value {
        self.hub.wait_exists(ROLLOUT, self.ns, APP).await["status"].take()
    }

    pub async fn ready(&self) -> Value {
        self.hub.wait_ready(ROLLOUT, self.ns, APP).await["status"].take()
    }

    pub async fn not_ready(&self, reason: &str) -> String {
        self.hub.wait_not_ready(ROLLOUT, self.ns, APP, reason).await
    }

    pub async fn noted(&self, text: &str) {
        self.hub.wait_for(ROLLOUT, self.ns, APP, |rollout| rollout["status"]["notes"].to_string().contains(text)).await;
    }

    /// Returns once a whole reconcile has seen all that happened before, so that a test can say what did not follow.
    pub async fn settle(&self) {
        // The first to end may have begun earlier.
        for _ in 0..2 {
            let count = self.fleet.metric("fitout_reconciles_total", &[]).await.unwrap_or_default();
            self.annotate("example.com/poke", &format!("{:?}", SystemTime::now())).await;
            self.fleet.wait_metric("fitout_reconciles_total", &[], |now| now > count).await;
        }
    }

    pub async fn children(&self) -> Vec<String> {
        self.hub.names(WIDGET, self.ns).await
    }

    /// The size of a cluster's child as it is now.
    pub async fn size(&self, cluster: &str) -> Option<i64> {
        self.hub.get(WIDGET, self.ns, &format!("{APP}-{cluster}")).await?["spec"]["size"].as_i64()
    }

    /// Waits for a cluster's child to have a size.
    pub async fn sized(&self, cluster: &str, size: i64) -> Value {
        self.hub.wait_for(WIDGET, self.ns, &format!("{APP}-{cluster}"), |child| child["spec"]["size"] == size).await
    }

    /// Waits for a cluster's child to have a size, and then reports on it as its controller would.
    pub async fn report(&self, cluster: &str, size: i64, state: State) {
        self.set_state(&self.sized(cluster, size).await, state).await;
    }

    /// Makes these children ready in turn, and waits for the roll-out to be.
    pub async fn finish(&self, clusters: &[&str], size: i64) -> Value {
        for cluster in clusters {
            self.report(cluster, size, State::Ready).await;
        }
        self.ready().await
    }

    pub async fn set_state(&self, child: &Value, state: State) {
        let (ready, stalled, reason, message) = match state {
            State::Ready | State::ReadyAgain => ("True", "False", "Ready", "fine"),
            State::Unready => ("False", "False", "Progressing", "waiting for pods"),
            State::Stalled => ("False", "True", "Unhealthy", "it crashes"),
        };
        let since = if state == State::ReadyAgain { "2030-01-02T00:00:00Z" } else { "2030-01-01T00:00:00Z" };
        let conditions = [("Ready", ready), ("Stalled", stalled)].map(|(kind, status)| {
            json!({"type": kind, "status": status, "reason": reason, "message": message,
                "observedGeneration": child["metadata"]["generation"], "lastTransitionTime": since})
        });
        let (kind, name) = (text(&child["kind"]), text(&child["metadata"]["name"]));
        self.hub.patch_status(kind, self.ns, name, json!({"conditions": conditions})).await;
    }

    /// Empties the roll-out's status while its controller is down, as a restore from backup does.
    pub async fn lose_status(&mut self, name: &str) {
        self.fleet.kill();
        let status = self.hub.wait_exists(ROLLOUT, self.ns, name).await["status"].take();
        let nothing = status.as_object().unwrap().keys().map(|key| (key.clone(), Value::Null)).collect();
        self.hub.patch_status(ROLLOUT, self.ns, name, nothing).await;
        self.fleet.restart().await;
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Ready,
    /// Ready, but since a later time.
    ReadyAgain,
    Unready,
    Stalled,
}

pub async fn fitout(hub: &Cluster, words: &str) -> Output {
    run(hub.command(workspace_binary("fitout")).args(words.split(' '))).await
}

/// Runs the first `fitout` command that a message gives.
pub async fn obey_fitout(hub: &Cluster, message: &str) -> String {
    let (_, words) = message.split_once(": fitout ").unwrap_or_else(|| panic!("no command in: {message}"));
    fitout(hub, words.split(". ").next().unwrap()).await.success()
}

/// What a command that has to fail says.
#[track_caller]
pub fn refusal(output: Output) -> String {
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    output.stderr
}

/// The outcome of each revision, newest first.
pub fn outcomes(status: &Value) -> Vec<&str> {
    status["history"].as_array().into_iter().flatten().map(|entry| text(&entry["outcome"])).collect()
}

/// A roll-out of widgets with a canary wave, and whatever is merged into its spec.
pub fn rollout(name: &str, more_spec: Value) -> Value {
    let mut spec = json!({
        "clusterSelector": {"matchLabels": {"tier": "prod"}},
        "template": {"kind": WIDGET, "spec": {"size": 1}},
        "waves": [canary("0s")],
    });
    json_patch::merge(&mut spec, &more_spec);
    json!({"apiVersion": "fitout.dev/v1alpha1", "kind": ROLLOUT, "metadata": {"name": name}, "spec": spec})
}

pub fn canary(soak: &str) -> Value {
    json!({"name": "canary", "clusterSelector": {"matchLabels": {"ring": "canary"}}, "soak": soak})
}

/// A fitout kind with no controller.
pub fn widget_crd(group: &str, kind: &str) -> Value {
    let mut crd = stand_in_crd(group, kind, &format!("{}s", kind.to_lowercase()));
    crd["spec"]["names"]["categories"] = json!(["fitout"]);
    crd["metadata"]["annotations"]["fitout.dev/content"] = json!("Secret files[].name, ConfigMap settings");
    crd["metadata"]["annotations"]["fitout.dev/credentials"] = json!("Secret login");
    crd["metadata"]["annotations"]["fitout.dev/sources"] = json!("feed");
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = yaml(
        "
        type: object
        properties:
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
          spec:
            type: object
            properties:
              clusterRef: {type: object, properties: {name: {type: string}}}
              suspend: {type: boolean}
              size: {type: integer, maximum: 10}
              words: {type: array, items: {type: string}}
              files: {type: array, items: {type: object, properties: {name: {type: string}}}}
              settings: {type: string}
              login: {type: string}
              feed: {type: object, properties: {branch: {type: string}, commit: {type: string}}}
              colour:
                type: string
                maxLength: 10
                x-kubernetes-validations: [{rule: self == oldSelf, message: it is for good}]
        ",
    );
    crd
}

/// Each wave as `NAME STATE UPDATED/READY/FAILED/TOTAL`.
pub fn waves(status: &Value) -> Vec<String> {
    let line = |wave: &Value| {
        let (name, state) = (text(&wave["name"]), text(&wave["state"]));
        format!("{name} {state} {}/{}/{}/{}", wave["updated"], wave["ready"], wave["failed"], wave["total"])
    };
    status["waves"].as_array().into_iter().flatten().map(line).collect()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn crate_folder() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[track_caller]
pub fn assert_has(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in: {message}");
    }
}
