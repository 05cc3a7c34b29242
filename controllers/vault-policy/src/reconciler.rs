//! What each kind of reconcile does.

use std::{num::NonZeroU32, time::Duration};

use fitout_sdk::{Context, Error, Rbac, Reason, Reconciler, Result, positive_number};
use fitout_vault::{DENIED, Logins, MOUNT_NOT_FOUND, REJECTED, UNREACHABLE};

use crate::{
    api::{Entry, PolicyInventory, Team, VaultPolicy, is_everyone},
    locks::Locks,
    writer::{LEFT_BEHIND, PolicyWriter},
};

#[derive(clap::Args)]
pub struct Flags {
    /// How often each policy is compared with Vault, which cannot be watched.
    #[arg(long, env = "FITOUT_POLL_INTERVAL", default_value = "60", value_name = "SECONDS")]
    #[arg(value_parser = positive_number::<NonZeroU32>)]
    poll_interval: NonZeroU32,
}

#[derive(Default)]
pub struct Policies {
    logins: Logins,
    locks: Locks,
}

impl Reconciler for Policies {
    type Kind = VaultPolicy;

    fn rbac(&self) -> Rbac {
        fitout_vault::rbac(Rbac::default())
    }

    async fn reconcile(&self, object: &VaultPolicy, ctx: &Context) -> Result<()> {
        ctx.wake_after(Duration::from_secs(ctx.flags::<Flags>()?.poll_interval.get().into()));
        let mut inventory = inventory(object);
        // An empty inventory, unlike a lost one, lets an object that never reaches Vault be deleted without it.
        if ctx.is_first() {
            inventory.policies.get_or_insert_default();
            ctx.set_status(&inventory);
        }
        // Admission refuses it, but not in an object that was stored before that rule.
        if object.spec.github_team.as_deref().is_some_and(is_everyone) {
            let message = "Vault gives the policies of the team default to everyone in the organisation. \
                           Name another team in spec.githubTeam, which also takes the policy from this one";
            return Err(Error::stalled(Reason::INVALID_SPEC, message));
        }
        let mut writer = self.writer(object, ctx, inventory).await?;
        let (name, team) = wanted(object);
        writer.keep_policy(&name).await?;
        writer.keep_team(&name, team).await?;
        for former in writer.entries().iter().filter(|entry| entry.name != name) {
            // Fails if the spec has changed, and may want this policy again.
            ctx.save_status().await?;
            writer.remove(former).await?;
        }
        writer.finish();
        Ok(())
    }

    async fn clean_up(&self, object: &VaultPolicy, ctx: &Context) -> Result<()> {
        let entries = possessions(object);
        if entries.is_empty() {
            return Ok(());
        }
        let mut writer = self.writer(object, ctx, inventory(object)).await.map_err(with_way_out)?;
        for entry in &entries {
            writer.remove(entry).await.map_err(with_way_out)?;
        }
        Ok(())
    }

    /// It never fails, because `Orphan` is the way out when Vault is gone for good.
    async fn orphan(&self, object: &VaultPolicy, ctx: &Context) -> Result<()> {
        for Entry { name, .. } in possessions(object) {
            let unmarked = async { self.writer(object, ctx, inventory(object)).await?.unmark(&name).await };
            if let Err(error) = unmarked.await {
                let remedy = "Before another object adopts it, take out its last line";
                let error = error.about(format_args!("policy {name} keeps its owner mark")).remedy(remedy);
                ctx.event(LEFT_BEHIND, error.to_string());
            }
        }
        Ok(())
    }

    async fn abandon(&self, object: &VaultPolicy, ctx: &Context) -> Result<()> {
        for Entry { name, owned_at, teams } in possessions(object) {
            let url = owned_at.as_deref().unwrap_or(&object.spec.vault.url);
            let teams: String = teams.iter().map(|team| format!(", and team {} keeps it", team.name)).collect();
            let message = format!(
                "policy {name} stays in Vault at {url}{teams}. Restore this object to manage it again. \
                 To end that access, delete the policy there, which loses its rules"
            );
            ctx.event(LEFT_BEHIND, message);
        }
        Ok(())
    }
}

impl Policies {
    async fn writer<'a>(
        &'a self,
        object: &'a VaultPolicy,
        ctx: &'a Context,
        inventory: PolicyInventory,
    ) -> Result<PolicyWriter<'a>> {
        let vault = self.logins.client(ctx, &object.spec.vault).await?;
        Ok(PolicyWriter { object, ctx, vault, locks: &self.locks, inventory })
    }
}

fn inventory(object: &VaultPolicy) -> PolicyInventory {
    object.status.as_ref().map(|status| status.own.clone()).unwrap_or_default()
}

fn wanted(VaultPolicy { spec, .. }: &VaultPolicy) -> (String, Option<Team>) {
    let team =
        spec.github_team.as_ref().map(|name| Team { mount: spec.github_mount.clone(), name: name.to_lowercase() });
    (spec.policy_name.to_lowercase(), team)
}

/// What may be the object's in Vault. If status was lost, the spec says where to look and the mark decides.
fn possessions(object: &VaultPolicy) -> Vec<Entry> {
    let (name, team) = wanted(object);
    inventory(object).policies.unwrap_or_else(|| vec![Entry { name, owned_at: None, teams: Vec::from_iter(team) }])
}

fn with_way_out(error: Error) -> Error {
    // The SDK says so itself for its own reasons.
    if ![UNREACHABLE, DENIED, REJECTED, MOUNT_NOT_FOUND].contains(&error.reason()) {
        return error;
    }
    error.remedy("To finish the deletion and leave Vault as it is, set spec.deletionPolicy to Orphan")
}
