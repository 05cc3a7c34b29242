//! `rollout history`, `approve`, `retry` and `undo`. Each request is an annotation that the controller answers.

use std::process::ExitCode;

use fitout_fleet::{APPROVE, FleetRollout, HistoryEntry, Outcome, Overview, RETRY, UNDO, WaveState};
use fitout_sdk::{Phase, Reason, Summary};
use serde::Deserialize;
use serde_json::{Value, json};

use super::steer::{Found, find};
use crate::args::{
    ApproveWave, AwaitedRollout, Format, Patience, Rollout, RolloutCommand, RolloutHistory, Subject, UndoRollout,
};
use crate::diagnostic::{Diagnostic, Result, suggest};
use crate::hub::{self, wait};
use crate::terminal::{self, one_line};

/// With these, a reconcile ends before it reads a request, which would then take effect at some later time.
const UNANSWERED: [Reason; 4] =
    [Reason::INVALID_SPEC, Reason::LIMIT_EXCEEDED, Reason::UNKNOWN_KIND, Reason::UNREADABLE_STATE];

pub async fn run(command: &RolloutCommand) -> Result<ExitCode> {
    match command {
        RolloutCommand::History(args) => history(args).await,
        RolloutCommand::Approve(args) => approve(args).await,
        RolloutCommand::Retry(args) => retry(args).await,
        RolloutCommand::Undo(args) => undo(args).await,
    }
}

async fn history(RolloutHistory { rollout, output }: &RolloutHistory) -> Result<ExitCode> {
    let status = overview(&find_rollout(rollout).await?.object);
    if matches!(output, Format::Json) {
        return terminal::print_json(&json!(status.history)).map(|()| ExitCode::SUCCESS);
    }
    let row = |entry: &HistoryEntry| {
        let roles = [("spec", &status.revision), ("good", &status.good_revision)];
        let roles = roles.iter().filter(|(_, revision)| revision.as_ref() == Some(&entry.revision));
        let roles = Some(Vec::from_iter(roles.map(|(role, _)| *role)).join(",")).filter(|roles| !roles.is_empty());
        let (revision, outcome) = (Some(entry.revision.clone()), Some(format!("{:?}", entry.outcome)));
        let cells = [&revision, &roles, &outcome, &entry.started_at, &entry.change, &entry.cause];
        cells.map(|cell| one_line(cell.as_deref().unwrap_or("-")))
    };
    let headings = ["REVISION", "IS", "OUTCOME", "STARTED", "CHANGE", "CAUSE"];
    terminal::print(&terminal::table(headings, status.history.iter().map(row))).map(|()| ExitCode::SUCCESS)
}

async fn approve(ApproveWave { awaited, wave, revision: meant }: &ApproveWave) -> Result<ExitCode> {
    let rollout = Steered::find(awaited).await?;
    let Steered { found: Found { id, object, .. }, status, revision, .. } = &rollout;
    let written = Vec::from_iter(object["spec"]["waves"].as_array().into_iter().flatten());
    let Some(state) = status.waves.iter().find(|known| known.name == *wave) else {
        let help = suggest(wave, "waves", status.waves.iter().map(|known| known.name.as_str()));
        return Err(Diagnostic::error(format!("{id} has no wave `{wave}`"), help));
    };
    let history = rollout.command("history");
    if let Some(meant) = meant.as_ref().filter(|meant| *meant != revision) {
        let help = format!("see what has changed with `{history}`, and approve {revision} if that is right");
        return Err(Diagnostic::error(format!("{id} is at revision {revision} now, and not at {meant}"), help));
    }
    if !written.iter().any(|known| known["name"] == **wave && known["approval"] == true) {
        return Err(Diagnostic::error(format!("wave {wave} asks for no approval"), "it begins by itself in its turn"));
    }
    if status.bad_revision.is_some() {
        let help = format!("run `{}` first, or change the spec", rollout.command("retry"));
        return Err(Diagnostic::error(format!("revision {revision} has failed or was undone"), help));
    }
    if status.good_revision.as_ref() == Some(revision) {
        let help = "an approval is for one attempt: give it once the change has reached the hub";
        return Err(Diagnostic::error(format!("revision {revision} has passed every wave already"), help));
    }
    let what = format!("wave {wave} of {id} for revision {revision}");
    if state.approved {
        return terminal::done("Already approved", &what);
    }
    let approval = format!("{wave}@{revision}");
    let mut all = approvals(object);
    all.retain(|other| other != wave && *other != approval);
    rollout.annotate(APPROVE, &[all, vec![approval.clone()]].concat().join(",")).await?;
    let is_taken = |object: &Value, now: &Overview| {
        let is_open = now.waves.iter().any(|known| known.name == *wave && known.approved);
        let is_over = now.good_revision.as_ref() == Some(revision) || now.bad_revision.is_some();
        (!approvals(object).contains(&approval) && (is_open || is_over)).then_some(Ok(()))
    };
    rollout.conclude("Approved", &what, is_taken).await
}

async fn retry(awaited: &AwaitedRollout) -> Result<ExitCode> {
    let rollout = Steered::find(awaited).await?;
    let Steered { found: Found { id, object, .. }, status, revision, .. } = &rollout;
    if status.bad_revision.is_none() && status.failed.unwrap_or_default() == 0 {
        let message = format!("revision {revision} of {id} has failed nowhere: {}", Summary::of(object).message);
        return Err(Diagnostic::error(message, "there is nothing to try again"));
    }
    let token = hub::reconcile_token();
    rollout.annotate(RETRY, &token).await?;
    let is_taken = |_: &Value, now: &Overview| (now.last_handled_retry.as_ref() == Some(&token)).then_some(Ok(()));
    rollout.conclude("Retrying", &format!("revision {revision} of {id}"), is_taken).await
}

