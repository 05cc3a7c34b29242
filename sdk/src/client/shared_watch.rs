//! A watch that many owners share, and that runs for as long as one of them listens.

use std::{
    collections::HashMap,
    convert::Infallible,
    sync::{Arc, Weak},
    time::Duration,
};

use kube::runtime::watcher::Event;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::{
    sync::{
        AcquireError, OwnedSemaphorePermit, Semaphore,
        watch::{Receiver, Sender, channel},
    },
    time::Instant,
};
use tokio_util::task::AbortOnDropHandle;

use super::{
    discovery::Discovery,
    listeners::{Listener, Listeners, Subscription},
    resource::{Detail, Resource},
    server::ServerRole,
    transport::Transport,
    watch,
};
use crate::{
    model::{
        backoff,
        error::{Error, Result},
        json::is_later,
        reason::Reason,
    },
    telemetry::failing_watches::{FailingWatch, Impact},
};

/// A watch that ends sooner is not asked for again at once.
const SHORTEST_WATCH: Duration = Duration::from_secs(1);
const SHORTEST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// A server that is starting the cache of a new kind fails the first requests for it.
const FAILURES_TOLERATED: u32 = 4;
const WAIT_TOLERATED: Duration = Duration::from_secs(30);

/// What to watch. Empty strings select everything.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct WatchQuery {
    pub(crate) resource: Arc<Resource>,
    pub(crate) namespace: String,
    pub(crate) name: String,
    pub(crate) labels: String,
    pub(crate) detail: Detail,
}

impl WatchQuery {
    pub(crate) fn metadata(resource: Arc<Resource>) -> Self {
        Self {
            resource,
            namespace: String::new(),
            name: String::new(),
            labels: String::new(),
            detail: Detail::Metadata,
        }
    }
}

/// What a watch does with its events. The objects of a list may lack `apiVersion` and `kind`.
///
/// A list replaces all that came before it. After a restore of etcd, its resource versions are lower than those seen.
pub(crate) trait Observer: Send + Sync + 'static {
    fn observe(&self, event: Event<Value>, listeners: &Arc<Listeners>);
}

pub(crate) struct SharedWatch<O> {
    pub(crate) observer: Arc<O>,
    pub(crate) listeners: Arc<Listeners>,
    /// `None` until the first list is in.
    state: Receiver<Option<Result<()>>>,
    _task: AbortOnDropHandle<()>,
}

impl<O: Observer> SharedWatch<O> {
    pub(super) fn start(source: WatchSource, query: WatchQuery, observer: O) -> Self {
        let (observer, listeners) = (Arc::new(observer), Arc::<Listeners>::default());
        let (report, state) = channel(None);
        let task = WatchTask {
            source,
            query,
            observer: observer.clone(),
            listeners: listeners.clone(),
            report,
            failures: 0,
            has_watched: false,
            failing: None,
        };
        Self { observer, listeners, state, _task: AbortOnDropHandle::new(tokio::spawn(task.run())) }
    }

    pub(crate) fn listen(self: &Arc<Self>, topic: impl Into<Arc<str>>, listener: Listener) -> Subscription {
        self.listeners.listen(topic.into(), listener, self.clone())
    }

    /// Waits until the first list is in. After an error, listeners are woken when the watch recovers.
    pub(crate) async fn synced(&self) -> Result<()> {
        let mut state = self.state.clone();
        let outcome = state.wait_for(Option::is_some).await.ok().and_then(|state| state.clone());
        outcome.unwrap_or_else(|| Err(Error::retry(Reason::INTERNAL_ERROR, "a watch ended unexpectedly")))
    }
}

/// The running watches with one sort of observer on one cluster.
pub(crate) struct SharedWatches<O>(Mutex<HashMap<WatchQuery, Weak<SharedWatch<O>>>>);

impl<O> Default for SharedWatches<O> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<O: Observer> SharedWatches<O> {
    /// The kinds that are being watched with this label selector.
    pub(crate) fn resources(&self, labels: &str) -> Vec<Arc<Resource>> {
        let running = self.0.lock();
        let works = |watch: &Weak<SharedWatch<O>>| {
            watch.upgrade().is_some_and(|watch| matches!(*watch.state.borrow(), Some(Ok(()))))
        };
        let found = running.iter().filter(|(query, watch)| query.labels == labels && works(watch));
        found.map(|(query, _)| query.resource.clone()).collect()
    }

    pub(super) fn get_or_start(
        &self,
        query: WatchQuery,
        start: impl FnOnce(WatchQuery) -> SharedWatch<O>,
    ) -> Arc<SharedWatch<O>> {
        let mut running = self.0.lock();
        if let Some(watch) = running.get(&query).and_then(Weak::upgrade) {
            return watch;
        }
        running.retain(|_, watch| watch.strong_count() > 0);
        let started = Arc::new(start(query.clone()));
        running.insert(query, Arc::downgrade(&started));
        started
    }
}

pub(super) struct WatchSource {
    pub(super) role: ServerRole,
    pub(super) transport: Arc<Transport>,
    pub(super) discovery: Arc<Discovery>,
    pub(super) list_turns: Arc<Semaphore>,
}

struct WatchTask {
    source: WatchSource,
    query: WatchQuery,
    observer: Arc<dyn Observer>,
    listeners: Arc<Listeners>,
    report: Sender<Option<Result<()>>>,
    /// Since it last showed that it works.
    failures: u32,
    has_watched: bool,
    failing: Option<FailingWatch>,
}

