//! `cargo xtask generate`.

mod charts;
mod declared;
mod fields;
mod files;
mod reference;

use anyhow::{Result, ensure};

use crate::cargo::{self, Profile};
use crate::controllers::{self, Selection};
use declared::Declared;
use files::Files;

const NOTICE: &str = "Written by `cargo xtask generate`. Do not edit.";
const TARGET_CRD: &str = "targetclusters.fitout.dev";

/// Write the charts and the field reference from the controllers' code
#[derive(clap::Args)]
pub struct Args {
    /// Write nothing, and fail if a file is out of date
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    controllers: Selection,
}

pub async fn run(args: Args) -> Result<()> {
    let built = args.controllers.build(Profile::Debug).await?;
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
