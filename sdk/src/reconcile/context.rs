//! What a controller is handed for one reconcile of one object.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
    time::Duration,
};

use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    claims::Claimants, clock, environment::Environment, finalize::Disposal, owners::OwnerKey, registered::Registered,
    version::VersionDraft,
};
use crate::{
    api::{
        directions::Directions,
        inventory::{Inventory, InventoryKey, Side},
        mark::Mark,
        shared::Lifecycle,
        status::SHARED_KEYS,
    },
    apply::engine::{Changed, Mode},
    cluster::{contention::Contention, read_log::ReadLog, targets::Target},
    model::{
        error::{Error, Result},
        json::Json,
        names,
        object::ObjectId,
        reason::Reason,
        secret::{Scrubber, SecretValue},
    },
    telemetry::metrics::METRICS,
};

/// The way to clusters, inputs, the clock and status, for one reconcile of one object.
///
/// Whatever is read through it is watched: when that changes, the object is reconciled again.
pub struct Context {
    pub(crate) env: Arc<Environment>,
    pub(crate) key: OwnerKey,
    id: ObjectId,
    mark: Mark,
    mark_on_target: Mark,
    /// The object as this reconcile found it, without its status.
    pub(crate) object: Value,
    lifecycle: Lifecycle,
    is_forced: bool,
    /// Whether its status was for an earlier spec. One that has lost its status may have the same spec as before.
    pub(super) has_new_spec: bool,
    pub(crate) began: std::time::Instant,
    pub(crate) reads: Arc<ReadLog>,
    pub(crate) draft: Mutex<Draft>,
    pub(crate) assumed: Assumed,
    /// What came of putting the finalizer on, where that was put off.
    pub(super) finalizer: tokio::sync::OnceCell<Result<()>>,
}

/// What a preview takes to be so, because of the other owners that are previewed with this one.
#[derive(Default)]
pub(crate) struct Assumed {
    /// In place of what the hub has of those owners.
    pub(crate) claims: Claimants,
    /// The objects that they hand over to this one.
    pub(crate) inherited: HashSet<InventoryKey>,
    /// The secrets that those objects may hold, and whether any of their values may be one.
    pub(crate) scrubber: Scrubber,
    pub(crate) is_sensitive: bool,
}

/// What a reconcile has come to so far.
#[derive(Default)]
pub(crate) struct Draft {
    /// The resource version and status that the server has.
    pub(super) stored: (String, Value),
    pub(super) status: Value,
    /// The labels and annotations to set on the object itself.
    pub(super) metadata: Value,
    /// The annotations that went with the finalizer.
    pub(super) annotated: Value,
    pub(super) has_put_off_finalizer: bool,
    /// Its inventory went with the finalizer, and is not in status yet.
    pub(super) has_unpublished_claims: bool,
    pub(super) doubts: Vec<String>,
    pub(super) notes: Vec<String>,
    pub(super) version: VersionDraft,
    pub(super) targets: BTreeMap<String, Arc<Target>>,
    pub(crate) states: HashSet<InventoryKey>,
    pub(crate) wake: Option<Duration>,
    pub(crate) expiries: BTreeMap<&'static str, Timestamp>,
    pub(crate) contention: Contention,
    pub(crate) fault: Option<(Reason, String)>,
    pub(crate) events: Vec<(Reason, String)>,
    pub(crate) changes: Vec<Changed>,
    /// In a preview, by kind and name, whether each object that was wanted is sensitive.
    pub(crate) wanted: BTreeMap<(String, String), bool>,
    /// Why changes wait, if the target is frozen.
    pub(super) freeze: Option<Error>,
    /// What is to replace the record of the spec that was last applied.
    pub(super) applied_spec: Option<Option<Value>>,
    /// Whether any object was written or recorded.
    pub(super) has_advanced: bool,
}

