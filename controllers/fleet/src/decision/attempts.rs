//! When an attempt begins and how it ends, and what the user asks of it: an edit, a retry, an undo, an approval.

use super::{Decider, Halt, Revision, Stage};
use crate::api::Outcome;

impl Decider<'_> {
    pub(super) fn follow_plan(&mut self) {
        let (plan, now, progress) = (self.plan, self.fleet.now, &mut self.progress);
        let undo = plan.undo.as_ref().filter(|undo| progress.check_undo(&plan.revision, undo).is_ok());
        let (is_edited, is_retried) = (progress.revision != plan.revision, progress.is_retried(plan));
        let is_new = match progress.halt {
            Some(_) => !progress.holds_bad(plan),
            None => is_edited || (is_retried && !progress.failures.is_empty()),
        };
        if is_edited {
            let was_rolled_back = progress.halt.as_ref().is_some_and(|halt| halt.rolls_back);
            if !was_rolled_back && progress.good() != Some(&progress.revision) {
                progress.superseded.insert(progress.revision.clone());
            }
            progress.history.supersede(&progress.revision, now);
        }
        if undo.is_none() && progress.is_reverted_to(&plan.revision) {
            progress.history.return_to(&plan.revision, &format!("the spec was reverted to {}", plan.revision), now);
        }
        if is_retried {
            progress.catching_up.clear();
        }
        progress.superseded.remove(&plan.revision);
        progress.revision = plan.revision.clone();
        progress.fingerprint = plan.fingerprint.clone();
        progress.retry = plan.retry.clone().or(progress.retry.take());
        if is_new || self.is_complete() {
            self.progress.forget_attempt();
        }
        if is_new && !self.is_complete() {
            self.progress.history.begin(&plan.revision, Some(now));
        }
        if is_new {
            self.inherit_children();
        }
        self.is_new_attempt = is_new;
        if let Some(undo) = undo {
            self.undo(&undo.to);
        }
        self.take_approvals();
    }

    fn undo(&mut self, to: &Revision) {
        let (plan, now, progress) = (self.plan, self.fleet.now, &mut self.progress);
        let cause = format!("undone to {to}");
        if progress.good() != Some(to) {
            progress.passed.extend(plan.waves.iter().map(|wave| wave.name.clone()));
        }
        progress.history.return_to(to, &cause, now);
        progress.history.condemn(&plan.revision, Outcome::Undone, &cause, now);
        progress.history.recall_all_after_good();
        let wave = progress.halt.take().map(|halt| halt.wave).or(progress.begun.clone()).unwrap_or_default();
        progress.halt = Some(Halt { wave, cause, rolls_back: true, is_undo: true });
        progress.soak = None;
    }

    /// An approval lasts as long as the attempt that took it.
    fn take_approvals(&mut self) {
        if !self.is_under_way() {
            return;
        }
        for wave in &self.plan.approvals {
            if self.progress.approved.insert(wave.clone()) {
                self.approved.push(wave.clone());
            }
        }
    }

    pub(super) fn record_failure(&mut self, stage: Stage) {
        let progress = &mut self.progress;
        let Some(halt) = progress.halt.as_ref().filter(|halt| !halt.is_undo) else { return };
        let outcome = match stage {
            Stage::RolledBack => Outcome::RolledBack,
            Stage::RollbackFailed => Outcome::RollbackFailed,
            _ => Outcome::Failed,
        };
        progress.history.condemn(&self.plan.revision, outcome, &halt.cause, self.fleet.now);
    }
}
