//! `cargo xtask e2e`.

mod child;
mod cluster;
mod engine;
mod helpers;
mod logs;
mod network;
mod packaged;
mod previous;
mod product;
mod suite;

use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::builder::BoolishValueParser;
use tokio::try_join;

use crate::cargo::{self, Profile};
use crate::programs::{self, pins, pins::Program};
use cluster::Cluster;
use helpers::{Helpers, Node, Source};
use network::Network;
use previous::Previous;
use product::Product;
use suite::Suite;

const NETWORK: &str = "fitout-e2e";
const PROGRAMS: [Program; 5] =
    [pins::ETCD, pins::KUBE_APISERVER, pins::KUBE_CONTROLLER_MANAGER, pins::KUBECTL, pins::HELM];
const PROGRAMS_FOR_KIND: [Program; 2] = [pins::KIND, pins::REGISTRY];

/// Install the charts in kind, and run the tests that need a container engine
#[derive(clap::Args)]
pub struct Args {
    /// Run only the tests whose name contains this
    filter: Option<String>,
    /// Leave the clusters running afterwards
    #[arg(long)]
    keep: bool,
    /// Use the clusters that were kept, if there are any, and keep them
    #[arg(long)]
    reuse: bool,
    /// Only delete the clusters that were kept
    #[arg(long, conflicts_with_all = ["filter", "keep", "reuse", "containers_only", "images_only"])]
    delete: bool,
    /// Make no cluster, and run only the tests that need no privileged container
    #[arg(long, conflicts_with_all = ["keep", "reuse"])]
    containers_only: bool,
    /// Only get the programs and the node and helper images, so that a later run needs no network
    #[arg(long, conflicts_with_all = ["filter", "keep", "reuse"])]
    images_only: bool,
    /// Use unoptimised binaries
    #[arg(long)]
    debug: bool,
    /// Ask no registry: build the node and helper images from Debian's and conda-forge's packages
    #[arg(long, env = "FITOUT_E2E_FROM_PACKAGES", value_parser = BoolishValueParser::new())]
    from_packages: bool,
    /// metrics-server's image, in the engine or a registry [default: the controller's, if it can be pulled]
    #[arg(long, env = "FITOUT_E2E_METRICS_SERVER_IMAGE", value_name = "IMAGE")]
    metrics_server_image: Option<String>,
    /// A Thanos program, to run as Query
    #[arg(long, env = "FITOUT_E2E_THANOS", value_name = "FILE")]
    thanos: Option<std::path::PathBuf>,
    /// Arguments for the test binaries, such as --nocapture
    #[arg(last = true)]
    args: Vec<String>,
}

