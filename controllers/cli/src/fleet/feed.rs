//! Keeps a fleet current, with one watch for each kind.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use fitout_sdk::ObjectId;
use futures::StreamExt;
use futures::stream::{self, AbortHandle, LocalBoxStream, SelectAll};
use kube::api::{ApiResource, ListParams, Object};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::{Instant, Interval};

use super::{Entry, Fleet};
use crate::diagnostic::{Diagnostic, Result};
use crate::hub::{Hub, Mirror};

/// How soon a kind that was installed later, or a right that was granted, is noticed.
const REDISCOVERY: Duration = Duration::from_secs(30);
/// How soon a watch that fails is reported.
const PATIENCE: Duration = Duration::from_secs(2);

/// All that the model reads of a spec. The rest, which may be large, is skipped as it arrives.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SpecFields {
    cluster_ref: Value,
    cluster_selector: Value,
    freeze: Value,
    service: Value,
    suspend: Value,
    template: Option<Template>,
    waves: Value,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Template {
    kind: Value,
}

pub struct Feed<'a> {
    hub: &'a Hub,
    namespace: Option<&'a str>,
    /// Besides this, only the kinds that it is judged by are watched.
    only: Option<ApiResource>,
    watched: Vec<(ApiResource, AbortHandle)>,
    unlisted: BTreeSet<String>,
    watches: SelectAll<LocalBoxStream<'static, (ApiResource, News)>>,
    rediscovery: Interval,
}

enum News {
    /// Objects, each with its entry unless it is gone.
    Changes(Vec<(ObjectId, Option<Arc<Entry>>)>),
    /// The watch is tried again.
    Fault(Diagnostic),
    Refused(Diagnostic),
}

/// What [`Feed::next`] has waited for.
pub struct Batch(Vec<(ApiResource, News)>);

impl<'a> Feed<'a> {
    /// `known` is what was listed before, so that an object which goes before its watch begins is noticed too.
    pub async fn start(
        hub: &'a Hub,
        namespace: Option<&'a str>,
        only: Option<ApiResource>,
        known: &mut Fleet,
    ) -> Result<Self> {
        let rediscovery = tokio::time::interval_at(Instant::now() + REDISCOVERY, REDISCOVERY);
        let (watched, unlisted, watches) = Default::default();
        let mut feed = Self { hub, namespace, only, watched, unlisted, watches, rediscovery };
        feed.discover(known).await?;
        Ok(feed)
    }

    /// Whether every kind has been listed, or has failed to be.
    pub fn is_loaded(&self) -> bool {
        self.unlisted.is_empty()
    }

    pub fn is_idle(&self) -> bool {
        self.watched.is_empty()
    }

    /// Waits for news, and takes all that comes within `pace` of the first.
    pub async fn next(&mut self, pace: Duration) -> Batch {
        let first = tokio::select! {
            Some(news) = self.watches.next() => news,
            _ = self.rediscovery.tick() => return Batch(Vec::new()),
        };
        let more: Vec<_> = self.watches.by_ref().take_until(tokio::time::sleep(pace)).collect().await;
        Batch([first].into_iter().chain(more).collect())
    }

    /// Brings `fleet` up to date. It fails for a watch that is refused for good, which is then tried at longer intervals.
    pub async fn apply(&mut self, Batch(batch): Batch, fleet: &mut Fleet) -> Result<()> {
        if batch.is_empty() {
            // The watches report a hub that is down.
            let _ = tokio::time::timeout(PATIENCE * 2, self.discover(fleet)).await;
        }
        fleet.peers.take();
        let mut outcome = Ok(());
        for (kind, news) in batch {
            self.unlisted.remove(&kind.kind);
            fleet.faults.remove(&kind.kind);
            match news {
                News::Changes(changes) => {
                    for (id, entry) in changes {
                        match entry {
                            Some(entry) => fleet.entries.insert(id, entry),
                            None => fleet.entries.remove(&id),
                        };
                    }
                }
                News::Fault(fault) => _ = fleet.faults.insert(kind.kind, fault),
                News::Refused(fault) => {
                    self.watched.retain(|(watched, _)| *watched != kind);
                    fleet.faults.insert(kind.kind, fault.clone());
                    outcome = Err(fault);
                }
            }
        }
        outcome
    }

