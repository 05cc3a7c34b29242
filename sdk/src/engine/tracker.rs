//! The little that is kept of each applied object, fed by one watch per cluster and kind.

use std::{collections::HashMap, sync::Arc};

use kube::runtime::watcher::Event;
use parking_lot::Mutex;
use serde_json::Value;

use super::{inventory::Run, mark::Mark};
use crate::{
    Health, ObjectId,
    cluster::{
        discovery::Resource,
        feed::Observer,
        listeners::{Listeners, topic},
    },
    digest::Digest,
    json::{Json, is_later},
    names,
};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Live {
    pub(crate) uid: Box<str>,
    pub(crate) revision: Box<str>,
    pub(crate) state: State,
}

/// What the owner has to hear of when it changes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct State {
    pub(crate) owner: Option<Arc<str>>,
    pub(crate) rendering: Option<Digest>,
    /// Of the UID and our entry in `managedFields`, which shrinks when another writer changes a field of ours.
    pub(crate) fields: Digest,
    pub(crate) health: Health,
    /// For a Job. Unlike its health, this outlasts the start of its deletion.
    pub(crate) run: Run,
    pub(crate) keep: Option<bool>,
    pub(crate) is_deleting: bool,
    pub(crate) has_labels: bool,
    /// False where some controller merely copied our mark from an object to its child.
    pub(crate) is_written_by_us: bool,
}

impl Live {
    pub(crate) fn of(object: &Value, resource: &Resource, mark: &Mark) -> Self {
        let meta = &object["metadata"];
        let ours = || meta["managedFields"].items().iter().filter(|entry| entry["manager"] == names::FIELD_MANAGER);
        let applied = ours().filter(|entry| entry["operation"] == "Apply").map(|entry| &entry["fieldsV1"]);
        let state = State {
            owner: object.annotation(names::OWNER).map(Into::into),
            rendering: object.annotation(names::HASH).and_then(|hash| hash.parse().ok()),
            fields: Digest::of([&meta["uid"]].into_iter().chain(applied)),
            health: Health::judge(&resource.api.group, &resource.api.kind, object),
            run: match ["Complete", "Failed"].map(|end| object.condition(end)["status"] == "True") {
                [true, _] => Run::Complete,
                [_, true] => Run::Failed,
                _ => Run::Started,
            },
            // Whatever else someone wrote there, they did not mean "delete it".
            keep: object.annotation(names::KEEP).map(|keep| keep != "false"),
            is_deleting: object.is_deleting(),
            has_labels: mark.has_labels(&meta["labels"]),
            is_written_by_us: ours().next().is_some() || meta["managedFields"].is_null(),
        };
        Self { uid: meta["uid"].text().into(), revision: meta["resourceVersion"].text().into(), state }
    }

    pub(crate) fn is_owned_by(&self, mark: &Mark) -> bool {
        self.state.owner.as_ref() == Some(&mark.owner)
    }
}

/// It may lag. That is safe, because every write names the revision that it was decided on.
pub(crate) struct Tracker {
    resource: Arc<Resource>,
    /// Any owner's: only the labels matter here.
    mark: Mark,
    cache: Mutex<Cache>,
    /// The writes in flight, by object and owner, and whether the watch has brought news of the object meanwhile.
    writes: Mutex<HashMap<(String, Arc<str>), bool>>,
}

/// A write in flight. The watch may tell of it before the answer does, and that is no reason to wake the writer.
pub(crate) struct Write<'a> {
    tracker: &'a Tracker,
    listeners: &'a Listeners,
    key: (String, Arc<str>),
    /// The answer, once the writer has it.
    pub(crate) known: Option<State>,
}

impl Drop for Write<'_> {
    fn drop(&mut self) {
        let (tracker, (object, owner)) = (self.tracker, &self.key);
        let has_news = tracker.writes.lock().remove(&self.key) == Some(true);
        if has_news && tracker.cache.lock().objects.get(object).map(|live| &live.state) != self.known.as_ref() {
            self.listeners.notify(owner);
        }
    }
}

#[derive(Default)]
struct Cache {
    objects: HashMap<String, Live>,
    listing: HashMap<String, Live>,
    /// Jobs as they were when deleted, until their owner has looked.
    ended: HashMap<String, Live>,
    /// The latest revision that the watch has delivered.
    reached: Box<str>,
}

impl Tracker {
    pub(crate) fn new(resource: Arc<Resource>, mark: Mark) -> Self {
        Self { resource, mark, cache: Mutex::default(), writes: Mutex::default() }
    }

    pub(crate) fn begin_write<'a>(&'a self, id: &ObjectId, by: &Mark, listeners: &'a Listeners) -> Write<'a> {
        let key = (topic(&id.namespace, &id.name), by.owner.clone());
        self.writes.lock().insert(key.clone(), false);
        Write { tracker: self, listeners, key, known: None }
    }

    pub(crate) fn get(&self, id: &ObjectId) -> Option<Live> {
        self.cache.lock().objects.get(&topic(&id.namespace, &id.name)).cloned()
    }

    pub(crate) fn take_ended(&self, id: &ObjectId) -> Option<Live> {
        self.cache.lock().ended.remove(&topic(&id.namespace, &id.name))
    }

    pub(crate) fn owned_by(&self, mark: &Mark) -> Vec<(ObjectId, Live)> {
        let cache = self.cache.lock();
        let owned = cache.objects.iter().filter(|(_, live)| live.is_owned_by(mark) && live.state.is_written_by_us);
        let identify = |(key, live): (&String, &Live)| {
            let (namespace, name) = key.split_once('/')?;
            Some((self.resource.id(namespace, name), live.clone()))
        };
        owned.filter_map(identify).collect()
    }

