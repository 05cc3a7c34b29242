//! The controller for `Notifier`.

fn main() -> std::process::ExitCode {
    fitout_notifier::program().main()
}
