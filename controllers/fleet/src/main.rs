//! The controller for `FleetRollout`.

fn main() -> std::process::ExitCode {
    fitout_sdk::Program::new("fleet").reconciler(fitout_fleet::Rollouts::default()).main()
}
