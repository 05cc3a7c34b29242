//! The receiver that a spec and its Secrets describe.

use fitout_sdk::{
    Context, Error, ObjectId, Reason, Result, SecretKeyRef, SecretValue, check_ca_bundle, checksum, decode_text,
};
use fitout_webhook::{Failure, Options, Receiver, SigningKey, Unusable};
use serde_json::{Value, json};

use crate::api::{Message, Notifier};

pub struct Destination {
    receiver: Receiver,
    /// Slack takes no signature.
    key: Option<SigningKey>,
    /// Changes when the spec or one of its Secrets does.
    pub settings: String,
}

impl Destination {
    pub async fn open(notifier: &Notifier, ctx: &Context) -> Result<Self> {
        let spec = &notifier.spec;
        let (url, key) = match (&spec.slack, &spec.webhook) {
            (Some(slack), None) => (&slack.url_secret_ref, None),
            (None, Some(webhook)) => (&webhook.url_secret_ref, Some(&webhook.signing_key_secret_ref)),
            _ => return Err(invalid("set exactly one of spec.slack and spec.webhook")),
        };
        let mut secrets = Secrets { ctx, versions: Vec::new() };
        let mut options = Options { insecure: spec.insecure, ..Options::default() };
        if let Some(reference) = &spec.ca_secret_ref {
            let (place, pem) = secrets.text(reference, "ca.crt").await?;
            let refuse = |fault| invalid(format!("{place} {fault}. Give the PEM certificate of the receiver's CA"));
            check_ca_bundle(pem.as_bytes()).map_err(refuse)?;
            options.ca = Some(pem.into_bytes());
        }
        let key = match key {
            Some(reference) => {
                let (place, text) = secrets.text(reference, "signingKey").await?;
                let remedy = "Make one with: echo whsec_$(openssl rand -base64 32)";
                Some(SigningKey::new(&text).map_err(|fault| invalid(format!("{place} {fault}. {remedy}")))?)
            }
            None => None,
        };
        let (place, url) = secrets.text(url, "url").await?;
        let receiver = Receiver::new(&url, options).map_err(|fault| {
            invalid(format!("the receiver in {place} {fault}")).remedy(match fault {
                Unusable::Url => "Store the URL alone, without quotes",
                Unusable::Cleartext => "Use https, or set spec.insecure if anyone on that network may read it",
                Unusable::Roots(_) => "Set spec.caSecretRef to the certificate of its CA",
            })
        })?;
        Ok(Self { receiver, key, settings: checksum(&json!([notifier.metadata.generation, secrets.versions])) })
    }

    pub async fn send(&self, message: &Message, ctx: &Context) -> Result<(), Failure> {
        match &self.key {
            Some(key) => self.receiver.post_signed(&message.for_webhook(ctx), &message.id, key).await,
            None => self.receiver.post(&message.for_slack(ctx)).await,
        }
    }

    /// What status may say of a failure. A tenant could map the hub's network by how connections fail there, so it
    /// learns only the status code of a receiver whose certificate was verified.
    pub fn explain(&self, failure: &Failure, ctx: &Context) -> String {
        let is_verified_answer = matches!(failure, Failure::Refused { .. }) && self.receiver.is_verified();
        let cause = ctx.scrub(&failure.to_string());
        if ctx.is_admin() || is_verified_answer {
            return cause;
        }
        tracing::warn!(cause, "a message was not delivered");
        "the cause is in the controller's log".into()
    }
}

struct Secrets<'a> {
    ctx: &'a Context,
    versions: Vec<Value>,
}

impl Secrets<'_> {
    /// Where a value is, and its text without the byte-order mark or line end that a file may have given it.
    async fn text(&mut self, reference: &SecretKeyRef, usual_key: &str) -> Result<(String, String)> {
        let id = ObjectId::new("v1", "Secret", self.ctx.id().namespace(), &reference.name);
        let mut secret = self.ctx.hub().get_json(&id).await?.unwrap_or_default();
        self.versions.push(secret["metadata"]["resourceVersion"].take());
        let (key, data) = (reference.key_or(usual_key), self.ctx.secret(&reference.name).await?);
        let place = format!("the key {key} of {id}");
        let text = decode_text(data.require(key)?.expose()).map_err(|fault| invalid(format!("{place}: {fault}")))?;
        self.ctx.conceal(&SecretValue::new(text.trim()));
        Ok((place, text.trim().into()))
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::stalled(Reason::INVALID_SPEC, message)
}
