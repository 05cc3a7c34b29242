//! One reconcile of one object: finalizer, the controller's work under a deadline, status, and what comes next.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures::FutureExt;
use k8s_openapi::api::core::v1::Namespace;
use serde_json::Value;
use tracing::Instrument;

use super::{
    Env, backoff, events,
    store::{Key, Memory},
    telemetry,
};
use crate::{
    Cluster, Context, DeletionPolicy, Error, Reason, Result,
    cluster::{fence::Fence, reads::Reads},
    engine::{cleanup, inventory::Inventory},
    error::Class,
    json::Json,
    metrics::METRICS,
};

const FIRST_RETRY: Duration = Duration::from_millis(500);
const STALLED_RETRY: Duration = Duration::from_secs(300);
const FIRST_START_OVER: Duration = Duration::from_millis(50);
const LAST_START_OVER: Duration = Duration::from_secs(5);
/// An object that asks to be woken this soon is polling something, and keeps inputs of up to `KEPT_BYTES`.
const POLLING: Duration = Duration::from_secs(3_600);
const KEPT_BYTES: usize = 128 << 10;

pub(super) async fn run(env: Arc<Env>, key: Key) {
    let Some((object, mut memory)) = env.store.begin(&key) else { return env.queue.done(&key, None, Duration::ZERO) };
    let span = telemetry::reconcile_span(&object);
    let mut reads = Reads::listening(Some(env.listener(&key, true)), &env.settings.watch_namespace);
    let path = env.kinds[key.kind].resource.path(&crate::ObjectId::in_json(&object));
    reads.fence = Some(Fence::new(env.hub.wire.clone(), path, &object));
    *reads.answers.lock() = Some(std::mem::take(&mut memory.answers));
    let ctx = Context::new(env.clone(), key.clone(), object.clone(), reads);
    ctx.draft.lock().fights = std::mem::take(&mut memory.fights);

    let timer = METRICS.reconcile_duration.start_timer();
    let outcome = reconcile(&ctx, &object).instrument(span).await;
    timer.observe_duration();
    let class = outcome.as_ref().err().map(Error::class);
    let result = match class {
        None => "ready",
        Some(Class::Waiting | Class::Superseded) => "waiting",
        Some(Class::Retry) => "retry",
        Some(Class::Refused | Class::Stalled) => "stalled",
    };
    METRICS.reconciles.with_label_values(&[result]).inc();

    let (delay, rest) = schedule(&ctx, &outcome, &mut memory);
    let ran_its_course = !matches!(class, Some(Class::Retry | Class::Superseded));
    keep(&ctx, &mut memory, ran_its_course);
    let expiries = Vec::from_iter(std::mem::take(&mut ctx.draft.lock().expiries));
    // A credential goes on expiring while a fault keeps it from being renewed.
    let expiries = (outcome.is_ok() || !expiries.is_empty()).then_some(expiries);
    let has_changed = env.store.finish(&key, ctx.began, memory, expiries);
    let delay = delay.into_iter().chain(has_changed.then_some(ctx.kind().debounce)).min();
    env.queue.done(&key, delay, rest);
}

async fn reconcile(ctx: &Context, object: &Value) -> Result<()> {
    if object.is_deleting() && !ctx.has_finalizer() {
        return Ok(());
    }
    let before = ctx.ready_condition();
    let mut outcome = guarded(ctx, attempt(ctx, object)).await;
    if !(outcome.is_ok() && object.is_deleting()) {
        if !outcome.as_ref().is_err_and(Error::is_superseded) {
            events::announce(ctx, &outcome, &before, &ctx.conclude(&outcome));
        }
        if let Err(error) = ctx.write_status(false).await {
            if !error.is_superseded() {
                tracing::warn!(error = ctx.scrub(&error.to_string()), "status is out of date");
            }
            outcome = Err(if error.is_stalled() { Error::retry(error.reason(), "") } else { error });
        }
    }
    events::publish(ctx).await;
    outcome
}

/// Turns a panic or a missed deadline into an error.
pub(crate) async fn guarded(ctx: &Context, work: impl Future<Output = Result<()>>) -> Result<()> {
    let deadline = ctx.env.settings.reconcile_timeout;
    match tokio::time::timeout(deadline, AssertUnwindSafe(work).catch_unwind()).await {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(_)) => Err(Error::retry(Reason::INTERNAL_ERROR, "the controller panicked. Its log says where")),
        Err(_) => {
            let message = format!("the reconcile took longer than --reconcile-timeout ({} s)", deadline.as_secs());
            Err(Error::retry(Reason::TIMED_OUT, message))
        }
    }
}

