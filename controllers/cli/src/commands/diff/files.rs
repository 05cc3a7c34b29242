//! `diff -f`: fitout objects in files, against the fleet.

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;

use super::{DIFFERS, FAILED};
use crate::args::{Diff, DiffFormat};
use crate::diagnostic::Result;
use crate::hub::Hub;
use crate::manifests::{self, Kustomizations};
use crate::preview::{self, Options};
use crate::terminal;

pub async fn run(paths: &[PathBuf], args: &Diff) -> Result<ExitCode> {
    let found = manifests::read(paths, Kustomizations::Built)?;
    let hub = Hub::connect(args.context.as_deref()).await?;
    let programs = args.allow_kubeconfig_exec.iter().map(|program| format!("--allow-kubeconfig-exec={program}"));
    let options = Options {
        namespace: args.fleet.namespace.as_deref().unwrap_or(&hub.config.default_namespace),
        clusters: &args.fleet.clusters,
        flags: programs.chain(args.fleet.hub_name.iter().map(|name| format!("--hub-name={name}"))).collect(),
    };
    let report = preview::run(&hub, found, &options).await?.ok_or_else(|| manifests::nothing_in(paths))?;
    match args.format() {
        DiffFormat::Json => terminal::print_json(&json!(report))?,
        DiffFormat::Markdown => terminal::print(&preview::markdown(&report))?,
        DiffFormat::Text => {
            terminal::print_painted(&preview::text(&report))?;
            terminal::report(&report.diagnostics);
            terminal::note(&preview::summary(&report));
        }
    }
    Ok(ExitCode::from(match (report.complete, report.differs) {
        (false, _) => FAILED,
        (true, true) => DIFFERS,
        (true, false) => 0,
    }))
}
