//! The Dynatrace tenant: when to poll it, and what is used while it is unreachable.

mod client;
mod enrolment;
mod fault;
mod registration;
mod scope;

use std::{collections::HashMap, num::NonZeroU64};

use fitout_sdk::{Context, Error, Reason, Result, SecretValue, checksum, positive_number};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

pub use self::{
    enrolment::{Enrolment, Registry},
    fault::unusable_endpoint,
    registration::Registration,
};
use crate::api::{AS_THE_OPERATOR, ActiveGate};

const STATE: &str = "tenant";
const ANSWERS_LAST: SignedDuration = SignedDuration::from_mins(15);
/// A poll that is this much overdue was for an object that is gone or suspended.
const FORGOTTEN_AFTER: SignedDuration = SignedDuration::from_hours(1);

#[derive(clap::Args)]
pub struct Flags {
    /// The time-out of one call to a tenant.
    #[arg(long, env = "FITOUT_TENANT_TIMEOUT", default_value = "30", value_name = "SECONDS")]
    #[arg(value_parser = positive_number::<NonZeroU64>)]
    tenant_timeout: NonZeroU64,
}

/// All that a tenant's answers depend on. When any of it changes, the tenant is asked again at once.
#[derive(Serialize)]
pub struct Inquiry {
    pub api_url: Url,
    pub api_token: Token,
    pub paas_token: Token,
    pub network_zone: Option<String>,
    /// The zone to ask endpoints for, under earlier defaults. A zone has none until its first gateway runs.
    pub endpoints_zone: Option<String>,
    pub updates: Updates,
    pub image_source: ImageSource,
    pub cluster: Option<Registration>,
    /// With any password. `None` if the tenant is reached directly.
    pub proxy: Option<Url>,
    pub trusted_cas: Option<String>,
}

/// Which version of the gateway to run.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum Updates {
    Latest,
    FirstFound,
    OwnImage,
}

/// Where the gateway's image comes from, unless the spec names one.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum ImageSource {
    TenantRegistry,
    /// The one that the tenant names. It is pulled with no token.
    Public,
}

impl ImageSource {
    pub fn of(api_token: &Token, ctx: &Context) -> Self {
        if api_token.is_platform_token() && ctx.defaults() >= AS_THE_OPERATOR {
            Self::Public
        } else {
            Self::TenantRegistry
        }
    }
}

/// One of the user's tokens.
#[derive(Clone, Serialize)]
pub struct Token {
    pub value: SecretValue,
    /// Where it came from, for messages.
    origin: String,
}

impl Token {
    pub fn new(secret: &str, key: &str, value: &SecretValue) -> Result<Self> {
        let (value, origin) = (value.expose().trim_ascii(), format!("{key} in Secret {secret}"));
        if value.is_empty() || !value.iter().all(u8::is_ascii_graphic) {
            let message = format!("{origin} is empty, or has a space or a stray character in it. Paste it again");
            return Err(Error::stalled(Reason::INVALID_SPEC, message));
        }
        Ok(Self { value: SecretValue::new(value), origin })
    }

    /// The tenant cannot list the scopes of such a token.
    fn is_platform_token(&self) -> bool {
        self.value.expose().starts_with(b"dt0s16")
    }
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "version")]
enum Stored {
    #[serde(rename = "1")]
    V1(Enrolment),
}

/// The last poll of each object's tenant, by UID.
///
/// This is not stored, so that an answer with nothing new in it costs no write.
#[derive(Default)]
pub struct Tenants(Mutex<HashMap<String, Poll>>);

#[derive(Clone)]
struct Poll {
    inquiry: String,
    next: Timestamp,
    fault: Option<Error>,
    /// What the hub has yet to store. Without it, a hub that refuses writes would have a token minted at each retry.
    unsaved: Option<Enrolment>,
}

impl Tenants {
    /// The tenant's last good answers, renewed if that is due, and the fault that keeps them from being current.
    pub async fn enrolment(
        &self,
        gate: &ActiveGate,
        inquiry: Result<Inquiry>,
        ctx: &Context,
    ) -> Result<(Enrolment, Option<Error>)> {
        let stored = ctx.load(STATE).await?.map(|Stored::V1(enrolment)| enrolment);
        let (enrolment, fault) = match inquiry {
            Ok(inquiry) => self.poll(gate, &inquiry, stored, ctx).await?,
            Err(error) => (stored, Some(error)),
        };
        let Some(enrolment) = enrolment else {
            return Err(fault.unwrap_or(Error::retry(Reason::INTERNAL_ERROR, "the tenant's answer was lost")));
        };
        ctx.credential_expires("auth-token", enrolment.expiry());
        Ok((enrolment, fault))
    }

    async fn poll(
        &self,
        gate: &ActiveGate,
        inquiry: &Inquiry,
        stored: Option<Enrolment>,
        ctx: &Context,
    ) -> Result<(Option<Enrolment>, Option<Error>)> {
        let uid = gate.metadata.uid.as_deref().unwrap_or_default();
        let mut last = self.0.lock().get(uid).filter(|_| !ctx.is_preview()).cloned();
        let mut enrolment = last.as_mut().and_then(|poll| poll.unsaved.take()).or_else(|| stored.clone());
        enrolment.iter().for_each(|enrolment| enrolment.conceal(ctx));

        let asked = checksum(&json!(inquiry));
        let still_holds = |poll: &Poll| {
            let is_lost = poll.fault.is_none() && enrolment.is_none();
            poll.inquiry == asked && ctx.now() < poll.next && !is_lost && !ctx.is_forced()
        };
        let poll = match last.filter(still_holds) {
            Some(poll) => poll,
            None => {
                let running = gate.status.as_ref().map(|status| &status.own);
                let (fault, pause) = match enrolment::renew(&mut enrolment, inquiry, running, ctx).await {
                    Ok(()) => (None, ANSWERS_LAST),
                    Err(fault) => (Some(fault.error.about(format_args!("tenant {}", inquiry.api_url))), fault.pause),
                };
                let rotation = enrolment.as_ref().filter(|_| fault.is_none()).map(Enrolment::next_rotation);
                let next = (ctx.now() + pause).min(rotation.unwrap_or(Timestamp::MAX));
                Poll { inquiry: asked, next, fault, unsaved: None }
            }
        };
        if let Some(changed) = enrolment.clone().filter(|enrolment| Some(enrolment) != stored.as_ref()) {
            self.remember(uid, Poll { unsaved: Some(changed.clone()), ..poll.clone() }, ctx);
            ctx.store(STATE, &Stored::V1(changed)).await?;
        }
        self.remember(uid, poll.clone(), ctx);

        ctx.wake_at(poll.next);
        let pause = poll.next.duration_since(ctx.now()).try_into().unwrap_or_default();
        Ok((enrolment, poll.fault.map(|fault| fault.retry_after(pause))))
    }

    fn remember(&self, uid: &str, poll: Poll, ctx: &Context) {
        let (mut polls, now) = (self.0.lock(), ctx.now());
        if polls.insert(uid.into(), poll).is_none() {
            polls.retain(|_, poll| now.duration_since(poll.next) < FORGOTTEN_AFTER);
        }
    }
}
