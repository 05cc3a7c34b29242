//! The little that is kept of each applied object, fed by one watch per cluster and kind.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use kube::runtime::watcher::Event;
use parking_lot::Mutex;
use serde_json::Value;

use super::lapses::Lapses;
use crate::{
    api::{
        inventory::{JobRun, Record},
        mark::Mark,
    },
    client::{
        listeners::{Listeners, topic},
        resource::Resource,
        shared_watch::Observer,
    },
    model::{
        digest::Digest,
        health::Health,
        json::{Json, is_later},
        keep, names,
        object::ObjectId,
    },
};

/// How long a Job that is gone is remembered for an owner that does not listen, as during a restart.
const UNCLAIMED_JOBS_LAST: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LiveObject {
    pub(crate) uid: Box<str>,
    pub(crate) resource_version: Box<str>,
    pub(crate) state: LiveState,
}

/// What the owner has to hear of when it changes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LiveState {
    pub(crate) owner: Option<Arc<str>>,
    pub(crate) hub_id: Option<Digest>,
    /// The owner that kept it, if it has none now.
    pub(crate) kept_by: Option<Arc<str>>,
    pub(crate) is_unsettled: bool,
    pub(crate) rendering: Option<Digest>,
    /// Of the UID and our entry in `managedFields`, which shrinks when another writer changes a field of ours.
    pub(crate) fields: Digest,
    pub(crate) health: Health,
    /// For a Job. Unlike its health, this outlasts the start of its deletion.
    pub(crate) run: JobRun,
    pub(crate) keep: Option<bool>,
    pub(crate) is_deleting: bool,
    pub(crate) has_labels: bool,
    /// False where some controller merely copied our mark from an object to its child.
    pub(crate) is_written_by_us: bool,
}

impl LiveState {
    pub(crate) fn is_owned_by(&self, mark: &Mark) -> bool {
        self.owner.as_ref() == Some(&mark.owner) && !self.is_of_another_hub(mark)
    }

    pub(crate) fn is_of_another_hub(&self, mark: &Mark) -> bool {
        self.hub_id.zip(mark.hub_id).is_some_and(|(theirs, ours)| theirs != ours)
    }
}

impl LiveObject {
    pub(crate) fn of(object: &Value, resource: &Resource, mark: &Mark) -> Self {
        let meta = &object["metadata"];
        let ours = || meta["managedFields"].items().iter().filter(|entry| entry["manager"] == names::FIELD_MANAGER);
        let applied = ours().filter(|entry| entry["operation"] == "Apply").map(|entry| &entry["fieldsV1"]);
        let state = LiveState {
            owner: object.annotation(names::OWNER).map(Into::into),
            hub_id: object.annotation(names::APPLIED_BY_HUB).and_then(|id| id.parse().ok()),
            kept_by: object.annotation(names::KEPT_BY).map(Into::into),
            is_unsettled: object.annotation(names::UNSETTLED).is_some(),
            rendering: object.annotation(names::HASH).and_then(|hash| hash.parse().ok()),
            fields: Digest::of([&meta["uid"]].into_iter().chain(applied)),
            health: Health::judge(&resource.api.group, &resource.api.kind, object),
            run: match ["Complete", "Failed"].map(|end| object.condition(end)["status"] == "True") {
                [true, _] => JobRun::Complete,
                [_, true] => JobRun::Failed,
                _ => JobRun::Started,
            },
            keep: keep::marked(object),
            is_deleting: object.is_deleting(),
            has_labels: mark.has_labels(&meta["labels"]),
            is_written_by_us: ours().next().is_some() || meta["managedFields"].is_null(),
        };
        Self { uid: meta["uid"].text().into(), resource_version: meta["resourceVersion"].text().into(), state }
    }

