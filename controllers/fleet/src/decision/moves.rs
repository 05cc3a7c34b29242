//! Which revision each cluster is due, and which of them change now.

use super::{
    Decider, Member, Revision, Stage, Step,
    progress::{Wait, Watch},
};

impl Decider<'_> {
    pub(super) fn steps(&mut self, stage: Stage) -> Vec<Step> {
        let members = &self.fleet.members;
        let mut steps: Vec<Step> = members.iter().map(|member| self.stay(member)).collect();
        let mut free: Vec<usize> = (self.plan.waves.iter().enumerate())
            .map(|(index, wave)| {
                let own = || members.iter().filter(|member| member.wave == index);
                let in_flight = own().filter(|member| self.is_in_flight(member)).count();
                wave.max_parallel.of(own().count()).saturating_sub(in_flight)
            })
            .collect();

        let due = members.iter().enumerate().filter_map(|(index, member)| {
            self.due(member, stage).filter(|due| !member.has(due)).map(|due| (index, member, due.clone()))
        });
        let mut due: Vec<_> = due.collect();
        // A cluster that is already unready has the least to lose and the most to gain.
        due.sort_by_key(|(_, member, _)| member.complaint().is_none());
        for (index, member, revision) in due {
            if !self.takes_change(member) {
                if self.is_recalled(member, stage) {
                    // It is not counted as catching up, for it has no deadline while it is away.
                    self.note_return(member, &revision);
                    steps[index] = Step::Move(revision);
                }
                continue;
            }
            if !self.is_in_flight(member) {
                let Some(left) = free[member.wave].checked_sub(1) else { continue };
                free[member.wave] = left;
            }
            if self.would_catch_up(member, &revision) {
                self.progress.catching_up.insert(member.name.clone());
            }
            self.note_return(member, &revision);
            self.progress.watches.insert(member.name.clone(), Watch { revision: revision.clone(), wait: Wait::Sent });
            steps[index] = Step::Move(revision);
        }
        if matches!(stage, Stage::Complete | Stage::RollingBack) {
            self.progress.superseded.clear();
        }
        steps
    }

    fn note_return(&mut self, member: &Member, revision: &Revision) {
        if self.progress.good().is_some() && !self.has_only_good_and_unfinished(member) {
            self.progress.guarded.insert(member.name.clone());
        }
        let back = self.return_of(member).filter(|_| self.progress.good() == Some(revision));
        self.progress.returning.extend(back.map(|back| (member.name.clone(), back.from)));
    }

    /// The revision that a cluster should have by now, if it is not to be left as it is.
    pub(super) fn due(&self, member: &Member, stage: Stage) -> Option<&Revision> {
        let revision = &self.plan.revision;
        let is_spreading = self.is_under_way() && stage != Stage::Blocked && self.is_reached(member);
        let good = self.progress.good().filter(|_| member.fits_good);
        let due = match stage {
            _ if member.is_off_limits() => None,
            Stage::Complete => member.fault.is_none().then_some(revision),
            _ if member.is_frozen && self.passes_freeze(member) => good,
            _ if is_spreading && member.fault.is_none() => Some(revision),
            _ if stage != Stage::RollingBack && self.is_ahead(member) => None,
            _ => good,
        };
        due.filter(|due| !self.is_kept_behind(member, due))
    }

    /// Whether its child has the revision that is being tried, or one that an edit overtook.
    pub(super) fn is_ahead(&self, member: &Member) -> bool {
        member.child.as_ref().is_some_and(|child| {
            (child.revision == self.plan.revision && !self.is_complete())
                || self.progress.superseded.contains(&child.revision)
        })
    }

    /// A child is rewritten even while its cluster is down or frozen, if its return would apply a revision that was given up.
    fn is_recalled(&self, member: &Member, stage: Stage) -> bool {
        matches!(stage, Stage::Complete | Stage::RollingBack) && (self.is_ahead(member) || self.is_due_back(member))
    }

    /// A child at a bad revision is left alone, so that it can be fixed by hand.
    fn stay(&self, member: &Member) -> Step {
        let revision = Some(&self.plan.revision).filter(|_| member.fault.is_none() && self.progress.halt.is_none());
        let good = self.fallback.filter(|_| member.fits_good);
        let held = revision.into_iter().chain(good).find(|revision| member.has(revision) && !member.is_off_limits());
        held.cloned().map_or(Step::Leave, Step::Maintain)
    }

    pub(super) fn is_in_flight(&self, member: &Member) -> bool {
        self.progress.wait(&member.name).is_some_and(Wait::is_in_flight)
    }
}
