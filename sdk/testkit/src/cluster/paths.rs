//! Objects by their path, for the conformance suite, which learns of them from requests.

use serde_json::{Value, json};

use super::discovery::full_kind;
use super::{ApiError, Cluster};
use crate::manifests::text;
use crate::wait::Wait;

impl Cluster {
    /// `ns` is for an object that names none.
    pub(crate) async fn path_of(&self, ns: &str, object: &Value) -> String {
        let ns = object["metadata"]["namespace"].as_str().unwrap_or(ns);
        format!("{}/{}", self.resource(&full_kind(object)).await.collection(ns), text(object, "/metadata/name"))
    }

    pub(crate) async fn read_path(&self, path: &str) -> Option<Value> {
        found(self.get_path(path).await).map(|body| serde_json::from_str(&body).expect("an object is JSON"))
    }

    pub(crate) async fn remove_path(&self, path: &str) {
        found(self.send(http::Request::delete(path), Vec::new()).await);
    }

    /// Deletes an object, and does for a Namespace what a controller manager would.
    pub(crate) async fn purge_path(&self, path: &str) {
        self.remove_path(path).await;
        let mut wait = Wait::new(format!("{path} to go"));
        while let Some(object) = self.read_path(path).await {
            if object["kind"] == "Namespace" {
                let done = json!({"metadata": object["metadata"], "spec": {}});
                let _ = self.send_json(http::Request::put(format!("{path}/finalize")), "application/json", &done).await;
            }
            wait.again(&object["metadata"]).await;
        }
    }

    /// Marks a workload as rolled out, unless it is, or has changed or gone meanwhile.
    pub(crate) async fn finish_rollout(&self, path: &str, object: &Value) {
        if let Some(status) = super::workloads::rolled_out(object)
            && object["status"]["observedGeneration"] != status["observedGeneration"]
        {
            let patch =
                json!({"metadata": {"resourceVersion": object["metadata"]["resourceVersion"]}, "status": status});
            let _ = self.send_json(http::Request::patch(format!("{path}/status")), MERGE, &patch).await;
        }
    }

    /// Creates an object as a backup tool does, with its managed fields.
    pub(crate) async fn restore(&self, ns: &str, object: Value) {
        let path = self.path_of(ns, &object).await;
        if self.read_path(&path).await.is_none() {
            self.create(ns, object.clone()).await;
            let patch = json!({"metadata": {"managedFields": object["metadata"]["managedFields"]}});
            found(self.send_json(http::Request::patch(path), MERGE, &patch).await);
        }
    }

    async fn send_json(&self, request: http::request::Builder, format: &str, body: &Value) -> Result<String, ApiError> {
        self.send(request.header("content-type", format), body.to_string().into()).await
    }
}

const MERGE: &str = "application/merge-patch+json";

fn found(answer: Result<String, ApiError>) -> Option<String> {
    match answer {
        Err(error) if error.code == 404 => None,
        answer => Some(answer.unwrap_or_else(|error| panic!("the API server refused: {error}"))),
    }
}
