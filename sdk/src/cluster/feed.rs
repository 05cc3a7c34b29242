//! A watch that many objects share, and that runs for as long as one of them listens.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::Duration,
};

use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use kube::{
    Api,
    runtime::watcher::{self, Event},
};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::{
    discovery::{Discovery, Resource},
    listeners::{Listener, Listeners, Subscription},
    watched::Watched,
    wire::Wire,
};
use crate::{Error, Reason, Result, runtime::backoff};

/// Small pages keep the peak of memory low.
const PAGE: u32 = 200;
const LIST_TIMEOUT: Duration = Duration::from_secs(90);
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
    pub(super) client: kube::Client,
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
        let (mut events, mut listing, mut failures) = (self.start(), true, 0);
        let mut last_failure = tokio::time::Instant::now();
        loop {
            let patience = if listing { LIST_TIMEOUT } else { Duration::MAX };
            let error = match tokio::time::timeout(patience, events.next()).await {
                Ok(Some(Ok(event))) => {
                    let is_done = matches!(event, Event::InitDone);
                    listing = matches!(event, Event::Init | Event::InitApply(_));
                    failures = if listing { failures } else { 0 };
                    self.observer.observe(event, &self.listeners);
                    // What changed before a second list is unknown.
                    if is_done && self.report.send_replace(Some(Ok(()))).is_some() {
                        self.listeners.notify_all();
                    }
                    continue;
                }
                Ok(Some(Err(error))) => convert(error),
                Ok(None) | Err(_) => {
                    events = self.start();
                    Error::retry(Reason::API_ERROR, "the list did not arrive in time")
                }
            };
            // A quiet watch delivers no event to show that it had recovered.
            let had_recovered = !listing && last_failure.elapsed() > 2 * LONGEST_PAUSE;
            (failures, last_failure) = (if had_recovered { 1 } else { failures + 1 }, tokio::time::Instant::now());
            // The watcher resumes by itself from other errors, but would ask for an expired version for ever.
            let is_refused = matches!(error.code(), Some(403..=405));
            if is_refused || error.code() == Some(410) {
                (events, listing) = (self.start(), true);
            }
            if error.code() == Some(404) {
                self.source.discovery.forget(&self.query.resource.api.group);
            }
            if is_refused || (listing && failures > FAILURES_TOLERATED) {
                self.fail(error);
            } else if error.reason() == Reason::CLUSTER_UNREACHABLE {
                self.source.wire.suspect.notify_one();
            }
            tokio::time::sleep(backoff::delay(failures, Duration::from_millis(200), LONGEST_PAUSE)).await;
        }
    }

    fn fail(&self, error: Error) {
        let error = error.about(format_args!("cannot watch {}", self.query.resource.api.plural));
        if matches!(self.report.send_replace(Some(Err(error))), Some(Ok(()))) {
            self.listeners.notify_all();
        }
    }

    fn start(&self) -> BoxStream<'static, watcher::Result<Event<Value>>> {
        let Query { resource, namespace, name, labels, metadata_only } = &self.query;
        let mut config = watcher::Config::default().page_size(PAGE);
        config.label_selector = (!labels.is_empty()).then(|| labels.clone());
        let escaped = name.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
        config.field_selector = (!name.is_empty()).then(|| format!("metadata.name={escaped}"));
        let (client, namespace) = (self.source.client.clone(), super::call::escape(namespace).to_string());
        let events = if *metadata_only { events::<true> } else { events::<false> };
        events(client, &namespace, resource, config)
    }
}

fn events<const METADATA_ONLY: bool>(
    client: kube::Client,
    namespace: &str,
    resource: &Resource,
    config: watcher::Config,
) -> BoxStream<'static, watcher::Result<Event<Value>>> {
    let api: Api<Watched<METADATA_ONLY>> = match namespace {
        "" => Api::all_with(client, &resource.api),
        namespace => Api::namespaced_with(client, namespace, &resource.api),
    };
    let events = watcher::watcher(api, config).map_ok(|event| match event {
        Event::Init => Event::Init,
        Event::InitApply(object) => Event::InitApply(object.json),
        Event::InitDone => Event::InitDone,
        Event::Apply(object) => Event::Apply(object.json),
        Event::Delete(object) => Event::Delete(object.json),
    });
    events.boxed()
}

fn convert(error: watcher::Error) -> Error {
    use watcher::Error::{InitialListFailed, NoResourceVersion, WatchError, WatchFailed, WatchStartFailed};
    match error {
        InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error) => error.into(),
        WatchError(answer) => Error::from_answer(*answer),
        NoResourceVersion => Error::retry(Reason::API_ERROR, "the server gives no resource versions"),
    }
}
