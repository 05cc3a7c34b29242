//! A copy of some objects that a watch keeps current.

use std::collections::BTreeMap;
use std::fmt::Debug;

use fitout_sdk::ObjectId;
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use kube::api::{Api, ApiResource, DynamicObject};
use kube::core::{DynamicResourceScope, Resource};
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Hub;
use crate::diagnostic::Result;

/// An API server that has just started forbids all until it has read its roles. With backoff, these take 10 s or more.
const REFUSALS: usize = 4;

type Events = BoxStream<'static, watcher::Result<Event<Value>>>;

/// It keeps a `T` of each object.
pub struct Mirror<T = Value> {
    /// Since the last event.
    refusals: usize,
    kind: ApiResource,
    watch: Box<dyn Fn() -> Events + Send + Sync>,
    events: Events,
    digest: fn(Value) -> T,
    listing: BTreeMap<ObjectId, T>,
    pub objects: BTreeMap<ObjectId, T>,
    /// Why the copy may be out of date. The watch is tried again.
    pub fault: Option<String>,
}

impl Mirror {
    pub fn new(hub: &Hub, kind: &ApiResource, namespace: &str, which: watcher::Config) -> Self {
        Self::digesting::<DynamicObject>(hub, kind, namespace, which, |object| object)
    }
}

impl<T> Mirror<T> {
    /// `digest` is given the fields of each object that `K` has.
    pub fn digesting<K>(
        hub: &Hub,
        kind: &ApiResource,
        namespace: &str,
        which: watcher::Config,
        digest: fn(Value) -> T,
    ) -> Self
    where
        K: Resource<DynamicType = ApiResource, Scope = DynamicResourceScope>,
        K: Clone + Debug + Serialize + DeserializeOwned + Send + 'static,
    {
        let api = match namespace {
            "" => Api::<K>::all_with(hub.cluster.client(), kind),
            _ => Api::namespaced_with(hub.cluster.client(), namespace, kind),
        };
        let as_json = |event: Event<K>| match event {
            Event::Init => Event::Init,
            Event::InitApply(object) => Event::InitApply(json!(object)),
            Event::InitDone => Event::InitDone,
            Event::Apply(object) => Event::Apply(json!(object)),
            Event::Delete(object) => Event::Delete(json!(object)),
        };
        let watch = move || watcher::watcher(api.clone(), which.clone()).default_backoff().map_ok(as_json).boxed();
        Self {
            refusals: 0,
            kind: kind.clone(),
            events: watch(),
            watch: Box::new(watch),
            digest,
            listing: BTreeMap::new(),
            objects: BTreeMap::new(),
            fault: None,
        }
    }

    /// Starts over, unless the watch is being refused: that must keep to its backoff.
    pub fn list_again(&mut self) {
        if self.refusals == 0 {
            self.events = (self.watch)();
        }
    }

    /// Waits for watch events, and returns the objects added, modified or deleted. The first answer is a whole list.
    pub async fn changes(&mut self) -> Result<Vec<ObjectId>> {
        while let Some(event) = self.events.next().await {
            self.fault = event.as_ref().err().map(ToString::to_string);
            if event.is_ok() && !matches!(event, Ok(Event::Init)) {
                self.refusals = 0;
            }
            match event {
                Ok(Event::Init) => self.listing.clear(),
                Ok(Event::InitApply(object)) => self.listing.extend([self.entry(object)]),
                Ok(Event::InitDone) => {
                    let mut former = std::mem::replace(&mut self.objects, std::mem::take(&mut self.listing));
                    former.retain(|id, _| !self.objects.contains_key(id));
                    return Ok(former.into_keys().chain(self.objects.keys().cloned()).collect());
                }
                Ok(Event::Apply(object)) => {
                    let (id, object) = self.entry(object);
                    self.objects.insert(id.clone(), object);
                    return Ok(vec![id]);
                }
                Ok(Event::Delete(object)) => {
                    let (id, _) = self.entry(object);
                    self.objects.remove(&id);
                    return Ok(vec![id]);
                }
                Err(watcher::Error::InitialListFailed(error) | watcher::Error::WatchStartFailed(error)) => {
                    self.tolerate(error.into())?;
                }
                Err(watcher::Error::WatchError(status)) => self.tolerate(kube::Error::Api(status).into())?,
                Err(_) => {}
            }
        }
        std::future::pending().await
    }

    /// Fails for a refusal that has lasted.
    fn tolerate(&mut self, error: fitout_sdk::Error) -> Result<()> {
        self.refusals += usize::from(matches!(error.code(), Some(401 | 403)));
        if self.refusals > REFUSALS { Err(error.into()) } else { Ok(()) }
    }

    fn entry(&self, mut object: Value) -> (ObjectId, T) {
        object["apiVersion"] = json!(self.kind.api_version);
        object["kind"] = json!(self.kind.kind);
        (ObjectId::in_json(&object), (self.digest)(object))
    }
}
