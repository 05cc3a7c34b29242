//! `cargo xtask release`.

mod build;
mod charts;
mod folder;
mod join;
mod names;
mod publish;
mod sbom;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::cargo::{self, Profile};
use crate::controllers::Selection;
use crate::images::{Layout, Registry};
use folder::Staging;

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The time of every file in a packaged chart or command. tar warns of the year 1970, so it is 2000.
const FILE_TIME: u64 = 946_684_800;

/// Make all that a user installs: images, charts that pin them, the command, checksums and an SBOM
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    controllers: Selection,
    /// Use unoptimised binaries, which need this machine's C library
    #[arg(long)]
    debug: bool,
    /// Build nothing, and join these earlier releases, each of another architecture
    #[arg(long, value_delimiter = ',', value_name = "FOLDER,...", conflicts_with_all = ["only", "no_build", "debug"])]
    from: Vec<PathBuf>,
    /// The folder for the release. An earlier release in it is replaced [default: target/dist]
    #[arg(long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// Also publish the images, and the charts under REGISTRY/charts, with the credentials of `docker login`
    #[arg(long, value_name = "REGISTRY")]
    push: Option<Registry>,
    /// The Git tag that is being released, which must name the workspace's version
    #[arg(long, value_name = "vVERSION")]
    git_tag: Option<String>,
}

pub async fn run(args: Args) -> Result<()> {
    if let Some(tag) = &args.git_tag {
        ensure!(
            *tag == format!("v{VERSION}"),
            "the tag is {tag}, but Cargo.toml has the version {VERSION}. Change the version, or tag the commit v{VERSION}"
        );
    }
    charts::check_versions()?;
    let output = args.output.map_or_else(|| cargo::target_folder().map(|target| target.join("dist")), Ok)?;
    let mut staging = Staging::for_output(&output)?;

    if args.from.is_empty() {
        let profile = if args.debug { Profile::Debug } else { Profile::Release };
        build::run(&args.controllers, profile, &mut staging).await?;
    } else {
        join::run(&args.from, &mut staging)?;
    }

    let mut images = BTreeMap::new();
    for (program, archives) in staging.image_archives() {
        images.insert(program, Layout::of_image(&archives)?);
    }
    let charts = charts::package(&images, args.push.as_ref(), &mut staging)?;

    // A refused release must not replace the files of the one that is published.
    let uploads = match &args.push {
        Some(registry) => Some(publish::Uploads::check(registry, &images, &charts).await?),
        None => None,
    };
    for file in staging.finish()? {
        println!("{}", file.display());
    }
    match uploads {
        Some(uploads) => uploads.push().await,
        None => Ok(()),
    }
}
