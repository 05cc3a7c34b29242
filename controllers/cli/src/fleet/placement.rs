//! One component on one cluster: what it runs, what it should run, and what stands between the two.

use fitout_sdk::{Phase, Reason, Summary};
use serde::Serialize;

use super::rollout::is_returning;
use super::{Entry, Fleet, Name, State};

#[derive(Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Placement {
    pub component: String,
    /// `None` where a roll-out has made none yet.
    pub object: Option<Name>,
    pub rollout: Option<Name>,
    pub wave: Option<String>,
    pub state: State,
    /// Whether it runs something other than it should, whatever the cause.
    pub behind: bool,
    pub runs: Release,
    pub should_run: Release,
    /// The version of the revision that it lacks, on the clusters that have it. An override may give it another.
    pub version_elsewhere: Option<String>,
    pub waits_for: Option<String>,
    /// `None` where no command would help, as during a soak.
    pub command: Option<String>,
    pub notes: Vec<String>,
}

/// What is not known is `None`.
#[derive(Clone, Default, PartialEq, Serialize)]
pub struct Release {
    pub version: Option<String>,
    pub revision: Option<String>,
    /// The one of the two that says more to a person.
    pub short: Option<String>,
}

/// The objects that a placement is judged by.
#[derive(Clone, Copy)]
pub(super) struct Sources<'a> {
    pub object: Option<&'a Entry>,
    pub cluster: Option<&'a Entry>,
    pub rollout: Option<&'a Entry>,
}

struct Verdict {
    state: State,
    waits_for: Option<String>,
    command: Option<String>,
}

impl Fleet {
    /// `None` for an object that runs nowhere, such as a roll-out.
    pub fn placement(&self, entry: &Entry) -> Option<Placement> {
        let sources = Sources { object: Some(entry), cluster: self.cluster_of(entry), rollout: self.rollout_of(entry) };
        Some(sources.placement(entry.component.as_ref()?, self))
    }
}

impl<'a> Sources<'a> {
    pub fn placement(self, component: &str, fleet: &Fleet) -> Placement {
        let summary = self.object.map(|object| &object.summary);
        let (applied, pending) =
            summary.map_or((None, None), |it| (it.applied_version.clone(), it.pending_version.clone()));
        let runs = Release::new(applied.clone(), self.object.and_then(applied_revision));
        let should_run = match self.wanted_revision() {
            _ if self.is_leaving() => Release::default(),
            // Only an object that was made from a revision can tell its version.
            wanted if self.lacks_revision() => Release::new(None, wanted.cloned()),
            wanted => Release::new(pending.clone().or(applied), wanted.cloned()),
        };
        let behind = self.lacks_revision() || pending.is_some();
        let Verdict { state, waits_for, command } = self.verdict(behind);
        let peers = fleet.peers(self.rollout).filter(|_| self.lacks_revision());
        let command = command.or_else(|| peers?.unfreeze.clone());
        Placement {
            component: component.into(),
            version_elsewhere: peers.and_then(|peers| peers.version.clone()),
            object: self.object.map(|object| (&object.id).into()),
            rollout: self.rollout.map(|rollout| (&rollout.id).into()),
            wave: self.wave().map(Into::into),
            notes: self.object.map(|object| object.notes.clone()).unwrap_or_default(),
            state,
            behind,
            runs,
            should_run,
            waits_for,
            command,
        }
    }

    /// The first obstacle is the one to remove first.
    fn verdict(self, is_behind: bool) -> Verdict {
        let in_state = |state| [self.cluster, self.object].into_iter().flatten().find(|it| it.state() == state);
        if let Some(lost) = in_state(State::Unreachable) {
            return Verdict::of(State::Unreachable, lost);
        }
        if let Some(suspended) = in_state(State::Suspended) {
            return Verdict::of(State::Suspended, suspended);
        }
        if let Some(stalled) = self.object.filter(|object| object.summary.phase == Phase::Stalled) {
            return Verdict::of(State::Stalled, stalled);
        }
        if let Some(frozen) = self.cluster.filter(|cluster| cluster.active_freeze().is_some()) {
            let holds_a_change = |object: &Entry| {
                object.summary.phase != Phase::Ready && object.summary.reason == Reason::FROZEN.as_str()
            };
            if is_behind || self.is_leaving() || self.object.is_some_and(holds_a_change) {
                return Verdict::of(State::Frozen, frozen);
            }
            if self.object.is_some_and(|object| object.summary.phase == Phase::Ready) {
                return Verdict::at_rest(State::Frozen);
            }
        }
        match (self.object, self.rollout) {
            (_, Some(rollout)) if self.is_leaving() => Verdict::of(State::Leaving, rollout),
            (None, Some(rollout)) => Verdict::of(State::Missing, rollout),
            (_, Some(rollout)) if self.lacks_revision() => Verdict::of(State::Behind, rollout),
            (Some(object), _) if object.summary.phase != Phase::Ready => Verdict::of(State::Reconciling, object),
            (_, Some(rollout)) if self.was_rolled_back() => Verdict::of(State::RolledBack, rollout),
            _ => Verdict::at_rest(State::Ready),
        }
    }

