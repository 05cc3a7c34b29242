//! The controller for `TargetCluster` and `ClusterDiscovery`.

mod api;
mod discovery;
mod reconciler;
mod referrers;
mod secret;

use fitout_sdk::Program;

/// The binary `fitout-cluster`.
pub fn program() -> Program {
    Program::new("cluster").reconciler(reconciler::Clusters).reconciler(discovery::Discoveries)
}