pub async fn run(args: Args) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the images hold this machine's binaries and libraries, so run this on Linux");
    engine::check().await?;
    if args.delete {
        return network::delete(NETWORK).and_then(|()| product::remove_kept());
    }
    let are_kept = !args.containers_only && !args.images_only && network::exists(NETWORK).await?;
    ensure!(
        !are_kept || args.reuse,
        "the clusters of another run are still there. Use them with --reuse, or delete them with `cargo xtask e2e --delete`"
    );

    let for_kind = if args.containers_only { &[][..] } else { &PROGRAMS_FOR_KIND };
    let programs = programs::obtain(&[&PROGRAMS, for_kind].concat()).await?;
    let wanted = if args.from_packages { Source::Packages } else { Source::Registries };
    let helpers = Helpers::obtain(wanted, !args.containers_only).await?;
    if args.images_only {
        return Ok(());
    }

    let folder = cargo::target_folder()?.join(if args.containers_only { "e2e-containers" } else { "e2e" });
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let logs = logs::empty_folder(&folder)?;
    let mut suite = Suite::build(&args, &programs).await?;
    let previous = if suite.has(previous::TESTS) { Some(Previous::build().await?) } else { None };
    let mut product = Product::build(if args.debug { Profile::Debug } else { Profile::Release }, &folder).await?;
    product.load_into_engine().await?;

    // Declared after the product, so that the containers go before their images.
    let name = if args.containers_only { format!("{NETWORK}-{}", std::process::id()) } else { NETWORK.into() };
    let mut network = Network::ensure(name).await?;
    if args.keep || args.reuse {
        network.keep();
        product.keep();
    }
    suite.set("NETWORK", network.name());
    if let Some(program) = &args.thanos {
        let path = program.canonicalize().with_context(|| format!("cannot find Thanos at {}", program.display()))?;
        suite.set(suite::THANOS, path.display());
    }
    suite.set("LOGS", logs.display());
    suite.set("IMAGE_TAG", &product.tag);
    suite.set("STAND_IN_IMAGE", &product.stand_in.name);
    suite.set("VAULT_IMAGE", &helpers.vault);
    suite.set("PROMETHEUS_IMAGE", &helpers.prometheus);

    let clusters = ["hub", "target"].map(|role| Cluster::new(role, &programs, &folder));
    let clusters = (!args.containers_only).then_some(&clusters);
    let outcome = async {
        if let Some((clusters, node)) = clusters.zip(helpers.node.as_ref()) {
            network.remove_all_but(&clusters.each_ref().map(Cluster::node)).await?;
            set_up(&args, clusters, node, &product, &mut suite).await?;
            if let Some(previous) = &previous {
                set_up_upgrade(clusters, previous, &product, &mut suite).await?;
            }
        }
        if args.keep || args.reuse {
            suite.save_variables(&folder.join("env"))?;
        }
        suite.run().await
    };
    let outcome = outcome.await;
    if outcome.is_err() {
        logs::gather(&network, clusters.map_or(&[], |both| both), &logs).await;
    }
    if args.keep || args.reuse {
        explain_what_is_kept(&folder);
    }
    outcome
}

async fn set_up(
    args: &Args,
    clusters @ [hub, target]: &[Cluster; 2],
    node: &Node,
    product: &Product,
    suite: &mut Suite,
) -> Result<()> {
    step("Starting the clusters");
    try_join!(hub.ensure(NETWORK, node), target.ensure(NETWORK, node))?;

    step("Loading the images");
    let load = async |cluster: &Cluster| {
        cluster.load(&product.stand_in).await?;
        helpers::metrics_server(cluster, args.metrics_server_image.as_deref(), node.source).await
    };
    let (on_hub, on_target) = try_join!(load(hub), load(target))?;
    for image in &product.controllers {
        hub.load(image).await?;
    }
    if let Some(image) = on_hub.and(on_target) {
        suite.set(suite::METRICS_SERVER_IMAGE, image);
    }

    step("Installing the charts");
    hub.install_charts(&product.tag).await?;
    for cluster in clusters {
        for (name, value) in cluster.variables().await? {
            suite.set(&name, value);
        }
    }
    Ok(())
}

/// The test installs the previous release on the target, which has none of today's CRDs.
async fn set_up_upgrade(
    [_, target]: &[Cluster; 2],
    previous: &Previous,
    product: &Product,
    suite: &mut Suite,
) -> Result<()> {
    step("Loading both releases for the upgrade");
    for image in previous.controllers.iter().chain(&product.controllers) {
        target.load(image).await?;
    }
    for (name, value) in previous.variables() {
        suite.set(name, value);
    }
    Ok(())
}

fn explain_what_is_kept(folder: &Path) {
    let folder = folder.display();
    eprintln!("The clusters are kept. Delete them with `cargo xtask e2e --delete`.");
    eprintln!("  kubeconfigs: {folder}/hub.kubeconfig and {folder}/target.kubeconfig");
    eprintln!("  to run the tests with cargo alone: . {folder}/env");
}

fn step(what: &str) {
    static BEGAN: LazyLock<Instant> = LazyLock::new(Instant::now);
    eprintln!("==> [{}s] {what}", BEGAN.elapsed().as_secs());
}
