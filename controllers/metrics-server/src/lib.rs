//! The controller for `MetricsServer`.

mod api;
mod component;
mod live;
mod objects;

use fitout_sdk::Program;

/// The binary `fitout-metrics-server`.
pub fn program() -> Program {
    Program::new("metrics-server").component(component::MetricsServers)
}
