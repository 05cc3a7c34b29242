fn main() -> std::process::ExitCode {
    fitout_cluster::program().main()
}
