//! What one decision leaves for the next.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Revision, RolloutPlan, Undo, history::History};

/// While a soak or a deadline runs, the time is recorded this often. A crash loses no more of either than this.
pub const HEARTBEAT: SignedDuration = SignedDuration::from_secs(30);

/// How far a roll-out has come. The children themselves say which revision each has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    pub(crate) revision: Revision,
    pub(super) fingerprint: String,
    pub(crate) retry: Option<String>,
    #[serde(default)]
    pub(crate) history: History,
    /// The waves that have been approved for this attempt.
    #[serde(default)]
    pub(crate) approved: BTreeSet<String>,
    /// The waves that this attempt has passed, and the one that it is in.
    pub(crate) passed: BTreeSet<String>,
    pub(crate) begun: Option<String>,
    pub(super) soak: Option<Soak>,
    /// By cluster, how it failed in this attempt. Recovering does not undo that.
    pub(crate) failures: BTreeMap<String, String>,
    pub(crate) halt: Option<Halt>,
    /// Revisions that an edit overtook. Their children wait for their wave, rather than go back and then forward.
    pub(super) superseded: BTreeSet<Revision>,
    /// By cluster, the children that are not ready.
    pub(super) watches: BTreeMap<String, Watch>,
    /// By cluster, the later revision that it was taken off. It stays here until it is ready at the good one.
    #[serde(default)]
    pub(super) returning: BTreeMap<String, Revision>,
    /// The clusters that left for a later revision from anything but the good one, and have not been ready at that since.
    /// Their return may delete more than the later revision added.
    #[serde(default)]
    pub(super) guarded: BTreeSet<String>,
    /// The clusters that got the good revision outside its waves, or failed in them, and have not been ready since.
    #[serde(default)]
    pub(super) catching_up: BTreeSet<String>,
    /// Up to when the running times above are known to have been observed.
    seen_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Soak {
    pub(super) since: Timestamp,
    /// By cluster, when its child said that it became ready.
    pub(super) ready: BTreeMap<String, String>,
}

/// The record that the revision is bad.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Halt {
    /// Where the roll-out was.
    pub(crate) wave: String,
    /// The failures that stopped it, which outlast their clusters.
    pub(crate) cause: String,
    pub(super) rolls_back: bool,
    /// The user asked for it.
    #[serde(default)]
    pub(crate) is_undo: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Watch {
    pub(super) revision: Revision,
    pub(super) wait: Wait,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Wait {
    /// A change is decided, and not seen on the child yet.
    Sent,
    /// It was changed, and has not been ready since.
    Moving(Timestamp),
    /// It turned unready by itself.
    Lapsed(Timestamp),
    /// An earlier attempt left it unready, so `Stalled` is no new failure. No time runs while its cluster is down.
    Inherited(Option<Timestamp>),
    /// It stalled, or ran out of time.
    GivenUp,
}

impl Wait {
    /// Whether it counts against `maxParallel`.
    pub(super) fn is_in_flight(self) -> bool {
        matches!(self, Self::Sent | Self::Moving(_))
    }

    pub(super) fn since(mut self) -> Option<Timestamp> {
        self.since_mut().copied()
    }

    fn since_mut(&mut self) -> Option<&mut Timestamp> {
        match self {
            Self::Moving(since) | Self::Lapsed(since) | Self::Inherited(Some(since)) => Some(since),
            Self::Sent | Self::Inherited(None) | Self::GivenUp => None,
        }
    }
}

impl Progress {
    /// The last revision that passed every wave, or was returned to.
    pub fn good(&self) -> Option<&Revision> {
        self.history.good.as_ref()
    }

    /// The good revision once a decision has taken in the spec's revision and an undo.
    pub fn good_for<'a>(&'a self, revision: &'a Revision, undo: Option<&'a Undo>) -> Option<&'a Revision> {
        match undo.filter(|undo| self.check_undo(revision, undo).is_ok()) {
            Some(undo) => Some(&undo.to),
            None if self.is_reverted_to(revision) => Some(revision),
            None => self.good(),
        }
    }

    /// Why an undo cannot be done while the spec is at this revision, if it cannot.
    pub(crate) fn check_undo(&self, revision: &Revision, Undo { from, to }: &Undo) -> Result<(), String> {
        match from {
            Some(from) if from != revision => Err(format!("it was asked of {from}, and the spec is at {revision} now")),
            _ if to == revision => Err(format!("the spec is at {to} itself")),
            _ if !self.history.has_passed(to) => Err(format!("{to} is not among the revisions that have passed")),
            _ => Ok(()),
        }
    }

    /// Whether the spec has gone from the good revision straight back to the one before.
    pub(super) fn is_reverted_to(&self, revision: &Revision) -> bool {
        self.good() == Some(&self.revision) && self.history.previous() == Some(revision)
    }

    /// Gives a history to progress that has none, because version 1 kept only the good template, and that apart.
    pub(crate) fn begin_history(&mut self, good: Option<&Revision>) {
        if let Some(good) = good {
            self.history.begin(good, None);
            self.history.pass(good, None);
        }
        if good != Some(&self.revision) && self.revision != Revision::default() {
            self.history.begin(&self.revision, None);
        }
    }

    /// Whether the plan's revision has failed or was undone, and no retry has been asked for.
    pub(crate) fn holds_bad(&self, plan: &RolloutPlan) -> bool {
        let Some(halt) = &self.halt else { return false };
        let is_unchanged = self.revision == plan.revision && (halt.is_undo || self.fingerprint == plan.fingerprint);
        is_unchanged && !self.is_retried(plan)
    }

    pub(crate) fn is_retried(&self, plan: &RolloutPlan) -> bool {
        plan.retry.is_some() && plan.retry != self.retry
    }

    pub(crate) fn has_reached(&self, wave: &str) -> bool {
        self.begun.as_deref() == Some(wave) || self.passed.contains(wave)
    }

    pub(super) fn wait(&self, cluster: &str) -> Option<Wait> {
        self.watches.get(cluster).map(|watch| watch.wait)
    }

    pub(super) fn forget_attempt(&mut self) {
        self.approved.clear();
        self.passed.clear();
        self.begun = None;
        self.soak = None;
        self.failures.clear();
        self.halt = None;
    }

    /// Takes the time since the last record out of the soak and of every deadline.
    pub(super) fn discount_gap(&mut self, now: Timestamp) {
        let Some(gap) = self.seen_at.map(|seen| now.duration_since(seen)) else { return };
        let waits = self.watches.values_mut().filter_map(|watch| watch.wait.since_mut());
        for since in waits.chain(self.soak.as_mut().map(|soak| &mut soak.since)) {
            *since = after(*since, gap);
        }
    }

    /// Records the time if that is due or costs no further write, and returns when it is due next.
    pub(super) fn beat(&mut self, before: &Self, now: Timestamp) -> Option<Timestamp> {
        let is_timed = self.soak.is_some() || self.watches.values().any(|watch| watch.wait.since().is_some());
        let recent = self.seen_at.filter(|seen| now < after(*seen, HEARTBEAT) && self == before);
        self.seen_at = is_timed.then(|| recent.unwrap_or(now));
        self.seen_at.map(|seen| after(seen, HEARTBEAT))
    }
}

pub(super) fn after(time: Timestamp, period: SignedDuration) -> Timestamp {
    time.checked_add(period).unwrap_or(Timestamp::MAX)
}
