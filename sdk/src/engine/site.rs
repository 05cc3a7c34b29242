//! One kind on one cluster, as one owner reads and writes it.

use std::{collections::HashMap, sync::Arc};

use serde_json::{Value, json};

use super::{
    inventory::{Place, Side},
    mark::Mark,
    tracker::{Live, Tracker},
};
use crate::{
    Cluster, Context, ObjectId, Result,
    cluster::{
        call::{Call, optional},
        discovery::Resource,
        feed::{Feed, Query},
        listeners::topic,
    },
};

pub(super) struct Site {
    pub(super) cluster: Cluster,
    pub(super) resource: Arc<Resource>,
    feed: Arc<Feed<Tracker>>,
    pub(super) mark: Mark,
}

impl Site {
    pub(super) fn tracker(&self) -> &Tracker {
        &self.feed.observer
    }

    /// Reads an answer of the server, and lets the tracker know of it.
    pub(super) fn note(&self, object: &Value) -> Live {
        self.tracker().note(object, &self.mark)
    }

    /// The object as the server has it now.
    pub(super) async fn fetch(&self, id: &ObjectId) -> Result<Option<(Live, Value)>> {
        let object = optional(self.cluster.call(Call::get(self.resource.path(id))).await)?;
        Ok(object.map(|object| (self.note(&object), object)))
    }

    /// Sends a write that leaves the object ours.
    pub(super) async fn write(&self, id: &ObjectId, call: Call) -> Result<Live> {
        let mut write = self.tracker().begin_write(id, &self.mark, &self.feed.listeners);
        let live = self.note(&self.cluster.call(call).await?);
        write.known = Some(live.state.clone());
        Ok(live)
    }

    /// A merge patch of exactly the revision that was looked at.
    pub(super) async fn patch(&self, id: &ObjectId, live: &Live, mut patch: Value) -> Result<Live> {
        patch["metadata"]["resourceVersion"] = json!(live.revision);
        Ok(self.note(&self.cluster.call(Call::merge_patch(self.resource.path(id), &patch)).await?))
    }

    /// Deletes exactly the revision that was looked at, and returns whether it is gone at once.
    pub(super) async fn delete(&self, id: &ObjectId, live: &Live) -> Result<bool> {
        let call = Call::delete(self.resource.path(id), &live.uid, &live.revision);
        let answer = optional(self.cluster.call(call).await)?.unwrap_or_default();
        Ok(!crate::json::Json::is_deleting(&answer) || !self.note(&answer).state.is_deleting)
    }

    /// Has the owner woken by changes of an object that is not its own.
    pub(super) async fn follow(&self, ctx: &Context, id: &ObjectId, live: &Live) -> Result<()> {
        if live.state.has_labels {
            ctx.listen(|listener| self.feed.listen(topic(&id.namespace, &id.name), listener));
        } else if ctx.may_follow_another() {
            self.cluster.follow(&self.resource, &id.namespace, &id.name, "").await?;
        }
        Ok(())
    }
}

/// The sites that one reconcile has opened. Opening one watches what the owner has applied there.
#[derive(Default)]
pub(super) struct Sites(HashMap<(Side, Arc<Resource>), Arc<Site>>);

impl Sites {
    /// Starts the watch, if it is not running, without waiting for it.
    pub(super) async fn start(&mut self, ctx: &Context, side: Side, resource: Arc<Resource>) -> Result<Arc<Site>> {
        if let Some(site) = self.0.get(&(side, resource.clone())) {
            return Ok(site.clone());
        }
        let (cluster, mark) = (ctx.side(side).await?, ctx.mark(side));
        let query =
            Query { labels: mark.selector(), metadata_only: !resource.has_health, ..Query::metadata(resource.clone()) };
        let feed = cluster.link.applied.get(query, || Tracker::new(resource.clone(), mark.clone()));
        ctx.listen(|listener| feed.listen(mark.owner.clone(), listener));
        Ok(self
            .0
            .entry((side, resource.clone()))
            .or_insert(Arc::new(Site { cluster, resource, feed, mark: mark.clone() }))
            .clone())
    }

    pub(super) async fn open(&mut self, ctx: &Context, side: Side, resource: Arc<Resource>) -> Result<Arc<Site>> {
        let site = self.start(ctx, side, resource).await?;
        site.feed.synced().await?;
        Ok(site)
    }

    /// The site of a recorded object; `None` if its kind, and so the object, is gone.
    pub(super) async fn of_recorded(&mut self, ctx: &Context, place: &Place) -> Result<Option<Arc<Site>>> {
        let cluster = ctx.side(place.side).await?;
        cluster.check_reach(&place.id)?;
        match cluster.any_resource(&place.id).await? {
            Some(resource) => self.open(ctx, place.side, resource).await.map(Some),
            None => Ok(None),
        }
    }
}
