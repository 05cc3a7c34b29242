//! Rebuilds a lost inventory from the owner marks on the clusters.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use futures::{StreamExt, stream};
use kube::api::ListParams;

use super::{
    cache::AppliedCache,
    engine::{Engine, IN_PARALLEL},
};
use crate::{
    api::inventory::{Age, InventoryKey, Record, Side},
    client::{
        discovery::all_kinds,
        resource::{Detail, Resource},
        server::ApiServer,
        shared_watch::SharedWatches,
    },
    model::{error::Result, json::Json, names, rbac::Rbac},
};

/// A restore loses every inventory at once, and one scan of a cluster serves them all.
const SCAN_LASTS: Duration = Duration::from_secs(60);

type Found = (Instant, Vec<Resource>);

/// By label selector, the kinds that had marked objects.
#[derive(Default)]
struct KindScan(tokio::sync::Mutex<HashMap<String, Found>>);

/// What shows that an object is the owner's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Evidence {
    /// The owner has been at work before, so an object that names no hub is its own.
    Mark,
    /// It may be new, with a namesake on another hub.
    MarkAndHub,
}

impl Engine<'_> {
    /// Rebuilds the inventory if it was lost.
    pub(crate) async fn require_inventory(&self) -> Result<()> {
        let is_lost = self.progress.lock().inventory.is_none();
        if is_lost { self.rebuild_inventory(self.owner.sides(), Evidence::Mark).await } else { Ok(()) }
    }

    /// Adds every object that carries the owner's mark. After an error it has added none.
    pub(super) async fn rebuild_inventory(&self, sides: &[Side], evidence: Evidence) -> Result<()> {
        let mut found = Vec::new();
        for &side in sides {
            let (cluster, selector) = (self.cluster(side).await?, self.owner.mark(side).selector());
            let mut resources = cluster.server.attachment::<SharedWatches<AppliedCache>>().resources(&selector);
            for kind in marked_kinds(&cluster.server, selector, self.owner.rbac).await? {
                resources.extend(cluster.any_resource(&kind.id("", "")).await?);
            }
            for resource in resources {
                for (id, live) in self.client(side, &resource).await?.owned().await? {
                    let hub_id = self.owner.mark(side).hub_id;
                    let is_shown = evidence == Evidence::Mark || hub_id.is_none() || live.state.hub_id == hub_id;
                    // A restore of the hub writes an owner's children as well. Deleting one then needs confirmation.
                    let is_original = live.state.is_written_by_us || (side == Side::Hub && resource.is_fitout);
                    if is_shown && is_original && cluster.check_reach(&id).is_ok() {
                        found.push((InventoryKey { side, id }, live.state.is_unsettled));
                    }
                }
            }
        }
        // These may have been written a moment ago, which neither a scan nor a watch is sure to show.
        let first_set = self.owner.first_set.iter().filter(|key| sides.contains(&key.side));
        let unseen = Vec::from_iter(first_set.filter(|key| found.iter().all(|(other, _)| other != *key)).cloned());
        found.extend(self.find_owned(&unseen).await?.into_iter().map(|owned| (owned.key, false)));
        let inventory = &mut self.progress.lock().inventory;
        let inventory = inventory.get_or_insert_with(|| self.owner.remembered_jobs.clone().unwrap_or_default());
        for (key, is_unsettled) in found {
            if !inventory.records.contains_key(&key) {
                inventory.set_age(&key, if is_unsettled { Age::Unsettled } else { Age::Settled });
                inventory.set(&key, if self.is_state(&key) { Record::State } else { Record::Wanted });
            }
        }
        Ok(())
    }

    fn is_state(&self, InventoryKey { side, id }: &InventoryKey) -> bool {
        *side == Side::Hub && id.namespace == self.owner.id.namespace && id.name.starts_with(&self.owner.state_prefix)
    }
}

async fn marked_kinds(server: &ApiServer, selector: String, rbac: &Rbac) -> Result<Vec<Resource>> {
    let scans = server.attachment::<KindScan>();
    let mut scans = scans.0.lock().await;
    if let Some((_, kinds)) = scans.get(&selector).filter(|(at, _)| at.elapsed() < SCAN_LASTS) {
        return Ok(kinds.clone());
    }
    // The rights to a user's own fitout kind are granted outside the code.
    let may_have_applied = |Resource { api, is_fitout, .. }: &Resource| {
        rbac.may_delete(&api.group, &api.plural) || (*is_fitout && rbac.may_delete(names::GROUP, "*"))
    };
    let kinds = all_kinds(&server.transport).await?.into_iter().filter(may_have_applied);
    let params = &ListParams::default().labels(&selector).limit(1);
    let lists = kinds.map(|kind| async move {
        let list = async { server.transport.call(kind.list("", params, Detail::Metadata)?, None).await };
        (list.await, kind)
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