    /// What the inventory is to hold of it.
    pub(crate) fn record(&self, id: &ObjectId) -> Record {
        let LiveState { fields, rendering, run, .. } = self.state;
        match rendering.filter(|_| id.is_job()) {
            Some(rendering) => Record::Job { fields, rendering, run },
            None => Record::Applied(fields),
        }
    }

    pub(crate) fn is_owned_by(&self, mark: &Mark) -> bool {
        self.state.is_owned_by(mark)
    }
}

/// It may lag. That is safe, because every update carries a `resourceVersion` precondition.
pub(crate) struct AppliedCache {
    resource: Arc<Resource>,
    /// Any owner's: only the labels matter here.
    mark: Mark,
    entries: Mutex<Entries>,
    /// The writes in flight, by object and owner, and whether the watch has brought news of the object meanwhile.
    writes: Mutex<HashMap<(String, Arc<str>), bool>>,
}

/// A write in flight. The watch may tell of it before the answer does, and that is no reason to wake the writer.
pub(crate) struct WriteInFlight<'a> {
    cache: &'a AppliedCache,
    listeners: &'a Listeners,
    key: (String, Arc<str>),
    /// The answer, once the writer has it.
    pub(crate) known: Option<LiveState>,
}

impl Drop for WriteInFlight<'_> {
    fn drop(&mut self) {
        let (cache, (object, owner)) = (self.cache, &self.key);
        let has_news = cache.writes.lock().remove(&self.key) == Some(true);
        if has_news && cache.entries.lock().objects.get(object).map(|live| &live.state) != self.known.as_ref() {
            self.listeners.notify(owner);
        }
    }
}

#[derive(Default)]
struct Entries {
    objects: HashMap<String, LiveObject>,
    listing: HashMap<String, LiveObject>,
    /// Jobs as they were when deleted, and since when, until their owner has looked or is gone.
    ended: HashMap<String, (LiveObject, Instant)>,
    /// The latest resource version that the watch has delivered.
    reached: Box<str>,
    /// How many of the objects each owner has, which saves a search for those that it does not know of.
    counts: HashMap<Arc<str>, usize>,
    lapses: Lapses,
}

impl Entries {
    /// `None` removes the object. Returns what was there.
    fn set(&mut self, key: &str, live: Option<LiveObject>) -> Option<LiveObject> {
        if let Some(owner) = live.as_ref().and_then(|live| live.state.owner.clone()) {
            *self.counts.entry(owner).or_default() += 1;
        }
        let before = match live {
            Some(live) => self.objects.insert(key.into(), live),
            None => self.objects.remove(key),
        };
        if let Some(owner) = before.as_ref().and_then(|live| live.state.owner.as_ref())
            && let Some(count) = self.counts.remove(owner).filter(|count| *count > 1)
        {
            self.counts.insert(owner.clone(), count - 1);
        }
        before.iter().for_each(|before| self.track_health(key, before));
        before
    }

    /// Compares the object that is cached with what it replaced.
    fn track_health(&mut self, key: &str, before: &LiveObject) {
        match self.objects.get(key).filter(|now| now.state.owner == before.state.owner) {
            Some(now) => self.lapses.compare(key, &before.state.health, &now.state.health, &now.resource_version),
            None => self.lapses.remove(key),
        }
    }
}

impl AppliedCache {
    pub(crate) fn new(resource: Arc<Resource>, mark: Mark) -> Self {
        Self { resource, mark, entries: Mutex::default(), writes: Mutex::default() }
    }

    pub(crate) fn begin_write<'a>(&'a self, id: &ObjectId, by: &Mark, listeners: &'a Listeners) -> WriteInFlight<'a> {
        let key = (topic(&id.namespace, &id.name), by.owner.clone());
        self.writes.lock().insert(key.clone(), false);
        WriteInFlight { cache: self, listeners, key, known: None }
    }

    pub(crate) fn get(&self, id: &ObjectId) -> Option<LiveObject> {
        self.entries.lock().objects.get(&topic(&id.namespace, &id.name)).cloned()
    }

