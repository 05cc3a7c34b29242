//! Turns the steps of a decision into the children to apply.

use fitout_sdk::{Context, Desired, Error, Reason, Result, names};
use serde_json::{Value, json};

use crate::{
    api::FleetRolloutSpec,
    copies::is_copy,
    decision::{ChildState, Decision, Fleet, Member, Return, Revision, Step},
    departures,
    rendering::Rendering,
    requests::request_reconcile,
    situation::Situation,
    target::Target,
};

pub struct Children<'a> {
    pub ctx: &'a Context,
    pub situation: &'a Situation<'a>,
    pub fleet: &'a Fleet,
    pub decision: &'a Decision,
}

impl Children<'_> {
    /// The set, with the revision that `step` gives for the member at each position.
    pub async fn desired(
        &self,
        rollout: &FleetRolloutSpec,
        step: impl Fn(usize) -> Option<Revision>,
    ) -> Result<Desired> {
        let Situation { kind, survey, .. } = self.situation;
        let mut desired = Desired::default();
        desired.guard_deletions();
        departures::settle(self.ctx, rollout, &survey.departed, &mut desired).await?;
        for (at, target) in survey.targets.iter().enumerate() {
            let Some(revision) = step(at) else {
                desired.pending_on_hub(kind.id(&target.name), "it is left as it is");
                continue;
            };
            let lost = || Error::retry(Reason::INTERNAL_ERROR, format!("revision {revision} cannot be rendered"));
            let (child, spec) = self.child_without_spec(at, &revision).ok_or_else(lost)?;
            let cluster = target.cluster.clone();
            desired.on_hub_with_spec(child, move || spec.spec_for(&cluster));
        }
        Ok(desired)
    }

    /// The revision at which the decision has the member's child written, if any.
    pub fn decided(&self, at: usize) -> Option<Revision> {
        let (target, member) = (&self.situation.survey.targets[at], &self.fleet.members[at]);
        match &self.decision.steps[at] {
            Step::Maintain(revision) | Step::Move(revision) => Some(revision.clone()),
            Step::Leave => self.is_to_be_pinned(target, member).then(|| target.revision()),
        }
    }

    /// The member's child at a revision, with the directions for its controller.
    pub fn child(&self, at: usize, revision: &Revision) -> Option<Value> {
        let (mut child, spec) = self.child_without_spec(at, revision)?;
        child["spec"] = spec.spec_for(&self.situation.survey.targets[at].cluster);
        Some(child)
    }

    fn child_without_spec(&self, at: usize, revision: &Revision) -> Option<(Value, Rendering)> {
        let Situation { kind, survey, revisions, .. } = self.situation;
        let target = &survey.targets[at];
        let spec = revisions.spec_at(target, revision)?;
        let mut child = kind.child_without_spec(&target.name, revision, spec);
        let annotations = &mut child["metadata"]["annotations"];
        let has_revision = target.revision() == *revision;
        for key in [names::ROLLBACK, names::KEEP_DEFAULTS] {
            if let Some(lasting) = target.annotation(key).filter(|_| has_revision && target.is_rendered(spec)) {
                annotations[key] = json!(lasting);
            }
        }
        if has_revision && self.is_unpinned(target) {
            annotations[names::KEEP_DEFAULTS] = json!(revision);
        }
        let back = self.decision.returns[at].as_ref().filter(|_| self.decision.progress.good() == Some(revision));
        if let Some(Return { from, skips_guard, passes_freeze }) = back {
            annotations[names::ROLLBACK] = json!(format!("{from}..{revision}"));
            let waived = [skips_guard.then_some("guard"), passes_freeze.then_some("freeze")];
            let waived = Vec::from_iter(waived.into_iter().flatten());
            if !waived.is_empty() {
                annotations[names::WAIVE] = json!(waived.join(","));
            }
        }
        Some((child, spec.clone()))
    }

    /// Has each stalled child reconciled again, for it may wait to be asked, as after a failed hook.
    pub async fn retry_stalled(&self) -> Result<()> {
        let Situation { kind, survey, plan, .. } = self.situation;
        let Some(request) = &plan.retry else { return Ok(()) };
        for (target, member) in survey.targets.iter().zip(&self.fleet.members) {
            if member.has(&plan.revision) && matches!(member.state(), Some(ChildState::Stalled(_))) {
                request_reconcile(self.ctx, &kind.id(&target.name), request).await?;
            }
        }
        Ok(())
    }

    /// A child that names the inputs themselves gets their copies without waiting for its turn. That changes nothing on
    /// its cluster, and until then an edit would.
    fn is_to_be_pinned(&self, target: &Target, member: &Member) -> bool {
        let (progress, revision) = (&self.decision.progress, target.revision());
        let is_bad = progress.halt.is_some() && revision == progress.revision;
        let can_be_written = !member.is_off_limits() && self.situation.revisions.spec_at(target, &revision).is_some();
        can_be_written && !is_bad && self.is_unpinned(target)
    }

    /// As a child is that was written before its kind declared its content.
    fn is_unpinned(&self, target: &Target) -> bool {
        let Some(child) = &target.child else { return false };
        let spec = self.situation.revisions.spec_at(target, &target.revision());
        child.inputs.iter().any(|input| !is_copy(self.ctx, input)) && spec.is_some_and(|spec| !target.is_rendered(spec))
    }
}
