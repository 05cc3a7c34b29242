//! `cargo xtask generate`.

mod charts;
mod declared;
mod fields;
mod files;
mod flags;
mod help;
mod reference;
mod values;

use anyhow::{Result, ensure};

use crate::cargo::{self, Profile};
use crate::controllers::{self, Selection};
use declared::Declared;
use files::Files;

const NOTICE: &str = "Written by `cargo xtask generate`. Do not edit.";
const COMMAND: &str = "fitout";
const TARGET_CRD: &str = "targetclusters.fitout.dev";

/// Write the charts and the reference pages from the controllers' code
#[derive(clap::Args)]
pub struct Args {
    /// Write nothing, and fail if a file is out of date
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    controllers: Selection,
}

pub async fn run(args: Args) -> Result<()> {
    let command = args.controllers.is_all().then_some(COMMAND);
    let (built, binaries) = args.controllers.build_with(command.as_slice(), Profile::Debug).await?;
    let mut declared = Vec::new();
    for name in controllers::all()? {
        match built.iter().find(|built| built.name == name) {
            Some(built) => declared.push(Declared::by_code(built).await?),
            // The umbrella and the shared pages cover every controller, so those left out count as they were.
            None => declared.extend(Declared::by_chart(&name)?),
        }
    }

    let mut files = Files::new(cargo::root());
    charts::write(&declared, &mut files)?;
    reference::write(&declared, &mut files);
    values::write(&mut files)?;
    // These pages need every binary, so with --only they stay as they are.
    if let Some(command) = command {
        flags::write_command(binaries.path(command)?, &mut files).await?;
        flags::write_controllers(&built, &mut files).await?;
    }
    if let Some(crd) = declared.iter().flat_map(|it| &it.crds).find(|crd| crd["metadata"]["name"] == TARGET_CRD) {
        files.text("sdk/crds/targetclusters.yaml", format!("---\n# {NOTICE}\n{}", serde_saphyr::to_string(crd)?));
    }

    let stale = files.stale()?;
    let list: String = stale.iter().map(|path| format!("\n  {}", path.display())).collect();
    if args.check {
        ensure!(stale.is_empty(), "these files are out of date. Run `cargo xtask generate` and commit them:{list}");
    } else if !stale.is_empty() {
        files.update(&stale)?;
        eprintln!("Updated:{list}");
    }
    Ok(())
}
