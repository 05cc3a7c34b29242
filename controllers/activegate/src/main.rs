fn main() -> std::process::ExitCode {
    fitout_activegate::program().main()
}
