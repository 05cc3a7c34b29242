//! A controller with a namespace of its own on the hub and on the target `east`, and a chart repository.

use std::{fs, path::PathBuf};

use fitout_testkit::*;

pub const BINARY: &str = env!("CARGO_BIN_EXE_fitout-addon");
pub const KIND: &str = "Addon";

pub struct Lab {
    pub hub: &'static Cluster,
    pub east: &'static Cluster,
    pub ns: &'static str,
    pub to_east: Proxy,
    pub repository: ChartRepository,
    pub controller: Controller,
    charts: Box<dyn AsRef<std::path::Path>>,
}

impl Lab {
    pub async fn start(name: &str) -> Self {
        Self::with(name, |builder| builder).await
    }

    pub async fn with(name: &str, set_up: impl FnOnce(ControllerBuilder) -> ControllerBuilder) -> Self {
        let (hub, east) = tokio::join!(hub(), target());
        let ns = hub.namespace(name).await;
        east.create_namespace(ns).await;
        let (to_east, repository) = (Proxy::start(east).await, ChartRepository::start_plain().await);
        // A hub name of its own keeps the other tests' objects out of its watches.
        let controller = set_up(Controller::builder(BINARY, hub, ns).flag("--hub-name", ns)).start().await;
        controller.register_target_via("east", &to_east).await;
        Self { hub, east, ns, to_east, repository, controller, charts: Box::new(scratch_dir()) }
    }

    /// Publishes a version of the chart `sample`, and returns its folder.
    pub async fn publish(&self, version: &str, files: &[(&str, &str)]) -> PathBuf {
        let folder = write_chart(&(*self.charts).as_ref().join(version), version, files);
        self.repository.publish(&folder).await;
        folder
    }

    pub fn chart(&self, version: &str) -> Value {
        json!({"repository": self.repository.url(), "name": "sample", "version": version, "insecure": true})
    }

    /// Applies an Addon for `east` with a version of `sample`, and these further fields.
    pub async fn want(&self, name: &str, version: &str, mut spec: Value) {
        let defaults = [
            ("clusterRef", json!({"name": "east"})),
            ("targetNamespace", json!(self.ns)),
            ("chart", self.chart(version)),
        ];
        for (field, default) in defaults {
            spec.as_object_mut().unwrap().entry(field).or_insert(default);
        }
        spec.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        let addon =
            json!({"apiVersion": "fitout.dev/v1alpha1", "kind": KIND, "metadata": {"name": name}, "spec": spec});
        self.hub.apply(self.ns, addon).await;
    }

    pub async fn settle(&self, name: &str, version: &str, spec: Value) -> Value {
        self.want(name, version, spec).await;
        self.ready(name).await
    }

    pub async fn ready(&self, name: &str) -> Value {
        self.hub.wait_ready(KIND, self.ns, name).await
    }

    pub async fn not_ready(&self, name: &str, reason: &str) -> String {
        self.hub.wait_not_ready(KIND, self.ns, name, reason).await
    }

    /// Waits until the message of `Ready` holds this text.
    pub async fn says(&self, name: &str, part: &str) -> String {
        let message = |addon: &Value| text(condition(addon, "Ready"), "/message").to_owned();
        message(&self.hub.wait_for(KIND, self.ns, name, |addon| message(addon).contains(part)).await)
    }

    pub async fn remove(&self, name: &str) {
        self.hub.delete(KIND, self.ns, name).await;
        self.hub.wait_gone(KIND, self.ns, name).await;
    }

    /// Does what `fitout reconcile` does.
    pub async fn force(&self, name: &str, token: &str) {
        self.hub
            .patch(KIND, self.ns, name, json!({"metadata": {"annotations": {"fitout.dev/reconcile": token}}}))
            .await;
        self.hub.wait_for(KIND, self.ns, name, |addon| addon["status"]["lastHandledReconcile"] == token).await;
    }

    /// An object on `east`, which must exist.
    pub async fn live(&self, kind: &str, name: &str) -> Value {
        self.east.get(kind, self.ns, name).await.unwrap_or_else(|| panic!("{kind} {name} does not exist"))
    }

    pub async fn data(&self, config_map: &str) -> Value {
        self.live("ConfigMap", config_map).await["data"].take()
    }

    /// The hooks that were created, in order, as `Kind/name`.
    pub fn hooks_since(&self, mark: Mark) -> Vec<String> {
        let creations = self.to_east.writes_since(mark).into_iter().filter(|write| write.method == "POST");
        let name = |object: Value| format!("{}/{}", text(&object, "/kind"), text(&object, "/metadata/name"));
        creations.filter(|write| write.status == Some(201)).map(|write| name(write.json())).collect()
    }

    /// Waits until the Addon names this Job as running, and then has it succeed.
    pub async fn pass(&self, name: &str, event: &str, job: &str) {
        self.says(name, &format!("the {event} hook Job {}/{job} has not finished", self.ns)).await;
        self.east.complete_job(self.ns, job).await;
    }

    pub async fn fail_job(&self, job: &str) {
        let now = self.east.wait_exists("Job", self.ns, job).await["metadata"]["creationTimestamp"].clone();
        let conditions = ["FailureTarget", "Failed"].map(
            |kind| json!({"type": kind, "status": "True", "reason": "BackoffLimitExceeded", "lastTransitionTime": now}),
        );
        self.east
            .patch_status("Job", self.ns, job, json!({"startTime": now, "failed": 1, "conditions": conditions}))
            .await;
    }

    pub async fn renders(&self) -> f64 {
        self.controller.metric("fitout_addon_renders_total", &[]).await.expect("the metric")
    }

    pub async fn restart(&mut self) {
        self.controller.kill();
        self.controller.restart().await;
        self.controller.wait_metric("fitout_reconciles_total", &[], |done| done >= 1.0).await;
    }

    /// The real Helm, on `east`.
    pub async fn helm(&self, args: &[&str]) -> Output {
        run(self.east.command(programs::find("helm")).args(args).args(["--namespace", self.ns])).await
    }
}

pub fn write_chart(folder: &std::path::Path, version: &str, files: &[(&str, &str)]) -> PathBuf {
    let (folder, metadata) = (folder.join("sample"), format!("{{apiVersion: v2, name: sample, version: {version}}}"));
    for (path, content) in [("Chart.yaml", metadata.as_str())].iter().chain(files) {
        fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        fs::write(folder.join(path), content).unwrap();
    }
    folder
}

/// A template of a ConfigMap with these lines of data.
pub fn config_map(name: &str, lines: &[&str]) -> String {
    format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  {}\n", lines.join("\n  "))
}

/// A template of a hook. `annotations` go on from `helm.sh/hook: `.
pub fn hook(kind: &str, name: &str, annotations: &str) -> String {
    let (version, rest) = match kind {
        "Job" => {
            let pod = "{restartPolicy: Never, containers: [{name: main, image: hook}]}";
            ("batch/v1", format!("spec: {{ttlSecondsAfterFinished: 0, template: {{spec: {pod} }} }}"))
        }
        _ => ("v1", String::new()),
    };
    let metadata = format!("{{name: {name}, annotations: {{helm.sh/hook: {annotations} }} }}");
    format!("---\napiVersion: {version}\nkind: {kind}\nmetadata: {metadata}\n{rest}\n")
}

pub fn uid(object: &Value) -> &str {
    text(object, "/metadata/uid")
}

#[track_caller]
pub fn assert_mentions(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in: {message}");
    }
}
