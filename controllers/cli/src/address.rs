//! The addresses that credentials are sent to.

use fitout_sdk::is_cleartext;
use reqwest::Url;

use crate::diagnostic::{Diagnostic, Result};
use crate::repo::{Region, Webhook};

/// Letter case in the host, a default port and a trailing slash make no difference.
pub fn is_same(a: &str, b: &str) -> bool {
    printable(a) == printable(b)
}

/// Without a password or a query.
pub fn printable(address: &str) -> String {
    match Url::parse(address) {
        Ok(url) if url.has_host() => url.origin().ascii_serialization() + url.path().trim_end_matches('/'),
        _ => address.rsplit('@').next().unwrap_or_default().to_owned(),
    }
}

/// Refuses a region whose tokens would cross the network unencrypted.
pub fn check_tls(region: &Region) -> Result<()> {
    let vault = (&region.vault.url, region.vault.insecure, region.locate(&["vault", "url"]));
    let audits = region.webhooks.iter().enumerate().filter_map(|(index, webhook)| match webhook {
        Webhook::Audit { url, insecure, .. } => {
            Some((url, *insecure, region.locate(&["webhooks", &index.to_string(), "url"])))
        }
        Webhook::Slack { .. } => None,
    });
    match audits.chain([vault]).find(|(url, insecure, _)| is_cleartext(url) && !insecure) {
        Some((url, _, location)) => Err(cleartext(&printable(url)).at(location)),
        None => Ok(()),
    }
}

pub fn cleartext(receiver: &str) -> Diagnostic {
    let help = "use https, or set `insecure: true` beside `url` if anyone on that network may read it";
    Diagnostic::error(format!("a token would go to {receiver} over plain HTTP"), help)
}