impl Context {
    pub(crate) fn new(env: Arc<Environment>, key: OwnerKey, mut object: Value, reads: ReadLog) -> Self {
        let id = env.kinds[key.kind].resource.id(&key.namespace, &key.name);
        let status = object.map_mut().remove("status").filter(Value::is_object).unwrap_or_else(|| json!({}));
        let asked = object.annotation(names::RECONCILE);
        let mut mark = Mark::new(&env.settings.hub_name, &id.kind, &id.namespace, &id.name);
        let mut metadata = Value::Null;
        mark.hub_id = object.annotation(names::HUB_ID).and_then(|id| id.parse().ok());
        if let (None, Some(hub_id)) = (mark.hub_id, env.settings.hub_id) {
            mark.hub_id = Some(hub_id);
            metadata["annotations"][names::HUB_ID] = json!(hub_id.to_string());
        }
        let target = object["spec"]["clusterRef"]["name"].as_str();
        Self {
            mark_on_target: target.map_or_else(|| mark.clone(), |target| mark.through(&id.namespace, target)),
            mark,
            lifecycle: Lifecycle::deserialize(&object["spec"]).unwrap_or_default(),
            is_forced: asked.is_some()
                && !status["conditions"].is_null()
                && asked != status["lastHandledReconcile"].as_str(),
            has_new_spec: !Directions::of(&object).keeps_defaults
                && status["observedGeneration"]
                    .as_i64()
                    .is_some_and(|observed| observed > 0 && object["metadata"]["generation"] != observed),
            draft: Mutex::new(Draft {
                stored: (object["metadata"]["resourceVersion"].text().into(), status.clone()),
                status,
                metadata,
                ..Draft::default()
            }),
            assumed: Assumed::default(),
            finalizer: tokio::sync::OnceCell::new(),
            began: std::time::Instant::now(),
            reads: Arc::new(reads),
            env,
            key,
            id,
            object,
        }
    }

    /// The object being reconciled.
    pub fn id(&self) -> &ObjectId {
        &self.id
    }

    /// The value of `--hub-name`, for owner marks outside Kubernetes.
    pub fn hub_name(&self) -> &str {
        &self.env.settings.hub_name
    }

    /// Whether the object is in one of `--admin-namespaces`, and so may reach beyond its own on the hub.
    pub fn is_admin(&self) -> bool {
        self.env.settings.is_admin(&self.id.namespace)
    }

    /// Whether this is `diff`. Then nothing may be minted or changed, here or in any outside service.
    pub fn is_preview(&self) -> bool {
        self.env.settings.mode == Mode::Preview
    }

    /// Whether a roll-out keeps this object only to learn what its source holds. Then nothing may be applied.
    pub fn is_resolve_only(&self) -> bool {
        self.annotation(names::RESOLVE_ONLY) == Some("true")
    }

    /// Whether this reconcile puts the finalizer on. Then no earlier one has done anything, whatever status says.
    pub fn is_first(&self) -> bool {
        !self.has_finalizer()
    }

    /// Whether the user asked for this reconcile, with a new value of `fitout.dev/reconcile`. Bypass your caches.
    pub fn is_forced(&self) -> bool {
        self.is_forced
    }

    /// That value, to pass on to other objects. `None` unless [`is_forced`](Self::is_forced).
    pub fn reconcile_request(&self) -> Option<&str> {
        self.object.annotation(names::RECONCILE).filter(|_| self.is_forced)
    }

    /// The controller's own flags, as added with [`Program::flags`](crate::Program::flags).
    pub fn flags<F: clap::FromArgMatches>(&self) -> Result<F> {
        F::from_arg_matches(&self.env.settings.matches)
            .map_err(|error| Error::stalled(Reason::INTERNAL_ERROR, error.to_string()))
    }

    /// The time. In a debug build, tests can move it with `--clock-file`.
    pub fn now(&self) -> Timestamp {
        clock::now()
    }

    /// Reconciles again at this time, at the latest.
    pub fn wake_at(&self, time: Timestamp) {
        self.wake_after(time.duration_since(self.now()).try_into().unwrap_or_default());
    }

    /// Reconciles again after this long, at the latest.
    pub fn wake_after(&self, delay: Duration) {
        let wake = &mut self.draft.lock().wake;
        *wake = Some(wake.map_or(delay, |earlier| earlier.min(delay)));
    }

    /// Says about how much memory the objects will take, before they are parsed. See [`Manifests::memory_for`](crate::Manifests::memory_for).
    ///
    /// If `--work-memory` has no room for that, the reconcile ends here and starts over when it has. The SDK does this
    /// itself for Secrets, ConfigMaps and stored content that are read, and for a set that is applied.
    pub async fn reserve_memory(&self, bytes: usize) {
        self.reads.reserve_objects(bytes).await;
    }

    /// This object's owner mark, `v1:HUB/KIND/NAMESPACE/NAME`, for what it keeps outside Kubernetes.
    pub fn owner_mark(&self) -> &str {
        &self.mark.owner
    }

    /// Whether a live object carries this object's owner mark.
    pub fn owns(&self, object: &Value) -> bool {
        object.annotation(names::OWNER) == Some(&self.mark.owner)
    }

    /// Sets the kind's own fields of status. They keep their last value through reconciles that do not call this.
    pub fn set_status(&self, own: &impl Serialize) {
        let (own, status) = (serde_json::to_value(own).unwrap_or_default(), &mut self.draft.lock().status);
        status.map_mut().retain(|key, _| SHARED_KEYS.contains(&key.as_str()));
        let set = own.entries().filter(|(_, value)| !value.is_null());
        status.map_mut().extend(set.map(|(key, value)| (key.clone(), value.clone())));
    }

