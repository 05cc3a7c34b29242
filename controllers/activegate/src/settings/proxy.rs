//! The HTTP proxy that the controller and the gateway both use.

use fitout_sdk::{Context, Result, SecretValue};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use url::Url;

use super::{inline_or_secret, invalid};
use crate::api::ProxySpec;

pub struct Proxy {
    /// With any password, which is why this type has no `Debug`.
    url: Url,
    direct_hosts: Vec<String>,
}

impl Proxy {
    pub(super) async fn read(spec: Option<&ProxySpec>, ctx: &Context) -> Result<Option<Self>> {
        let Some(spec) = spec else { return Ok(None) };
        let text = inline_or_secret(spec.value.as_deref(), spec.secret_ref.as_ref(), "proxy", ctx).await?;
        let url = text.expose_text().and_then(parse).ok_or_else(|| {
            invalid(
                "it is not a proxy's URL. Write it as http://HOST:PORT or https://USER:PASSWORD@HOST:PORT, \
                 and percent-encode any / ? # in the password",
            )
        })?;
        ctx.conceal(&decoded(url.password().unwrap_or_default()));
        Ok(Some(Self { url, direct_hosts: spec.no_proxy.clone() }))
    }

    /// The proxy's URL, unless `destination` is reached directly.
    pub(super) fn url_for(&self, destination: &Url) -> Option<&Url> {
        let host = destination.host_str().unwrap_or_default();
        // The gateway's wildcards, so that one list means the same to both.
        let is_direct = self.direct_hosts.iter().map(|entry| entry.to_ascii_lowercase()).any(|entry| {
            entry == host
                || entry.strip_prefix('*').is_some_and(|end| host.ends_with(end))
                || entry.strip_suffix('*').is_some_and(|start| host.starts_with(start))
        });
        // Plain http is for loopback, and through a proxy it would carry the token off the machine.
        (destination.scheme() == "https" && !is_direct).then_some(&self.url)
    }

    /// The `data` of the Secret that the gateway reads.
    pub fn secret_data(&self) -> Value {
        let url = &self.url;
        json!({
            "scheme": SecretValue::new(url.scheme()),
            "host": SecretValue::new(url.host_str().unwrap_or_default().trim_matches(['[', ']'])),
            "port": SecretValue::new(url.port_or_known_default().unwrap_or_default().to_string()),
            "username": decoded(url.username()),
            "password": decoded(url.password().unwrap_or_default()),
        })
    }
}

fn parse(text: &str) -> Option<Url> {
    let text = text.trim();
    let url = Url::parse(&if text.contains("://") { text.into() } else { format!("http://{text}") }).ok()?;
    let is_bare = url.path() == "/" && url.query().is_none() && url.fragment().is_none();
    (matches!(url.scheme(), "http" | "https") && is_bare).then_some(url)
}

fn decoded(text: &str) -> SecretValue {
    SecretValue::new(percent_decode_str(text).collect::<Vec<_>>())
}
