fn main() -> std::process::ExitCode {
    fitout_addon::program().main()
}
