//! Clusters on their way back from a later revision to the good one. A return is over only once that is observed.

use super::{ChildState, Decider, Member, Revision, Stage, progress::Wait};

/// One cluster's return, from the decision on until its child is ready.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Return {
    /// The revision that it leaves.
    pub from: Revision,
    /// Whether all that it deletes is what an unfinished roll-out added.
    pub skips_guard: bool,
    /// Whether an undo asked for it.
    pub passes_freeze: bool,
}

impl Decider<'_> {
    pub(super) fn observe_returns(&mut self) {
        let mut before = std::mem::take(&mut self.progress.returning);
        let mut guarded = std::mem::take(&mut self.progress.guarded);
        for member in &self.fleet.members {
            let is_ready = matches!(member.state(), Some(ChildState::Ready(_)));
            if self.is_at_good(member) && !is_ready {
                self.progress.returning.extend(before.remove_entry(&member.name));
            }
            if !(self.is_at_good(member) && is_ready) {
                self.progress.guarded.extend(guarded.take(&member.name));
            }
        }
    }

    /// Whether its cluster holds no more than the good revision and unfinished changes of that would have put there.
    pub(super) fn has_only_good_and_unfinished(&self, member: &Member) -> bool {
        let Some(child) = &member.child else { return true };
        if !self.is_at_good(member) {
            return self.progress.history.is_unfinished_change_of_good(&child.revision);
        }
        !matches!(child.state, ChildState::Unconfirmed(_)) && self.return_of(member).is_none_or(|back| back.skips_guard)
    }

    /// Whether the good revision would be a step back for its child.
    pub(super) fn is_due_back(&self, member: &Member) -> bool {
        let (history, Some(child)) = (&self.progress.history, &member.child) else { return false };
        if self.is_at_good(member) {
            return false;
        }
        match history.find(&child.revision) {
            Some(_) => history.is_after_good(&child.revision),
            None => self.is_ahead(member) && !self.is_complete(),
        }
    }

    pub(super) fn return_of(&self, member: &Member) -> Option<Return> {
        let (history, child) = (&self.progress.history, member.child.as_ref()?);
        let from =
            if self.is_due_back(member) { &child.revision } else { self.progress.returning.get(&member.name)? };
        Some(Return {
            from: from.clone(),
            skips_guard: history.is_unfinished_change_of_good(from) && !self.progress.guarded.contains(&member.name),
            passes_freeze: history.is_recalled(from),
        })
    }

    /// Whether a change of its child would be applied now.
    pub(super) fn takes_change(&self, member: &Member) -> bool {
        member.is_reachable && (!member.is_frozen || self.passes_freeze(member))
    }

    pub(super) fn passes_freeze(&self, member: &Member) -> bool {
        self.return_of(member).is_some_and(|back| back.passes_freeze)
    }

    pub(super) fn stage_of_rollback(&self) -> Stage {
        let is_awaited = |member: &Member| {
            let is_due = self.due(member, Stage::RollingBack).is_some_and(|good| !member.has(good));
            let is_on_its_way = self.progress.returning.contains_key(&member.name)
                && !member.is_off_limits()
                && self.progress.wait(&member.name) != Some(Wait::GivenUp);
            self.is_in_flight(member) || (self.takes_change(member) && (is_due || is_on_its_way))
        };
        if self.fleet.members.iter().any(is_awaited) {
            Stage::RollingBack
        } else if self.fleet.members.iter().any(|member| self.is_not_back(member)) {
            Stage::RollbackFailed
        } else {
            Stage::RolledBack
        }
    }

    /// Whether it still has a later revision, has not been ready since it left one, or fails as it did with that.
    pub(super) fn is_not_back(&self, member: &Member) -> bool {
        let has_failed = self.progress.failures.contains_key(&member.name);
        self.return_of(member).is_some() || (has_failed && self.progress.wait(&member.name) == Some(Wait::GivenUp))
    }
}
