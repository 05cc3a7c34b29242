fn main() -> std::process::ExitCode {
    fitout_event_logger::program().main()
}