    async fn discover(&mut self, fleet: &mut Fleet) -> Result<()> {
        let served = self.hub.kinds().await?;
        for (gone, watch) in self.watched.extract_if(.., |(kind, _)| !served.contains(kind)) {
            watch.abort();
            fleet.entries.retain(|id, _| (id.group(), id.kind()) != (&gone.group, &gone.kind));
            self.unlisted.remove(&gone.kind);
        }
        fleet.faults.retain(|name, _| served.iter().any(|kind| kind.kind == *name));
        for kind in served {
            let is_wanted = self.only.as_ref().is_none_or(|only| *only == kind) || Fleet::is_context(&kind);
            if !is_wanted || self.watched.iter().any(|(watched, _)| *watched == kind) {
                continue;
            }
            match self.scope(&kind).await {
                Ok(namespace) => {
                    let (watch, handle) = stream::abortable(watch(self.hub, &kind, &namespace, fleet));
                    self.watches.push(watch.boxed_local());
                    self.unlisted.insert(kind.kind.clone());
                    self.watched.push((kind, handle));
                }
                Err(fault) => _ = fleet.faults.insert(kind.kind, fault),
            }
        }
        Ok(())
    }

    /// Where [`Hub::list_widely`] would look.
    async fn scope(&self, kind: &ApiResource) -> Result<String> {
        let try_in = async |namespace: &str| {
            let listed = self.hub.api(kind, namespace).list_metadata(&ListParams::default().limit(1)).await;
            listed.map(|_| namespace.to_owned()).map_err(|error| fitout_sdk::Error::from(error).about(&kind.kind))
        };
        match try_in(self.namespace.unwrap_or_default()).await {
            Err(error) if self.namespace.is_none() && error.code() == Some(403) => {
                Ok(try_in(&self.hub.config.default_namespace).await?)
            }
            found => Ok(found?),
        }
    }
}

fn watch(
    hub: &Hub,
    kind: &ApiResource,
    namespace: &str,
    known: &Fleet,
) -> LocalBoxStream<'static, (ApiResource, News)> {
    let mut mirror =
        Mirror::digesting::<Object<Option<SpecFields>, Value>>(hub, kind, namespace, Default::default(), Entry::of);
    let own = known.entries.iter().filter(|(id, _)| id.kind() == kind.kind && id.group() == kind.group);
    mirror.objects.extend(own.map(|(id, entry)| (id.clone(), entry.clone())));
    let next = |mirror: Option<Mirror<Arc<Entry>>>| async move {
        let mut mirror = mirror?;
        let news = news(&mut mirror).await;
        let goes_on = !matches!(news, News::Refused(_));
        Some((news, goes_on.then_some(mirror)))
    };
    let kind = kind.clone();
    stream::unfold(Some(mirror), next).map(move |news| (kind.clone(), news)).boxed_local()
}

async fn news(mirror: &mut Mirror<Arc<Entry>>) -> News {
    loop {
        match tokio::time::timeout(PATIENCE, mirror.changes()).await {
            Ok(Ok(ids)) => {
                return News::Changes(
                    ids.into_iter().map(|id| (id.clone(), mirror.objects.get(&id).cloned())).collect(),
                );
            }
            Ok(Err(fault)) => return News::Refused(fault),
            Err(_) => {
                if let Some(fault) = mirror.fault.take() {
                    // A watch that resumes says nothing, so only a list can show that the fault is over.
                    mirror.list_again();
                    return News::Fault(Diagnostic::error(fault, "this may pass: it is tried again"));
                }
            }
        }
    }
}
