//! Runs a program's kinds for as long as it leads.

pub(crate) mod backoff;
mod events;
pub(crate) mod lease;
pub(crate) mod pass;
mod queue;
pub(crate) mod store;
pub(crate) mod telemetry;

use std::{
    collections::HashSet,
    path::Path,
    sync::{Arc, Weak},
    time::Duration,
};

use kube::runtime::watcher::Event;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use self::{
    queue::Queue,
    store::{Key, Store},
};
use crate::{
    clock::Clock,
    cluster::{
        feed::{Observer, Query},
        link::Link,
        listeners::{Listener, Listeners},
        target::Targets,
        wire::Gate,
    },
    json::Json,
    metrics::{self, Scrape},
    program::{registered::Registered, settings::Settings},
};

/// Whatever has not finished by then is safe to cut short, and the successor is waiting.
const DRAIN: Duration = Duration::from_secs(2);

/// All that reconciles share during one term of leadership.
pub(crate) struct Env {
    pub(crate) kinds: Arc<[Registered]>,
    pub(crate) settings: Arc<Settings>,
    pub(crate) hub: Arc<Link>,
    pub(crate) targets: Targets,
    pub(crate) clock: Clock,
    pub(crate) store: Store,
    gate: Gate,
    queue: Queue,
    recorder: kube::runtime::events::Recorder,
}

impl Env {
    pub(crate) fn new(kinds: Arc<[Registered]>, settings: Arc<Settings>, hub: Arc<Link>, gate: Gate) -> Arc<Self> {
        Arc::new(Self {
            targets: Targets::new(hub.clone(), gate.clone(), settings.clone()),
            clock: Clock::default(),
            store: Store::default(),
            queue: Queue::new(settings.concurrency),
            recorder: events::recorder(&hub, &settings.name),
            kinds,
            settings,
            hub,
            gate,
        })
    }

    /// Reconciles an object again when called.
    pub(crate) fn listener(self: &Arc<Self>, key: &Key, for_input: bool) -> Listener {
        let (env, key) = (Arc::downgrade(self), key.clone());
        Arc::new(move || {
            if let Some(env) = env.upgrade()
                && let Some(lane) = env.store.wake(&key, for_input)
            {
                env.queue.push(&key, &lane, env.kinds[key.kind].debounce);
            }
        })
    }

    /// Reconciles until `stop`, then drains. Dropping it stops all work at once.
    pub(crate) async fn run(self: Arc<Self>, on_synced: impl FnOnce(), stop: CancellationToken) {
        let feeds = self.hub.feeds::<Primary>();
        let start = |(kind, registered): (usize, &Registered)| {
            let (namespace, labels) = (self.settings.watch_namespace.clone(), self.settings.selector.clone());
            let query =
                Query { namespace, labels, metadata_only: false, ..Query::metadata(registered.resource.clone()) };
            feeds.get(query, || Primary { env: Arc::downgrade(&self), kind, listed: Mutex::default() })
        };
        let feeds: Vec<_> = self.kinds.iter().enumerate().map(start).collect();
        let mut passes = JoinSet::new();
        let work = async {
            for feed in &feeds {
                while let Err(error) = feed.synced().await {
                    tracing::warn!(%error, "not started");
                    tokio::time::sleep(Duration::from_secs(2)).await;
                }
            }
            metrics::measure_with(Arc::downgrade(&self) as Weak<dyn metrics::Source>);
            let clock_file = self.settings.clock_file.as_deref();
            self.read_clock(clock_file);
            on_synced();
            loop {
                tokio::select! {
                    key = self.queue.next() => drop(passes.spawn(self.gate.clone().while_open(pass::run(self.clone(), key)))),
                    Some(_) = passes.join_next() => {}
                    () = tokio::time::sleep(Duration::from_millis(100)), if clock_file.is_some() => self.read_clock(clock_file),
                }
            }
        };
        stop.run_until_cancelled(work).await;
        let _ = tokio::time::timeout(DRAIN, passes.join_all()).await;
    }

    /// Timers run on real time, so a jump of the clock has every object look again.
    fn read_clock(&self, file: Option<&Path>) {
        let offset = file.and_then(|file| std::fs::read_to_string(file).ok()?.trim().parse().ok());
        if offset.is_some_and(|seconds| self.clock.set_offset(seconds)) {
            self.store.all().iter().for_each(|(key, lane)| self.queue.push(key, lane, Duration::ZERO));
        }
    }
}

impl metrics::Source for Env {
    fn measure(&self, scrape: &Scrape) {
        self.store.measure(scrape, &self.kinds.iter().map(|kind| &*kind.resource.api.kind).collect::<Vec<_>>());
        self.targets.reachability().iter().for_each(|(namespace, name, is_up)| scrape.cluster(namespace, name, *is_up));
        scrape.queue_depth(self.queue.depth());
    }
}

/// Feeds the store from the watch of one of the program's own kinds.
struct Primary {
    env: Weak<Env>,
    kind: usize,
    listed: Mutex<HashSet<Key>>,
}

impl Observer for Primary {
    fn observe(&self, event: Event<Value>, _: &Arc<Listeners>) {
        let Some(env) = self.env.upgrade() else { return };
        let key_of = |object: &Value| Key {
            kind: self.kind,
            namespace: object["metadata"]["namespace"].text().into(),
            name: object["metadata"]["name"].text().into(),
        };
        let is_listed = matches!(event, Event::InitApply(_));
        let object = match event {
            Event::Init => return self.listed.lock().clear(),
            Event::InitDone => return env.store.retain(self.kind, &std::mem::take(&mut *self.listed.lock())),
            Event::Delete(object) => {
                return env.store.remove(&key_of(&object), object["metadata"]["uid"].text());
            }
            Event::InitApply(object) => {
                self.listed.lock().insert(key_of(&object));
                object
            }
            Event::Apply(object) => object,
        };
        let key = key_of(&object);
        match env.store.observe(&key, object) {
            Some(lane) if is_listed => env.queue.push_backlog(key, lane),
            Some(lane) => env.queue.push(&key, &lane, Duration::ZERO),
            None => {}
        }
    }
}
