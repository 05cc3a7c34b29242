//! Which children are still progressing, and which have failed.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{
    ChildState, Decider, Member, MemberState,
    progress::{Wait, Watch, after},
};

impl Decider<'_> {
    /// Gives children that are already unready at the revision a fresh deadline, or a retry would fail at once.
    pub(super) fn inherit_children(&mut self) {
        let revision = &self.plan.revision;
        for member in self.fleet.members.iter().filter(|member| member.has(revision) && member.complaint().is_some()) {
            let is_stalled = matches!(member.state(), Some(ChildState::Stalled(_)));
            let is_moving = self.progress.wait(&member.name).is_some_and(Wait::is_in_flight) && !is_stalled;
            let wait = if is_moving && member.is_reachable { Wait::Sent } else { Wait::Inherited(None) };
            self.progress.watches.insert(member.name.clone(), Watch { revision: revision.clone(), wait });
        }
    }

    pub(super) fn judge_children(&mut self) {
        let mut watches = std::mem::take(&mut self.progress.watches);
        let mut failures = std::mem::take(&mut self.progress.failures);
        for member in &self.fleet.members {
            let watch = self.watch(member, watches.remove(&member.name));
            let wait = watch.as_ref().map(|watch| watch.wait);
            self.progress.watches.extend(watch.map(|watch| (member.name.clone(), watch)));

            let failure = failures.remove(&member.name).or_else(|| self.failure(member, wait));
            // Suspending a child is how an operator takes a cluster out of the count.
            let is_excused = self.is_under_way() && member.state() == Some(&ChildState::Suspended);
            self.progress.failures.extend(failure.filter(|_| !is_excused).map(|how| (member.name.clone(), how)));
        }
        let present: BTreeSet<_> =
            self.fleet.members.iter().flat_map(|member| &member.child).map(|child| &child.revision).collect();
        self.progress.superseded.retain(|revision| present.contains(revision));
    }

    /// Whether what becomes of this child says something about the revision.
    fn is_on_trial(&self, member: &Member) -> bool {
        let has_revision = member.child.as_ref().is_some_and(|child| child.revision == self.plan.revision);
        has_revision && self.is_under_way() && self.is_reached(member)
    }

    /// A held deletion is a question to a person, and no verdict on the revision.
    fn awaits_confirmation(&self, member: &Member) -> bool {
        self.is_on_trial(member) && matches!(member.state(), Some(ChildState::Unconfirmed(_)))
    }

    fn watch(&self, member: &Member, before: Option<Watch>) -> Option<Watch> {
        let (now, child) = (self.fleet.now, member.child.as_ref().filter(|_| member.complaint().is_some())?);
        if self.awaits_confirmation(member) {
            // It keeps its place among those that are changing, and its deadline runs from the confirmation.
            return Some(Watch { revision: child.revision.clone(), wait: Wait::Sent });
        }
        let wait = match before {
            Some(before) if before.revision == child.revision => before.wait,
            // The last write did not land, so whatever change came before it is still going on.
            Some(before) if before.wait.is_in_flight() => Wait::Sent,
            _ => Wait::Lapsed(now),
        };
        let is_answerable = self.is_on_trial(member) || self.progress.catching_up.contains(&member.name);
        let wait = match wait {
            Wait::Inherited(_) if !member.is_reachable => Wait::Inherited(None),
            _ if !member.is_reachable && !is_answerable => return None,
            Wait::Inherited(None) => Wait::Inherited(Some(now)),
            Wait::Sent => Wait::Moving(now),
            wait => wait,
        };
        let has_stalled = matches!(child.state, ChildState::Stalled(_) | ChildState::Unconfirmed(_))
            && !matches!(wait, Wait::Inherited(_));
        let is_overdue = wait.since().is_some_and(|since| now >= after(since, self.plan.deadline));
        let wait = if has_stalled || is_overdue { Wait::GivenUp } else { wait };
        Some(Watch { revision: child.revision.clone(), wait })
    }

    fn failure(&self, member: &Member, wait: Option<Wait>) -> Option<String> {
        if !self.is_on_trial(member) || member.is_frozen {
            return None;
        }
        let has_given_up = wait == Some(Wait::GivenUp);
        // A lapse that nobody saw may be a restore of the hub, which empties status. It only starts the soak over.
        let soak = self.progress.soak.as_ref().filter(|_| self.fleet.was_watched && member.has(&self.plan.revision));
        match (member.state()?, soak.and_then(|soak| soak.ready.get(&member.name))) {
            (ChildState::Stalled(message), _) if has_given_up => Some(format!("stalled ({message})")),
            (ChildState::Unready(message), Some(_)) => Some(format!("turned unready during the soak ({message})")),
            (ChildState::Unready(message), None) if has_given_up => {
                Some(format!("was not ready within {:#} ({message})", self.plan.deadline))
            }
            (ChildState::Ready(since), Some(known)) if since != known => {
                Some(format!("was unready during the soak, until {since}"))
            }
            _ => None,
        }
    }

    pub(super) fn member_state(&self, member: &Member) -> MemberState {
        let (is_updated, wait) = (member.has(&self.plan.revision), self.progress.wait(&member.name));
        let is_answerable = is_updated && !matches!(wait, None | Some(Wait::Inherited(_)));
        match member.state() {
            Some(ChildState::Suspended) => MemberState::Suspended,
            Some(ChildState::Terminating) => MemberState::Terminating,
            _ if self.progress.failures.contains_key(&member.name) => MemberState::Failed,
            _ if member.fault.is_some() => MemberState::Unfit,
            Some(ChildState::Ready(_)) if is_updated => MemberState::Ready,
            _ if member.is_frozen => MemberState::Frozen,
            _ if !member.is_reachable && !is_answerable => MemberState::Unreachable,
            _ if !is_updated => MemberState::Behind,
            _ if self.awaits_confirmation(member) => MemberState::Unconfirmed,
            _ if wait == Some(Wait::GivenUp) => MemberState::Failed,
            _ => MemberState::Updating,
        }
    }

    pub(super) fn next_deadline(&self) -> Option<Timestamp> {
        let earliest = self.progress.watches.values().filter_map(|watch| watch.wait.since()).min();
        earliest.map(|since| after(since, self.plan.deadline))
    }
}
