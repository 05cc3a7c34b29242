//! Targets to borrow. An install has fixed names, so a cluster takes one at a time.

use std::{ops::Deref, sync::Mutex};

use fitout_testkit::{Cluster, eventually, json, second_target, target};
use tokio::sync::{Semaphore, SemaphorePermit};

pub const SYSTEM: &str = "kube-system";
pub const NAME: &str = "metrics-server";
pub const API: &str = "v1beta1.metrics.k8s.io";

/// The kind and name of all that an empty spec installs.
pub const OBJECTS: [(&str, &str); 11] = [
    ("APIService", API),
    ("Deployment", NAME),
    ("Service", NAME),
    ("PodDisruptionBudget", NAME),
    ("Secret", NAME),
    ("ServiceAccount", NAME),
    ("ClusterRole", "system:metrics-server"),
    ("ClusterRole", "system:aggregated-metrics-reader"),
    ("ClusterRoleBinding", "system:metrics-server"),
    ("ClusterRoleBinding", "metrics-server:system:auth-delegator"),
    ("RoleBinding", "metrics-server-auth-reader"),
];

const LEFT_BY_SOME: [(&str, &str); 5] = [
    ("Pod", NAME),
    ("Secret", "metrics-server-kubelet-ca"),
    ("Secret", "sh.helm.release.v1.metrics-server.v1"),
    ("ClusterRole", "system:metrics-server-aggregated-reader"),
    ("CustomResourceDefinition", "verticalpodautoscalers.autoscaling.k8s.io"),
];

/// With no pod to reach, the API server would overwrite a test's `Available` at once.
const HOLD_STATUS: &str = r#"
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: hold-status}
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [apiregistration.k8s.io], apiVersions: [v1], operations: [UPDATE], resources: [apiservices/status]}
  validations:
  - expression: >-
      request.userInfo.username != 'system:apiserver' || !has(oldObject.metadata.labels) ||
      !('hold-status' in oldObject.metadata.labels)
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: hold-status}
spec: {policyName: hold-status, validationActions: [Deny]}
"#;

static VACANCIES: Semaphore = Semaphore::const_new(2);
/// For each target in use, whether it is the second.
static TAKEN: Mutex<Vec<bool>> = Mutex::new(Vec::new());

/// A cluster with no trace of metrics-server, for one test alone.
pub struct Target {
    cluster: &'static Cluster,
    is_second: bool,
    _permit: SemaphorePermit<'static>,
}

async fn cluster(is_second: bool) -> &'static Cluster {
    if is_second { second_target().await } else { target().await }
}

impl Target {
    pub async fn borrow() -> Self {
        let permit = VACANCIES.acquire().await.unwrap();
        let is_second = {
            let mut taken = TAKEN.lock().unwrap();
            let is_second = taken.contains(&false);
            taken.push(is_second);
            is_second
        };
        let target = Self { cluster: cluster(is_second).await, is_second, _permit: permit };
        target.apply("", HOLD_STATUS).await;
        for (kind, name) in OBJECTS.into_iter().chain(LEFT_BY_SOME) {
            if target.try_delete(kind, SYSTEM, name).await.is_ok() {
                target.wait_gone(kind, SYSTEM, name).await;
            }
        }
        target
    }

    /// The control plane that this is not, for a test that needs a second hub.
    pub async fn other(&self) -> &'static Cluster {
        cluster(!self.is_second).await
    }

    /// Writes the status that the APIService gets when the API server reaches a pod.
    pub async fn make_api_available(&self) {
        self.wait_exists("APIService", "", API).await;
        self.patch("APIService", "", API, json!({"metadata": {"labels": {"hold-status": "true"}}})).await;
        let trial = format!(
            "patch apiservice {API} --subresource=status --patch={{}} --dry-run=server \
             --as=system:apiserver --as-group=system:masters"
        );
        let trial: Vec<&str> = trial.split(' ').collect();
        eventually("the policy to hold", async || self.try_kubectl(&trial).await.stderr.contains("hold-status")).await;
        let available = json!({"conditions": [{"type": "Available", "status": "True", "reason": "Passed"}]});
        self.patch_status("APIService", "", API, available).await;
    }

    /// Lets the API server say again that it has no route to a pod.
    pub async fn make_api_unavailable(&self) {
        self.patch("APIService", "", API, json!({"metadata": {"labels": {"hold-status": null}}})).await;
    }
}

impl Deref for Target {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        self.cluster
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        TAKEN.lock().unwrap().retain(|is_second| *is_second != self.is_second);
    }
}
