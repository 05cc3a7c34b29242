//! The owners that this process reconciles, as compact JSON, and what it remembers of each.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::Value;

use super::{
    claims::{Claimants, Claims},
    pacing::Pacing,
    packed::Packed,
};
use crate::{
    api::{
        shared::DeletionPolicy,
        summary::{Phase, Summary},
    },
    client::{listeners::Subscription, resource::Resource},
    cluster::{contention::Contention, direct_writes::DirectWrites, read_log::Answers},
    model::{
        digest::Digest,
        json::{Json, is_later},
        names,
        object::ObjectId,
    },
    telemetry::metrics::Scrape,
};

/// Two processes that reconcile one owner, as with shards that overlap, overwrite each other no faster than this.
const AFTER_OVERWRITE: Duration = Duration::from_secs(1);

/// Names the cluster that an owner's work goes to.
pub(crate) type Lane = Arc<str>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct OwnerKey {
    /// An index into the program's kinds.
    pub(crate) kind: usize,
    pub(crate) namespace: Arc<str>,
    pub(crate) name: Arc<str>,
}

/// What one reconcile of an object leaves for the next. Losing it costs requests, never correctness.
#[derive(Default)]
pub(crate) struct Carryover {
    /// The watches of the last reconcile that ran its course, and of a later one that failed on the way.
    pub(crate) subscriptions: [Vec<Subscription>; 2],
    pub(crate) answers: Answers,
    pub(crate) contention: Contention,
    pub(crate) direct_writes: DirectWrites,
    pub(crate) failures: u32,
    pub(super) pacing: Pacing,
}

struct Seen {
    json: Packed,
    uid: Box<str>,
    resource_version: Box<str>,
    /// Of all that calls for a reconcile when it changes. Status and our finalizer do not.
    fingerprint: Digest,
    lane: Lane,
    claims: Claims,
    phase: Phase,
    reason: Box<str>,
    is_deleting: bool,
    has_finalizer: bool,
    has_conditions: bool,
    /// Of its condition `Ready`.
    ready: Digest,
    hub_id: Option<Digest>,
    received: Instant,
}

struct Entry {
    seen: Seen,
    /// When its spec or an input last changed, and when the last reconcile that has worked out its wants began.
    changed: Instant,
    planned: Option<Instant>,
    /// Since when it has been waiting for its siblings to plan.
    deferred: Option<Instant>,
    /// Of the condition `Ready` that its latest reconcile has sent, if any.
    sent: Option<Digest>,
    carryover: Carryover,
    expiries: Vec<(&'static str, Timestamp)>,
    /// It was deleted with `--cascade=orphan`. The finalizer that says so is gone a moment later.
    is_orphaned: bool,
}

#[derive(Default)]
pub(crate) struct Owners(Mutex<BTreeMap<OwnerKey, Entry>>);

impl Seen {
    fn of(key: &OwnerKey, mut object: Value) -> Self {
        object["metadata"].map_mut().remove("managedFields");
        if let Some(annotations) = object["metadata"].get_mut("annotations") {
            annotations.map_mut().remove(names::LAST_APPLIED);
        }
        let (meta, summary) = (&object["metadata"], Summary::of(&object));
        // A TargetCluster's own work is to reach that cluster.
        let cluster = if object["kind"] == "TargetCluster" { Some(&*key.name) } else { summary.cluster.as_deref() };
        Self {
            json: Packed::of(&object),
            uid: meta["uid"].text().into(),
            resource_version: meta["resourceVersion"].text().into(),
            fingerprint: fingerprint(meta),
            lane: cluster.map(|name| format!("{}/{name}", key.namespace)).unwrap_or_default().into(),
            claims: Claims::of(&object),
            phase: summary.phase,
            reason: summary.reason.into(),
            is_deleting: object.is_deleting(),
            has_finalizer: meta["finalizers"].items().iter().any(|each| each == names::FINALIZER),
            received: Instant::now(),
            hub_id: object.annotation(names::HUB_ID).and_then(|id| id.parse().ok()),
            has_conditions: !object.condition("Ready").is_null(),
            ready: Digest::of([object.condition("Ready")]),
        }
    }

