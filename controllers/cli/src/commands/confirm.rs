//! `confirm`.

use std::collections::BTreeSet;
use std::process::ExitCode;

use fitout_sdk::{HeldDeletion, ObjectId, Phase, Summary, names};
use kube::api::ApiResource;
use serde_json::Value;

use super::steer::{Found, find};
use crate::args::Confirm;
use crate::diagnostic::{Diagnostic, Result};
use crate::hub::{Hub, wait};
use crate::terminal::{self, RED, one_line, paint};

/// An object that holds a deletion.
struct Holder {
    id: ObjectId,
    summary: Summary,
    held: HeldDeletion,
}

pub async fn run(Confirm { subject, yes, patience }: &Confirm) -> Result<ExitCode> {
    let found = find(subject).await?;
    let (kind, holders) = holders(&found).await?;
    let Found { hub, id, .. } = &found;
    for holder in &holders {
        terminal::print_painted(&holder.describe(hub).await?)?;
    }
    let count = terminal::count(holders.iter().map(|holder| holder.held.objects.len()).sum(), "object");
    if !yes && !ask(&format!("Delete {count}? Answer yes or no:")) {
        let help = "to go ahead, answer `yes` or pass `--yes`; if it was a mistake, undo the change that caused it";
        return Err(Diagnostic::error("nothing was deleted", help));
    }

    // A token stands for its list above. If that has changed meanwhile, it confirms nothing.
    for Holder { id, held, .. } in &holders {
        hub.annotate(&kind, id, names::CONFIRM_PRUNE, Some(&held.token)).await?;
    }
    for Holder { id, held, .. } in holders.iter().filter(|_| !patience.no_wait) {
        let judge = |object: Option<&Value>| match object.and_then(Summary::held_deletion) {
            None => Some(Ok(())),
            Some(now) if now.token == held.token => None,
            Some(_) => {
                Some(Err(Diagnostic::error(format!("{id} now holds another deletion"), "run the command again")))
            }
        };
        wait::until(hub, &kind, id, patience.timeout, judge).await?;
    }
    terminal::done("Confirmed", &format!("the deletion of {count} by {id}"))
}

/// The object itself or else, for a roll-out, those of its children that hold a deletion. Also their kind.
async fn holders(Found { hub, kind, id, object }: &Found) -> Result<(ApiResource, Vec<Holder>)> {
    if let Some(own) = Holder::of(object) {
        return match own.summary.phase {
            Phase::Suspended => Err(wait::suspended(id)),
            _ => Ok((kind.clone(), vec![own])),
        };
    }
    if id.kind() == "FleetRollout" {
        let applied = BTreeSet::from_iter(Summary::inventory(object)?);
        let is_of_children = |kind: &ApiResource| {
            object["spec"]["template"]["kind"] == kind.kind && applied.iter().any(|child| child.group() == kind.group)
        };
        if let Some(kind) = hub.kinds().await?.into_iter().find(is_of_children) {
            let (_, objects) = hub.list_widely(&kind, Some(id.namespace())).await?;
            let waits = |it: &Holder| applied.contains(&it.id) && it.summary.phase == Phase::Stalled;
            let children = Vec::from_iter(objects.iter().filter_map(Holder::of).filter(waits));
            if !children.is_empty() {
                return Ok((kind, children));
            }
        }
    }
    let Summary { reason, message, .. } = Summary::of(object);
    let message = format!("{id} holds no deletion. It says {reason}: {message}");
    Err(Diagnostic::error(message, "`fitout status` shows the objects with the reason PruneHeld"))
}

impl Holder {
    fn of(object: &Value) -> Option<Self> {
        let held = Summary::held_deletion(object)?;
        Some(Self { id: ObjectId::in_json(object), summary: Summary::of(object), held })
    }

    async fn describe(&self, hub: &Hub) -> Result<String> {
        let Self { id, summary, held } = self;
        let count = terminal::count(held.objects.len(), "object");
        let place = summary.cluster.as_ref().map(|cluster| format!(" on {cluster}")).unwrap_or_default();
        let mut text = String::new();
        if let Some((because, _)) = summary.message.split_once("; this would delete ") {
            text += &format!("Held because {}.\n", one_line(because));
        }
        text += &format!("{id} would delete {count}{place}:\n");
        for doomed in &held.objects {
            text += &format!("  {}\n", paint(RED, &one_line(&doomed.to_string())));
            text += &what_it_takes_along(hub, doomed).await?;
        }
        Ok(text)
    }
}

/// Deleting a fitout object deletes what that has applied.
async fn what_it_takes_along(hub: &Hub, doomed: &ObjectId) -> Result<String> {
    if !doomed.group().ends_with(names::GROUP) {
        return Ok(String::new());
    }
    let object = hub.cluster.get_json(doomed).await?.unwrap_or_default();
    let line = |(cluster, applied): (Option<String>, ObjectId)| {
        let place = cluster.unwrap_or_else(|| "the hub".into());
        format!("    with {} on {place}, unless that is kept\n", one_line(&applied.to_string()))
    };
    Ok(Summary::inventory_by_cluster(&object)?.into_iter().map(line).collect())
}

/// The end of input is no.
fn ask(question: &str) -> bool {
    terminal::note(question);
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).is_ok() && ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
}
