//! The certificate that the gateway serves.

use std::collections::BTreeMap;

use fitout_sdk::{Context, Result, SecretValue, ServingCertificate};
use serde_json::{Value, json};

/// What clients are to trust. The gateway itself does not read it.
const FOR_CLIENTS: &str = "server.crt";

/// The files of the gateway's TLS folder.
pub struct Tls(BTreeMap<&'static str, SecretValue>);

impl Tls {
    /// Takes only the keys that a gateway knows, since they may be copied to a target.
    pub(super) async fn read(name: Option<&str>, ctx: &Context) -> Result<Option<Self>> {
        let Some(name) = name else { return Ok(None) };
        let secret = ctx.secret(name).await?;
        let pair = if secret.get("server.p12").is_some() { ["server.p12", "password"] } else { ["tls.crt", "tls.key"] };
        let mut files = BTreeMap::new();
        for key in pair {
            files.insert(key, secret.require(key)?.clone());
        }
        files.extend(secret.get(FOR_CLIENTS).or(secret.get("tls.crt")).map(|value| (FOR_CLIENTS, value.clone())));
        Ok(Some(Self(files)))
    }

    pub fn issued(ServingCertificate { trusted, serving, .. }: ServingCertificate) -> Self {
        Self(BTreeMap::from([
            (FOR_CLIENTS, SecretValue::new(serving.certificate.clone() + &trusted)),
            ("tls.crt", SecretValue::new(serving.certificate)),
            ("tls.key", serving.key),
        ]))
    }

    pub fn secret_data(&self) -> Value {
        json!(self.0)
    }

    /// The files that the gateway reads, so that publishing a new CA rolls nothing.
    pub fn served(&self) -> Value {
        self.0.iter().filter(|(key, _)| **key != FOR_CLIENTS).map(|(key, value)| (*key, json!(value))).collect()
    }
}
