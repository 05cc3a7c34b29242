//! What a roll-out would do, from the same observation and decision as a reconcile. Nothing is written.

use std::collections::BTreeMap;

use fitout_sdk::{Context, ObjectId, Reason, Result};
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::{
    api::FleetRollout,
    blueprint::{Blueprint, Source, Variant},
    children::Children,
    decision::{ChildState, Fleet, Member, Revision, Stage, decide},
    plan::Selection,
    report::Report,
    situation::{Answers, Situation},
    state,
    target::Target,
};

/// Where a roll-out would take each cluster.
pub struct Plan {
    /// The revision of its spec.
    pub revision: String,
    /// How that revision would spread.
    pub pace: Pace,
    /// In order.
    pub waves: Vec<PlannedWave>,
    /// The copies of Secrets and ConfigMaps that the children name, and that the hub lacks so far.
    pub inputs: Vec<Value>,
    /// By the name of each copy, the name of its input.
    pub copies: BTreeMap<String, String>,
    /// What its status would note.
    pub notes: Vec<String>,
}

/// How a revision spreads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Wave by wave.
    Waves,
    /// With no soak or approval: it is the good revision, or the one before that.
    AtOnce,
    /// Not at all, for this reason.
    Stopped(String),
}

/// One wave of a [`Plan`].
pub struct PlannedWave {
    /// Its name.
    pub name: String,
    /// Whether it asks for approval.
    pub approval: bool,
    /// How long it has to stay ready.
    pub soak: SignedDuration,
    /// Its clusters.
    pub members: Vec<PlannedChild>,
}

/// One cluster of a [`PlannedWave`].
pub struct PlannedChild {
    /// The name of its `TargetCluster`.
    pub cluster: String,
    /// Its child in the end, or why it would get none that is valid.
    pub child: Result<Value, String>,
    /// Why that child would not be written or applied for now.
    pub waits: Option<String>,
}

/// Previews a roll-out, with a `Context` from [`Preview::inspect`](fitout_sdk::Preview::inspect).
///
/// The change set of that call has the children that would be deleted, kept or held.
pub async fn preview(rollout: &FleetRollout, ctx: &Context) -> Result<Plan> {
    let situation = Situation::observe(rollout, ctx, &mut Answers::default()).await?;
    let (plan, targets) = (&situation.plan, &situation.survey.targets);
    let fleet = Fleet { now: ctx.now(), was_watched: false, members: situation.members() };
    let decision = decide(plan, &fleet, &situation.stored.attempt.progress);
    let report = Report { id: ctx.id(), plan, fleet: &fleet, decision: &decision };
    let stopped = || Pace::Stopped(report.outcome().err().map(|error| error.to_string()).unwrap_or_default());
    let is_suspended = rollout.spec.lifecycle.suspend;
    let (pace, end) = match decision.stage {
        _ if is_suspended => (Pace::Stopped("spec.suspend is set".into()), None),
        Stage::Paused => (stopped(), None),
        Stage::RollingBack | Stage::RolledBack | Stage::RollbackFailed => (stopped(), decision.progress.good()),
        Stage::NoClusters | Stage::Blocked | Stage::Unproven(_) => (stopped(), Some(&plan.revision)),
        Stage::Complete => (Pace::AtOnce, Some(&plan.revision)),
        _ => (Pace::Waves, Some(&plan.revision)),
    };

    let children = Children { ctx, situation: &situation, fleet: &fleet, decision: &decision };
    let is_written = |target| end.is_some_and(|end| situation.revisions.spec_at(target, end).is_some());
    let shows_live = targets.iter().any(|target| target.child.is_some() && !is_written(target));
    let live = if shows_live { situation.kind.whole().await? } else { Vec::new() };
    let live = BTreeMap::from_iter(live.into_iter().map(|child| (ObjectId::in_json(&child), child)));
    let planned = |at: usize| PlannedChild {
        cluster: targets[at].cluster.clone(),
        child: match end.and_then(|end| children.child(at, end)) {
            Some(child) => Ok(child),
            None => unchanged(&targets[at], &live, end == Some(&plan.revision)),
        },
        waits: waits(&fleet.members[at]).map(str::to_owned),
    };
    let waves = plan.waves.iter().enumerate().map(|(index, wave)| PlannedWave {
        name: wave.name.clone(),
        approval: wave.needs_approval,
        soak: wave.soak,
        members: (0..targets.len()).filter(|at| targets[*at].wave == index).map(planned).collect(),
    });
    let waves = waves.collect();
    if !is_suspended {
        preview_set(rollout, &children, end).await?;
    }
    Ok(Plan {
        revision: plan.revision.to_string(),
        pace,
        waves,
        notes: report.notes().into_iter().chain(situation.notes()).collect(),
        inputs: situation.findings.unstored.clone(),
        copies: situation.originals.clone(),
    })
}

/// The specs that a roll-out's children can be checked by, with no cluster at hand.
pub fn variants(rollout: &FleetRollout) -> Result<Vec<Variant>> {
    Selection::of(rollout)?;
    let blueprint = Blueprint::new(Source::of(&rollout.spec))?;
    state::check_size(&blueprint.source)?;
    Ok(blueprint.variants())
}

async fn preview_set(rollout: &FleetRollout, children: &Children<'_>, end: Option<&Revision>) -> Result<()> {
    let Children { ctx, situation, fleet, .. } = children;
    let step = |at: usize| {
        let fits = |end: &&Revision| situation.revisions.spec_at(&situation.survey.targets[at], end).is_some();
        end.filter(fits).filter(|_| !fleet.members[at].is_off_limits()).cloned()
    };
    let desired = children.desired(&rollout.spec, step).await?;
    // Which of its own state a roll-out lets go of is no part of the change.
    let mut own = ctx.applied().await?;
    own.retain(|id| id.name().starts_with(&ctx.state_name("")));
    ctx.keep_state(own).await?;
    match ctx.apply(desired).await?.written() {
        Err(held) if held.reason() == Reason::PRUNE_HELD => Ok(()),
        written => written,
    }
}

/// For a target that the roll-out would not write to.
fn unchanged(target: &Target, live: &BTreeMap<ObjectId, Value>, is_due: bool) -> Result<Value, String> {
    match (&target.spec, target.child.as_ref().and_then(|child| live.get(&child.id))) {
        (Err(fault), _) if is_due => Err(fault.clone()),
        (_, Some(child)) => {
            let metadata = json!({"namespace": child["metadata"]["namespace"], "name": target.name});
            let (api_version, kind) = (&child["apiVersion"], &child["kind"]);
            Ok(json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": child["spec"]}))
        }
        (_, None) => Err("it has no child, and gets none while the roll-out is stopped".into()),
    }
}

fn waits(member: &Member) -> Option<&'static str> {
    match member.state() {
        Some(ChildState::Suspended) => Some("its child is suspended"),
        Some(ChildState::Terminating) => Some("its child is being deleted"),
        _ if member.is_frozen => Some("it is frozen"),
        _ if !member.is_reachable => Some("it is unreachable"),
        _ => None,
    }
}
