//! What a cache's watch keeps, and whom it tells of a change.

use std::{
    collections::BTreeMap,
    sync::{Arc, Weak},
};

use kube::runtime::watcher::Event;
use parking_lot::Mutex;
use serde_json::Value;

use super::Projection;
use crate::{
    client::{
        listeners::Listeners,
        resource::Detail,
        shared_watch::{Observer, WatchQuery},
    },
    cluster::read_log::state_of_object,
    model::{digest::Digest, json::Json},
};

/// Is told what was kept of an object before a change, and after it.
pub(super) type Interest<T> = dyn Fn(Option<&T>, Option<&T>) + Send + Sync;

pub(super) struct Store<P: Projection> {
    pub(super) query: WatchQuery,
    projection: P,
    entries: Mutex<Entries<P::Kept>>,
    interests: Mutex<Vec<Weak<Interest<P::Kept>>>>,
}

struct Entries<T> {
    objects: BTreeMap<String, Entry<T>>,
    listing: BTreeMap<String, Entry<T>>,
    changes: u64,
}

pub(super) struct Entry<T> {
    pub(super) kept: Arc<T>,
    pub(super) version: Digest,
    /// What a prune checks of it.
    pub(super) state: Digest,
}

impl<P: Projection> Store<P> {
    pub(super) fn new(query: WatchQuery, projection: P) -> Self {
        let entries = Mutex::new(Entries { objects: BTreeMap::new(), listing: BTreeMap::new(), changes: 0 });
        Self { query, projection, entries, interests: Mutex::default() }
    }

    pub(super) fn metadata_query(&self, selector: &str) -> WatchQuery {
        WatchQuery { labels: selector.into(), detail: Detail::Metadata, ..self.query.clone() }
    }

    pub(super) fn add(&self, interest: &Arc<Interest<P::Kept>>) {
        let mut interests = self.interests.lock();
        interests.retain(|interest| interest.strong_count() > 0);
        interests.push(Arc::downgrade(interest));
    }

    /// How often what is kept has changed.
    pub(super) fn changes(&self) -> u64 {
        self.entries.lock().changes
    }

    pub(super) fn get(&self, name: &str) -> Option<Entry<P::Kept>> {
        let entries = self.entries.lock();
        entries.objects.get(name).map(|entry| Entry { kept: entry.kept.clone(), ..*entry })
    }

    pub(super) fn list(&self, is_wanted: impl Fn(&P::Kept) -> bool) -> Vec<Arc<P::Kept>> {
        let entries = self.entries.lock();
        entries.objects.values().filter(|entry| is_wanted(&entry.kept)).map(|entry| entry.kept.clone()).collect()
    }

    pub(super) fn read(&self, object: Value) -> Entry<P::Kept> {
        let api = &self.query.resource.api;
        let object = typed(object, &api.api_version, &api.kind);
        let kept = Arc::new(self.projection.project(&object));
        Entry { kept, version: version_of(&object), state: state_of_object(&object) }
    }

    /// `None` removes the object.
    fn change(&self, name: &str, entry: Option<Entry<P::Kept>>, listeners: &Listeners) {
        let after = entry.as_ref().map(|entry| entry.kept.clone());
        let mut entries = self.entries.lock();
        let before = match entry {
            Some(entry) => entries.objects.insert(name.into(), entry),
            None => entries.objects.remove(name),
        };
        let before = before.map(|entry| entry.kept);
        if before == after {
            return;
        }
        entries.changes += 1;
        drop(entries);
        let interests = Vec::from_iter(self.interests.lock().iter().filter_map(Weak::upgrade));
        interests.iter().for_each(|interest| interest(before.as_deref(), after.as_deref()));
        listeners.notify(name);
    }
}

impl<P: Projection> Observer for Store<P> {
    fn observe(&self, event: Event<Value>, listeners: &Arc<Listeners>) {
        match event {
            Event::Init => self.entries.lock().listing.clear(),
            Event::InitApply(object) => {
                let (name, entry) = (name_of(&object), self.read(object));
                self.entries.lock().listing.insert(name, entry);
            }
            // The watch wakes every reader after a list.
            Event::InitDone => {
                let entries = &mut *self.entries.lock();
                entries.objects = std::mem::take(&mut entries.listing);
            }
            Event::Apply(object) => self.change(&name_of(&object), Some(self.read(object)), listeners),
            Event::Delete(object) => self.change(&name_of(&object), None, listeners),
        }
    }
}

pub(super) fn name_of(object: &Value) -> String {
    object["metadata"]["name"].text().into()
}

/// With the UID, because resource versions are used again after a restore of etcd.
pub(super) fn version_of(object: &Value) -> Digest {
    Digest::of(["uid", "resourceVersion"].map(|field| &object["metadata"][field]))
}

/// An item of a list may lack its kind, and metadata has a kind of its own.
pub(super) fn typed(mut object: Value, api_version: &str, kind: &str) -> Value {
    object.map_mut().extend([("apiVersion".into(), api_version.into()), ("kind".into(), kind.into())]);
    object
}
