//! The controller for `TargetCluster`.

mod reconciler;
mod referrers;
mod secret;

fn main() -> std::process::ExitCode {
    fitout_sdk::Program::new("cluster").reconciler(reconciler::Clusters).main()
}
