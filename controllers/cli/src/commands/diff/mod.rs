//! `diff`: services against a Git revision or the cluster, or files against the fleet.

mod base;
pub mod files;
mod live;

use std::collections::BTreeSet;
use std::process::ExitCode;

use fitout_region::RenderedId;
use fitout_sdk::Action;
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
    action: Effect,
    /// The engine's own word, which tells more.
    #[serde(serialize_with = "by_name")]
    detail: Action,
    #[serde(flatten)]
    object: RenderedId,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    diff: String,
}

impl ServiceChange {
    fn new(service: &str, detail: Action, object: RenderedId, diff: String) -> Self {
        let action = match detail {
            Action::Create => Effect::Add,
            Action::Delete | Action::Hold => Effect::Delete,
            _ => Effect::Change,
        };
        Self { service: service.into(), cluster: None, action, detail, object, reason: None, diff }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Effect {
    Add,
    Change,
    Delete,
}

fn by_name<S: serde::Serializer>(action: &Action, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    serializer.serialize_str(action.name())
}

struct Comparison {
    changes: Vec<ServiceChange>,
    diagnostics: Vec<Diagnostic>,
}

pub fn run(repo: &Repository, args: &Diff) -> Result<ExitCode> {
    let unsupported = || Diagnostic::error("`-o markdown` is for `diff -f`", "use `-o text` or `-o json`");
    let selection = &args.selection().ok_or_else(unsupported)?;
    let region = repo.config.region(selection.region.as_deref())?;
    let Comparison { changes, mut diagnostics } = match &args.base {
        Some(revision) => base::compare(repo, region, selection, revision)?,
        None => super::online(live::compare(repo, region, selection, args))?,
    };
    diagnostics.sort_by(|a, b| a.service.cmp(&b.service));

    let failed = diagnostics.iter().any(Diagnostic::is_error);
    if selection.output == Format::Json {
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

fn describe(ServiceChange { service, cluster, action, detail, object, reason, diff }: &ServiceChange) -> String {
    let action = match action {
        Effect::Add => paint(GREEN.bold(), "add"),
        Effect::Change => paint(YELLOW.bold(), detail.verb()),
        Effect::Delete => paint(RED.bold(), detail.verb()),
    };
    let place = cluster.as_ref().map(|cluster| format!(" on {cluster}")).unwrap_or_default();
    let reason = reason.as_ref().map(|reason| format!(" ({})", terminal::one_line(reason))).unwrap_or_default();
    let (service, object) = (paint(BOLD, service), paint(BOLD, &object.to_string()));
    format!("{service}: {action} {object}{place}{reason}\n{}\n", terminal::paint_diff(diff))
}

fn summary(changes: &[ServiceChange], failed: bool, region: &str, base: &str) -> String {
    let caveat = if failed { ", leaving out the services that failed" } else { "" };
    if changes.is_empty() {
        return format!("No differences from {base} in {region}{caveat}");
    }
    let [add, change, delete] = [Effect::Add, Effect::Change, Effect::Delete]
        .map(|action| changes.iter().filter(|found| found.action == action).count());
    let services = count(changes.iter().map(|found| &found.service).collect::<BTreeSet<_>>().len(), "service");
    format!("{add} to add, {change} to change, {delete} to delete, in {services} of {region}{caveat}")
}
