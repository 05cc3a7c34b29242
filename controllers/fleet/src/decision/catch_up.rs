//! Clusters that get the good revision after its waves have passed them by. `maxFailures` holds for them too.

use super::{ChildState, Decider, Member, Revision, progress::Wait};

impl Decider<'_> {
    pub(super) fn judge_catching_up(&mut self) {
        let before = std::mem::take(&mut self.progress.catching_up);
        let is_open = |member: &&Member| {
            let is_unready = member.complaint().is_some() || member.state() == Some(&ChildState::Held);
            before.contains(&member.name) && self.is_at_good(member) && is_unready
        };
        let open = self.fleet.members.iter().filter(is_open).map(|member| member.name.clone()).collect();
        self.progress.catching_up = open;
        let has_failed = |cluster: &&String| self.progress.wait(cluster) == Some(Wait::GivenUp);
        self.has_stopped_catching_up =
            self.progress.catching_up.iter().filter(has_failed).count() > self.plan.max_failures;
    }

    /// A cluster with no child has nothing to lose, and a rollback waits for nothing.
    pub(super) fn would_catch_up(&self, member: &Member, revision: &Revision) -> bool {
        self.progress.good() == Some(revision) && member.child.is_some() && !self.is_due_back(member)
    }

    /// One that has failed may still be changed, for new labels can be its remedy.
    pub(super) fn is_kept_behind(&self, member: &Member, revision: &Revision) -> bool {
        self.has_stopped_catching_up
            && self.would_catch_up(member, revision)
            && !self.progress.catching_up.contains(&member.name)
    }
}