    /// The kind's own fields of status, as they were stored or last set. Any that cannot be read give the default.
    pub fn status<Own: serde::de::DeserializeOwned + Default>(&self) -> Own {
        Own::deserialize(&self.draft.lock().status).unwrap_or_default()
    }

    /// Adds a line to `status.notes`, for this reconcile.
    pub fn note(&self, note: impl Into<String>) {
        let (note, notes) = (note.into(), &mut self.draft.lock().notes);
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// Logs something that was done, and records it as an Event of the object.
    pub fn event(&self, reason: Reason, message: impl Into<String>) {
        self.draft.lock().events.push((reason, message.into()));
    }

    /// Reports that drift outside Kubernetes was undone, as a warning Event and in the metric.
    pub fn drift_undone(&self, message: impl Into<String>) {
        METRICS.drift_undone.with_label_values(&[self.id.kind()]).inc();
        self.event(Reason::DRIFT_UNDONE, message);
    }

    /// The default image to run: `newest`, but only once the spec changes, so that an upgrade rolls no fleet.
    pub fn default_image(&self, newest: &str) -> String {
        let generation = &self.object["metadata"]["generation"];
        let chosen = &mut self.draft.lock().status["defaultImage"];
        if chosen["generation"] != *generation {
            let restored = self.decisions().default_image(&self.object["spec"]).filter(|_| chosen["image"].is_null());
            let kept = chosen["image"].as_str().filter(|_| self.directions().keeps_defaults);
            *chosen = json!({"image": kept.or(restored.as_deref()).unwrap_or(newest), "generation": generation});
        }
        chosen["image"].text().into()
    }

    /// Reports when a credential expires, as the metric that the alert on expiry reads.
    pub fn credential_expires(&self, credential: &'static str, time: Timestamp) {
        self.draft.lock().expiries.insert(credential, time);
    }

    /// Masks a value in this object's conditions, notes, Events and diffs. Secrets read or rendered are masked already.
    pub fn conceal(&self, value: &SecretValue) {
        self.reads.scrubber.lock().conceal(value);
    }

    /// Masks the values of the Secrets among manifests that this reconcile may not apply.
    pub fn conceal_secrets_among<'a>(&self, objects: impl Iterator<Item = &'a Value> + Clone) {
        self.reads.scrubber.lock().conceal_secrets_among(objects);
    }

    /// Stops masking a value of a Secret that is no secret and would garble messages, such as the user name `git`.
    pub fn reveal(&self, value: &SecretValue) {
        self.reads.scrubber.lock().reveal(value);
    }

    /// Text with all that is concealed masked, for a log line or a field of status.
    pub fn scrub(&self, text: &str) -> String {
        self.reads.scrubber.lock().scrub(text)
    }

    pub(crate) fn kind(&self) -> &Registered {
        &self.env.kinds[self.key.kind]
    }

    pub(crate) fn mark(&self, side: Side) -> &Mark {
        match side {
            Side::Hub => &self.mark,
            Side::Target => &self.mark_on_target,
        }
    }

    /// Whether a roll-out is returning this object to an earlier revision.
    pub fn is_rollback(&self) -> bool {
        self.directions().is_rollback
    }

    pub(crate) fn directions(&self) -> Directions {
        Directions::of(&self.object)
    }

    pub(crate) fn lifecycle(&self) -> &Lifecycle {
        &self.lifecycle
    }

    /// `spec.suspend` holds a deletion too, unless that orphans.
    pub(crate) fn is_suspended(&self, is_deleted: bool) -> bool {
        self.lifecycle.suspend && !(is_deleted && self.disposal() != Disposal::Delete)
    }

    pub(crate) fn annotation(&self, key: &str) -> Option<&str> {
        self.object.annotation(key)
    }

    /// `None` if it was lost.
    pub(crate) fn inventory(&self) -> Result<Option<Inventory>> {
        let recorded = Inventory::read(&self.draft.lock().status)?;
        // Nothing is applied before the finalizer is on, so until then there is no inventory that could be lost.
        let is_new = self.is_first() || !self.kind().rbac.may_delete_any();
        Ok(recorded.or_else(|| is_new.then(|| self.decisions().jobs().unwrap_or_default())))
    }

    pub(crate) fn set_inventory(&self, inventory: &Inventory) {
        if self.kind().rbac.may_delete_any() || !inventory.records.is_empty() {
            self.draft.lock().status["inventory"] = inventory.write();
        }
    }
}
