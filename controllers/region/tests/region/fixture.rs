//! A region in a namespace of its own, written as `fitout apply` would write it.

use fitout_region::{Chart, stored_chart};
use fitout_testkit::{Cluster, Controller, ControllerBuilder, Value, hub, json};

use crate::charts::chart;

pub const SERVICE: &str = "ServiceManifest";
pub const MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }} }, data: {a: b}}";

pub struct Site {
    pub hub: &'static Cluster,
    pub ns: &'static str,
    pub controller: Controller,
}

impl Site {
    pub async fn start(configure: impl FnOnce(ControllerBuilder) -> ControllerBuilder) -> Self {
        let hub = hub().await;
        let ns = hub.namespace("region").await;
        let controller = configure(Controller::builder(env!("CARGO_BIN_EXE_fitout-region"), hub, ns)).start().await;
        let site = Self { hub, ns, controller };
        site.region(json!({"url": "http://127.0.0.1:1", "auth": {"tokenSecretRef": {"name": "unused"}}})).await;
        site
    }

    pub async fn region(&self, vault: Value) {
        let region = json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "Region", "metadata": {"name": "dev"},
            "spec": {"vault": vault}});
        self.hub.apply(self.ns, region).await;
    }

    /// Stores a chart with this one template, and a service that uses it.
    pub async fn service(&self, name: &str, template: &str, values: Value) -> Chart {
        let chart = chart(template);
        self.hub.apply(self.ns, stored_chart::write(self.ns, "dev", &chart).unwrap()).await;
        let spec = json!({"region": "dev", "service": name, "targetNamespace": self.ns, "chart": chart.digest(),
            "values": values, "context": {}, "vaultPath": format!("dev/{name}")});
        let manifest =
            json!({"apiVersion": "fitout.dev/v1alpha1", "kind": SERVICE, "metadata": {"name": name}, "spec": spec});
        self.hub.apply(self.ns, manifest).await;
        chart
    }

    pub async fn ready(&self, name: &str) {
        self.hub.wait_ready(SERVICE, self.ns, name).await;
    }

    pub async fn renders(&self) -> f64 {
        self.controller.metric("fitout_region_renders_total", &[]).await.unwrap()
    }
}

/// The file of `--clock-file`.
pub struct Clock(tempfile::TempDir, u64);

impl Clock {
    pub fn new() -> Self {
        Self(fitout_testkit::scratch_dir(), 0)
    }

    pub fn path(&self) -> String {
        self.0.path().join("clock").display().to_string()
    }

    pub fn advance_an_hour(&mut self) {
        self.1 += 3600;
        std::fs::write(self.path(), self.1.to_string()).unwrap();
    }
}
