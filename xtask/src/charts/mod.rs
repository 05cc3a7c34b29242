//! `cargo xtask charts`.

mod case;
mod jobs;
mod snapshot;
mod twins;

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::cargo::{Binaries, Profile};
use crate::programs::pins::HELM;
use crate::stage::{self, guarded, progress, table};
use case::Case;
use twins::{Findings, Twins};

const BINARY: &str = "fitout-addon";

/// Install, upgrade and uninstall charts as Addons, and compare each step with real Helm on a twin API server
#[derive(clap::Args)]
pub struct Args {
    /// Each entry is a chart, as a folder or a .tgz, or a folder of its versions with an optional values.yaml
    folder: PathBuf,
    /// Only these entries
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    only: Vec<String>,
    /// Use the controller as it was last built
    #[arg(long)]
    no_build: bool,
}

pub async fn run(Args { folder, only, no_build }: Args) -> Result<()> {
    stage::obtain_programs([HELM]).await?;
    let cases = Case::all_in(&folder, &only).await?;
    if !no_build {
        Binaries::build([BINARY], Profile::Debug).await?;
    }
    let binary = Profile::Debug.binary(BINARY)?;

    let (mut rows, mut failed, mut clean) = (Vec::new(), Vec::new(), None);
    for case in &cases {
        let mut twins = match clean.take() {
            Some(twins) => twins,
            None => progress("Starting two control planes", Twins::start(&binary)).await,
        };
        let mut findings = Findings::default();
        match progress(&case.name, guarded(twins.try_out(case, &mut findings))).await {
            // A failure may leave a webhook that would fail the next chart too.
            Ok(()) => clean = Some(twins),
            Err(error) => {
                eprintln!("{} failed: {error:#}", case.name);
                failed.push(case.name.as_str());
            }
        }
        let Findings { objects, hooks, passed } = findings;
        let versions = Vec::from_iter(case.versions.iter().map(|it| it.version.as_str())).join(", ");
        let verdict = |step: usize| match step.cmp(&passed) {
            _ if step == 1 && case.versions.len() == 1 => String::from("-"),
            std::cmp::Ordering::Less => "ok".into(),
            std::cmp::Ordering::Equal => "FAILED".into(),
            std::cmp::Ordering::Greater => "-".into(),
        };
        let [install, upgrade, quiet, uninstall] = [0, 1, 2, 3].map(verdict);
        rows.push([
            case.name.clone(),
            versions,
            objects.to_string(),
            hooks.to_string(),
            install,
            upgrade,
            quiet,
            uninstall,
        ]);
    }
    table(["Chart", "Versions", "Objects", "Hook Jobs", "Install", "Upgrade", "Quiet", "Uninstall"], rows);
    ensure!(failed.is_empty(), "some charts failed. To repeat those, add: --only {}", failed.join(","));
    Ok(())
}
