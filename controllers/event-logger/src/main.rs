//! The controller for `EventLogger`, and the agent that it runs.

mod agent;
mod api;
mod component;
mod objects;

fn main() -> std::process::ExitCode {
    fitout_sdk::Program::new("event-logger")
        .component(component::EventLoggers)
        .flags::<component::Flags>()
        .command("agent", agent::run)
        .main()
}
