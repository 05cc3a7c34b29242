//! The KV secrets engine, in both versions.

use fitout_sdk::{Error, Result, SecretValue};
use serde_json::Value;

use crate::{Client, MOUNT_NOT_FOUND, path::Path};

/// Where the `vault` command asks too. Unlike `sys/mounts`, it needs no grant of its own.
pub(crate) const MOUNTS: &str = "sys/internal/ui/mounts";

/// The version of a KV mount.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KvVersion {
    /// Secrets are directly under the mount.
    V1,
    /// Secrets are under `data/`, and listed under `metadata/`.
    V2,
}

/// A KV mount whose version is known.
#[derive(Clone, Debug)]
pub struct Kv {
    client: Client,
    secrets: Path,
    version: KvVersion,
}

impl Client {
    /// The KV engine at `mount`, such as `secret`. One request finds its version.
    pub async fn kv(&self, mount: &str) -> Result<Kv> {
        let found = self.read(&Path::new(MOUNTS).folder(mount)?).await?.unwrap_or_default();
        let root = Path::new("").folder(mount)?;
        if found["path"] != format!("{root}/") || !matches!(found["type"].as_str(), Some("kv" | "generic")) {
            let message = format!(
                "{} has no KV engine at {root}/. Enable one: vault secrets enable -path={root} kv-v2",
                self.server
            );
            return Err(Error::stalled(MOUNT_NOT_FOUND, message));
        }
        let (secrets, version) = match found["options"]["version"].as_str() {
            Some("2") => (root.fixed("data"), KvVersion::V2),
            _ => (root, KvVersion::V1),
        };
        Ok(Kv { client: self.clone(), secrets, version })
    }
}

impl Kv {
    /// Its version.
    pub fn version(&self) -> KvVersion {
        self.version
    }

    /// One field of the secret `name` in `folder`, which may have several levels. What is not a string comes as JSON.
    ///
    /// `None` means that Vault itself said there is no such secret or field, or that its newest version is deleted.
    /// In a controller, pass the value to [`Context::conceal`](fitout_sdk::Context::conceal).
    pub async fn read(&self, folder: &str, name: &str, field: &str) -> Result<Option<SecretValue>> {
        let data = self.client.read(&self.secrets.clone().folder(folder)?.name(name)?).await?.unwrap_or_default();
        let fields = match self.version {
            KvVersion::V1 => &data,
            KvVersion::V2 => &data["data"],
        };
        Ok(match &fields[field] {
            Value::Null => None,
            Value::String(text) => Some(SecretValue::new(text.as_str())),
            other => Some(SecretValue::new(other.to_string())),
        })
    }
}
