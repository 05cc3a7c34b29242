//! The kind's own fields of status.

use super::Report;
use crate::{
    api::{HistoryEntry, Overview, WaveOverview, WaveState},
    decision::{ChildState, Member, MemberState, Stage},
};

impl Report<'_> {
    /// The kind's own fields of status.
    pub fn overview(&self) -> Overview {
        let waves: Vec<_> = (0..self.plan.waves.len()).map(|index| self.wave(index)).collect();
        let sum = |count: fn(&WaveOverview) -> u32| Some(waves.iter().map(count).sum());
        let (revision, progress) = (self.plan.revision.to_string(), &self.decision.progress);
        let at = match self.decision.stage {
            Stage::AwaitingApproval(at)
            | Stage::Updating(at)
            | Stage::Unconfirmed(at)
            | Stage::Frozen(at)
            | Stage::Soaking(at, _)
            | Stage::Unproven(at) => Some(&self.plan.waves[at].name),
            _ => self.halt().map(|halt| &halt.wave).or(progress.begun.as_ref()),
        };
        Overview {
            good_revision: progress.good().map(ToString::to_string),
            previous_revision: progress.history.previous().map(ToString::to_string),
            undone: self.halt().is_some_and(|halt| halt.is_undo),
            last_handled_retry: progress.retry.clone(),
            history: self.history(),
            bad_revision: self.halt().map(|_| revision.clone()),
            revision: Some(revision),
            wave: at.filter(|wave| !wave.is_empty()).cloned(),
            total: sum(|wave| wave.total),
            updated: sum(|wave| wave.updated),
            ready: sum(|wave| wave.ready),
            failed: sum(|wave| wave.failed),
            waves,
        }
    }

    pub(super) fn wave(&self, index: usize) -> WaveOverview {
        let (name, revision) = (&self.plan.waves[index].name, &self.plan.revision);
        let count = |counts: &dyn Fn(&Member, MemberState) -> bool| {
            let own =
                self.members().filter(|(member, member_state)| member.wave == index && counts(member, *member_state));
            u32::try_from(own.count()).unwrap_or(u32::MAX)
        };
        let total = count(&|_, _| true);
        let updated = count(&|member, _| member.has(revision));
        let ready = count(&|member, _| member.has(revision) && matches!(member.state(), Some(ChildState::Ready(_))));
        let failed = count(&|_, member_state| matches!(member_state, MemberState::Failed | MemberState::Unfit));
        let is_busy = count(&|_, member_state| matches!(member_state, MemberState::Behind | MemberState::Updating)) > 0;
        let (progress, stage) = (&self.decision.progress, self.decision.stage);
        let is_not_back = self.decision.not_back.iter().any(|at| self.fleet.members[*at].wave == index);
        let state = match stage {
            _ if total == 0 && stage != Stage::AwaitingApproval(index) => WaveState::Empty,
            Stage::AwaitingApproval(at) if at == index => WaveState::AwaitingApproval,
            Stage::Frozen(at) if at == index => WaveState::Frozen,
            Stage::Unproven(at) if at == index => WaveState::Unproven,
            Stage::Soaking(at, _) if at == index => WaveState::Soaking,
            Stage::RollingBack if is_not_back => WaveState::RollingBack,
            Stage::RollbackFailed if is_not_back => WaveState::RollbackFailed,
            _ if stage != Stage::Complete && !progress.has_reached(name) => WaveState::Pending,
            Stage::RollingBack => WaveState::RollingBack,
            Stage::RolledBack | Stage::RollbackFailed => WaveState::RolledBack,
            Stage::Paused if failed > 0 || progress.begun.as_ref() == Some(name) => WaveState::Failed,
            Stage::Paused => WaveState::Done,
            _ if is_busy || progress.begun.as_ref() == Some(name) => WaveState::Updating,
            _ => WaveState::Done,
        };
        let approved = progress.approved.contains(name);
        WaveOverview { name: name.clone(), state, approved, total, updated, ready, failed }
    }

    fn history(&self) -> Vec<HistoryEntry> {
        let time = |time: Option<jiff::Timestamp>| time.map(|time| format!("{time:.0}"));
        let entries = self.decision.progress.history.records.iter().map(|record| HistoryEntry {
            revision: record.revision.to_string(),
            outcome: record.outcome,
            started_at: time(record.started_at),
            ended_at: time(record.ended_at),
            change: None,
            cause: record.cause.clone(),
        });
        entries.collect()
    }
}
