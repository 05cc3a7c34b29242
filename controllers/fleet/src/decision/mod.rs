//! The decision: a pure function from the observed fleet and the progress so far to the next actions.

mod attempts;
mod catch_up;
mod fleet;
mod health;
mod history;
mod moves;
mod progress;
mod returns;
mod waves;

pub use fleet::{Child, ChildState, Fleet, Member, Revision, RolloutPlan, Undo, Wave};
use jiff::Timestamp;
pub(crate) use progress::Halt;
pub use progress::{HEARTBEAT, Progress};
pub use returns::Return;

/// What to do next. `progress` must be stored before any step is taken.
#[derive(Debug)]
pub struct Decision {
    /// The input of the next decision.
    pub progress: Progress,
    /// Whether this decision began an attempt: at a new revision, or again at a bad one.
    pub is_new_attempt: bool,
    /// The waves whose approval this decision took.
    pub approved: Vec<String>,
    /// Whether more clusters have failed to catch up than is tolerated, so that the others stay behind.
    pub has_stopped_catching_up: bool,
    /// Where the roll-out stands.
    pub stage: Stage,
    /// One for each member, in order.
    pub steps: Vec<Step>,
    /// One for each member, in order.
    pub member_states: Vec<MemberState>,
    /// One for each member, in order: what goes with the good revision, if for that member it is a rollback.
    pub returns: Vec<Option<Return>>,
    /// The positions of the members that keep a rollback from being over.
    pub not_back: Vec<usize>,
    /// When to decide again, even if nothing changes.
    pub wake: Option<Timestamp>,
}

/// What to do for one cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// Nothing: its child, if it has one, is neither written nor deleted.
    Leave,
    /// Keep its child free of drift at the revision that it has.
    Maintain(Revision),
    /// Create or change its child.
    Move(Revision),
}

/// Where a roll-out stands. A number is an index into the plan's waves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// No cluster is selected.
    NoClusters,
    /// The revision gives no valid child for too many clusters.
    Blocked,
    /// The wave waits for its approval.
    AwaitingApproval(usize),
    /// Clusters of the wave are being changed.
    Updating(usize),
    /// The wave waits for deletions on its clusters to be confirmed.
    Unconfirmed(usize),
    /// The wave waits for nothing but frozen clusters.
    Frozen(usize),
    /// The wave is ready, and has to stay so until this time.
    Soaking(usize, Timestamp),
    /// The wave has nothing to wait for, but none of its clusters has had the revision, or none at all is ready at it.
    Unproven(usize),
    /// The revision has passed every wave.
    Complete,
    /// The revision is bad, and is being taken off.
    RollingBack,
    /// The revision is bad, and every cluster that had it has been seen ready at the good one.
    RolledBack,
    /// The revision is bad, and some clusters are not back, with nothing left to wait for.
    RollbackFailed,
    /// The revision is bad, and stays where it is.
    Paused,
}

/// Where one cluster stands with the plan's revision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemberState {
    /// It does not have it.
    Behind,
    /// It has it, and is not ready.
    Updating,
    /// It has it, but for a deletion that waits to be confirmed.
    Unconfirmed,
    /// It has it, and is ready.
    Ready,
    /// The revision has failed there.
    Failed,
    /// The revision gives no valid child for it.
    Unfit,
    /// Its child is suspended.
    Suspended,
    /// Someone has deleted its child, which is not gone yet.
    Terminating,
    /// It is down, and the revision is not to blame.
    Unreachable,
    /// It is frozen, and is not ready at the revision.
    Frozen,
}

/// Decides. It reads no clock and no cluster, and with the same arguments gives the same answer.
pub fn decide(plan: &RolloutPlan, fleet: &Fleet, before: &Progress) -> Decision {
    let mut decider = Decider {
        plan,
        fleet,
        fallback: before.good_for(&plan.revision, plan.undo.as_ref()),
        progress: before.clone(),
        is_new_attempt: false,
        approved: Vec::new(),
        has_stopped_catching_up: false,
    };
    if !fleet.was_watched {
        decider.progress.discount_gap(fleet.now);
    }
    // An empty list may be a slip, and must not wipe out what is known of the clusters.
    if fleet.members.is_empty() {
        return decider.conclude(before, Stage::NoClusters, Vec::new());
    }
    decider.follow_plan();
    decider.judge_children();
    decider.observe_returns();
    decider.judge_catching_up();
    let stage = decider.advance();
    let steps = decider.steps(stage);
    let stage = if stage == Stage::RollingBack { decider.stage_of_rollback() } else { stage };
    decider.record_failure(stage);
    decider.conclude(before, stage, steps)
}

/// A decision in the making.
struct Decider<'a> {
    plan: &'a RolloutPlan,
    fleet: &'a Fleet,
    /// The good revision that `fits_good` is about. The plan's may take its place in this decision.
    fallback: Option<&'a Revision>,
    progress: Progress,
    is_new_attempt: bool,
    approved: Vec<String>,
    has_stopped_catching_up: bool,
}

impl Decider<'_> {
    fn is_complete(&self) -> bool {
        self.progress.good() == Some(&self.plan.revision)
    }

    fn is_under_way(&self) -> bool {
        !self.is_complete() && self.progress.halt.is_none()
    }

    fn is_reached(&self, member: &Member) -> bool {
        self.progress.has_reached(&self.plan.waves[member.wave].name)
    }

    /// Whether its child names the good revision.
    fn is_at_good(&self, member: &Member) -> bool {
        member.child.as_ref().is_some_and(|child| self.progress.good() == Some(&child.revision))
    }

    fn conclude(mut self, before: &Progress, stage: Stage, steps: Vec<Step>) -> Decision {
        let member_states = self.fleet.members.iter().map(|member| self.member_state(member)).collect();
        let returns = self.fleet.members.iter().map(|member| self.return_of(member)).collect();
        let is_not_back = |at: &usize| self.progress.halt.is_some() && self.is_not_back(&self.fleet.members[*at]);
        let not_back = (0..self.fleet.members.len()).filter(is_not_back).collect();
        let heartbeat = self.progress.beat(before, self.fleet.now);
        let soak_end = if let Stage::Soaking(_, end) = stage { Some(end) } else { None };
        let due = soak_end.into_iter().chain(self.next_deadline()).filter(|time| *time > self.fleet.now);
        let wake = due.chain(heartbeat).min();
        Decision {
            progress: self.progress,
            is_new_attempt: self.is_new_attempt,
            approved: self.approved,
            has_stopped_catching_up: self.has_stopped_catching_up,
            stage,
            steps,
            member_states,
            returns,
            not_back,
            wake,
        }
    }
}