    /// Calls `use_them` with the object's key in them.
    pub(super) fn with_lapses<T>(&self, id: &ObjectId, use_them: impl FnOnce(&mut Lapses, &str) -> T) -> T {
        use_them(&mut self.entries.lock().lapses, &topic(&id.namespace, &id.name))
    }

    pub(crate) fn take_ended(&self, id: &ObjectId) -> Option<LiveObject> {
        self.entries.lock().ended.remove(&topic(&id.namespace, &id.name)).map(|(job, _)| job)
    }

    /// Forgets the owner's Jobs that are gone and that it will not ask for.
    pub(crate) fn forget_ended(&self, mark: &Mark, is_recorded: impl Fn(ObjectId) -> bool) {
        self.entries.lock().ended.retain(|key, (job, _)| {
            let (namespace, name) = key.split_once('/').unwrap_or_default();
            !job.is_owned_by(mark) || is_recorded(self.resource.id(namespace, name))
        });
    }

    pub(crate) fn count(&self, mark: &Mark) -> usize {
        self.entries.lock().counts.get(&mark.owner).copied().unwrap_or_default()
    }

    pub(crate) fn owned_by(&self, mark: &Mark) -> Vec<(ObjectId, LiveObject)> {
        let entries = self.entries.lock();
        let owned = entries.objects.iter().filter(|(_, live)| live.is_owned_by(mark));
        let identify = |(key, live): (&String, &LiveObject)| {
            let (namespace, name) = key.split_once('/')?;
            Some((self.resource.id(namespace, name), live.clone()))
        };
        owned.filter_map(identify).collect()
    }

    /// Takes in an answer that an owner got from the server, unless the watch is already past it.
    ///
    /// The watch then has no news for anyone, so what concerns another owner is left for it to deliver.
    pub(crate) fn note(&self, object: &Value, by: &Mark) -> LiveObject {
        let live = LiveObject::of(object, &self.resource, &self.mark);
        let mut cache = self.entries.lock();
        let key = key_of(object);
        let is_news = |than: &str| is_later(&live.resource_version, than);
        let succeeds =
            cache.objects.get(&key).is_none_or(|known| known.is_owned_by(by) && is_news(&known.resource_version));
        if live.state.has_labels && live.is_owned_by(by) && is_news(&cache.reached) && succeeds {
            cache.set(&key, Some(live.clone()));
        }
        live
    }

    fn read(&self, object: &Value) -> (String, LiveObject) {
        (key_of(object), LiveObject::of(object, &self.resource, &self.mark))
    }

