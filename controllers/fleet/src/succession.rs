//! One roll-out that takes the place of another, as after a rename.
//!
//! Their children hand objects over cluster by cluster, so the old child has to stay until the new one is there.

use fitout_sdk::{Context, ObjectId, Result, Summary, names};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    api::FleetRollout,
    blueprint::Labels,
    child_kind::ChildKind,
    message::first_few,
    plan::Selection,
    survey::{annotation, is_deleting, is_in_conflict, name},
};

/// The other roll-outs of the same kind in the namespace.
pub async fn peers(rollout: &FleetRollout, ctx: &Context) -> Result<Vec<FleetRollout>> {
    let all = ObjectId::of::<FleetRollout>(ctx.id().namespace(), "");
    let all = ctx.hub().list_json(all.api_version(), all.kind(), all.namespace(), "").await?;
    let readable = all.iter().filter_map(|other| FleetRollout::deserialize(other).ok());
    let is_peer = |other: &FleetRollout| {
        other.metadata.name != rollout.metadata.name && other.spec.template.kind == rollout.spec.template.kind
    };
    Ok(readable.filter(is_peer).collect())
}

/// For a roll-out that is being deleted: lets go of each child whose objects a peer's child waits for, and holds the
/// deletion while a peer's change has yet to reach a cluster.
pub async fn hand_over(rollout: &FleetRollout, ctx: &Context) -> Result<()> {
    let mut peers = peers(rollout, ctx).await?;
    peers.retain(|peer| peer.metadata.deletion_timestamp.is_none());
    if peers.is_empty() {
        return Ok(());
    }
    let children = match ChildKind::find(ctx, &rollout.spec.template).await {
        Err(error) if error.is_stalled() => return Ok(()),
        kind => kind?.all().await?,
    };
    let clusters = ctx.hub().list_json("fitout.dev/v1alpha1", "TargetCluster", ctx.id().namespace(), "").await?;
    for peer in &peers {
        let Ok(selection) = Selection::of(peer) else { continue };
        let status = peer.status.as_ref().filter(|status| Some(status.observed_generation) == peer.metadata.generation);
        let revision = status.and_then(|status| status.own.revision.as_deref());
        let has_revision = |child: &Value| revision.is_some() && annotation(child, names::REVISION) == revision;
        let peer_name = peer.metadata.name.as_deref().unwrap_or_default();
        let mut awaited = Vec::new();
        for cluster in &clusters {
            let here = || children.iter().filter(|child| child["spec"]["clusterRef"]["name"] == name(cluster));
            let labels = Labels::deserialize(&cluster["metadata"]["labels"]).unwrap_or_default();
            let Some(own) = here().find(|child| ctx.owns(child) && !is_deleting(child)) else { continue };
            match here().find(|child| is_child_of(child, peer_name, ctx) && has_revision(child)) {
                Some(theirs) if waits_for(theirs, own) => ctx.hub().delete(own).await?,
                None if selection.wave(&labels).is_some() => awaited.push(name(cluster).to_owned()),
                _ => {}
            }
        }
        if !awaited.is_empty() {
            let clusters = first_few(awaited, ", ");
            ctx.confirm_deletion(format!(
                "FleetRollout {peer_name} has yet to reach {clusters}, and may want the same objects"
            ));
        }
    }
    Ok(())
}

fn is_child_of(child: &Value, rollout: &str, ctx: &Context) -> bool {
    let before_name = ctx.owner_mark().strip_suffix(ctx.id().name()).unwrap_or_default();
    annotation(child, names::OWNER).and_then(|mark| mark.strip_prefix(before_name)) == Some(rollout)
}

fn waits_for(theirs: &Value, own: &Value) -> bool {
    let held = Summary::inventory(own).unwrap_or_default();
    is_in_conflict(&Summary::of(theirs))
        && Summary::inventory(theirs).unwrap_or_default().iter().any(|id| held.contains(id))
}
