//! `diff`: against a Git revision, or against the cluster.

mod base;
mod live;

use std::collections::BTreeSet;
use std::process::ExitCode;

use fitout_region::{Action, Change};
use serde::Serialize;
use serde_json::json;

use crate::args::{Diff, Format};
use crate::diagnostic::{Diagnostic, Result};
use crate::repo::Repository;
use crate::terminal::{self, BOLD, GREEN, RED, YELLOW, count, paint};

const DIFFERS: u8 = 1;
pub const FAILED: u8 = 2;

#[derive(Serialize)]
struct ServiceChange {
    service: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    cluster: Option<String>,
    #[serde(flatten)]
    change: Change,
}

struct Comparison {
    changes: Vec<ServiceChange>,
    diagnostics: Vec<Diagnostic>,
}

pub fn run(repo: &Repository, args: &Diff) -> Result<ExitCode> {
    let region = repo.config.region(args.selection.region.as_deref())?;
    let Comparison { changes, mut diagnostics } = match &args.base {
        Some(revision) => base::compare(repo, region, &args.selection, revision)?,
        None => super::online(live::compare(repo, region, args))?,
    };
    diagnostics.sort_by(|a, b| a.service.cmp(&b.service));

    let failed = diagnostics.iter().any(Diagnostic::is_error);
    if args.selection.output == Format::Json {
        let result =
            json!({ "region": region.name, "base": args.base, "changes": changes, "diagnostics": diagnostics });
        terminal::print_json(&result)?;
    } else {
        terminal::print_painted(&changes.iter().map(describe).collect::<String>())?;
        terminal::report(&diagnostics);
        terminal::note(&summary(&changes, failed, &region.name, args.base.as_deref().unwrap_or("the cluster")));
    }
    Ok(ExitCode::from(if failed {
        FAILED
    } else if changes.is_empty() {
        0
    } else {
        DIFFERS
    }))
}

fn describe(ServiceChange { service, cluster, change }: &ServiceChange) -> String {
    let action = match change.action {
        Action::Add => paint(GREEN.bold(), "add"),
        Action::Change => paint(YELLOW.bold(), "change"),
        Action::Delete => paint(RED.bold(), "delete"),
    };
    let place = cluster.as_ref().map(|cluster| format!(" on {cluster}")).unwrap_or_default();
    let (service, object) = (paint(BOLD, service), paint(BOLD, &change.object.to_string()));
    format!("{service}: {action} {object}{place}\n{}\n", terminal::paint_diff(&change.diff))
}

fn summary(changes: &[ServiceChange], failed: bool, region: &str, base: &str) -> String {
    let caveat = if failed { ", leaving out the services that failed" } else { "" };
    if changes.is_empty() {
        return format!("No differences from {base} in {region}{caveat}");
    }
    let [add, change, delete] = [Action::Add, Action::Change, Action::Delete]
        .map(|action| changes.iter().filter(|found| found.change.action == action).count());
    let services = count(changes.iter().map(|found| &found.service).collect::<BTreeSet<_>>().len(), "service");
    format!("{add} to add, {change} to change, {delete} to delete, in {services} of {region}{caveat}")
}
