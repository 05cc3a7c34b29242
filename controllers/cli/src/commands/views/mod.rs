//! The commands that answer questions about the fleet, and what they share.

pub mod check;
mod matrix;
pub mod status;
pub mod tree;
pub mod why;

use std::collections::BTreeSet;

use anstyle::Style;
use kube::api::ApiResource;

use crate::args::Narrowing;
use crate::diagnostic::{Diagnostic, Result, suggest};
use crate::fleet::{Filter, Fleet, HUB, State};
use crate::terminal::{self, CYAN, GREEN, RED, YELLOW, paint};

/// Reports the kinds among `asked` that could not be listed, and says whether any could. Rights to some kinds only are
/// usual for a team.
fn report_faults(fleet: &Fleet, asked: &[ApiResource]) -> bool {
    let faults = Vec::from_iter(asked.iter().filter_map(|kind| fleet.faults.get(&kind.kind).cloned()));
    let has_any = faults.is_empty() || faults.len() < asked.len();
    terminal::report(&if has_any { faults.into_iter().map(Diagnostic::into_warning).collect() } else { faults });
    has_any
}

fn filter(fleet: &Fleet, kind: Option<ApiResource>, narrowing: &Narrowing) -> Result<Filter> {
    narrowing.clusters.iter().try_for_each(|name| require_cluster(fleet, name))?;
    Ok(Filter { kind, clusters: narrowing.clusters.clone(), selector: narrowing.selector.clone() })
}

/// A misspelt name must not look like a cluster with nothing on it.
fn require_cluster(fleet: &Fleet, name: &str) -> Result<()> {
    let known = BTreeSet::from_iter(fleet.entries().filter_map(|entry| entry.cluster.as_deref()));
    if name == HUB || known.contains(name) {
        return Ok(());
    }
    Err(Diagnostic::error(format!("there is no cluster `{name}`"), suggest(name, "clusters", known)))
}

fn style(state: State) -> Style {
    match state {
        State::Ready => GREEN,
        State::Unreachable | State::Stalled | State::RolledBack => RED,
        State::Missing | State::Leaving | State::Behind | State::Reconciling => YELLOW,
        State::Suspended | State::Frozen => CYAN,
        State::Unknown | State::Unread => Style::new(),
    }
}

fn painted(state: State) -> String {
    paint(style(state), &format!("{state:?}"))
}
