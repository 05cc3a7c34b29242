fn main() -> std::process::ExitCode {
    fitout_vault_policy::program().main()
}
