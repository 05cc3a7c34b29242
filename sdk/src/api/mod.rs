//! The parts of the Kubernetes API that every kind shares.

pub(crate) mod crd;
mod pod;
mod shared;
pub(crate) mod status;
mod summary;
mod target_cluster;

pub use crd::{Kind, crd};
pub use pod::PodSettings;
pub use shared::{DeletionPolicy, Lifecycle, LocalRef, SecretKeyRef, Shared};
pub use status::{NoFields, Status};
pub use summary::{Phase, Summary};
pub use target_cluster::{ClusterFacts, TargetCluster, TargetClusterSpec};
