//! Rebuilds a lost inventory from the owner marks on the clusters.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use futures::{StreamExt, stream};

use super::{
    IN_PARALLEL,
    inventory::{Inventory, Place, Record, Side},
    site::Sites,
};
use crate::{
    Cluster, Context, Result,
    cluster::{
        call::Call,
        discovery::{Resource, all_kinds},
    },
    json::Json,
};

/// A restore loses every inventory at once, and one scan of a cluster serves them all.
const SCAN_LASTS: Duration = Duration::from_secs(60);

type Found = (Instant, Vec<Resource>);

/// By label selector, the kinds that had marked objects.
#[derive(Default)]
pub(crate) struct KindScan(tokio::sync::Mutex<HashMap<String, Found>>);

/// Adds every object that carries the owner's mark.
pub(super) async fn recall(ctx: &Context, sites: &mut Sites, inventory: &mut Inventory, side: Side) -> Result<()> {
    let cluster = ctx.side(side).await?;
    let mut resources = cluster.link.applied.resources(&ctx.mark(side).selector());
    for kind in marked_kinds(ctx, &cluster, side).await? {
        resources.extend(cluster.any_resource(&kind.id("", "")).await?);
    }
    for resource in resources {
        let site = sites.open(ctx, side, resource).await?;
        for (id, _) in site.tracker().owned_by(ctx.mark(side)) {
            if cluster.check_reach(&id).is_ok() {
                let is_state = side == Side::Hub && ctx.is_state(&id);
                inventory.records.entry(Place { side, id }).or_insert(if is_state {
                    Record::State
                } else {
                    Record::Wanted
                });
            }
        }
    }
    Ok(())
}

async fn marked_kinds(ctx: &Context, cluster: &Cluster, side: Side) -> Result<Vec<Resource>> {
    let (link, selector) = (&cluster.link, ctx.mark(side).selector());
    let mut scans = link.scan.0.lock().await;
    if let Some((_, kinds)) = scans.get(&selector).filter(|(at, _)| at.elapsed() < SCAN_LASTS) {
        return Ok(kinds.clone());
    }
    // The rights to a user's own fitout kind are granted outside the code.
    let may_have_applied = |Resource { api, is_fitout, .. }: &Resource| {
        let rbac = &ctx.kind().rbac;
        rbac.may_delete(&api.group, &api.plural) || (*is_fitout && rbac.may_delete(crate::names::GROUP, "*"))
    };
    let kinds = all_kinds(&link.wire).await?.into_iter().filter(may_have_applied);
    let lists = kinds.map(|kind| {
        let list = Call::get(kind.collection("")).query("labelSelector", &selector).query("limit", "1").metadata_list();
        async move { (link.wire.call(list, None).await, kind) }
    });
    let lists: Vec<_> = stream::iter(lists.collect::<Vec<_>>()).buffered(IN_PARALLEL).collect().await;
    let mut marked = Vec::new();
    for (list, kind) in lists {
        match list {
            Ok(list) if list["items"].items().is_empty() && list["metadata"]["continue"].text().is_empty() => {}
            Ok(_) => marked.push(kind),
            Err(error) if matches!(error.code(), Some(403..=405)) => {}
            // Someone else's broken API must not hold up every restored object.
            Err(error) if error.code().is_some_and(|code| code >= 500) && !kind.is_built_in() => {
                tracing::warn!(kind = kind.api.kind, %error, "left out of the search for owned objects");
            }
            Err(error) => return Err(error.about(format_args!("cannot search {} for owned objects", kind.api.plural))),
        }
    }
    scans.insert(selector, (Instant::now(), marked.clone()));
    Ok(marked)
}
