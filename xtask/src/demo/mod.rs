//! `cargo xtask demo`. A step is a file with a `STEP`, listed in [`STEPS`].

mod addon;
mod cluster;
mod event_logger;
mod fleet;
mod managed_resource;
mod metrics_server;
mod region;
mod thanos;

use std::time::Instant;

use anyhow::{Context, Result};
use clap::builder::{PossibleValue, PossibleValuesParser};
use futures::future::LocalBoxFuture;

use crate::cargo::{Binaries, Profile};
use crate::programs::pins::{KUBECTL, Program};
use crate::stage::{self, NAMESPACE, Page, Stage, guarded, heading, say};

/// The first registers `east` and `west`, so it always runs. Each of the others must work without the rest.
const STEPS: &[Step] = &[
    cluster::STEP, // always first
    addon::STEP,
    managed_resource::STEP,
    metrics_server::STEP,
    thanos::STEP,
    event_logger::STEP,
    region::STEP,
    fleet::STEP, // always last
];

/// One short scene. It fails with an error or a panic of the testkit, and shows only what it read from a server.
struct Step {
    /// For `--only`.
    name: &'static str,
    title: &'static str,
    /// The workspace's binaries that it runs.
    binaries: &'static [&'static str],
    /// The programs that it runs, beside those of a control plane.
    programs: &'static [Program],
    run: fn(&Stage) -> LocalBoxFuture<'_, Result<()>>,
}

/// Start a hub and two targets as real control planes, and show the controllers at work on their examples
#[derive(clap::Args)]
pub struct Args {
    /// Leave it all running until Ctrl-C, and print the kubeconfigs and the web page's address
    #[arg(long)]
    keep: bool,
    /// Register the clusters, then build and run only these steps
    #[arg(long, value_name = "STEP", value_delimiter = ',', value_parser = step_names())]
    only: Vec<String>,
}

fn step_names() -> PossibleValuesParser {
    STEPS.iter().map(|step| PossibleValue::new(step.name).help(step.title)).into()
}

pub async fn run(Args { keep, only }: Args) -> Result<()> {
    let is_wanted = |step: &&Step| only.is_empty() || only.iter().any(|name| name == step.name);
    let steps: Vec<&Step> = STEPS[..1].iter().chain(STEPS[1..].iter().filter(is_wanted)).collect();
    let programs = steps.iter().flat_map(|step| step.programs).copied();
    stage::obtain_programs(programs.chain(keep.then_some(KUBECTL))).await?;
    let names = steps.iter().flat_map(|step| step.binaries).chain(keep.then_some(&"fitout"));
    let binaries = Binaries::build(names, Profile::Debug).await?;

    let began = Instant::now();
    heading("fitout on three real Kubernetes control planes, on loopback");
    say("They have no nodes, so no pod runs: workloads are applied, and then wait for pods.");
    let mut stage =
        guarded(async { Ok(Stage::start(binaries).await) }).await.context("the control planes did not start")?;
    stage.elects = keep;
    for (number, step) in (1..).zip(&steps) {
        heading(format_args!("[{number}/{}] {}", steps.len(), step.title));
        let outcome = guarded((step.run)(&stage)).await.inspect_err(|_| stage.print_logs());
        outcome.with_context(|| format!("the step {} failed", step.name))?;
    }
    heading(format_args!("Done in {} s.", began.elapsed().as_secs()));
    if !keep {
        say("To look around afterwards: cargo xtask demo --keep");
        return Ok(());
    }
    say("It all keeps running until Ctrl-C. The kubeconfigs:");
    stage::table(
        ["Cluster", "Kubeconfig"],
        stage.clusters().map(|(name, cluster)| [name.into(), cluster.kubeconfig_path().display().to_string()]),
    );
    let (kubectl, hub) = (fitout_testkit::programs::find("kubectl"), stage.hub.kubeconfig_path());
    say(format_args!("Try: {} --kubeconfig {} -n {NAMESPACE} get fitout", kubectl.display(), hub.display()));
    let page = guarded(Page::serve(&stage.binaries, &stage.hub)).await?;
    say(format_args!("The web page of the fleet: {}", page.url));
    std::future::pending().await
}