    fn calls_for_a_reconcile_after(&self, before: &Self) -> bool {
        self.fingerprint != before.fingerprint
            || (before.hub_id.is_some() && before.hub_id != self.hub_id)
            || (before.has_finalizer && !self.has_finalizer)
            || (before.has_conditions && !self.has_conditions)
    }
}

/// It leaves out what the SDK itself writes there.
fn fingerprint(meta: &Value) -> Digest {
    let (mut labels, mut annotations) = (meta["labels"].clone(), meta["annotations"].clone());
    labels.map_mut().remove(names::WAITS);
    annotations.map_mut().remove(names::DECISIONS);
    annotations.map_mut().remove(names::HUB_ID);
    annotations.map_mut().remove(names::FIRST_SET);
    Digest::of([&meta["uid"], &meta["generation"], &meta["deletionTimestamp"], &labels, &annotations])
}

impl Owners {
    /// Takes in an object from a list that was asked for at `began`.
    ///
    /// The list is newer than all that was received before, even if its resource version is lower: then etcd was
    /// restored, and nothing that is remembered of the owner holds.
    pub(crate) fn observe_listed(&self, key: &OwnerKey, object: Value, began: Instant) -> Option<Lane> {
        let listed = object["metadata"]["resourceVersion"].text();
        let is_undone = |_: &OwnerKey, Entry { seen, .. }: &mut Entry| {
            seen.received < began && is_later(&seen.resource_version, listed)
        };
        let undone: Vec<_> = self.0.lock().extract_if(key..=key, is_undone).collect();
        drop(undone);
        self.observe(key, object).map(|(lane, _)| lane)
    }

    /// Takes in an object from the watch. If it needs a reconcile, returns in which lane and how soon.
    pub(crate) fn observe(&self, key: &OwnerKey, object: Value) -> Option<(Lane, Duration)> {
        let meta = &object["metadata"];
        let is_orphaned = object.is_deleting() && meta["finalizers"].items().iter().any(|each| each == "orphan");
        if let Some(entry) = self.0.lock().get_mut(key).filter(|entry| meta["uid"] == *entry.seen.uid) {
            entry.is_orphaned |= is_orphaned;
            // Each write of ours comes twice: as its answer, and through the watch.
            if !is_later(meta["resourceVersion"].text(), &entry.seen.resource_version) {
                return None;
            }
        }
        let (seen, now) = (Seen::of(key, object), Instant::now());
        let (lane, mut entries) = (seen.lane.clone(), self.0.lock());
        let Some(entry) = entries.get_mut(key).filter(|entry| entry.seen.uid == seen.uid) else {
            let (carryover, expiries) = Default::default();
            let former = entries.insert(
                key.clone(),
                Entry {
                    seen,
                    changed: now,
                    planned: None,
                    deferred: None,
                    sent: None,
                    carryover,
                    expiries,
                    is_orphaned,
                },
            );
            drop((entries, former));
            return Some((lane, Duration::ZERO));
        };
        if !is_later(&seen.resource_version, &entry.seen.resource_version) {
            return None;
        }
        let has_changed = seen.calls_for_a_reconcile_after(&entry.seen);
        // A write that timed out, or a former leader's, may land after a later reconcile has found nothing to write.
        let is_overwritten = seen.ready != entry.seen.ready && Some(seen.ready) != entry.sent;
        entry.seen = seen;
        if has_changed {
            entry.changed = now;
            return Some((lane, Duration::ZERO));
        }
        is_overwritten.then_some((lane, AFTER_OVERWRITE))
    }

    /// Takes in the server's answer to a running reconcile. If the spec has changed, `finish` says so. If only `Ready`
    /// was overwritten, this returns when to look again, since the watch's event will count as a repeat.
    pub(crate) fn note(&self, key: &OwnerKey, object: Value) -> Option<Duration> {
        let is_known = self.0.lock().get(key).is_some_and(|entry| object["metadata"]["uid"] == *entry.seen.uid);
        let (_, delay) = is_known.then(|| self.observe(key, object))??;
        (!delay.is_zero()).then_some(delay)
    }

    /// Comes before a write of status, since the watch may bring that sooner than its answer does.
    pub(super) fn will_send(&self, key: &OwnerKey, ready: &Value) {
        let sent = Digest::of([ready]);
        self.0.lock().entry(key.clone()).and_modify(|entry| entry.sent = Some(sent));
    }

    /// Forgets an object, but not a newer one of the same name.
    pub(crate) fn remove(&self, key: &OwnerKey, uid: &str) {
        let gone: Vec<_> = self.0.lock().extract_if(key..=key, |_, entry| *entry.seen.uid == *uid).collect();
        drop(gone);
    }

    /// After a list: forgets the objects of a kind that were not in it.
    pub(crate) fn retain(&self, kind: usize, listed: &HashSet<OwnerKey>) {
        let gone: Vec<_> = self.0.lock().extract_if(.., |key, _| key.kind == kind && !listed.contains(key)).collect();
        drop(gone);
    }

    /// The lane to wake an object in.
    pub(crate) fn wake(&self, key: &OwnerKey, for_input: bool) -> Option<Lane> {
        let mut entries = self.0.lock();
        let entry = entries.get_mut(key)?;
        if for_input {
            entry.changed = Instant::now();
        }
        Some(entry.seen.lane.clone())
    }

