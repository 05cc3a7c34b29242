//! One kind on one cluster, as one owner reads and writes it. This is where a preview's writes become dry runs.

use std::{collections::HashMap, sync::Arc};

use kube::api::{ListParams, Patch, PatchParams, PostParams};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{
    cache::{AppliedCache, LiveObject},
    engine::{Host, Mode},
};
use crate::{
    api::mark::Mark,
    client::{
        request::{ApiRequest, Warnings, optional, patch_params, post_params},
        resource::{Detail, Resource},
        shared_watch::{SharedWatch, WatchQuery},
    },
    cluster::handle::Cluster,
    model::{error::Result, json::Json, object::ObjectId},
};

pub(super) struct KindClient {
    pub(super) cluster: Cluster,
    pub(super) resource: Arc<Resource>,
    pub(super) mark: Mark,
    view: View,
    /// What the server said to the last apply of each object.
    warnings: Mutex<HashMap<ObjectId, Vec<String>>>,
}

/// What is known of the objects without asking.
enum View {
    Watched(Arc<SharedWatch<AppliedCache>>),
    /// A preview needs no right to list or watch. It has what it has read, and what it would have created.
    Read(Mutex<HashMap<ObjectId, Value>>),
}

/// An object as the server returned it.
#[derive(Clone)]
pub(super) struct Returned {
    pub(super) live: LiveObject,
    pub(super) object: Value,
}

impl KindClient {
    pub(super) fn new(mode: Mode, cluster: Cluster, resource: Arc<Resource>, mark: Mark) -> Self {
        let view = match mode {
            Mode::Preview => View::Read(Mutex::default()),
            Mode::Apply => {
                let detail = if resource.has_health { Detail::Whole } else { Detail::Metadata };
                let query = WatchQuery { labels: mark.selector(), detail, ..WatchQuery::metadata(resource.clone()) };
                View::Watched(cluster.server.shared_watch(query, || AppliedCache::new(resource.clone(), mark.clone())))
            }
        };
        Self { cluster, resource, mark, view, warnings: Mutex::default() }
    }

    pub(super) fn listen(&self, host: &dyn Host, topic: &str) {
        if let View::Watched(watch) = &self.view {
            host.listen(&|listener| watch.listen(topic, listener));
        }
    }

    pub(super) async fn synced(&self) -> Result<()> {
        match &self.view {
            View::Watched(watch) => watch.synced().await,
            View::Read(_) => Ok(()),
        }
    }

    /// Absence here proves nothing.
    pub(super) fn cached(&self, id: &ObjectId) -> Option<LiveObject> {
        match &self.view {
            View::Watched(watch) => watch.observer.get(id),
            View::Read(objects) => objects.lock().get(id).map(|object| self.summarize(object)),
        }
    }

    /// The cache, if its watch brings whole objects and so can see one turn unhealthy.
    pub(super) fn health_cache(&self) -> Option<&Arc<AppliedCache>> {
        match &self.view {
            View::Watched(watch) if self.resource.has_health => Some(&watch.observer),
            _ => None,
        }
    }

    /// In a preview, the whole object as it was read.
    pub(super) fn read_before(&self, id: &ObjectId) -> Option<Value> {
        match &self.view {
            View::Watched(_) => None,
            View::Read(objects) => objects.lock().get(id).cloned(),
        }
    }

    /// In a preview, has later decisions go by an object that would exist by then.
    pub(super) fn assume(&self, id: &ObjectId, object: Value) {
        if let View::Read(objects) = &self.view {
            objects.lock().insert(id.clone(), object);
        }
    }

    /// A Job as it was when it was deleted, if the watch saw that.
    pub(super) fn take_deleted_job(&self, id: &ObjectId) -> Option<LiveObject> {
        match &self.view {
            View::Watched(watch) => watch.observer.take_ended(id).filter(|job| job.is_owned_by(&self.mark)),
            View::Read(_) => None,
        }
    }

    pub(super) fn forget_deleted_jobs(&self, is_recorded: impl Fn(ObjectId) -> bool) {
        if let View::Watched(watch) = &self.view {
            watch.observer.forget_ended(&self.mark, is_recorded);
        }
    }

    /// How many objects the watch has seen with the owner's mark.
    pub(super) fn count(&self) -> usize {
        match &self.view {
            View::Watched(watch) => watch.observer.count(&self.mark),
            View::Read(_) => 0,
        }
    }

    /// Every object that carries the owner's mark.
    pub(super) async fn owned(&self) -> Result<Vec<(ObjectId, LiveObject)>> {
        if let View::Watched(watch) = &self.view {
            return Ok(watch.observer.owned_by(&self.mark));
        }
        let request = self.resource.list("", &ListParams::default().labels(&self.mark.selector()), Detail::Metadata)?;
        let list = self.cluster.server.transport.call(request, None).await?;
        let owned = list["items"].items().iter().filter(|object| self.summarize(object).is_owned_by(&self.mark));
        let id = |object: &Value| {
            self.resource.id(object["metadata"]["namespace"].text(), object["metadata"]["name"].text())
        };
        Ok(owned.map(|object| (id(object), self.summarize(object))).collect())
    }

