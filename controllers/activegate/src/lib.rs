//! The controller for `ActiveGate`.

mod api;
mod component;
mod objects;
mod settings;
mod stuck_pods;
mod tenant;

use fitout_sdk::Program;

/// The binary `fitout-activegate`.
pub fn program() -> Program {
    Program::new("activegate").component(component::ActiveGates::default()).flags::<tenant::Flags>()
}
