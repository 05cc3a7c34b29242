//! What the conditions say: where the roll-out stands, and the command that moves it on.

use fitout_sdk::{Error, Reason, Result};

use super::Report;
use crate::{
    api::WaveOverview,
    decision::{ChildState, Member, MemberState, Stage},
    message::{CONFIRM, command, first_few},
};

const NO_CLUSTERS: Reason = Reason::new("NoClusters");
pub(crate) const INVALID_TEMPLATE: Reason = Reason::new("InvalidTemplate");
const AWAITING_APPROVAL: Reason = Reason::new("AwaitingApproval");
const SOAKING: Reason = Reason::new("Soaking");
const UNPROVEN: Reason = Reason::new("Unproven");
const ROLLING_BACK: Reason = Reason::new("RollingBack");
const ROLLED_BACK: Reason = Reason::new("RolledBack");
const ROLLBACK_FAILED: Reason = Reason::new("RollbackFailed");
const PAUSED: Reason = Reason::new("Paused");
const DEGRADED: Reason = Reason::new("Degraded");

impl Report<'_> {
    /// What the conditions say.
    pub fn outcome(&self) -> Result<()> {
        let revision = &self.plan.revision;
        let name = |wave: usize| &self.plan.waves[wave].name;
        Err(match self.decision.stage {
            Stage::Complete => return self.completed(),
            Stage::NoClusters => {
                let message = format!(
                    "spec.clusterSelector matches no TargetCluster in {}. Correct it, or label the clusters",
                    self.id.namespace()
                );
                Error::stalled(NO_CLUSTERS, message)
            }
            Stage::Blocked => {
                let message = format!("revision {revision} goes to no further cluster: {}", self.faults());
                Error::stalled(INVALID_TEMPLATE, message)
            }
            Stage::AwaitingApproval(wave) => {
                let command = format!("{} {} --revision {revision}", command("approve", self.id), name(wave));
                Error::waiting(AWAITING_APPROVAL, format!("wave {} waits for approval: {command}", name(wave)))
            }
            Stage::Updating(wave) => {
                let WaveOverview { name, ready, total, .. } = self.wave(wave);
                let message = format!("wave {name}: {ready} of {total} clusters are ready at revision {revision}");
                Error::waiting(Reason::PROGRESSING, message + &self.awaited())
            }
            Stage::Unconfirmed(wave) => self.unconfirmed(wave),
            Stage::Frozen(wave) => {
                let frozen = self.those(MemberState::Frozen).filter(|member| member.wave == wave);
                let frozen = first_few(frozen.map(|member| member.name.clone()), ", ");
                let message = format!(
                    "wave {} waits for the end of the freeze on {frozen}. To go on without one, suspend its child",
                    name(wave)
                );
                Error::waiting(Reason::FROZEN, message)
            }
            Stage::Soaking(wave, end) => {
                Error::waiting(SOAKING, format!("wave {} is ready, and soaks until {end:.0}", name(wave)))
            }
            Stage::Unproven(wave) => self.unproven(wave),
            Stage::RollingBack | Stage::RolledBack | Stage::RollbackFailed | Stage::Paused => self.stopped(),
        })
    }

    fn completed(&self) -> Result<()> {
        let (revision, total) = (&self.plan.revision, self.fleet.members.len());
        let ready = self.those(MemberState::Ready).count();
        let summary = format!("{ready} of {total} clusters are ready at revision {revision}");
        let complaints = first_few(self.those(MemberState::Failed).map(complaint), "; ");
        let troubles: Vec<_> = [complaints, self.faults()].into_iter().filter(|list| !list.is_empty()).collect();
        if !troubles.is_empty() {
            let mut message = format!("{summary}. {}", troubles.join("; "));
            let behind = first_few(self.those(MemberState::Behind).map(|member| member.name.clone()), ", ");
            if self.decision.has_stopped_catching_up && !behind.is_empty() {
                let retry = command("retry", self.id);
                message +=
                    &format!(". That is over spec.maxFailures, so these stay behind: {behind}. To go on: {retry}");
            }
            if let Some(previous) = self.decision.progress.history.previous() {
                message += &format!(". To return to {previous}, run: {}", command("undo", self.id));
            }
            return Err(Error::stalled(DEGRADED, message));
        }
        if ready == 0 || self.those(MemberState::Behind).chain(self.those(MemberState::Updating)).next().is_some() {
            return Err(Error::waiting(Reason::PROGRESSING, summary + &self.awaited()));
        }
        Ok(())
    }

    fn unconfirmed(&self, wave: usize) -> Error {
        let held = || self.those(MemberState::Unconfirmed).filter(|member| member.wave == wave);
        let clusters = first_few(held().map(|member| member.name.clone()), ", ");
        let first = held().next().map(complaint).unwrap_or_default();
        let first = first.split_once(CONFIRM).map_or(first.clone(), |(deletion, _)| format!("{deletion})"));
        let place = if held().count() == 1 { first } else { format!("{clusters}, as on {first}") };
        let confirm = format!("fitout confirm -n {} fleetrollout/{}", self.id.namespace(), self.id.name());
        let message = format!(
            "wave {} waits for a deletion to be confirmed on {place}{CONFIRM}{confirm}. \
             If not, correct or revert the spec",
            self.plan.waves[wave].name
        );
        Error::stalled(Reason::PRUNE_HELD, message)
    }

    fn unproven(&self, index: usize) -> Error {
        let (WaveOverview { name, total, .. }, revision) = (self.wave(index), &self.plan.revision);
        let (cause, remedy) = match total {
            0 => {
                ("selects no cluster", "Correct its clusterSelector, label a cluster for it, or remove the wave".into())
            }
            _ => (
                "has only clusters that are unreachable, suspended, get no valid child or have failed",
                format!("Bring one back or label another for it; after a failure, run: {}", command("retry", self.id)),
            ),
        };
        let message = format!("wave {name} {cause}, so nothing shows that revision {revision} works. {remedy}");
        Error::stalled(UNPROVEN, message)
    }

    fn stopped(&self) -> Error {
        let (revision, retry) = (&self.plan.revision, command("retry", self.id));
        let (wave, cause) = self.halt().map_or(("", ""), |halt| (&halt.wave, &halt.cause));
        let failed = format!("revision {revision} failed at wave {wave}");
        let remedy = format!("Change the spec, or try it again: {retry}");
        let Some(good) = self.decision.progress.good() else {
            let message = format!("{failed}, and there is no good revision to return to: {cause}. {remedy}");
            return Error::stalled(PAUSED, message);
        };
        let (what, cause) = match self.halt() {
            Some(halt) if halt.is_undo => (format!("revision {revision} was undone"), String::new()),
            _ => (failed, format!(": {cause}")),
        };
        match self.decision.stage {
            Stage::RollingBack => {
                Error::waiting(ROLLING_BACK, format!("{what}, and is being rolled back to {good}{cause}"))
            }
            Stage::RolledBack => {
                Error::stalled(ROLLED_BACK, format!("{what}, and was rolled back to {good}{cause}. {remedy}"))
            }
            Stage::RollbackFailed => {
                let remains = first_few(self.decision.not_back.iter().map(|at| self.remainder(*at)), "; ");
                let message = format!("{what}, and the rollback to {good} has not finished: {remains}");
                let cause = if cause.is_empty() { cause } else { format!(". The failure was{cause}") };
                Error::stalled(ROLLBACK_FAILED, message + &cause)
            }
            _ => {
                let back = format!("To return to {good}, run: {}", command("undo", self.id));
                Error::stalled(PAUSED, format!("{what}{cause}. {back}. {remedy}"))
            }
        }
    }

    /// Why a member is not back at the good revision.
    fn remainder(&self, at: usize) -> String {
        let member = &self.fleet.members[at];
        let is_undone = self.decision.returns[at].as_ref().is_some_and(|back| back.passes_freeze);
        let why = match member.state() {
            Some(ChildState::Suspended) => "has a suspended child. Resume it".into(),
            Some(ChildState::Terminating) => "has a child that is being deleted".into(),
            _ if !member.fits_good => "gets no valid child from that revision".into(),
            _ if !member.is_reachable => "is unreachable or suspended, and goes back on its return".into(),
            _ if member.is_frozen && !is_undone => {
                format!("is frozen. To take it back all the same, run: {}", command("undo", self.id))
            }
            _ => format!("is not ready ({})", member.complaint().unwrap_or_default()),
        };
        format!("{} {why}", member.name)
    }

    fn awaited(&self) -> String {
        self.those(MemberState::Updating)
            .next()
            .map(|first| format!(". Waiting for {}", complaint(first)))
            .unwrap_or_default()
    }
}

fn complaint(member: &Member) -> String {
    format!("{} ({})", member.name, member.complaint().unwrap_or_default())
}
