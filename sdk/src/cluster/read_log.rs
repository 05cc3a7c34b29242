//! What one reconcile has read: to watch it, to keep its secrets out of messages, and to check it before deleting.

use std::{collections::HashMap, sync::Arc};

use bytes::Bytes;
use kube::runtime::watcher::Event;
use parking_lot::Mutex;
use serde_json::Value;

use super::{budget::Share, direct_writes::DirectWrites, generation::GenerationCheck};
use crate::{
    client::{
        listeners::{Listener, Listeners, Subscription, topic},
        request::{ApiRequest, optional},
        server::ApiServer,
        shared_watch::{Observer, WatchQuery},
        watch,
    },
    model::{digest::Digest, error::Result, json::Json, object::ObjectId, secret::Scrubber},
};

/// Answers by cluster and path; `None` is "not found".
pub(crate) type Answers = HashMap<(usize, String), Option<Bytes>>;

#[derive(Default)]
pub(crate) struct ReadLog {
    /// With none, nothing is watched.
    pub(crate) listener: Option<Listener>,
    /// The one namespace that the process serves, if it serves only one.
    pub(crate) watch_namespace: String,
    /// Objects that stand in for the hub's own, under `diff`.
    pub(crate) overlay: Arc<HashMap<ObjectId, Value>>,
    pub(crate) generation: Option<GenerationCheck>,
    pub(crate) subscriptions: Mutex<Vec<Subscription>>,
    pub(crate) scrubber: Mutex<Scrubber>,
    /// Answers that still hold, as far as the watches have told. `None` once this reconcile has written.
    pub(crate) answers: Mutex<Option<Answers>>,
    /// `None` outside a controller, where nothing undoes drift.
    pub(crate) direct_writes: Option<Mutex<DirectWrites>>,
    pub(super) seen: Mutex<Vec<Seen>>,
    pub(super) seen_lists: Mutex<Vec<SeenList>>,
    /// `None` outside a controller's reconcile, where memory is not counted.
    pub(crate) share: Option<Arc<Share>>,
    pub(crate) large_inputs: Mutex<Vec<Arc<LargeInput>>>,
}

/// An answer that other reconciles may use for as long as one holds it.
pub(crate) struct LargeInput(pub(super) Bytes);

/// An input as it was read.
#[derive(Clone)]
pub(super) struct Seen {
    pub(super) server: Arc<ApiServer>,
    pub(super) user: Option<Arc<str>>,
    pub(super) request: ApiRequest,
    pub(super) state: Digest,
}

/// A list of metadata that a cache was checked against.
#[derive(Clone)]
pub(super) struct SeenList {
    pub(super) server: Arc<ApiServer>,
    pub(super) query: WatchQuery,
    pub(super) state: Digest,
}

impl ReadLog {
    pub(crate) fn listening(listener: Option<Listener>, watch_namespace: &str) -> Self {
        Self { listener, watch_namespace: watch_namespace.into(), ..Self::default() }
    }

    /// Puts the stand-ins of the kind and namespace of `all` into a list of those.
    pub(super) fn stand_in_among(&self, all: &ObjectId, objects: &mut Vec<Value>) {
        let belongs = |id: &ObjectId| {
            id.is(all.group(), &all.kind) && (all.namespace.is_empty() || id.namespace == all.namespace)
        };
        if self.overlay.keys().any(belongs) {
            objects.retain(|object| !self.overlay.contains_key(&ObjectId::in_json(object)));
            objects.extend(self.overlay.iter().filter(|(id, _)| belongs(id)).map(|(_, object)| object.clone()));
            objects.sort_by_cached_key(ObjectId::in_json);
        }
    }

    /// Without room for the input this never returns: the reconcile is dropped, and starts over when there is.
    pub(super) async fn reserve_input(&self, path: &str, bytes: usize) {
        if self.share.as_ref().is_some_and(|share| !share.fits_input(path, bytes)) {
            std::future::pending().await
        }
    }

    /// Like [`reserve_input`](Self::reserve_input), for the objects to apply.
    pub(crate) async fn reserve_objects(&self, bytes: usize) {
        if self.share.as_ref().is_some_and(|share| !share.fits_objects(bytes)) {
            std::future::pending().await
        }
    }

    pub(super) fn hold(&self, input: Arc<LargeInput>) -> Bytes {
        let body = input.0.clone();
        self.large_inputs.lock().push(input);
        body
    }

    /// Whether this reconcile read a path, and so watches it.
    pub(crate) fn has_read(&self, path: &str) -> bool {
        self.seen.lock().iter().any(|seen| seen.request.uri().path() == path)
    }

    /// Whether every input is still as it was read. Several reads are no snapshot, and pruning needs one.
    pub(crate) async fn still_hold(&self) -> Result<bool> {
        let inputs = self.seen.lock().clone();
        for Seen { server, user, request, state } in inputs {
            if state_of(&optional(server.transport.call(request, user.as_deref()).await)?.unwrap_or_default()) != state
            {
                return Ok(false);
            }
        }
        let lists = self.seen_lists.lock().clone();
        for SeenList { server, query, state } in lists {
            let mut states = Vec::new();
            let take = |event| {
                if let Event::InitApply(object) = event {
                    states.push(state_of_object(&object));
                }
            };
            Box::pin(watch::list(&server.transport, &query, take)).await?;
            if Digest::fold(states) != state {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Of an object or a list. It leaves out status where it can, which may change too often to ever hold.
pub(super) fn state_of(answer: &Value) -> Digest {
    // An empty list of metadata has null for its items.
    let is_list = answer["kind"].text().ends_with("List") && answer["metadata"]["uid"].is_null();
    let objects = if is_list { answer["items"].items() } else { std::slice::from_ref(answer) };
    Digest::fold(objects.iter().map(state_of_object))
}

pub(super) fn state_of_object(object: &Value) -> Digest {
    let meta = &object["metadata"];
    let version = if meta["generation"].is_null() { "resourceVersion" } else { "generation" };
    Digest::of([&meta["uid"], &meta[version], &meta["labels"]])
}

/// Wakes whoever read an object, and keeps nothing.
pub(crate) struct InputWatch;

impl Observer for InputWatch {
    fn observe(&self, event: Event<Value>, listeners: &Arc<Listeners>) {
        if let Event::Apply(object) | Event::Delete(object) = event {
            let (namespace, name) = (object["metadata"]["namespace"].text(), object["metadata"]["name"].text());
            listeners.notify(&topic(namespace, name));
            listeners.notify(&topic(namespace, ""));
            listeners.notify(&topic("", ""));
        }
    }
}

/// The items of a list, each with the `apiVersion` and `kind` that lists of built-in kinds leave out.
pub(super) fn items(mut list: Value, of: &ObjectId) -> Vec<Value> {
    let Value::Array(mut items) = list["items"].take() else { return Vec::new() };
    for item in &mut items {
        item.map_mut().extend([("apiVersion".into(), of.api_version().into()), ("kind".into(), of.kind().into())]);
    }
    items
}
