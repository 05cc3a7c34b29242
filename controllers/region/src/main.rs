//! The controller for `Region` and `ServiceManifest`.

fn main() -> std::process::ExitCode {
    fitout_region::program().main()
}
