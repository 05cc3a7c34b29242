//! A watch that many objects share, and that runs for as long as one of them listens.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::Duration,
};

use kube::runtime::watcher::Event;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::{sync::watch, time::Instant};
use tokio_util::task::AbortOnDropHandle;

use super::{
    discovery::{Discovery, Resource},
    listeners::{Listener, Listeners, Subscription},
    wire::Wire,
};
use crate::{Error, Reason, Result, runtime::backoff};

/// A watch that ends sooner is not asked for again at once.
const SHORTEST_WATCH: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// A server that is starting the cache of a new kind fails the first requests for it.
const FAILURES_TOLERATED: u32 = 4;

/// What a feed watches. Empty strings select everything.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Query {
    pub(crate) resource: Arc<Resource>,
    pub(crate) namespace: String,
    pub(crate) name: String,
    pub(crate) labels: String,
    pub(crate) metadata_only: bool,
}

impl Query {
    pub(crate) fn metadata(resource: Arc<Resource>) -> Self {
        Self { resource, namespace: String::new(), name: String::new(), labels: String::new(), metadata_only: true }
    }
}

/// What a feed does with its events. The objects of a list may lack `apiVersion` and `kind`.
pub(crate) trait Observer: Send + Sync + 'static {
    fn observe(&self, event: Event<Value>, listeners: &Arc<Listeners>);
}

pub(crate) struct Feed<O> {
    pub(crate) observer: Arc<O>,
    pub(crate) listeners: Arc<Listeners>,
    state: watch::Receiver<Option<Result<()>>>,
    _task: AbortOnDropHandle<()>,
}

impl<O: Observer> Feed<O> {
    pub(crate) fn listen(self: &Arc<Self>, topic: impl Into<Arc<str>>, listener: Listener) -> Subscription {
        self.listeners.listen(topic.into(), listener, self.clone())
    }

    /// Waits until the first list is in. After an error, listeners are woken when the feed recovers.
    pub(crate) async fn synced(&self) -> Result<()> {
        let mut state = self.state.clone();
        let outcome = state.wait_for(Option::is_some).await.ok().and_then(|state| state.clone());
        outcome.unwrap_or_else(|| Err(Error::retry(Reason::INTERNAL_ERROR, "a watch ended unexpectedly")))
    }
}

/// The running feeds of one sort on one cluster.
pub(crate) struct Feeds<O> {
    source: Source,
    running: Mutex<HashMap<Query, Weak<Feed<O>>>>,
}

#[derive(Clone)]
pub(super) struct Source {
    pub(super) wire: Arc<Wire>,
    pub(super) discovery: Arc<Discovery>,
}

impl<O: Observer> Feeds<O> {
    pub(super) fn new(source: Source) -> Self {
        Self { source, running: Mutex::default() }
    }

    /// The kinds that are being watched with this label selector.
    pub(crate) fn resources(&self, labels: &str) -> Vec<Arc<Resource>> {
        let running = self.running.lock();
        let works =
            |feed: &Weak<Feed<O>>| feed.upgrade().is_some_and(|feed| matches!(*feed.state.borrow(), Some(Ok(()))));
        let found = running.iter().filter(|(query, feed)| query.labels == labels && works(feed));
        found.map(|(query, _)| query.resource.clone()).collect()
    }

    pub(crate) fn get(&self, query: Query, observer: impl FnOnce() -> O) -> Arc<Feed<O>> {
        let mut running = self.running.lock();
        if let Some(feed) = running.get(&query).and_then(Weak::upgrade) {
            return feed;
        }
        running.retain(|_, feed| feed.strong_count() > 0);
        let (observer, listeners) = (Arc::new(observer()), Arc::<Listeners>::default());
        let (report, state) = watch::channel(None);
        let pump = Pump {
            source: self.source.clone(),
            query: query.clone(),
            observer: observer.clone(),
            listeners: listeners.clone(),
            report,
        };
        let feed =
            Arc::new(Feed { observer, listeners, state, _task: AbortOnDropHandle::new(tokio::spawn(pump.run())) });
        running.insert(query, Arc::downgrade(&feed));
        feed
    }
}

struct Pump {
    source: Source,
    query: Query,
    observer: Arc<dyn Observer>,
    listeners: Arc<Listeners>,
    report: watch::Sender<Option<Result<()>>>,
}

impl Pump {
    async fn run(self) {
        let cause = tokio::select! {
            cause = self.source.wire.closed() => cause,
            never = self.follow() => match never {},
        };
        self.report.send_replace(Some(Err(cause)));
    }

    async fn follow(&self) -> std::convert::Infallible {
        let (Source { wire, discovery }, query) = (&self.source, &self.query);
        let (mut revision, mut failures, mut is_refused) = (None, 0, false);
        loop {
            let (began, mut has_news) = (Instant::now(), false);
            let outcome = match &mut revision {
                None => Box::pin(self.list()).await.map(|listed| revision = Some(listed)),
                Some(revision) => {
                    let deliver = |event| {
                        has_news = true;
                        self.observer.observe(event, &self.listeners);
                    };
                    let outcome = super::watch::watch(wire, query, revision, deliver).await;
                    // A quiet watch delivers no event to show that it had recovered.
                    if has_news || began.elapsed() > 2 * LONGEST_PAUSE {
                        failures = 0;
                    }
                    if outcome.is_ok() {
                        tokio::time::sleep_until(began + SHORTEST_WATCH).await;
                    }
                    outcome
                }
            };
            let Err(error) = outcome else {
                // An account may be allowed to list and not to watch.
                failures = if is_refused { failures } else { 0 };
                continue;
            };
            failures += 1;
            is_refused = matches!(error.code(), Some(403..=405));
            if is_refused || error.code() == Some(410) {
                revision = None;
            }
            if error.code() == Some(404) {
                discovery.forget(&query.resource.api.group);
            }
            if is_refused || (revision.is_none() && failures > FAILURES_TOLERATED) {
                self.fail(error);
            } else if error.reason() == Reason::CLUSTER_UNREACHABLE {
                wire.suspect.notify_one();
            }
            tokio::time::sleep(backoff::delay(failures, Duration::from_millis(200), LONGEST_PAUSE)).await;
        }
    }

    async fn list(&self) -> Result<String> {
        let deliver = |event| self.observer.observe(event, &self.listeners);
        let revision = super::watch::list(&self.source.wire, &self.query, deliver).await?;
        // What changed before a second list is unknown.
        if self.report.send_replace(Some(Ok(()))).is_some() {
            self.listeners.notify_all();
        }
        Ok(revision)
    }

    fn fail(&self, error: Error) {
        let error = error.about(format_args!("cannot watch {}", self.query.resource.api.plural));
        if matches!(self.report.send_replace(Some(Err(error))), Some(Ok(()))) {
            self.listeners.notify_all();
        }
    }
}
