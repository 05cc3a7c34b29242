//! One roll-out that takes the place of another, as after a rename.
//!
//! Their children hand objects over cluster by cluster, so the old child has to stay until the new one is there.

use std::collections::HashMap;

use fitout_sdk::{Context, ObjectId, Result, Summary, names};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    api::FleetRollout, child::LiveChild, child_kind::ChildKind, message::first_few, plan::Selection,
    registration::Registrations, survey::is_in_conflict,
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
        kind => kind?.all(|child| Some(child.clone())).await?,
    };
    let mut by_cluster = HashMap::<_, Vec<&LiveChild>>::new();
    children.iter().for_each(|child| by_cluster.entry(child.summary.cluster.clone()).or_default().push(child));
    let registrations = Registrations::open(ctx).await?;
    registrations.wake_on(|cluster| Some(cluster.labels.clone()));
    let clusters = registrations.confirmed("").await?;
    for peer in &peers {
        let Ok(selection) = Selection::of(peer) else { continue };
        let status = peer.status.as_ref().filter(|status| Some(status.observed_generation) == peer.metadata.generation);
        let revision = status.and_then(|status| status.own.revision.as_deref());
        let has_revision = |child: &LiveChild| revision.is_some() && child.annotation(names::REVISION) == revision;
        let peer_name = peer.metadata.name.as_deref().unwrap_or_default();
        let mut awaited = Vec::new();
        for cluster in &clusters {
            let here = by_cluster.get(&Some(cluster.name.clone())).map_or(&[][..], Vec::as_slice);
            let own = here.iter().find(|child| child.has_owner(ctx.owner_mark()) && !child.is_deleting);
            let Some(own) = own else { continue };
            match here.iter().find(|child| is_child_of(child, peer_name, ctx) && has_revision(child)) {
                Some(theirs) if is_in_conflict(&theirs.summary) => make_way(own, theirs, ctx).await?,
                None if selection.wave(&cluster.labels).is_some() => awaited.push(cluster.name.clone()),
                _ => {}
            }
        }
        if !awaited.is_empty() {
            let clusters = first_few(awaited, ", ");
            ctx.confirm_deletion(format!(
                "FleetRollout {peer_name} has yet to reach {clusters} with its latest revision, and may want the same \
                 objects (once it has, this deletion goes on by itself)"
            ));
        }
    }
    Ok(())
}

fn is_child_of(child: &LiveChild, rollout: &str, ctx: &Context) -> bool {
    let before_name = ctx.owner_mark().strip_suffix(ctx.id().name()).unwrap_or_default();
    child.annotation(names::OWNER).and_then(|mark| mark.strip_prefix(before_name)) == Some(rollout)
}

/// Deletes our child, if theirs waits for its objects.
async fn make_way(own: &LiveChild, theirs: &LiveChild, ctx: &Context) -> Result<()> {
    let hub = ctx.hub();
    match (hub.get_json(&own.id).await?, hub.get_json(&theirs.id).await?) {
        (Some(own), Some(theirs)) if ctx.owns(&own) && waits_for(&theirs, &own) => hub.delete(&own).await,
        _ => Ok(()),
    }
}

fn waits_for(theirs: &Value, own: &Value) -> bool {
    let held = Summary::inventory(own).unwrap_or_default();
    is_in_conflict(&Summary::of(theirs))
        && Summary::inventory(theirs).unwrap_or_default().iter().any(|id| held.contains(id))
}
