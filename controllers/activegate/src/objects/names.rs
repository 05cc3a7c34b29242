//! What a gateway's objects are called.

use fitout_sdk::ObjectId;
use serde_json::{Value, json};

pub(super) const CONNECTION: &str = "connection-info";
pub(super) const TENANT_TOKEN: &str = "tenant-secret";
pub(super) const AUTH_TOKEN: &str = "authtoken-secret";
pub(super) const PULL: &str = "pull-secret";
pub(super) const TLS: &str = "tls-secret";
pub(super) const PROPERTIES: &str = "custom-properties";
pub(super) const PROXY: &str = "internal-proxy";
pub(super) const TRUSTED_CAS: &str = "trusted-cas";

pub struct Names {
    instance: String,
    /// Of the Service, the ServiceAccount and the StatefulSet.
    pub gateway: String,
    pub namespace: String,
}

impl Names {
    pub fn new(instance: &str, namespace: &str) -> Self {
        Self { instance: instance.into(), gateway: format!("{instance}-activegate"), namespace: namespace.into() }
    }

    /// The Service's host name, which no other gateway in the cluster has.
    pub fn host(&self) -> String {
        format!("{}.{}", self.gateway, self.namespace)
    }

    pub fn stateful_set(&self) -> ObjectId {
        ObjectId::new("apps/v1", "StatefulSet", &self.namespace, &self.gateway)
    }

    /// Selects the pods.
    pub fn selector(&self) -> String {
        self.label_pairs().map(|(key, value)| format!("{key}={value}")).join(",")
    }

    pub(super) fn of(&self, part: &str) -> String {
        format!("{}-{part}", self.gateway)
    }

    pub(super) fn labels(&self) -> Value {
        self.label_pairs().into_iter().collect()
    }

    pub(super) fn metadata(&self, name: &str) -> Value {
        json!({"namespace": self.namespace, "name": name, "labels": self.labels()})
    }

    fn label_pairs(&self) -> [(&str, &str); 3] {
        [
            ("app.kubernetes.io/name", "activegate"),
            ("app.kubernetes.io/instance", &self.instance),
            ("app.kubernetes.io/part-of", "fitout"),
        ]
    }
}
