//! One reconcile of one object: finalizer, the controller's work under a deadline, status, and what comes next.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures::FutureExt;

use serde_json::Value;
use tracing::Instrument;

use super::{
    context::Context,
    environment::{Environment, Trigger},
    events,
    owners::{Carryover, OwnerKey},
    pacing::Pacing,
};
use crate::{
    cluster::{budget::Share, generation::GenerationCheck, read_log::ReadLog},
    model::{
        backoff,
        error::{Class, Error, Result},
        json::Json,
        reason::Reason,
        weight,
    },
    telemetry::{logs::reconcile_span, metrics::METRICS},
};

const FIRST_RETRY: Duration = Duration::from_millis(500);
const STALLED_RETRY: Duration = Duration::from_secs(300);
const FIRST_START_OVER: Duration = Duration::from_millis(50);
const LAST_START_OVER: Duration = Duration::from_secs(5);
/// An object that asks to be woken this soon is polling something, and keeps inputs of up to `KEPT_BYTES`.
const POLLING: Duration = Duration::from_secs(3_600);
const KEPT_BYTES: usize = 128 << 10;
/// A reconcile that fails after this long was waiting for something that does not answer.
const STUCK: Duration = Duration::from_secs(3);

/// When an owner is to be reconciled again, if nothing changes before.
#[derive(Default)]
pub(crate) struct Next {
    /// It has work left: a retry, or a change that came meanwhile.
    pub(crate) retry: Option<Duration>,
    /// It has none, but asked to look again, as for a renewal.
    pub(crate) timer: Option<Duration>,
    /// How long it rests even if something changes.
    pub(crate) rest: Duration,
    pub(crate) cost: Cost,
}

/// What a reconcile took, which the queue expects of the next.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cost {
    pub(crate) bytes: usize,
    pub(crate) was_stuck: bool,
    /// It ended early, for want of memory.
    pub(crate) was_refused: bool,
}

impl Next {
    fn when_there_is_room(share: &Share) -> Self {
        let cost = Cost { bytes: share.needed(), was_refused: true, ..Cost::default() };
        Self { retry: Some(Duration::ZERO), cost, ..Self::default() }
    }
}

pub(crate) async fn run(env: &Arc<Environment>, key: &OwnerKey, share: Share) -> Next {
    let share = Arc::new(share);
    if !share.fits_input("", env.owners.size(key) * weight::TIMES_TEXT) {
        return Next::when_there_is_room(&share);
    }
    let Some((object, mut carryover)) = env.owners.begin(key) else { return Next::default() };
    let span = reconcile_span(&object);
    let mut reads = ReadLog::listening(Some(env.listener(key, Trigger::Input)), &env.settings.watch_namespace);
    reads.share = Some(share.clone());
    let resource = env.kinds[key.kind].resource.clone();
    reads.generation = Some(GenerationCheck::new(env.hub.transport.clone(), resource, &object));
    *reads.answers.lock() = Some(std::mem::take(&mut carryover.answers));
    carryover.direct_writes.forget_old();
    reads.direct_writes = Some(std::mem::take(&mut carryover.direct_writes).into());
    let ctx = Context::new(env.clone(), key.clone(), object.clone(), reads);
    ctx.draft.lock().contention = std::mem::take(&mut carryover.contention);

    let timer = METRICS.reconcile_duration.start_timer();
    let (outcome, postponed) = reconcile(&ctx, &object, &mut carryover.pacing).instrument(span).await;
    if share.is_refused() {
        timer.stop_and_discard();
        keep(&ctx, &mut carryover, false);
        env.owners.put_back(key, carryover);
        return Next::when_there_is_room(&share);
    }
    timer.observe_duration();
    let class = outcome.as_ref().err().map(Error::class);
    let result = match class {
        None => "ready",
        Some(Class::Waiting | Class::Superseded) => "waiting",
        Some(Class::Retry) => "retry",
        Some(Class::Refused | Class::Stalled) => "stalled",
    };
    METRICS.reconciles.with_label_values(&[result]).inc();

    let mut next = schedule(&ctx, &outcome, &mut carryover);
    let ran_its_course = !matches!(class, Some(Class::Retry | Class::Superseded));
    keep(&ctx, &mut carryover, ran_its_course);
    let expiries = Vec::from_iter(std::mem::take(&mut ctx.draft.lock().expiries));
    // A credential goes on expiring while a fault keeps it from being renewed.
    let expiries = (outcome.is_ok() || !expiries.is_empty()).then_some(expiries);
    let has_changed = env.owners.finish(key, ctx.began, carryover, expiries);
    next.retry = next.retry.into_iter().chain(has_changed.then_some(ctx.kind().debounce)).chain(postponed).min();
    next.cost.bytes = share.needed();
    next.cost.was_stuck = outcome.as_ref().is_err_and(Error::backs_off) && ctx.began.elapsed() > STUCK;
    next
}