    fn change(&self, object: &Value, is_gone: bool, listeners: &Listeners) {
        let (key, live) = self.read(object);
        // An owner that is suspended does not listen, and would not come for the versions.
        let is_heard = live.state.owner.as_ref().is_some_and(|owner| listeners.has(owner));
        let mut cache = self.entries.lock();
        cache.reached.clone_from(&live.resource_version);
        if is_heard && !is_gone {
            cache.lapses.keep_version(&key, object);
        }
        if cache.objects.get(&key).is_some_and(|known| is_later(&known.resource_version, &live.resource_version)) {
            return;
        }
        let before = cache.set(&key, (!is_gone).then(|| live.clone()));
        if is_gone && self.resource.id("", "").is_job() {
            cache.ended.retain(|_, (job, since)| {
                since.elapsed() < UNCLAIMED_JOBS_LAST || job.state.owner.as_ref().is_some_and(|it| listeners.has(it))
            });
            cache.ended.insert(key.clone(), (live.clone(), Instant::now()));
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

impl Observer for AppliedCache {
    fn observe(&self, event: Event<Value>, listeners: &Arc<Listeners>) {
        match event {
            Event::Init => self.entries.lock().listing.clear(),
            Event::InitApply(object) => {
                let (key, live) = self.read(&object);
                self.entries.lock().listing.insert(key, live);
            }
            Event::InitDone => {
                let mut cache = self.entries.lock();
                let objects = std::mem::take(&mut cache.listing);
                let reached = objects
                    .values()
                    .map(|live| &live.resource_version)
                    .max_by_key(|resource_version| (resource_version.len(), *resource_version));
                let (former, mut lapses) = (std::mem::take(&mut cache.objects), std::mem::take(&mut cache.lapses));
                lapses.forget_resource_versions();
                *cache = Entries { reached: reached.cloned().unwrap_or_default(), lapses, ..Entries::default() };
                objects.into_iter().for_each(|(key, live)| drop(cache.set(&key, Some(live))));
                former.iter().for_each(|(key, before)| cache.track_health(key, before));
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
    use crate::client::listeners::Subscription;

    struct Scene {
        cache: AppliedCache,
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
            let resource = Resource::namespaced::<k8s_openapi::api::core::v1::ConfigMap>();
            Self { cache: AppliedCache::new(resource, owner.clone()), listeners, wakes, _subscription }
        }

        fn deliver(&self, object: &Value) {
            self.cache.observe(Event::Apply(object.clone()), &self.listeners);
        }
    }

    fn object(resource_version: u32, owner: &Mark) -> Value {
        let mut object =
            json!({"metadata": {"name": "it", "uid": "u", "resourceVersion": resource_version.to_string()}});
        owner.stamp(&mut object, Some(Digest::of([&json!(resource_version)])));
        object
    }

    #[test]
    fn what_one_owner_learns_first_still_wakes_the_other() {
        let [a, b] = ["a", "b"].map(|name| Mark::new("hub", "Kind", "n", name));
        let scene = Scene::counting_wakes_of(&b);
        scene.deliver(&object(1, &a));
        scene.cache.note(&object(2, &b), &a);
        scene.deliver(&object(2, &b));
        assert_eq!(scene.wakes.load(Relaxed), 1);
    }

    #[test]
    fn jobs_that_are_gone_are_remembered_only_for_an_owner_that_may_ask() {
        let [owner, gone] = ["owner", "gone"].map(|name| Mark::new("hub", "Kind", "n", name));
        let mut scene = Scene::counting_wakes_of(&owner);
        scene.cache.resource = Resource::namespaced::<k8s_openapi::api::batch::v1::Job>();
        let delete = |name: &str, mark: &Mark| {
            let mut job = object(1, mark);
            job["metadata"]["name"] = json!(name);
            scene.cache.observe(Event::Delete(job), &scene.listeners);
        };
        delete("expired", &owner);
        delete("of-a-deleted-owner", &gone);
        scene.cache.entries.lock().ended.values_mut().for_each(|(_, since)| *since -= UNCLAIMED_JOBS_LAST);
        delete("pruned", &owner);
        scene.cache.forget_ended(&owner, |id| id.name == "expired");
        assert_eq!(Vec::from_iter(scene.cache.entries.lock().ended.keys()), ["/expired"]);
    }

    #[test]
    fn a_writer_is_woken_only_by_what_its_answer_did_not_tell() {
        let owner = Mark::new("hub", "Kind", "n", "a");
        let wakes = |watched: &[u32], answer: Option<u32>| {
            let scene = Scene::counting_wakes_of(&owner);
            let mut write = scene.cache.begin_write(&scene.cache.resource.id("", "it"), &owner, &scene.listeners);
            watched.iter().for_each(|resource_version| scene.deliver(&object(*resource_version, &owner)));
            write.known =
                answer.map(|resource_version| scene.cache.note(&object(resource_version, &owner), &owner).state);
            drop(write);
            scene.wakes.load(Relaxed)
        };
        assert_eq!(wakes(&[1], Some(1)), 0);
        assert_eq!(wakes(&[1, 2], Some(1)), 1, "another writer came right after");
        assert_eq!(wakes(&[1], None), 1, "the answer was lost");
    }
}
