//! `confirm`.

use std::process::ExitCode;

use fitout_sdk::{ObjectId, Phase, Summary, names};
use serde_json::Value;

use super::steer::{Found, find};
use crate::args::Confirm;
use crate::diagnostic::{Diagnostic, Result};
use crate::hub::{Hub, wait};
use crate::terminal::{self, RED, one_line, paint};

pub async fn run(Confirm { subject, yes, patience }: &Confirm) -> Result<ExitCode> {
    let Found { hub, kind, id, object } = find(subject).await?;
    let summary = Summary::of(&object);
    let Some(held) = Summary::held_deletion(&object) else {
        let message = format!("{id} holds no deletion. It says {}: {}", summary.reason, summary.message);
        return Err(Diagnostic::error(message, "`fitout status` shows the objects with the reason PruneHeld"));
    };
    if summary.phase == Phase::Suspended {
        return Err(wait::suspended(&id));
    }
    let count = terminal::count(held.objects.len(), "object");
    let place = summary.cluster.map(|cluster| format!(" on {cluster}")).unwrap_or_default();
    let mut text = String::new();
    if let Some((because, _)) = summary.message.split_once("; this would delete ") {
        text += &format!("Held because {}.\n", one_line(because));
    }
    text += &format!("{id} would delete {count}{place}:\n");
    for doomed in &held.objects {
        text += &format!("  {}\n", paint(RED, &one_line(&doomed.to_string())));
        text += &what_it_takes_along(&hub, doomed).await?;
    }
    terminal::print_painted(&text)?;
    if !yes && !ask(&format!("Delete {count}? Answer yes or no:")) {
        let help = "to go ahead, answer `yes` or pass `--yes`; if it was a mistake, undo the change that caused it";
        return Err(Diagnostic::error("nothing was deleted", help));
    }

    // The token stands for the list above. If that has changed meanwhile, it confirms nothing.
    hub.annotate(&kind, &id, names::CONFIRM_PRUNE, Some(&held.token)).await?;
    if !patience.no_wait {
        let judge = |object: Option<&Value>| match object.and_then(Summary::held_deletion) {
            None => Some(Ok(())),
            Some(now) if now.token == held.token => None,
            Some(_) => {
                Some(Err(Diagnostic::error(format!("{id} now holds another deletion"), "run the command again")))
            }
        };
        wait::until(&hub, &kind, &id, patience.timeout, judge).await?;
    }
    terminal::done("Confirmed", &format!("the deletion of {count} by {id}"))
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
