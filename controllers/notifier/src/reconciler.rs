//! Moves news into the outbox, one message at a time, and delivers it.

use std::time::Duration;

use fitout_sdk::{Context, Error, Rbac, Reason, Reconciler, Result, names};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use crate::{
    api::{Deliveries, Failure, Message, Notifier, Outbox},
    destination::Destination,
    news,
    record::{MAX_FAULTS, Record},
    survey::{State, survey},
};

const DELIVERY_FAILED: Reason = Reason::new("DeliveryFailed");
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

pub struct Notifiers;

impl Reconciler for Notifiers {
    type Kind = Notifier;

    /// A roll-out changes objects all the time, and each reconcile goes through them all.
    const DEBOUNCE: Duration = Duration::from_secs(5);

    fn rbac(&self) -> Rbac {
        Rbac::default().read("", &["secrets"]).allow(names::GROUP, &["*"], &["list", "watch"])
    }

    async fn reconcile(&self, notifier: &Notifier, ctx: &Context) -> Result<()> {
        let (spec, sender) = (&notifier.spec, notifier.metadata.uid.as_deref().unwrap_or_default());
        let mut status = notifier.status.as_ref().map(|status| status.own.clone()).unwrap_or_default();
        let mut record = Record::read(status.reported.as_ref())?;
        let destination = Destination::open(notifier, ctx).await?;
        let subjects = survey(ctx).await?;
        if subjects.iter().filter(|subject| matches!(subject.state, State::Faulty { .. })).count() > MAX_FAULTS {
            let message = format!("more than {MAX_FAULTS} objects wait for a person. See them with fitout status");
            return Err(Error::stalled(Reason::LIMIT_EXCEEDED, message));
        }

        let groups = news::find(spec, &subjects, &mut record, &status.pending, ctx.now());
        status.pending = groups.iter().map(|group| group.pending.clone()).collect();
        status.reported = record.write();
        if ctx.is_forced() && status.outbox.is_none() {
            status.outbox = Some(unsent(Message::test(sender, ctx.now())));
        }
        deliver(&mut status, &destination, ctx).await?;
        for group in groups {
            if group.due(spec) > ctx.now() {
                ctx.wake_at(group.due(spec));
                break;
            }
            group.enter_in(&mut record);
            status.reported = record.write();
            status.pending.retain(|pending| pending.topic != group.pending.topic);
            status.outbox = Some(unsent(Message::of(&group, sender, ctx.now())));
            deliver(&mut status, &destination, ctx).await?;
        }
        Ok(())
    }
}

fn unsent(message: Message) -> Outbox {
    Outbox { message, attempts: 0, failure: None }
}

/// Empties the outbox, or says why it cannot. The pause after a failure is kept in status, since any change in the
/// namespace starts a reconcile.
async fn deliver(status: &mut Deliveries, destination: &Destination, ctx: &Context) -> Result<()> {
    ctx.set_status(status);
    let Some(mut outbox) = status.outbox.clone() else { return Ok(()) };
    let is_resting = |failure: &Failure| {
        ctx.now() < failure.retry_at.0 && failure.settings == destination.settings && !ctx.is_forced()
    };
    if let Some(failure) = outbox.failure.take().filter(is_resting) {
        return Err(undelivered(&outbox.message, &failure, ctx));
    }

    // This write fails for a deposed leader and for a stale copy of the Notifier, so neither sends anything.
    outbox.attempts = outbox.attempts.saturating_add(1);
    status.outbox = Some(outbox.clone());
    ctx.set_status(status);
    ctx.save_status().await?;

    let Err(failure) = destination.send(&outbox.message, ctx).await else {
        tracing::info!(id = outbox.message.id, "delivered: {}", outbox.message.title);
        status.outbox = None;
        status.last_delivery = Some(Time(ctx.now()));
        ctx.set_status(status);
        return Ok(());
    };
    let failure = Failure {
        cause: destination.explain(&failure, ctx),
        retry_at: Time(ctx.now() + pause(outbox.attempts, &failure)),
        settings: destination.settings.clone(),
    };
    let error = undelivered(&outbox.message, &failure, ctx);
    status.outbox = Some(Outbox { failure: Some(failure), ..outbox });
    ctx.set_status(status);
    Err(error)
}

fn pause(attempts: u32, failure: &fitout_webhook::Failure) -> Duration {
    let doubled = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(attempts.saturating_sub(1)));
    let asked = match failure {
        fitout_webhook::Failure::Refused { retry_after, .. } => retry_after.unwrap_or_default(),
        fitout_webhook::Failure::NoAnswer(_) => Duration::ZERO,
    };
    doubled.max(asked).min(LONGEST_PAUSE)
}

fn undelivered(message: &Message, failure: &Failure, ctx: &Context) -> Error {
    let text = format!(
        "the receiver has not accepted \"{}\": {}. It is tried again. Check the receiver and its URL",
        message.title, failure.cause
    );
    let left = failure.retry_at.0.duration_since(ctx.now()).try_into().unwrap_or_default();
    Error::retry(DELIVERY_FAILED, text).retry_after(left)
}
