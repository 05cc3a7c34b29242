//! One reconcile: observe, decide, store, write the children.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use fitout_sdk::{Context, Error, ObjectId, Rbac, Reason, Reconciler, Result, names};
use parking_lot::Mutex;
use tracing::{Instrument, Span};

use crate::{
    api::FleetRollout,
    children::Children,
    decision::{Decision, Fleet, HEARTBEAT, MemberState, Revision, Stage, Step, decide},
    departures,
    message::first_few,
    report::{INVALID_TEMPLATE, Report},
    requests::{self, UNDONE},
    situation::{Answers, Situation},
    state::{self, Attempt},
    succession, trace,
};

const WAVE_BEGUN: Reason = Reason::new("WaveBegun");
const ROLLED_OUT: Reason = Reason::new("RolledOut");
const SOURCE_UNAVAILABLE: Reason = Reason::new("SourceUnavailable");

/// The reconciler of `FleetRollout`.
#[derive(Default)]
pub struct Rollouts(Mutex<HashMap<ObjectId, RolloutCache>>);

/// What this process knows of one generation of one roll-out.
#[derive(Default)]
struct RolloutCache {
    generation: (Option<String>, Option<i64>),
    /// When the last reconcile looked at the fleet, unless it failed to.
    looked: Option<Instant>,
    answers: Answers,
}

impl Reconciler for Rollouts {
    type Kind = FleetRollout;

    const GUARDS_DELETION: bool = true;
    const DEBOUNCE: Duration = Duration::from_millis(250);

    fn rbac(&self) -> Rbac {
        Rbac::default().manage(names::GROUP, &["*"]).manage("", &["secrets", "configmaps"]).hold_content()
    }

    async fn reconcile(&self, rollout: &FleetRollout, ctx: &Context) -> Result<()> {
        let generation = (rollout.metadata.uid.clone(), rollout.metadata.generation);
        let known = self.0.lock().remove(ctx.id()).filter(|known| known.generation == generation && !ctx.is_forced());
        let mut cache = known.unwrap_or(RolloutCache { generation, ..RolloutCache::default() });
        let outcome = roll_out(rollout, ctx, &mut cache).await;
        self.0.lock().insert(ctx.id().clone(), cache);
        outcome
    }

    async fn clean_up(&self, rollout: &FleetRollout, ctx: &Context) -> Result<()> {
        self.abandon(rollout, ctx).await?;
        departures::leave_copies(ctx, &rollout.spec).await?;
        succession::hand_over(rollout, ctx).await
    }

    async fn orphan(&self, rollout: &FleetRollout, ctx: &Context) -> Result<()> {
        self.abandon(rollout, ctx).await?;
        departures::protect_all(ctx, &rollout.spec).await
    }

    async fn abandon(&self, _: &FleetRollout, ctx: &Context) -> Result<()> {
        self.0.lock().remove(ctx.id());
        Ok(())
    }
}

async fn roll_out(rollout: &FleetRollout, ctx: &Context, cache: &mut RolloutCache) -> Result<()> {
    let looked = cache.looked.take();
    let (situation, fleet, decision) = loop {
        let situation = Situation::observe(rollout, ctx, &mut cache.answers).await?;
        let fleet = Fleet {
            now: ctx.now(),
            was_watched: looked.is_some_and(|looked| looked.elapsed() < 3 * HEARTBEAT.unsigned_abs()),
            members: situation.members(),
        };
        let decision = decide(&situation.plan, &fleet, &situation.stored.attempt.progress);
        // The inputs are known from a watch, which may not have brought an edit that ends this revision.
        if !reaches_further(&situation, &decision) || cache.answers.digests.confirm(ctx).await? {
            break (situation, fleet, decision);
        }
    };
    let (plan, before) = (&situation.plan, &situation.stored.attempt.progress);
    let attempt = record(ctx, &situation, &decision).await?;
    cache.looked = Some(Instant::now());
    requests::answer(ctx, rollout, plan, before, &decision).await?;
    decision.wake.into_iter().for_each(|time| ctx.wake_at(time));
    let report = Report { id: ctx.id(), plan, fleet: &fleet, decision: &decision };
    let mut overview = report.overview();
    for entry in &mut overview.history {
        entry.change = situation.catalog.get(&Revision(entry.revision.clone())).and_then(|it| it.change.clone());
    }
    ctx.set_status(&overview);
    ctx.set_version(plan.revision.to_string());
    if let Some(good) = decision.progress.good().filter(|_| decision.stage == Stage::RolledBack) {
        ctx.set_applied_version(&good.0);
    }
    report.notes().into_iter().chain(situation.notes()).for_each(|note| ctx.note(note));

    let mut span = Span::none();
    if decision.steps.iter().any(|step| matches!(step, Step::Move(_))) {
        ctx.save_status().await?;
        span = trace::step(attempt.traceparent.as_deref(), &plan.revision, overview.wave.as_deref());
    }
    let children = Children { ctx, situation: &situation, fleet: &fleet, decision: &decision };
    let written = write_children(rollout, &children).instrument(span).await;
    let outcome = with_unreadable_sources(ctx, &situation, report.outcome());
    match (written.map_err(|error| situation.kind.with_rbac_remedy(error)), outcome) {
        (Err(held), Err(empty)) if held.reason() == Reason::PRUNE_HELD && decision.stage == Stage::NoClusters => {
            Err(held.about(format_args!("{empty}. Held")))
        }
        // A failed roll-out is reported, whatever else is pending.
        (Err(held), Err(failed)) if held.reason() == Reason::PRUNE_HELD && overview.bad_revision.is_some() => {
            ctx.note(held.to_string());
            Err(failed)
        }
        (written, outcome) => written.and(outcome),
    }
}