/// Also returns for how long the write of status is postponed, if it is.
async fn reconcile(ctx: &Context, object: &Value, pacing: &mut Pacing) -> (Result<()>, Option<Duration>) {
    if object.is_deleting() && !ctx.has_finalizer() {
        return (Ok(()), None);
    }
    let before = ctx.ready_condition();
    let mut outcome = guarded(ctx, Box::pin(attempt(ctx, object))).await;
    let (is_superseded, mut postponed) = (outcome.as_ref().is_err_and(Error::is_superseded), None);
    let has_nothing_to_tell = (outcome.is_ok() && object.is_deleting()) || (is_superseded && ctx.owes_finalizer());
    if !has_nothing_to_tell {
        if !is_superseded {
            let ready = ctx.conclude(&outcome);
            postponed = ctx.postpone_status(pacing);
            if postponed.is_none() {
                events::announce(ctx, &outcome, &before, &ready);
            }
        }
        // Before status, so that a backup of an object that is ready has all of it.
        let is_concluded = !is_superseded && !object.is_deleting();
        let written = async {
            if is_concluded {
                ctx.write_metadata().await?;
            }
            if postponed.is_some() { Ok(()) } else { ctx.write_status(false).await }
        };
        if let Err(error) = written.await {
            if !error.is_superseded() {
                tracing::warn!(error = ctx.scrub(&error.to_string()), "status is out of date");
            }
            outcome = Err(if error.is_stalled() { Error::retry(error.reason(), "") } else { error });
        }
    }
    events::publish(ctx).await;
    (outcome, postponed)
}

/// Turns a panic, a missed deadline or a want of memory into an error.
pub(crate) async fn guarded(ctx: &Context, work: impl Future<Output = Result<()>>) -> Result<()> {
    let deadline = ctx.env.settings.reconcile_timeout;
    let work = async {
        let Some(share) = &ctx.reads.share else { return work.await };
        tokio::select! {
            biased;
            () = share.refused() => Err(Error::superseded()),
            outcome = work => outcome,
        }
    };
    match tokio::time::timeout(deadline, AssertUnwindSafe(work).catch_unwind()).await {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(_)) => Err(Error::panicked()),
        Err(_) => {
            let message = format!("the reconcile took longer than --reconcile-timeout ({} s)", deadline.as_secs());
            Err(Error::retry(Reason::TIMED_OUT, message))
        }
    }
}

async fn attempt(ctx: &Context, object: &Value) -> Result<()> {
    if object.is_deleting() {
        return ctx.finalize(object).await;
    }
    if ctx.is_suspended(false) {
        return Err(Error::waiting(Reason::SUSPENDED, "spec.suspend is set: nothing is applied, pruned or checked"));
    }
    ctx.record_defaults().await?;
    if ctx.is_first() {
        if ctx.kind().has_only_inventory {
            ctx.draft.lock().has_put_off_finalizer = true;
        } else {
            ctx.set_finalizer(true).await?;
        }
        ctx.inventory()?.iter().for_each(|inventory| ctx.set_inventory(inventory));
    }
    let outcome = work(ctx, object).await;
    if !outcome.as_ref().is_err_and(Error::is_superseded) {
        ctx.require_finalizer().await?;
    }
    outcome
}

async fn work(ctx: &Context, object: &Value) -> Result<()> {
    ctx.check_account()?;
    ctx.find_hold().await?.check_suspension()?;
    let outcome = ctx.kind().handler.reconcile(object, ctx).await;
    // A correction that has only just been made does not show that the other writer has stopped.
    let fights = Vec::from_iter(ctx.reads.direct_writes.iter().flat_map(|writes| writes.lock().fights()));
    fights.iter().for_each(|(_, left)| ctx.wake_after(*left));
    outcome.and(Error::gravest(fights.into_iter().map(|(contested, _)| contested)).map_or(Ok(()), Err))
}

fn schedule(ctx: &Context, outcome: &Result<()>, carryover: &mut Carryover) -> Next {
    let error = outcome.as_ref().err();
    let backs_off = error.is_some_and(Error::backs_off);
    let has_failed = backs_off || error.is_some_and(Error::is_superseded);
    carryover.failures = if has_failed { carryover.failures.saturating_add(1) } else { 0 };
    // One that ran out of time and got further goes on at once.
    if error.is_some_and(|error| error.reason() == Reason::TIMED_OUT) && ctx.draft.lock().has_advanced {
        carryover.failures = 1;
    }
    let mut timer = ctx.draft.lock().wake;
    let retry = error.and_then(|error| match error.class() {
        _ if error.delay().is_some() => error.delay(),
        Class::Waiting => None,
        Class::Superseded => Some(backoff::delay(carryover.failures, FIRST_START_OVER, LAST_START_OVER)),
        Class::Retry | Class::Refused => Some(backoff::delay(carryover.failures, FIRST_RETRY, STALLED_RETRY)),
        Class::Stalled => {
            timer = timer.into_iter().chain([backoff::jitter(STALLED_RETRY)]).min();
            None
        }
    });
    // A failing reconcile may wake itself with its own writes.
    let rest = if backs_off { FIRST_RETRY } else { Duration::ZERO };
    Next { retry, timer, rest, cost: Cost::default() }
}

fn keep(ctx: &Context, carryover: &mut Carryover, ran_its_course: bool) {
    let mut subscriptions = std::mem::take(&mut *ctx.reads.subscriptions.lock());
    subscriptions.shrink_to_fit();
    if ran_its_course {
        carryover.subscriptions = [subscriptions, Vec::new()];
    } else {
        carryover.subscriptions[1] = subscriptions;
    }
    let draft = &mut *ctx.draft.lock();
    carryover.contention = std::mem::take(&mut draft.contention);
    if let Some(writes) = &ctx.reads.direct_writes {
        carryover.direct_writes = std::mem::take(&mut writes.lock());
    }
    let answers = ctx.reads.answers.lock().take().unwrap_or_default();
    let is_small = answers.values().flatten().map(bytes::Bytes::len).sum::<usize>() <= KEPT_BYTES;
    if ran_its_course && is_small && draft.wake.is_some_and(|wake| wake <= POLLING) {
        carryover.answers = answers.into_iter().filter(|((_, path), _)| ctx.reads.has_read(path)).collect();
    }
}
