fn main() -> std::process::ExitCode {
    fitout_thanos::program().main()
}