async fn attempt(ctx: &Context, object: &Value) -> Result<()> {
    let is_orphaned = ctx.lifecycle().deletion_policy == DeletionPolicy::Orphan;
    if ctx.lifecycle().suspend && !(object.is_deleting() && is_orphaned) {
        let message = if object.is_deleting() {
            "spec.suspend holds its deletion. Unset it, or set spec.deletionPolicy to Orphan"
        } else {
            "spec.suspend is set: nothing is applied, pruned or checked"
        };
        return Err(Error::waiting(Reason::SUSPENDED, message));
    }
    if object.is_deleting() {
        return finalize(ctx, object, is_orphaned).await;
    }
    if ctx.is_first() {
        ctx.set_finalizer(true).await?;
        // Nothing is applied before the finalizer is on, so there is no inventory that could have been lost.
        if ctx.inventory()?.is_none() {
            ctx.set_inventory(&Inventory::default());
        }
    }
    ctx.check_account()?;
    ctx.kind().handler.reconcile(object, ctx).await
}

async fn finalize(ctx: &Context, object: &Value, is_orphaned: bool) -> Result<()> {
    let cleaned = async {
        ctx.kind().handler.clean_up(object, ctx, is_orphaned).await?;
        cleanup::clean_up(ctx).await
    };
    if let Err(error) = cleaned.await {
        let lacks_credentials =
            [Reason::FORBIDDEN, Reason::CLUSTER_NOT_FOUND, Reason::SECRET_NOT_FOUND].contains(&error.reason());
        if !(lacks_credentials && is_namespace_deleted(ctx).await?) {
            let is_stuck =
                lacks_credentials || [Reason::CLUSTER_UNREACHABLE, Reason::CLUSTER_CHANGED].contains(&error.reason());
            let remedy = "To finish the deletion and leave things as they are, set spec.deletionPolicy to Orphan";
            return Err(if is_stuck && !is_orphaned { error.remedy(remedy) } else { error });
        }
        let left = ctx.inventory()?.unwrap_or_default().records.into_keys().map(|place| place.id.to_string());
        tracing::warn!(
            cause = ctx.scrub(&error.to_string()),
            cluster = ctx.cluster_name(),
            left = left.collect::<Vec<_>>().join(", "),
            "orphaned: its namespace is being deleted, and its credentials are gone",
        );
    }
    ctx.set_finalizer(false).await?;
    tracing::info!("deleted");
    Ok(())
}

async fn is_namespace_deleted(ctx: &Context) -> Result<bool> {
    let hub = Cluster::new(ctx.env.hub.clone(), ctx.reads.clone(), true);
    Ok(hub
        .get_json(&crate::ObjectId::of::<Namespace>("", ctx.id().namespace()))
        .await?
        .is_some_and(|it| it.is_deleting()))
}

/// When to come back, and how long to rest even if something changes.
fn schedule(ctx: &Context, outcome: &Result<()>, memory: &mut Memory) -> (Option<Duration>, Duration) {
    let error = outcome.as_ref().err();
    let backs_off = error.is_some_and(Error::backs_off);
    let has_failed = backs_off || error.is_some_and(Error::is_superseded);
    memory.failures = if has_failed { memory.failures.saturating_add(1) } else { 0 };
    let retry = error.and_then(|error| match error.class() {
        _ if error.delay().is_some() => error.delay(),
        Class::Waiting => None,
        Class::Superseded => Some(backoff::delay(memory.failures, FIRST_START_OVER, LAST_START_OVER)),
        Class::Retry | Class::Refused => Some(backoff::delay(memory.failures, FIRST_RETRY, STALLED_RETRY)),
        Class::Stalled => Some(backoff::jitter(STALLED_RETRY)),
    });
    // A failing reconcile may wake itself with its own writes.
    let rest = if backs_off { FIRST_RETRY } else { Duration::ZERO };
    (retry.into_iter().chain(ctx.draft.lock().wake).min(), rest)
}

fn keep(ctx: &Context, memory: &mut Memory, ran_its_course: bool) {
    let mut subscriptions = std::mem::take(&mut *ctx.reads.subscriptions.lock());
    subscriptions.shrink_to_fit();
    if ran_its_course {
        memory.subscriptions = [subscriptions, Vec::new()];
    } else {
        memory.subscriptions[1] = subscriptions;
    }
    let draft = &mut *ctx.draft.lock();
    memory.fights = std::mem::take(&mut draft.fights);
    let answers = ctx.reads.answers.lock().take().unwrap_or_default();
    let is_small = answers.values().flatten().map(bytes::Bytes::len).sum::<usize>() <= KEPT_BYTES;
    if ran_its_course && is_small && draft.wake.is_some_and(|wake| wake <= POLLING) {
        memory.answers = answers.into_iter().filter(|((_, path), _)| ctx.reads.has_read(path)).collect();
    }
}
