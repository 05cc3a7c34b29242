//! The controller for `EventLogger`, and the agent that it runs.

mod agent;
mod api;
mod component;
mod objects;

use fitout_sdk::Program;

/// The binary `fitout-event-logger`.
pub fn program() -> Program {
    Program::new("event-logger")
        .component(component::EventLoggers)
        .flags::<component::Flags>()
        .command("agent", agent::run)
}
