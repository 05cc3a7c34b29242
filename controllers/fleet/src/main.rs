//! The controller for `FleetRollout`.

fn main() -> std::process::ExitCode {
    fitout_fleet::program().main()
}
