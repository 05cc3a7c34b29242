//! The controller for `MetricsServer`.

mod api;
mod component;
mod live;
mod objects;

fn main() -> std::process::ExitCode {
    fitout_sdk::Program::new("metrics-server").component(component::MetricsServers).main()
}
