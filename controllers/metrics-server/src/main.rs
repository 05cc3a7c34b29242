fn main() -> std::process::ExitCode {
    fitout_metrics_server::program().main()
}
