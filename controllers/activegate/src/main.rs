//! The controller for `ActiveGate`.

mod api;
mod component;
mod objects;
mod settings;
mod stuck_pods;
mod tenant;

fn main() -> std::process::ExitCode {
    fitout_sdk::Program::new("activegate").component(component::ActiveGates::default()).flags::<tenant::Flags>().main()
}
