//! What a decision goes by: the plan in the spec, and the fleet as it was observed.

use std::fmt;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{api::OnFailure, units::Parallelism};

/// Names a template with its overrides and inputs. It is empty for a child that no roll-out has written.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Revision(pub String);

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// What the user wants.
#[derive(Clone, Debug)]
pub struct RolloutPlan {
    /// The revision to roll out.
    pub revision: Revision,
    /// Changes with any edit of the spec that earns a bad revision another try.
    pub fingerprint: String,
    /// The value of `fitout.dev/retry`.
    pub retry: Option<String>,
    /// The waves for which an approval of this revision has been handed in.
    pub approvals: Vec<String>,
    /// The undo that has been handed in.
    pub undo: Option<Undo>,
    /// In order, the last included.
    pub waves: Vec<Wave>,
    /// How long a child may be unready.
    pub deadline: SignedDuration,
    /// How many failures are tolerated.
    pub max_failures: usize,
    /// What one more leads to.
    pub on_failure: OnFailure,
}

/// A request to return to a revision that passed.
#[derive(Clone, Debug)]
pub struct Undo {
    /// The revision that the user saw. A fix that has arrived since must not be undone in its place.
    pub from: Option<Revision>,
    /// The revision to return to.
    pub to: Revision,
}

/// One wave of a plan.
#[derive(Clone, Debug)]
pub struct Wave {
    /// Unique in the plan.
    pub name: String,
    /// How long it must be ready.
    pub soak: SignedDuration,
    /// How many of its clusters may be changing.
    pub max_parallel: Parallelism,
    /// Whether each attempt has to be approved for it.
    pub needs_approval: bool,
}

/// The selected clusters at one moment.
#[derive(Clone, Debug)]
pub struct Fleet {
    /// That moment.
    pub now: Timestamp,
    /// Whether the fleet has been under observation since the decision before.
    pub was_watched: bool,
    /// Among equals, an earlier one is changed first.
    pub members: Vec<Member>,
}

/// One selected cluster.
#[derive(Clone, Debug)]
pub struct Member {
    /// The name of its `TargetCluster`.
    pub name: String,
    /// An index into the plan's waves.
    pub wave: usize,
    /// False if it is known to be down, or is suspended.
    pub is_reachable: bool,
    /// Whether it takes no change but an undo.
    pub is_frozen: bool,
    /// Why the plan's revision gives no valid child for it.
    pub fault: Option<String>,
    /// Whether the revision named by [`Progress::good_for`](super::Progress::good_for) gives one.
    pub fits_good: bool,
    /// Its child.
    pub child: Option<Child>,
}

/// A child, by its shared conditions.
#[derive(Clone, Debug)]
pub struct Child {
    /// What it was rendered from.
    pub revision: Revision,
    /// Whether that revision renders differently by now, because the cluster's labels have changed.
    pub is_outdated: bool,
    /// Where it stands at its current generation.
    pub state: ChildState,
}

/// Where a child stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChildState {
    /// With the time that it became so, which gives away a lapse between two observations.
    Ready(String),
    /// With its message.
    Unready(String),
    /// With its message.
    Stalled(String),
    /// It holds a deletion until that is confirmed. With its message.
    Unconfirmed(String),
    /// `spec.suspend` is set.
    Suspended,
    /// It is not ready, on a cluster that is frozen or suspended, which says nothing of its revision.
    Held,
    /// It is being deleted.
    Terminating,
}

impl Member {
    /// Whether its child is what this revision renders.
    pub fn has(&self, revision: &Revision) -> bool {
        self.child.as_ref().is_some_and(|child| child.revision == *revision && !child.is_outdated)
    }

    pub(crate) fn state(&self) -> Option<&ChildState> {
        self.child.as_ref().map(|child| &child.state)
    }

    pub(crate) fn is_off_limits(&self) -> bool {
        matches!(self.state(), Some(ChildState::Suspended | ChildState::Terminating))
    }

    /// Why its child is not ready, if it is not.
    pub(crate) fn complaint(&self) -> Option<&str> {
        match self.state()? {
            ChildState::Unready(message) | ChildState::Stalled(message) | ChildState::Unconfirmed(message) => {
                Some(message)
            }
            _ => None,
        }
    }
}
