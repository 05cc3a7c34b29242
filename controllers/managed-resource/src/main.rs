fn main() -> std::process::ExitCode {
    fitout_managed_resource::program().main()
}