/// Whether a decision begins an attempt, begins or passes a wave, or makes a revision the good one.
fn reaches_further(situation: &Situation<'_>, decision: &Decision) -> bool {
    let (before, after) = (&situation.stored.attempt.progress, &decision.progress);
    let has_moved_on = after.begun != before.begun || after.passed != before.passed;
    decision.is_new_attempt || has_moved_on || after.good() != before.good()
}

/// Stores a decision, so that no crash can undo it once a child has been written.
async fn record(ctx: &Context, situation: &Situation<'_>, decision: &Decision) -> Result<Attempt> {
    let Situation { stored, blueprint, survey, kind, revisions, .. } = situation;
    let (before, revision) = (&stored.attempt, &revisions.wanted);
    let traceparent = if decision.is_new_attempt { trace::current() } else { before.traceparent.clone() };
    // A cluster that catches up long after is no part of the change's trace.
    let is_over = decision.stage == Stage::Complete && !decision.member_states.contains(&MemberState::Behind);
    let attempt = Attempt { progress: decision.progress.clone(), traceparent: traceparent.filter(|_| !is_over) };
    let mut catalog = situation.catalog.clone();
    catalog.retain(revision, &attempt.progress);
    stored.save(ctx, blueprint, &catalog, &attempt).await?;
    state::keep_copies(ctx, &catalog, &survey.named_copies).await?;
    if kind.references.has_sources() {
        ctx.hold_only(&catalog.content()).await?;
    }

    if decision.stage == Stage::Complete && before.progress.good() != Some(revision) {
        match before.progress.good().filter(|_| revisions.good.as_ref() == Some(revision)) {
            Some(former) => ctx.event(UNDONE, format!("revision {former} is undone: the spec is back at {revision}")),
            None => ctx.event(ROLLED_OUT, format!("revision {revision} has passed every wave")),
        }
    }
    let begun = &attempt.progress.begun;
    if let Some(wave) = begun.as_ref().filter(|_| decision.is_new_attempt || *begun != before.progress.begun) {
        ctx.event(WAVE_BEGUN, format!("wave {wave} has begun at revision {revision}"));
    }
    Ok(attempt)
}

async fn write_children(rollout: &FleetRollout, children: &Children<'_>) -> Result<()> {
    let Children { ctx, situation, .. } = children;
    departures::pass_on_deletion_policy(ctx, &rollout.spec, &situation.survey).await?;
    if situation.stored.attempt.progress.is_retried(&situation.plan) {
        children.retry_stalled().await?;
    }
    let mut desired = children.desired(&rollout.spec, |at| children.decided(at)).await?;
    desired.prune_unused_state();
    ctx.apply(desired).await?.written()
}

/// A source that cannot be read stops nothing that is pinned. It is the reason only if all else is well.
/// One that is still being read is no fault.
fn with_unreadable_sources(ctx: &Context, situation: &Situation<'_>, outcome: Result<()>) -> Result<()> {
    let is_blocked = outcome.as_ref().is_err_and(|error| error.reason() == INVALID_TEMPLATE);
    if is_blocked && situation.findings.is_resolving {
        return Err(Error::waiting(Reason::PROGRESSING, "the template's source is being read"));
    }
    let faults = first_few(situation.findings.unreadable.values().cloned(), "; ");
    if faults.is_empty() {
        return outcome;
    }
    if situation.findings.is_retrying && (outcome.is_ok() || is_blocked) {
        return Err(Error::waiting(Reason::PROGRESSING, "the template's source is being read again"));
    }
    let message = format!("the template's source cannot be read, so no change of it is seen: {faults}");
    if outcome.is_err() {
        ctx.note(&message);
    }
    outcome.and(Err(Error::stalled(SOURCE_UNAVAILABLE, message)))
}
