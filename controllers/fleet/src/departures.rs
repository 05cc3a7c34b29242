//! What becomes of the children of clusters that leave the fleet.

use std::collections::BTreeSet;

use fitout_sdk::{Context, DeletionPolicy, Desired, Error, ObjectId, Phase, Reason, Result, names};
use serde_json::{Value, json};

use crate::{
    api::{FleetRolloutSpec, OnUnmatch},
    child_kind::ChildKind,
    copies::is_copy,
    message::first_few,
    survey::{Departed, Departure, Survey},
};

/// Tells the engine what to do about each departed child. Those that it is told nothing of are pruned.
pub async fn settle(
    ctx: &Context,
    spec: &FleetRolloutSpec,
    departed: &[Departed],
    desired: &mut Desired,
) -> Result<()> {
    let is_deregistered = |departed: &Departed| departed.cause != Departure::Unmatched;
    if departed.iter().any(is_deregistered) && ctx.hub().is_crd_deleted("targetclusters.fitout.dev").await? {
        let message = "the CRD of TargetCluster is being deleted, so every child stays as it is. \
                       Install it again, and restore the TargetClusters";
        return Err(Error::stalled(Reason::UNKNOWN_KIND, message));
    }
    let (mut held, mut stranded) = (Vec::new(), Vec::new());
    for Departed { cluster, child, cause } in departed {
        let id = child.id.clone();
        match (cause, spec.on_unmatch.unwrap_or_default()) {
            _ if child.summary.phase == Phase::Suspended => {
                stranded.push(id.name().to_owned());
                desired.pending_on_hub(id, "it is suspended");
            }
            _ if child.is_deleting => {}
            (Departure::GivenUp, _) | (Departure::Deregistered, OnUnmatch::Orphan) if ctx.is_preview() => {
                desired.release_on_hub(id);
            }
            // The TargetCluster waits for its children, so they go, and leave their objects.
            (Departure::GivenUp, _) | (Departure::Deregistered, OnUnmatch::Orphan) => {
                if let Some(child) = set_keep_applied(ctx, &id, DeletionPolicy::Orphan).await? {
                    ctx.hub().delete(&child).await?;
                }
            }
            (Departure::Unmatched, OnUnmatch::Orphan) => _ = desired.release_on_hub(id),
            (Departure::Unmatched, OnUnmatch::Hold) => held.push(format!("{cluster} no longer matches")),
            (Departure::Deregistered, OnUnmatch::Hold) => held.push(format!("{cluster} is deregistered")),
            (_, OnUnmatch::Delete) => {}
        }
    }
    if !held.is_empty() {
        desired.confirm_deletions(format!("{}, and a child takes its component with it", first_few(held, ", ")));
    } else if spec.on_unmatch != Some(OnUnmatch::Delete) {
        desired.confirm_deletions("a child has lost its cluster, and takes its component with it");
    }
    if !stranded.is_empty() {
        ctx.note(format!(
            "kept while suspended, although their cluster has left the fleet: {}",
            first_few(stranded, ", ")
        ));
    }
    Ok(())
}

/// `deletionPolicy: Orphan` protects the components also when the children are deleted by another route.
pub async fn pass_on_deletion_policy(ctx: &Context, spec: &FleetRolloutSpec, survey: &Survey) -> Result<()> {
    let policy = spec.lifecycle.deletion_policy;
    let members = survey.targets.iter().filter_map(|target| target.child.as_ref());
    let departed = survey.departed.iter().map(|departed| &departed.child).filter(|_| policy == DeletionPolicy::Orphan);
    for child in members.chain(departed).filter(|child| child.has_owner(ctx.owner_mark()) && !child.is_deleting) {
        let is_set = match child.annotation(names::KEEP_APPLIED) {
            None => false,
            Some(BY_ROLLOUT) => true,
            // A user's own word stays.
            Some(_) => continue,
        };
        if is_set != (policy == DeletionPolicy::Orphan) {
            set_keep_applied(ctx, &child.id, policy).await?;
        }
    }
    Ok(())
}

/// The value of `fitout.dev/keep-applied` that a roll-out writes, and so may take back.
pub const BY_ROLLOUT: &str = "rollout";

/// Returns the child as it then is.
async fn set_keep_applied(ctx: &Context, id: &ObjectId, policy: DeletionPolicy) -> Result<Option<Value>> {
    let edit = |child: &mut Option<Value>| {
        let value = (policy == DeletionPolicy::Orphan).then_some(BY_ROLLOUT);
        child.iter_mut().for_each(|child| {
            json_patch::merge(child, &json!({"metadata": {"annotations": {names::KEEP_APPLIED: value}}}))
        });
        Ok(())
    };
    ctx.hub().modify(id, edit).await?;
    ctx.hub().get_json(id).await
}

/// For a roll-out that is being deleted: the children that it has let go or keeps stay, and so must the copies that they name.
pub async fn leave_copies(ctx: &Context, spec: &FleetRolloutSpec) -> Result<()> {
    let objects = match ChildKind::find(ctx, &spec.template).await {
        Err(error) if error.is_stalled() => return Ok(()),
        kind => kind?.all(|_| None::<()>).await?,
    };
    let staying =
        objects.iter().filter(|it| (it.is_marked_to_stay || !it.has_owner(ctx.owner_mark())) && !it.is_deleting);
    let copies = staying.flat_map(|object| &object.inputs).filter(|input| is_copy(ctx, input));
    let release = json!({"metadata": {"annotations": {names::OWNER: null, names::KEPT_BY: ctx.owner_mark()}}});
    for copy in BTreeSet::from_iter(copies) {
        let edit = |live: &mut Option<Value>| {
            live.iter_mut().filter(|live| ctx.owns(live)).for_each(|live| json_patch::merge(live, &release));
            Ok(())
        };
        ctx.hub().modify(&copy.id(ctx), edit).await?;
    }
    Ok(())
}

/// Like [`pass_on_deletion_policy`], for a roll-out that is being deleted with `Orphan`.
pub async fn protect_all(ctx: &Context, spec: &FleetRolloutSpec) -> Result<()> {
    for id in ctx.applied().await?.iter().filter(|id| id.kind() == spec.template.kind) {
        match set_keep_applied(ctx, id, DeletionPolicy::Orphan).await {
            Err(error) if !error.is_stalled() => return Err(error),
            _ => {}
        }
    }
    Ok(())
}
