//! Who is to be woken when something changes.

use std::{
    any::Any,
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use parking_lot::Mutex;

pub(crate) type Listener = Arc<dyn Fn() + Send + Sync>;

/// Listeners by topic.
#[derive(Default)]
pub(crate) struct Listeners(Mutex<BTreeMap<(Arc<str>, u64), Listener>>);

/// Keeps a listener registered, and what it listens to running, until it is dropped.
pub(crate) struct Subscription {
    listeners: Arc<Listeners>,
    key: (Arc<str>, u64),
    _source: Arc<dyn Any + Send + Sync>,
}

impl Listeners {
    pub(crate) fn listen(
        self: &Arc<Self>,
        topic: Arc<str>,
        listener: Listener,
        source: Arc<dyn Any + Send + Sync>,
    ) -> Subscription {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let key = (topic, NEXT.fetch_add(1, Ordering::Relaxed));
        self.0.lock().insert(key.clone(), listener);
        Subscription { listeners: self.clone(), key, _source: source }
    }

    pub(crate) fn notify(&self, topic: &str) {
        let topic = Arc::<str>::from(topic);
        let found: Vec<_> =
            self.0.lock().range((topic.clone(), 0)..=(topic, u64::MAX)).map(|(_, l)| l.clone()).collect();
        found.iter().for_each(|listener| listener());
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }

    pub(crate) fn has(&self, topic: &Arc<str>) -> bool {
        self.0.lock().range((topic.clone(), 0)..=(topic.clone(), u64::MAX)).next().is_some()
    }

    pub(crate) fn notify_all(&self) {
        let all: Vec<_> = self.0.lock().values().cloned().collect();
        all.iter().for_each(|listener| listener());
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.listeners.0.lock().remove(&self.key);
    }
}

/// The topic of one object; with no name, of a namespace; with neither, of a whole kind.
pub(crate) fn topic(namespace: &str, name: &str) -> String {
    format!("{namespace}/{name}")
}