    #[cfg(debug_assertions)]
    pub(crate) fn all(&self) -> Vec<(OwnerKey, Lane)> {
        self.0.lock().iter().map(|(key, entry)| (key.clone(), entry.seen.lane.clone())).collect()
    }

    pub(crate) fn contains(&self, key: &OwnerKey) -> bool {
        self.0.lock().contains_key(key)
    }

    /// The length of its JSON.
    pub(super) fn size(&self, key: &OwnerKey) -> usize {
        self.0.lock().get(key).map_or(0, |entry| entry.seen.json.size())
    }

    /// Ends a reconcile that is to start over. It may not have worked out what it wants, so its siblings still wait.
    pub(super) fn put_back(&self, key: &OwnerKey, carryover: Carryover) {
        if let Some(entry) = self.0.lock().get_mut(key) {
            entry.carryover = carryover;
        }
    }

    pub(crate) fn begin(&self, key: &OwnerKey) -> Option<(Value, Carryover)> {
        let mut entries = self.0.lock();
        let entry = entries.get_mut(key)?;
        let (json, mut carryover) = (entry.seen.json.clone(), std::mem::take(&mut entry.carryover));
        if entry.planned.is_none_or(|planned| planned <= entry.changed) {
            carryover.answers.clear();
        }
        entry.sent = None;
        let is_orphaned = entry.is_orphaned;
        drop(entries);
        let mut object = json.unpack()?;
        if is_orphaned {
            object["spec"]["deletionPolicy"] = serde_json::json!(DeletionPolicy::Orphan);
        }
        Some((object, carryover))
    }

    /// Returns whether the object or an input changed after the reconcile `began`.
    pub(crate) fn finish(
        &self,
        key: &OwnerKey,
        began: Instant,
        carryover: Carryover,
        expiries: Option<Vec<(&'static str, Timestamp)>>,
    ) -> bool {
        let mut entries = self.0.lock();
        let Some(entry) = entries.get_mut(key) else { return false };
        (entry.planned, entry.carryover) = (Some(began), carryover);
        if let Some(expiries) = expiries {
            entry.expiries = expiries;
        }
        entry.changed >= began
    }

    pub(crate) fn has_planned(&self, key: &OwnerKey, began: Instant) {
        self.0.lock().entry(key.clone()).and_modify(|entry| entry.planned = Some(began));
    }

    pub(super) fn has(&self, kind: usize, id: &ObjectId) -> bool {
        self.0.lock().contains_key(&OwnerKey { kind, namespace: id.namespace().into(), name: id.name().into() })
    }

    /// How long until an owner's change has been followed by a pause in the changes of its kind in its namespace.
    pub(super) fn until_quiet(&self, key: &OwnerKey, began: Instant) -> Option<Duration> {
        const PAUSE: Duration = Duration::from_secs(1);
        const LONGEST: Duration = Duration::from_secs(5);
        let entries = self.0.lock();
        let changed = entries.get(key)?.changed.min(began);
        let related = entries.iter().filter(|(other, _)| other.kind == key.kind && other.namespace == key.namespace);
        let last = related.map(|(_, entry)| entry.changed).max()?;
        (last + PAUSE).min(changed + LONGEST).checked_duration_since(Instant::now())
    }

    /// The claims of the other owners of the same kind.
    ///
    /// `None` while one on the same cluster has a change that has not been worked out, which may add a claim.
    /// Only reconciles that began before the first such answer are waited for, so the wait ends.
    pub(crate) fn claimants(&self, key: &OwnerKey, resource: &Resource) -> Option<Claimants> {
        let mut entries = self.0.lock();
        let own = entries.get_mut(key)?;
        let (lane, since) = (own.seen.lane.clone(), *own.deferred.get_or_insert_with(Instant::now));
        let siblings = entries.iter().filter(|(other, _)| other.kind == key.kind);
        let mut claims = Vec::new();
        for (other, Entry { seen, changed, planned, .. }) in siblings.filter(|(other, _)| *other != key) {
            if seen.lane == lane
                && other.namespace == key.namespace
                && !seen.is_deleting
                && planned.is_none_or(|planned| planned <= since.min(*changed))
            {
                return None;
            }
            if !seen.claims.is_empty() {
                claims.push((resource.id(&other.namespace, &other.name), seen.claims.clone()));
            }
        }
        entries.get_mut(key)?.deferred = None;
        Some(claims)
    }

    pub(crate) fn measure(&self, scrape: &Scrape, kinds: &[&str]) {
        for (key, Entry { seen, expiries, .. }) in &*self.0.lock() {
            let object = [kinds[key.kind], &key.namespace, &key.name];
            scrape.object(object, seen.claims.cluster.as_deref(), seen.phase, &seen.reason);
            expiries.iter().for_each(|(credential, time)| scrape.credential(object, credential, *time));
        }
    }
}