    /// Takes in an answer that an owner got from the server, unless the watch is already past it.
    ///
    /// The watch then has no news for anyone, so what concerns another owner is left for it to deliver.
    pub(crate) fn note(&self, object: &Value, by: &Mark) -> Live {
        let live = Live::of(object, &self.resource, &self.mark);
        let mut cache = self.cache.lock();
        let key = key_of(object);
        let is_news = |than: &str| is_later(&live.revision, than);
        let succeeds = cache.objects.get(&key).is_none_or(|known| known.is_owned_by(by) && is_news(&known.revision));
        if live.state.has_labels && live.is_owned_by(by) && is_news(&cache.reached) && succeeds {
            cache.objects.insert(key, live.clone());
        }
        live
    }

    fn read(&self, object: &Value) -> (String, Live) {
        (key_of(object), Live::of(object, &self.resource, &self.mark))
    }

    fn change(&self, object: &Value, is_gone: bool, listeners: &Listeners) {
        let (key, live) = self.read(object);
        let mut cache = self.cache.lock();
        cache.reached.clone_from(&live.revision);
        if cache.objects.get(&key).is_some_and(|known| is_later(&known.revision, &live.revision)) {
            return;
        }
        let before = if is_gone { cache.objects.remove(&key) } else { cache.objects.insert(key.clone(), live.clone()) };
        if is_gone && self.resource.id("", "").is_job() {
            cache.ended.insert(key.clone(), live.clone());
        }
        drop(cache);
        let before = before.map(|before| before.state);
        if is_gone || before.as_ref() != Some(&live.state) {
            let former =
                before.and_then(|before| before.owner).filter(|owner| Some(owner) != live.state.owner.as_ref());
            let owner = live.state.owner.filter(|owner| is_gone || !self.hold_back(&key, owner));
            former.iter().chain(&owner).for_each(|owner| listeners.notify(owner));
            listeners.notify(&key);
        }
    }

    /// Whether the owner is writing this object, and so hears of the change when that ends.
    fn hold_back(&self, object: &str, owner: &Arc<str>) -> bool {
        self.writes.lock().get_mut(&(object.into(), owner.clone())).map(|has_news| *has_news = true).is_some()
    }
}

fn key_of(object: &Value) -> String {
    topic(object["metadata"]["namespace"].text(), object["metadata"]["name"].text())
}

impl Observer for Tracker {
    fn observe(&self, event: Event<Value>, listeners: &Arc<Listeners>) {
        match event {
            Event::Init => self.cache.lock().listing.clear(),
            Event::InitApply(object) => {
                let (key, live) = self.read(&object);
                self.cache.lock().listing.insert(key, live);
            }
            Event::InitDone => {
                let mut cache = self.cache.lock();
                let objects = std::mem::take(&mut cache.listing);
                let reached =
                    objects.values().map(|live| &live.revision).max_by_key(|revision| (revision.len(), *revision));
                *cache = Cache { reached: reached.cloned().unwrap_or_default(), objects, ..Cache::default() };
            }
            Event::Apply(object) => self.change(&object, false, listeners),
            Event::Delete(object) => self.change(&object, true, listeners),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use serde_json::json;

    use super::*;
    use crate::cluster::listeners::Subscription;

    struct Scene {
        tracker: Tracker,
        listeners: Arc<Listeners>,
        wakes: Arc<AtomicUsize>,
        _subscription: Subscription,
    }

    impl Scene {
        fn counting_wakes_of(owner: &Mark) -> Self {
            let (listeners, wakes) = (Arc::<Listeners>::default(), Arc::<AtomicUsize>::default());
            let count = wakes.clone();
            let wake = Arc::new(move || _ = count.fetch_add(1, Relaxed));
            let _subscription = listeners.listen(owner.owner.clone(), wake, Arc::new(()));
            let resource = Arc::new(Resource::known("v1", "ConfigMap", "configmaps", true));
            Self { tracker: Tracker::new(resource, owner.clone()), listeners, wakes, _subscription }
        }

        fn deliver(&self, object: &Value) {
            self.tracker.observe(Event::Apply(object.clone()), &self.listeners);
        }
    }

    fn object(revision: u32, owner: &Mark) -> Value {
        let mut object = json!({"metadata": {"name": "it", "uid": "u", "resourceVersion": revision.to_string()}});
        owner.stamp(&mut object, Some(Digest::of([&json!(revision)])));
        object
    }

    #[test]
    fn what_one_owner_learns_first_still_wakes_the_other() {
        let [a, b] = ["a", "b"].map(|name| Mark::new("hub", "Kind", "n", name));
        let scene = Scene::counting_wakes_of(&b);
        scene.deliver(&object(1, &a));
        scene.tracker.note(&object(2, &b), &a);
        scene.deliver(&object(2, &b));
        assert_eq!(scene.wakes.load(Relaxed), 1);
    }

    #[test]
    fn a_writer_is_woken_only_by_what_its_answer_did_not_tell() {
        let owner = Mark::new("hub", "Kind", "n", "a");
        let wakes = |watched: &[u32], answer: Option<u32>| {
            let scene = Scene::counting_wakes_of(&owner);
            let mut write = scene.tracker.begin_write(&scene.tracker.resource.id("", "it"), &owner, &scene.listeners);
            watched.iter().for_each(|revision| scene.deliver(&object(*revision, &owner)));
            write.known = answer.map(|revision| scene.tracker.note(&object(revision, &owner), &owner).state);
            drop(write);
            scene.wakes.load(Relaxed)
        };
        assert_eq!(wakes(&[1], Some(1)), 0);
        assert_eq!(wakes(&[1, 2], Some(1)), 1, "another writer came right after");
        assert_eq!(wakes(&[1], None), 1, "the answer was lost");
    }
}
