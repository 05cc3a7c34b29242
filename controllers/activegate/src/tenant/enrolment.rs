//! What a gateway has from its tenant, and how that is renewed.

use fitout_sdk::{Context, Reason, SecretValue};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use url::Position;

use super::{
    Inquiry, Updates,
    client::{CREATE_TOKENS, Client, Connection, DOWNLOAD, Version},
    fault::Fault,
};

const TOKEN_ROTATED: Reason = Reason::new("TokenRotated");
const VERSION_CHANGED: Reason = Reason::new("VersionChanged");

const TOKEN_LIFETIME: SignedDuration = SignedDuration::from_hours(60 * 24);
const TOKEN_REPLACED_AFTER: SignedDuration = SignedDuration::from_hours(29 * 24);

/// Values that the tenant has given or accepted, and that belong together. Pods are rendered from these alone, so a
/// wrong token or URL in the spec never reaches them.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Enrolment {
    pub connection: Connection,
    /// The zone that the endpoints are for.
    pub network_zone: Option<String>,
    pub auth_token: AuthToken,
    /// `None` with the user's own image. Only then may a target's PaaS token be the API token.
    pub registry: Option<Registry>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct AuthToken {
    pub value: SecretValue,
    pub issued: Timestamp,
}

/// The tenant as a registry of images.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Registry {
    pub host: String,
    pub password: SecretValue,
    pub version: Option<Version>,
}

impl Registry {
    pub fn image(&self) -> Option<String> {
        Some(format!("{}/linux/activegate:{}-raw", self.host, self.version.as_ref()?.release()))
    }
}

impl Enrolment {
    pub fn next_rotation(&self) -> Timestamp {
        self.auth_token.issued.checked_add(TOKEN_REPLACED_AFTER).unwrap_or(Timestamp::MAX)
    }

    pub(super) fn expiry(&self) -> Timestamp {
        self.auth_token.issued.checked_add(TOKEN_LIFETIME).unwrap_or(Timestamp::MAX)
    }

    pub(super) fn conceal(&self, ctx: &Context) {
        let password = self.registry.as_ref().map(|registry| &registry.password);
        [&self.connection.token, &self.auth_token.value].into_iter().chain(password).for_each(|it| ctx.conceal(it));
    }
}

/// Asks the tenant. What it answered before a fault is kept, as far as that is of use alone.
///
/// `running` is the version in status, which keeps `autoUpdate: false` true to its word when the state is lost.
pub(super) async fn renew(
    known: &mut Option<Enrolment>,
    inquiry: &Inquiry,
    running: Option<&str>,
    ctx: &Context,
) -> Result<(), Fault> {
    let client = Client::new(inquiry, ctx)?;
    if inquiry.paas_token.value == inquiry.api_token.value {
        client.require_scopes(&inquiry.api_token, &[CREATE_TOKENS, DOWNLOAD]).await?;
    } else {
        client.require_scopes(&inquiry.api_token, &[CREATE_TOKENS]).await?;
        client.require_scopes(&inquiry.paas_token, &[DOWNLOAD]).await?;
    }

    let mut connection = client.connection().await?;
    let auth_token = match known.as_ref().filter(|known| known.connection.tenant == connection.tenant) {
        Some(same) => {
            connection.keep_order_of(&same.connection);
            same.auth_token.clone()
        }
        None => mint(&client, ctx).await?,
    };
    let registry = (inquiry.updates != Updates::OwnImage).then(|| Registry {
        host: inquiry.api_url[Position::BeforeHost..Position::AfterPort].into(),
        password: inquiry.paas_token.value.clone(),
        version: match known.as_ref() {
            Some(known) => known.registry.as_ref().and_then(|registry| registry.version.clone()),
            None => running.and_then(Version::parse),
        },
    });
    let enrolment =
        known.insert(Enrolment { connection, network_zone: inquiry.network_zone.clone(), auth_token, registry });

    if ctx.now() >= enrolment.next_rotation() && !ctx.is_preview() {
        enrolment.auth_token = mint(&client, ctx).await?;
        ctx.event(TOKEN_ROTATED, format!("replaced the auth token. The next is due {}", enrolment.next_rotation()));
    }
    if let Some(Registry { version, .. }) = &mut enrolment.registry
        && (version.is_none() || inquiry.updates == Updates::Latest)
    {
        let latest = client.latest_version().await?;
        if let Some(former) = version.replace(latest.clone()).filter(|former| former.release() != latest.release()) {
            ctx.event(VERSION_CHANGED, format!("the tenant's gateway version went from {former} to {latest}"));
        }
    }
    Ok(())
}

async fn mint(client: &Client<'_>, ctx: &Context) -> Result<AuthToken, Fault> {
    let now = ctx.now();
    let issued = Timestamp::from_second(now.as_second()).unwrap_or(now);
    if ctx.is_preview() {
        return Ok(AuthToken { value: SecretValue::new("(issued when applied)"), issued });
    }
    let name = format!("{}.{}.{}", ctx.id().name(), ctx.id().namespace(), ctx.hub_name());
    Ok(AuthToken { value: client.create_auth_token(&name, issued + TOKEN_LIFETIME).await?, issued })
}
