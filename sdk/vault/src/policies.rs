//! ACL policies, and the GitHub auth method's map from teams to them. Vault lower-cases the names of both.

use fitout_sdk::{Error, Reason, Result};
use serde_json::json;

use crate::{Client, path::Path};

impl Client {
    /// The text of an ACL policy, if it exists.
    pub async fn policy(&self, name: &str) -> Result<Option<String>> {
        let data = self.read(&policy_path(name)?).await?;
        Ok(data.map(|data| data["policy"].as_str().unwrap_or_default().to_owned()))
    }

    /// Creates or replaces an ACL policy.
    pub async fn write_policy(&self, name: &str, text: &str) -> Result<()> {
        self.write(&policy_path(name)?, &json!({"policy": text})).await
    }

    /// Deletes an ACL policy, if it exists.
    pub async fn delete_policy(&self, name: &str) -> Result<()> {
        self.delete(&policy_path(name)?).await
    }

    /// The policies of a team under the GitHub auth method at `mount`, in the order and spelling that were written.
    pub async fn team_policies(&self, mount: &str, team: &str) -> Result<Vec<String>> {
        let data = self.read(&team_path(mount, team)?).await?.unwrap_or_default();
        let names = data["value"].as_str().unwrap_or_default().split(',').map(str::trim);
        Ok(names.filter(|name| !name.is_empty()).map(str::to_owned).collect())
    }

    /// Replaces all of a team's policies. With none, its entry is deleted. Vault has no check-and-set for this.
    pub async fn set_team_policies(&self, mount: &str, team: &str, policies: &[String]) -> Result<()> {
        let path = team_path(mount, team)?;
        if let Some(name) = policies.iter().find(|name| name.contains(',')) {
            let message = format!("Vault would read the policy {name:?} of a team as several. Take out the comma");
            return Err(Error::stalled(Reason::INVALID_SPEC, message));
        }
        match policies {
            [] => self.delete(&path).await,
            _ => self.write(&path, &json!({"value": policies.join(",")})).await,
        }
    }
}

fn policy_path(name: &str) -> Result<Path> {
    Path::new("sys/policies/acl").name(&name.to_lowercase())
}

fn team_path(mount: &str, team: &str) -> Result<Path> {
    Path::new("auth").folder(mount)?.fixed("map/teams").name(&team.to_lowercase())
}
