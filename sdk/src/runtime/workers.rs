//! Runs a program's kinds for as long as it leads.

use std::{
    collections::HashSet,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use kube::runtime::watcher::Event;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::queue::Queue;
use crate::{
    client::{
        gate::LeaderGate,
        listeners::Listeners,
        resource::Detail,
        server::ApiServer,
        shared_watch::{Observer, WatchQuery},
    },
    cluster::budget::Share,
    model::{json::Json, parsed},
    reconcile::{
        environment::{Environment, Trigger, Waker},
        owners::OwnerKey,
        pass,
        registered::Registered,
        settings::Settings,
    },
    telemetry::metrics::{Scrape, Source, measure_with},
};

/// Whatever has not finished by then is safe to cut short, and the successor is waiting.
const DRAIN: Duration = Duration::from_secs(2);

/// One term of leadership.
pub(crate) struct Workers {
    env: Arc<Environment>,
    queue: Arc<Queue>,
    gate: LeaderGate,
}

impl Workers {
    pub(crate) fn new(
        kinds: Arc<[Registered]>,
        settings: Arc<Settings>,
        hub: Arc<ApiServer>,
        gate: LeaderGate,
    ) -> Arc<Self> {
        let queue = Arc::new(Queue::new(settings.concurrency, settings.work_memory));
        let waking = queue.clone();
        let wake: Waker = Box::new(move |key, lane, delay, trigger| waking.push(key, lane, delay, trigger));
        Arc::new(Self { env: Environment::new(kinds, settings, hub, gate.clone(), wake), queue, gate })
    }

    /// Reconciles until `stop`, then drains. Dropping it stops all work at once.
    pub(crate) async fn run(self: Arc<Self>, on_synced: impl FnOnce(), stop: CancellationToken) {
        let settings = &self.env.settings;
        let start = |(kind, registered): (usize, &Registered)| {
            let (namespace, labels) = (settings.watch_namespace.clone(), settings.selector.clone());
            let query = WatchQuery {
                namespace,
                labels,
                detail: Detail::Whole,
                ..WatchQuery::metadata(registered.resource.clone())
            };
            let listing = Mutex::new(Listing::begin());
            self.env.hub.watch(query, OwnerWatch { workers: Arc::downgrade(&self), kind, listing })
        };
        let watches: Vec<_> = self.env.kinds.iter().enumerate().map(start).collect();
        let mut passes = JoinSet::new();
        let work = async {
            for watch in &watches {
                while let Err(error) = watch.synced().await {
                    tracing::warn!(%error, "not started");
                    tokio::time::sleep(Duration::from_secs(2)).await;
                }
            }
            measure_with(Arc::downgrade(&self) as Weak<dyn Source>);
            on_synced();
            loop {
                tokio::select! {
                    (key, share) = self.queue.next() => {
                        passes.spawn(self.gate.clone().while_open(self.clone().reconcile(key, share)));
                    }
                    Some(_) = passes.join_next() => {}
                }
            }
        };
        stop.run_until_cancelled(work).await;
        let _ = tokio::time::timeout(DRAIN, passes.join_all()).await;
    }

    async fn reconcile(self: Arc<Self>, key: OwnerKey, share: Share) {
        let next = pass::run(&self.env, &key, share).await;
        self.queue.done(&key, next);
        if !self.env.owners.contains(&key) {
            self.queue.forget(&key);
        }
        if !self.queue.has_sized_work() {
            parsed::forget();
        }
    }

    /// Timers run on real time, so a jump of the clock has every owner look again.
    #[cfg(debug_assertions)]
    pub(crate) fn wake_all(&self) {
        self.env.owners.all().iter().for_each(|(key, lane)| self.queue.push(key, lane, Duration::ZERO, Trigger::Input));
    }
}

impl Source for Workers {
    fn measure(&self, scrape: &Scrape) {
        let Environment { owners, kinds, targets, .. } = &*self.env;
        owners.measure(scrape, &kinds.iter().map(|kind| &*kind.resource.api.kind).collect::<Vec<_>>());
        targets.reachability().iter().for_each(|(namespace, name, is_up)| scrape.cluster(namespace, name, *is_up));
        scrape.queue(self.queue.workload());
    }
}

/// Feeds the store of owners from the watch of one of the program's own kinds.
struct OwnerWatch {
    workers: Weak<Workers>,
    kind: usize,
    listing: Mutex<Listing>,
}

struct Listing {
    began: Instant,
    found: HashSet<OwnerKey>,
}

impl Listing {
    fn begin() -> Self {
        Self { began: Instant::now(), found: HashSet::new() }
    }
}

impl Observer for OwnerWatch {
    fn observe(&self, event: Event<Value>, _: &Arc<Listeners>) {
        let Some(workers) = self.workers.upgrade() else { return };
        let (owners, queue, listing) = (&workers.env.owners, &workers.queue, &mut *self.listing.lock());
        let key_of = |object: &Value| OwnerKey {
            kind: self.kind,
            namespace: object["metadata"]["namespace"].text().into(),
            name: object["metadata"]["name"].text().into(),
        };
        match event {
            Event::Init => *listing = Listing::begin(),
            Event::InitApply(object) => {
                let key = key_of(&object);
                listing.found.insert(key.clone());
                if let Some(lane) = owners.observe_listed(&key, object, listing.began) {
                    queue.push_backlog(key, lane);
                }
            }
            Event::InitDone => owners.retain(self.kind, &std::mem::take(&mut listing.found)),
            Event::Apply(object) => {
                let key = key_of(&object);
                if let Some((lane, delay)) = owners.observe(&key, object) {
                    queue.push(&key, &lane, delay, Trigger::Input);
                }
            }
            Event::Delete(object) => {
                let key = key_of(&object);
                owners.remove(&key, object["metadata"]["uid"].text());
                if !owners.contains(&key) {
                    queue.forget(&key);
                }
            }
        }
    }
}