async fn undo(UndoRollout { awaited, to }: &UndoRollout) -> Result<ExitCode> {
    let rollout = Steered::find(awaited).await?;
    let Steered { found: Found { id, .. }, status, revision, .. } = &rollout;
    let passed = status.history.iter().filter(|entry| entry.outcome == Outcome::Passed && entry.revision != *revision);
    let passed = Vec::from_iter(passed.map(|entry| entry.revision.as_str()));
    let is_finished = status.good_revision.as_ref() == Some(revision);
    let usual = if is_finished { &status.previous_revision } else { &status.good_revision };
    let to = match to.as_ref().or(usual.as_ref()) {
        Some(to) if passed.contains(&to.as_str()) => to,
        _ if passed.is_empty() => {
            return Err(Diagnostic::error(format!("{id} has no other revision that has passed"), "correct the spec"));
        }
        asked => {
            let message = match asked {
                Some(to) if to == revision => format!("the spec is at revision {to} itself"),
                Some(to) => format!("{to} is not a revision of {id} that has passed"),
                None => format!("the revision before {revision} was undone, or has left the history"),
            };
            return Err(Diagnostic::error(message, format!("name one of these with `--to`: {}", passed.join(", "))));
        }
    };
    rollout.annotate(UNDO, &format!("{revision}..{to}")).await?;
    let is_over = |object: &Value, now: &Overview| {
        let has = |state: WaveState| now.waves.iter().any(|wave| wave.state == state);
        let Summary { reason, message, .. } = Summary::of(object);
        match reason.as_str() {
            "NoClusters" => Some(Err(Diagnostic::error(format!("nothing is undone: {message}"), "correct the spec"))),
            _ if !now.undone || now.good_revision.as_ref() != Some(to) || has(WaveState::RollingBack) => None,
            "RollbackFailed" if has(WaveState::RollbackFailed) => {
                Some(Err(Diagnostic::error(message, "the undo stays in force, and goes on once that is mended")))
            }
            "RolledBack" => Some(Ok(())),
            _ => None,
        }
    };
    let what = format!("{id} from revision {revision} to {to}. That holds until the spec changes, or a retry");
    rollout.conclude("Returned", &what, is_over).await
}

/// A roll-out whose status describes its spec.
struct Steered<'a> {
    found: Found,
    status: Overview,
    revision: String,
    patience: &'a Patience,
}

impl<'a> Steered<'a> {
    async fn find(AwaitedRollout { rollout, patience }: &'a AwaitedRollout) -> Result<Self> {
        let found = find_rollout(rollout).await?;
        let (id, object, summary) = (&found.id, &found.object, Summary::of(&found.object));
        if summary.phase == Phase::Suspended {
            return Err(wait::suspended(id));
        }
        if UNANSWERED.iter().any(|reason| reason.as_str() == summary.reason) {
            let message = format!("{id} cannot take a request: {}", summary.message);
            return Err(Diagnostic::error(message, "mend that, and run the command again"));
        }
        let status = overview(object);
        let is_current = object["status"]["observedGeneration"] == object["metadata"]["generation"];
        let Some(revision) = status.revision.clone().filter(|_| is_current) else {
            let help = "check that fitout-fleet is running, and run the command again";
            return Err(Diagnostic::error(format!("{id} has no revision for its spec yet: {}", summary.message), help));
        };
        Ok(Self { found, status, revision, patience })
    }

    fn command(&self, verb: &str) -> String {
        format!("fitout rollout {verb} -n {} {}", self.found.id.namespace(), self.found.id.name())
    }

    async fn annotate(&self, key: &str, value: &str) -> Result<()> {
        self.found.hub.annotate(&self.found.kind, &self.found.id, key, Some(value)).await
    }

    /// Waits for the controller's answer, unless the spec moves on to another revision first.
    async fn conclude(
        &self,
        verb: &str,
        what: &str,
        answer: impl Fn(&Value, &Overview) -> Option<Result<()>>,
    ) -> Result<ExitCode> {
        let Found { hub, kind, id, .. } = &self.found;
        if self.patience.no_wait {
            return terminal::done("Requested", &format!("of {id}, at revision {}", self.revision));
        }
        let judge = |object: Option<&Value>| {
            let now = overview(object.unwrap_or(&Value::Null));
            if now.revision.as_ref() != Some(&self.revision) {
                let message = format!("{id} has left revision {} meanwhile", self.revision);
                return Some(Err(Diagnostic::error(message, format!("see `{}`", self.command("history")))));
            }
            answer(object?, &now)
        };
        wait::until(hub, kind, id, self.patience.timeout, judge).await?;
        terminal::done(verb, what)
    }
}

/// Also takes `fleetrollout/NAME`, as `fitout status` prints it.
async fn find_rollout(Rollout { name, scope }: &Rollout) -> Result<Found> {
    let kind = <FleetRollout as kube::Resource>::kind(&());
    let written = name.split_once('/').filter(|(word, _)| word.eq_ignore_ascii_case(&kind));
    let name = written.map_or(name.as_str(), |(_, name)| name);
    find(&Subject { object: (format!("{kind}.{}", fitout_sdk::names::GROUP), name.into()), scope: scope.clone() }).await
}

fn overview(rollout: &Value) -> Overview {
    Overview::deserialize(&rollout["status"]).unwrap_or_default()
}

fn approvals(rollout: &Value) -> Vec<String> {
    let listed = hub::text(&rollout["metadata"]["annotations"][APPROVE]).split(',').map(str::trim);
    listed.filter(|approval| !approval.is_empty()).map(str::to_owned).collect()
}
