//! The kind that registers a cluster with the hub.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    shared::{Lifecycle, SecretKeyRef},
    status::Status,
};

/// A cluster that objects in this namespace can name in `clusterRef`.
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "fitout.dev", version = "v1alpha1", kind = "TargetCluster", namespaced, status = "Status<ClusterFacts>")]
#[kube(doc = "Registers a cluster with the hub.")]
#[kube(printcolumn(name = "Version", type_ = "string", json_path = ".status.kubernetesVersion"))]
#[serde(rename_all = "camelCase")]
pub struct TargetClusterSpec {
    /// The Secret with the cluster's kubeconfig. The key defaults to `value`, as Cluster API writes it.
    pub kubeconfig_secret_ref: SecretKeyRef,
    /// While set, no change is applied to the cluster and nothing on it is deleted. Credentials are still renewed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub freeze: Option<Freeze>,
    /// The shared fields.
    #[serde(flatten)]
    pub lifecycle: Lifecycle,
}

/// A change freeze.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Freeze {
    /// Why. Every object on the cluster shows it.
    #[schemars(length(min = 1, max = 500))]
    pub reason: String,
    /// When it ends by itself. Absent means never.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Time>,
}

impl Freeze {
    /// Whether it has not ended yet.
    pub fn is_active(&self) -> bool {
        self.until.as_ref().is_none_or(|until| Timestamp::now() < until.0)
    }

    /// How long it still lasts, if it is active and has an end.
    pub fn remaining(&self) -> Option<std::time::Duration> {
        self.until.as_ref()?.0.duration_since(Timestamp::now()).try_into().ok()
    }
}

impl std::fmt::Display for Freeze {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.until {
            Some(until) => write!(f, "frozen until {}: {}", until.0, self.reason),
            None => write!(f, "frozen: {}", self.reason),
        }
    }
}

/// What is known of a registered cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ClusterFacts {
    /// Whether its API server answers and accepts the credentials.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reachable: Option<bool>,
    /// The version of its API server, when last reached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kubernetes_version: Option<String>,
    /// The UID of its kube-system namespace. If the kubeconfig leads to another UID, nothing is applied or pruned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identity: Option<String>,
    /// A checksum of the kubeconfig with which it was last reached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kubeconfig_checksum: Option<String>,
    /// When any controller last found that its credentials are refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_refused: Option<Time>,
    /// The Secrets that are kept from deletion for as long as this cluster needs them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub held_secrets: Vec<String>,
}
