//! The gateway's `custom.properties`. They are handled as bytes, since Java's are often not UTF-8.

use fitout_sdk::{Context, Result, SecretValue};

use super::inline_or_secret;
use crate::api::ActiveGateSpec;

const SECTION: &[u8] = b"[http.client.internal]";
const KEY: &[u8] = b"proxy-non-proxy-hosts";

/// `None` if there are none.
pub async fn read(spec: &ActiveGateSpec, ctx: &Context) -> Result<Option<SecretValue>> {
    let mut properties = match &spec.custom_properties {
        Some(own) => inline_or_secret(own.value.as_deref(), own.secret_ref.as_ref(), "customProperties", ctx).await?,
        None => SecretValue::new(""),
    };
    if let Some(proxy) = spec.proxy.as_ref().filter(|proxy| !proxy.no_proxy.is_empty()) {
        properties = SecretValue::new(with_direct_hosts(properties.expose(), proxy.no_proxy.join("|").as_bytes()));
    }
    Ok(Some(properties).filter(|properties| !properties.expose().is_empty()))
}

/// Adds to the section and the key if they are there: a second one would hide the user's, or be hidden by it.
fn with_direct_hosts(properties: &[u8], hosts: &[u8]) -> Vec<u8> {
    let mut lines: Vec<Vec<u8>> = properties.split(|byte| *byte == b'\n').map(Vec::from).collect();
    if lines.last().is_some_and(Vec::is_empty) {
        lines.pop();
    }
    let header = lines.iter().position(|line| line.trim_ascii() == SECTION).unwrap_or_else(|| {
        lines.push(SECTION.into());
        lines.len() - 1
    });
    let mut section = lines[header + 1..].iter_mut().take_while(|line| !line.trim_ascii().starts_with(b"["));
    let existing = section.find_map(|line| {
        let own = line.trim_ascii().strip_prefix(KEY)?.trim_ascii().strip_prefix(b"=")?.trim_ascii().to_vec();
        Some((line, own))
    });
    match existing {
        Some((line, own)) if own.is_empty() => *line = [KEY, b"=", hosts].concat(),
        Some((line, own)) => *line = [KEY, b"=", hosts, b"|", &own].concat(),
        None => lines.insert(header + 1, [KEY, b"=", hosts].concat()),
    }
    lines.into_iter().flat_map(|line| line.into_iter().chain([b'\n'])).collect()
}
