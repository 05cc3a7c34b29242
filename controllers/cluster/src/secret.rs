//! Keeps a cluster's kubeconfig from being deleted before the objects that need it to clean up.

use fitout_sdk::{ClusterFacts, Context, ObjectId, Result, TargetCluster, checksum};
use serde_json::{Value, json};

/// Holds this Secret, and lets go of any that was held before.
pub async fn hold(ctx: &Context, name: &str, facts: &mut ClusterFacts) -> Result<()> {
    if !facts.held_secrets.iter().any(|held| held == name) {
        // Recorded first, so that no crash leaves a hold that nobody knows of.
        facts.held_secrets.push(name.into());
        ctx.set_status(facts);
        ctx.save_status().await?;
    }
    set_hold(ctx, name, true).await?;
    for former in facts.held_secrets.iter().filter(|held| *held != name) {
        set_hold(ctx, former, false).await?;
    }
    facts.held_secrets = vec![name.into()];
    Ok(())
}

pub async fn release_all(ctx: &Context, cluster: &TargetCluster) -> Result<()> {
    let mut held = crate::reconciler::facts(cluster).held_secrets;
    held.push(cluster.spec.kubeconfig_secret_ref.name.clone());
    held.dedup();
    for name in &held {
        set_hold(ctx, name, false).await?;
    }
    Ok(())
}

async fn set_hold(ctx: &Context, name: &str, is_held: bool) -> Result<()> {
    // One per cluster, since several may share a Secret.
    let hold = json!(format!("fitout.dev/cluster-{}", checksum(&ctx.id().name().into())));
    let id = ObjectId::new("v1", "Secret", ctx.id().namespace(), name);
    let edit = |secret: &mut Option<Value>| {
        let Some(meta) = secret.as_mut().map(|secret| &mut secret["metadata"]) else { return Ok(()) };
        let mut holds = meta["finalizers"].as_array().cloned().unwrap_or_default();
        match (is_held, holds.contains(&hold), meta["deletionTimestamp"].is_null()) {
            (true, false, true) => holds.push(hold.clone()),
            (false, true, _) => holds.retain(|other| *other != hold),
            (true, true, false) => {
                ctx.note(format!(
                    "{id} was deleted, and is held until this cluster is deleted or names another Secret"
                ));
                return Ok(());
            }
            _ => return Ok(()),
        }
        meta["finalizers"] = holds.into();
        Ok(())
    };
    ctx.hub().modify(&id, edit).await.map(drop)
}
