//! The controller for `ManagedResource`.

mod api;
mod component;

use fitout_sdk::Program;

/// The binary `fitout-managed-resource`.
pub fn program() -> Program {
    Program::new("managed-resource").component(component::ManagedResources)
}
