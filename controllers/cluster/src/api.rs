//! The kind that registers the clusters of Cluster API.

use fitout_sdk::{Lifecycle, Status};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Which Clusters get a TargetCluster in this namespace, which must be an admin namespace.
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "fitout.dev",
    version = "v1alpha1",
    kind = "ClusterDiscovery",
    namespaced,
    status = "Status<Discovered>"
)]
#[kube(doc = "Keeps a TargetCluster for each Cluster of Cluster API that it selects.")]
#[kube(printcolumn(name = "Clusters", type_ = "integer", json_path = ".status.clusters"))]
#[serde(rename_all = "camelCase")]
pub struct ClusterDiscoverySpec {
    /// The namespaces to search. Anyone who can create a Cluster there receives the roll-outs that match its labels.
    #[schemars(length(min = 1), inner(length(min = 1, max = 63), regex(pattern = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$")))]
    pub namespaces: Vec<String>,
    /// The Clusters to register. An empty selector means all.
    pub cluster_selector: LabelSelector,
    /// The shared fields.
    #[serde(flatten)]
    pub lifecycle: Lifecycle,
}

/// What a ClusterDiscovery has found.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Discovered {
    /// How many Clusters it selects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clusters: Option<u32>,
}
