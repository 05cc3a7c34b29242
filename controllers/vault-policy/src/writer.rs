//! Changes to Vault for one object. Each follows a read, and is in the inventory before it is made.

use fitout_sdk::{Context, Error, Reason, Result};
use fitout_vault::{Client, MOUNT_NOT_FOUND};
use tokio::sync::OwnedMutexGuard;

use crate::{
    api::{Entry, PolicyInventory, Team, VaultPolicy},
    locks::Locks,
    mark::{self, Mark, Owner},
};

pub const LEFT_BEHIND: Reason = Reason::new("LeftInVault");
const CHANGED: Reason = Reason::new("VaultChanged");

pub struct PolicyWriter<'a> {
    pub object: &'a VaultPolicy,
    pub ctx: &'a Context,
    pub vault: Client,
    pub locks: &'a Locks,
    pub inventory: PolicyInventory,
}

impl PolicyWriter<'_> {
    /// Brings the policy's text in line with the spec, if the policy is ours to write.
    pub async fn keep_policy(&mut self, name: &str) -> Result<()> {
        let _turn = self.policy_turn(name).await;
        let (mark, live) = (Mark::new(self.ctx, name), self.vault.policy(name).await?);
        let is_adopted = match live.as_deref().map(|text| self.owner(name, text)) {
            None | Some(Owner::Us) => false,
            Some(Owner::Nobody) if self.object.spec.lifecycle.adopt => true,
            Some(owner) => {
                self.mention_former_vault(name, self.entry(name).and_then(|entry| entry.owned_at.as_deref()));
                self.forget(name);
                return Err(conflict(name, &owner));
            }
        };
        let text = mark.stamp(&self.object.spec.policy);
        if live.as_ref() != Some(&text) {
            self.record(name, |_| {});
            self.ctx.save_status().await?;
            self.vault.write_policy(name, &text).await?;
            match live {
                _ if is_adopted => self.ctx.event(Reason::ADOPTED, format!("took over policy {name}")),
                Some(_) => self.report(format!("rewrote policy {name}"), "its text was changed"),
                None => self.report(format!("created policy {name}"), "it was deleted"),
            }
        }
        let (url, mut former) = (self.url().to_owned(), None);
        self.record(name, |entry| former = entry.owned_at.replace(url));
        if live.is_none() || is_adopted {
            self.mention_former_vault(name, former.as_deref());
        }
        Ok(())
    }

    /// Gives the policy to `team`, then takes it from the teams that this object gave it to before.
    pub async fn keep_team(&mut self, name: &str, team: Option<Team>) -> Result<()> {
        if let Some(team) = &team {
            let _turn = self.team_turn(team).await;
            let mut policies = self.vault.team_policies(&team.mount, &team.name).await?;
            self.record(name, |entry| {
                if !entry.teams.contains(team) {
                    entry.teams.push(team.clone());
                }
            });
            if !policies.iter().any(|policy| policy.eq_ignore_ascii_case(name)) {
                self.ctx.save_status().await?;
                policies.push(name.into());
                self.vault.set_team_policies(&team.mount, &team.name, &policies).await?;
                self.report(format!("gave policy {name} to team {}", team.name), "the team had lost it");
            }
        }
        let known = self.entry(name).map(|entry| entry.teams.clone()).unwrap_or_default();
        for former in known.iter().filter(|known| Some(*known) != team.as_ref()) {
            // Fails if the spec has changed, and may want this team again.
            self.ctx.save_status().await?;
            self.take_from(former, name).await?;
            self.record(name, |entry| entry.teams.retain(|known| known != former));
        }
        Ok(())
    }

    /// Deletes a policy and takes it from its teams, unless it is someone else's by now.
    pub async fn remove(&mut self, Entry { name, owned_at, teams }: &Entry) -> Result<()> {
        let _turn = self.policy_turn(name).await;
        let live = self.vault.policy(name).await?;
        if live.as_deref().map_or_else(|| self.was_ours(name), |text| self.owner(name, text) == Owner::Us) {
            // Teams first: once the policy is gone, so is the mark that shows these mappings to be ours.
            for team in teams {
                self.take_from(team, name).await?;
            }
            if live.is_some() {
                self.vault.delete_policy(name).await?;
                self.ctx.event(CHANGED, format!("deleted policy {name}"));
            }
        } else {
            self.mention_former_vault(name, owned_at.as_deref());
        }
        self.forget(name);
        Ok(())
    }

    /// Takes our mark off a policy, and leaves its rules.
    pub async fn unmark(&self, name: &str) -> Result<()> {
        let _turn = self.policy_turn(name).await;
        match self.vault.policy(name).await? {
            Some(text) if Mark::new(self.ctx, name).owner_of(&text) == Owner::Us => {
                self.vault.write_policy(name, &mark::strip(&text)).await
            }
            _ => Ok(()),
        }
    }

    /// From here on, a difference in Vault is drift.
    pub fn finish(mut self) {
        self.inventory.applied_generation = self.object.metadata.generation;
        self.ctx.set_status(&self.inventory);
    }

    pub fn entries(&self) -> Vec<Entry> {
        self.inventory.policies.clone().unwrap_or_default()
    }

    async fn take_from(&self, team: &Team, name: &str) -> Result<()> {
        let _turn = self.team_turn(team).await;
        let mut policies = match self.vault.team_policies(&team.mount, &team.name).await {
            // Disabling an auth method deletes its maps.
            Err(error) if error.reason() == MOUNT_NOT_FOUND => return Ok(()),
            policies => policies?,
        };
        if policies.extract_if(.., |policy| policy.eq_ignore_ascii_case(name)).count() > 0 {
            self.vault.set_team_policies(&team.mount, &team.name, &policies).await?;
            self.ctx.event(CHANGED, format!("took policy {name} from team {}", team.name));
        }
        Ok(())
    }

    /// `vault policy write` replaces the mark with the rest, so only the inventory can tell drift from an unowned policy.
    fn owner(&self, name: &str, text: &str) -> Owner {
        match Mark::new(self.ctx, name).owner_of(text) {
            Owner::Nobody if self.was_ours(name) => Owner::Us,
            owner => owner,
        }
    }

    fn was_ours(&self, name: &str) -> bool {
        self.entry(name).is_some_and(|entry| entry.owned_at.as_deref() == Some(self.url()))
    }

    fn report(&self, change: String, drift: &str) {
        if self.inventory.applied_generation == self.object.metadata.generation {
            self.ctx.drift_undone(format!("{change}: {drift} in Vault"));
        } else {
            self.ctx.event(CHANGED, change);
        }
    }

    /// The spec's credentials are for its present address, and are sent to no other.
    fn mention_former_vault(&self, name: &str, former: Option<&str>) {
        if let Some(former) = former.filter(|former| *former != self.url()) {
            let message =
                format!("spec.vault.url has changed, so policy {name} at {former} is no longer kept. Delete it there");
            self.ctx.event(LEFT_BEHIND, message);
        }
    }

    fn entry(&self, name: &str) -> Option<&Entry> {
        self.inventory.policies.iter().flatten().find(|entry| entry.name == name)
    }

    fn record(&mut self, name: &str, change: impl FnOnce(&mut Entry)) {
        let entries = self.inventory.policies.get_or_insert_default();
        let place = entries.iter().position(|entry| entry.name == name).unwrap_or_else(|| {
            entries.push(Entry { name: name.into(), owned_at: None, teams: Vec::new() });
            entries.len() - 1
        });
        change(&mut entries[place]);
        self.ctx.set_status(&self.inventory);
    }

    fn forget(&mut self, name: &str) {
        self.inventory.policies.get_or_insert_default().retain(|entry| entry.name != name);
        self.ctx.set_status(&self.inventory);
    }

    fn url(&self) -> &str {
        self.object.spec.vault.url.trim_end_matches('/')
    }

    async fn policy_turn(&self, name: &str) -> OwnedMutexGuard<()> {
        self.locks.lock(format!("{}/sys/policies/acl/{name}", self.url())).await
    }

    async fn team_turn(&self, team: &Team) -> OwnedMutexGuard<()> {
        self.locks.lock(format!("{}/auth/{}/map/teams/{}", self.url(), team.mount, team.name)).await
    }
}

fn conflict(name: &str, owner: &Owner) -> Error {
    let message = match owner {
        Owner::Other(owner) => format!(
            "policy {name} in Vault belongs to {owner}. Choose another spec.policyName, or delete that owner, which \
             deletes the policy and ends the access that it gives. If it is gone already, \
             take the policy's last line out and set spec.adopt"
        ),
        _ => format!(
            "policy {name} exists in Vault, and this object did not create it. Set spec.adopt to replace its rules, or \
             choose another spec.policyName"
        ),
    };
    Error::stalled(Reason::CONFLICT, message)
}
