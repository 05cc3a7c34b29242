//! The controllers that are linked into the command, to check and preview their kinds.

use fitout_sdk::Program;

pub fn all() -> Vec<Program> {
    vec![
        fitout_activegate::program(),
        fitout_addon::program(),
        fitout_cluster::program(),
        fitout_event_logger::program(),
        fitout_fleet::program(),
        fitout_managed_resource::program(),
        fitout_metrics_server::program(),
        fitout_notifier::program(),
        fitout_region::program(),
        fitout_thanos::program(),
        fitout_vault_policy::program(),
    ]
}
