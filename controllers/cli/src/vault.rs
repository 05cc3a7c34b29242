//! The caller's own access to Vault, from the variables that the `vault` command reads.

use std::env;

use fitout_sdk::SecretValue;
use fitout_vault::{Client, Kv};

use crate::diagnostic::{Diagnostic, Result};
use crate::repo::Region;

/// `purpose` completes "a token is needed to".
pub fn token(purpose: &str) -> Result<SecretValue> {
    let token = env::var("VAULT_TOKEN").ok().filter(|token| !token.is_empty()).map(SecretValue::new);
    let help = "log in, then `export VAULT_TOKEN=$(vault print token)`";
    token.ok_or_else(|| Diagnostic::error(format!("VAULT_TOKEN is not set, and is needed to {purpose}"), help))
}

pub fn ca() -> Result<Option<Vec<u8>>> {
    let path = env::var_os("VAULT_CACERT").filter(|path| !path.is_empty());
    path.map(std::fs::read).transpose().map_err(|error| {
        Diagnostic::error(format!("cannot read the file in VAULT_CACERT: {error}"), "name a PEM file, or unset it")
    })
}

/// The engine at `secret/`.
pub async fn secrets(region: &Region, purpose: &str) -> Result<Kv> {
    Ok(Client::with_token(&region.vault.url, ca()?.as_deref(), &token(purpose)?)?.kv("secret").await?)
}