    /// The object as the server has it now.
    pub(super) async fn fetch(&self, id: &ObjectId) -> Result<Option<Returned>> {
        let object = optional(self.cluster.call(self.resource.get(id, Detail::Whole)?).await)?;
        if let (View::Read(_), Some(object)) = (&self.view, &object) {
            self.cluster.conceal(object);
            self.assume(id, object.clone());
        }
        Ok(object.map(|object| self.take_in(object)))
    }

    /// Like [`fetch`](Self::fetch), but the cache learns nothing, so the watch still wakes the owner for what is new.
    pub(super) async fn peek(&self, id: &ObjectId) -> Result<Option<Value>> {
        optional(self.cluster.call(self.resource.get(id, Detail::Whole)?).await)
    }

    /// A server-side apply that leaves the object ours.
    pub(super) async fn apply(&self, id: &ObjectId, body: &Value, params: PatchParams) -> Result<Returned> {
        let View::Watched(watch) = &self.view else { return self.try_apply(id, body, params).await };
        let request = self.resource.patch(id, &params, &Patch::Apply(body))?;
        let mut write = watch.observer.begin_write(id, &self.mark, &watch.listeners);
        let returned = self.take_in(self.call_for_warnings(id, request).await?);
        write.known = Some(returned.live.state.clone());
        Ok(returned)
    }

    /// A dry run, in an apply too.
    pub(super) async fn try_apply(&self, id: &ObjectId, body: &Value, params: PatchParams) -> Result<Returned> {
        let request = self.resource.patch(id, &params.dry_run(), &Patch::Apply(body))?;
        let object = self.call_for_warnings(id, request).await?;
        Ok(Returned { live: self.summarize(&object), object })
    }

    /// A dry run, in an apply too. Like an apply, it refuses unknown fields.
    pub(super) async fn try_patch(&self, id: &ObjectId, patch: &Patch<&Value>) -> Result<Returned> {
        let params = patch_params().dry_run().validation_strict();
        let object = self.cluster.call(self.resource.patch(id, &params, patch)?).await?;
        Ok(Returned { live: self.summarize(&object), object })
    }

    /// `None` if the object has not been applied in this run.
    pub(super) fn take_warnings(&self, id: &ObjectId) -> Option<Vec<String>> {
        self.warnings.lock().remove(id)
    }

    async fn call_for_warnings(&self, id: &ObjectId, mut request: ApiRequest) -> Result<Value> {
        let warnings = Warnings::default();
        request.extensions_mut().insert(warnings.clone());
        let object = self.cluster.call(request).await?;
        self.warnings.lock().insert(id.clone(), warnings.take());
        Ok(object)
    }

    /// A dry run, in an apply too.
    pub(super) async fn try_create(&self, id: &ObjectId, body: &Value) -> Result<()> {
        let params = PostParams { dry_run: true, ..post_params() };
        self.cluster.call(self.resource.create(&id.namespace, &params, body)?).await.map(drop)
    }

    pub(super) async fn patch(&self, id: &ObjectId, params: PatchParams, patch: &Patch<&Value>) -> Result<Returned> {
        let params = PatchParams { dry_run: matches!(self.view, View::Read(_)), ..params };
        Ok(self.take_in(self.cluster.call(self.resource.patch(id, &params, patch)?).await?))
    }

    /// A merge patch with a `resourceVersion` precondition.
    pub(super) async fn merge(&self, id: &ObjectId, live: &LiveObject, mut patch: Value) -> Result<Returned> {
        patch["metadata"]["resourceVersion"] = json!(live.resource_version);
        self.patch(id, patch_params(), &Patch::Merge(&patch)).await
    }

    /// Changes or removes the mark of an object that leaves the set. A preview needs no rights for that.
    pub(super) async fn release(&self, id: &ObjectId, live: &LiveObject, patch: Value) -> Result<()> {
        match self.view {
            View::Watched(_) => self.merge(id, live, patch).await.map(drop),
            View::Read(_) => Ok(()),
        }
    }

    /// Deletes exactly the version that was looked at, and returns whether it is gone at once.
    pub(super) async fn delete(&self, id: &ObjectId, live: &LiveObject) -> Result<bool> {
        if matches!(self.view, View::Read(_)) {
            return Ok(true);
        }
        let request = self.resource.delete(id, &live.uid, &live.resource_version)?;
        let answer = optional(self.cluster.call(request).await)?.unwrap_or_default();
        Ok(!answer.is_deleting() || !self.take_in(answer).live.state.is_deleting)
    }

    pub(super) fn summarize(&self, object: &Value) -> LiveObject {
        LiveObject::of(object, &self.resource, &self.mark)
    }

    /// Reads an answer of the server, and lets the cache know of it.
    fn take_in(&self, object: Value) -> Returned {
        let live = match &self.view {
            View::Watched(watch) => watch.observer.note(&object, &self.mark),
            View::Read(_) => self.summarize(&object),
        };
        Returned { live, object }
    }
}