impl WatchTask {
    async fn run(mut self) {
        let transport = self.source.transport.clone();
        let retry_for_ever = async {
            loop {
                let Err(error) = self.list_and_watch().await;
                let pause = self.fail(error);
                tokio::time::sleep(pause).await;
            }
        };
        let cause = tokio::select! {
            cause = transport.closed() => cause,
            never = retry_for_ever => never,
        };
        self.report.send_replace(Some(Err(cause)));
    }

    /// Every failure leads to a new list. Resuming could go unanswered for good: a server whose etcd was restored
    /// accepts a resource version that it has not reached, and sends nothing until it has.
    async fn list_and_watch(&mut self) -> Result<Infallible> {
        // The requests are boxed, so that a watch at rest holds no room for them.
        let mut resource_version = Box::pin(self.list()).await?;
        loop {
            let began = Instant::now();
            let events = Box::pin(watch::open(&self.source.transport, &self.query, &resource_version)).await?;
            self.recover();
            let mut has_news = false;
            let deliver = |event| {
                has_news = true;
                self.observer.observe(event, &self.listeners);
            };
            let outcome = watch::follow(events, &mut resource_version, deliver).await;
            // A quiet watch delivers no event to show that it works.
            if has_news || began.elapsed() > 2 * LONGEST_PAUSE {
                self.failures = 0;
            }
            outcome?;
            if began.elapsed() < watch::LASTS {
                tokio::time::sleep_until(began + SHORTEST_WATCH).await;
                Box::pin(self.check_not_restored(&resource_version)).await?;
            }
        }
    }

    /// A watch that waits sees nothing. After a while it says so, and keeps its place.
    async fn turn_to_list(&mut self) -> Result<OwnedSemaphorePermit, AcquireError> {
        let mut turn = std::pin::pin!(self.source.list_turns.clone().acquire_owned());
        if let Ok(turn) = tokio::time::timeout(WAIT_TOLERATED, &mut turn).await {
            return turn;
        }
        self.failures = self.failures.max(FAILURES_TOLERATED);
        let message = "the API server has yet to answer earlier lists of them. Check its load";
        self.fail(Error::retry(Reason::CLUSTER_UNREACHABLE, message));
        turn.await
    }

    async fn list(&mut self) -> Result<String> {
        let _turn = self.turn_to_list().await;
        let deliver = |event| self.observer.observe(event, &self.listeners);
        let resource_version = watch::list(&self.source.transport, &self.query, deliver).await?;
        let state = self.report.borrow().clone();
        match state {
            None => drop(self.report.send_replace(Some(Ok(())))),
            // What changed before a second list is unknown.
            Some(Ok(())) => self.listeners.notify_all(),
            // An account may be allowed to list and not to watch.
            Some(Err(_)) => {}
        }
        Ok(resource_version)
    }

    /// Behind a load balancer, a watch that ends early may be the only sign that the server was restarted.
    async fn check_not_restored(&self, reached: &str) -> Result<()> {
        let current = watch::current_resource_version(&self.source.transport, &self.query).await?;
        if is_later(reached, &current) {
            let message =
                format!("the server went back from resource version {reached} to {current}, as after a restore");
            return Err(Error::retry(Reason::API_ERROR, message));
        }
        Ok(())
    }

    fn recover(&mut self) {
        self.has_watched = true;
        if self.failing.take().is_some() {
            tracing::info!(watch = self.title(), "watch recovered");
        }
        if matches!(self.report.send_replace(Some(Ok(()))), Some(Err(_))) {
            self.listeners.notify_all();
        }
    }

    /// Returns how long to pause.
    fn fail(&mut self, error: Error) -> Duration {
        self.failures += 1;
        let pause = backoff::delay(self.failures, SHORTEST_PAUSE, LONGEST_PAUSE);
        let pause = pause.max(error.delay().unwrap_or_default().min(LONGEST_PAUSE));
        if error.reason() == Reason::CLUSTER_UNREACHABLE {
            self.source.transport.suspect.notify_one();
        }
        if error.code() == Some(404) {
            self.source.discovery.forget(&self.query.resource.api.group);
        }
        let is_refused = matches!(error.code(), Some(403..=405));
        let is_lasting = is_refused || self.failures > FAILURES_TOLERATED;
        if is_lasting || (self.has_watched && error.code() != Some(410)) {
            tracing::warn!(watch = self.title(), %error, "watch failed, and lists again");
            let is_target = self.source.role != ServerRole::Hub;
            let is_target_down = is_target && error.code().is_none() && error.reason() == Reason::CLUSTER_UNREACHABLE;
            let is_owners_fault = is_target_down || (is_refused && (is_target || !self.has_watched));
            let impact = if is_owners_fault { Impact::Owners } else { Impact::Process };
            self.failing = Some(FailingWatch::new(self.title(), impact));
        } else {
            tracing::debug!(watch = self.title(), %error, "watch lists again");
        }
        if is_lasting {
            let error = error.about(format_args!("cannot watch {}", self.query.resource.api.plural));
            if matches!(self.report.send_replace(Some(Err(error))), Some(Ok(()))) {
                self.listeners.notify_all();
            }
        }
        pause
    }

    fn title(&self) -> String {
        format!("{} on {}", self.query.resource.api.plural, self.source.role)
    }
}