    pub fn wave(self) -> Option<&'a str> {
        self.rollout?.rollout.as_ref()?.wave_of(&self.cluster?.labels)
    }

    fn wanted_revision(self) -> Option<&'a String> {
        self.rollout?.rollout.as_ref()?.wanted_revision.as_ref()
    }

    fn is_leaving(self) -> bool {
        self.rollout.is_some() && self.cluster.is_some() && self.wave().is_none()
    }

    fn lacks_revision(self) -> bool {
        let differs = |wanted| self.object.is_none_or(|object| object.revision.as_ref() != Some(wanted));
        !self.is_leaving() && self.wanted_revision().is_some_and(differs)
    }

    fn was_rolled_back(self) -> bool {
        let mut waves = self.rollout.iter().flat_map(|rollout| &rollout.waves);
        waves.any(|wave| is_returning(&wave.state) && Some(wave.name.as_str()) == self.wave())
    }
}

/// An object gets a revision before its cluster does.
fn applied_revision(object: &Entry) -> Option<String> {
    let summary = &object.summary;
    let is_applied = object.is_observed && summary.applied_version.is_some() && summary.pending_version.is_none();
    let is_in_doubt = object.state() == State::Stalled
        && ![Reason::UNHEALTHY, Reason::PRUNE_HELD].iter().any(|reason| reason.as_str() == summary.reason);
    object.revision.clone().filter(|_| summary.phase == Phase::Ready || (is_applied && !is_in_doubt))
}

impl Verdict {
    fn at_rest(state: State) -> Self {
        Self { state, waits_for: None, command: None }
    }

    fn of(state: State, obstacle: &Entry) -> Self {
        let (waits_for, command) = obstacle.wait().unzip();
        let waits_for = match state {
            State::Leaving | State::Missing | State::Behind | State::RolledBack => {
                let message = waits_for.unwrap_or_else(|| "it has yet to come to this cluster".into());
                Some(format!("roll-out {}: {message}", obstacle.id.name()))
            }
            _ => waits_for,
        };
        Self { state, waits_for, command: command.flatten() }
    }
}

impl Entry {
    /// What it waits for, if anything, and the command that ends the wait.
    pub fn wait(&self) -> Option<(String, Option<String>)> {
        let (namespace, name) = (self.id.namespace(), self.id.name());
        match (self.state(), self.active_freeze()) {
            (State::Ready, _) => None,
            (State::Suspended, _) => Some((format!("{} is suspended", self.id), Some(self.command("resume")))),
            (State::Frozen | State::Stalled, Some(freeze)) => {
                Some((format!("{name} is {freeze}"), Some(format!("fitout unfreeze {name} -n {namespace}"))))
            }
            _ => Some((self.summary.message.clone(), self.attention.as_ref().map(|it| it.command.clone()))),
        }
    }
}

impl Placement {
    /// What it should run, in words.
    pub fn goal(&self) -> Option<String> {
        let elsewhere = self.version_elsewhere.as_ref().map(|version| format!(", which is {version} elsewhere"));
        Some(self.should_run.describe()? + &elsewhere.unwrap_or_default())
    }
}

impl Release {
    fn new(version: Option<String>, revision: Option<String>) -> Self {
        let telling = version.clone().filter(|version| !Summary::is_checksum(version));
        Self { short: telling.or_else(|| revision.clone()).or_else(|| version.clone()), version, revision }
    }

    /// `1.2.0 (revision 5efd8138d0)`.
    pub fn describe(&self) -> Option<String> {
        match (&self.short, &self.revision) {
            (Some(short), Some(revision)) if short == revision => Some(format!("revision {revision}")),
            (Some(short), Some(revision)) => Some(format!("{short} (revision {revision})")),
            (short, _) => short.clone(),
        }
    }
}
