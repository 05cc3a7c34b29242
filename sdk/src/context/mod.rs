//! What a controller is handed for one reconcile of one object.

mod clusters;
mod siblings;
mod status;

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
    time::Duration,
};

use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Applied, Desired, Difference, Error, Lifecycle, ObjectId, Reason, Result, SecretValue,
    api::status::SHARED_KEYS,
    cluster::{
        listeners::{Listener, Subscription},
        reads::Reads,
    },
    engine::{
        fight::Fights,
        inventory::{Inventory, Place, Side},
        mark::Mark,
    },
    json::Json,
    names,
    program::registered::Registered,
    runtime::{Env, store::Key},
};

/// The way to clusters, inputs, the clock and status, for one reconcile of one object.
///
/// Whatever is read through it is watched: when that changes, the object is reconciled again.
pub struct Context {
    pub(crate) env: Arc<Env>,
    pub(crate) key: Key,
    id: ObjectId,
    mark: Mark,
    mark_on_target: Mark,
    /// The object as this reconcile found it, without its status.
    pub(crate) object: Value,
    lifecycle: Lifecycle,
    is_forced: bool,
    pub(crate) began: std::time::Instant,
    pub(crate) reads: Arc<Reads>,
    pub(crate) draft: Mutex<Draft>,
}

/// What a reconcile has come to so far.
#[derive(Default)]
pub(crate) struct Draft {
    /// The resource version and status that the server has.
    stored: (String, Value),
    status: Value,
    notes: Vec<String>,
    foreign_followed: usize,
    targets: BTreeMap<String, Arc<crate::cluster::target::Target>>,
    pub(crate) states: HashSet<Place>,
    pub(crate) wake: Option<Duration>,
    pub(crate) expiries: BTreeMap<&'static str, Timestamp>,
    pub(crate) fights: Fights,
    pub(crate) fault: Option<(Reason, String)>,
    pub(crate) events: Vec<(Reason, String)>,
    pub(crate) differences: Vec<Difference>,
}

impl Context {
    pub(crate) fn new(env: Arc<Env>, key: Key, mut object: Value, reads: Reads) -> Self {
        let id = env.kinds[key.kind].resource.id(&key.namespace, &key.name);
        let status = object.map_mut().remove("status").filter(Value::is_object).unwrap_or_else(|| json!({}));
        let asked = object.annotation(names::RECONCILE);
        let mark = Mark::new(&env.settings.hub_name, &id.kind, &id.namespace, &id.name);
        let target = object["spec"]["clusterRef"]["name"].as_str();
        Self {
            mark_on_target: target.map_or_else(|| mark.clone(), |target| mark.through(&id.namespace, target)),
            mark,
            lifecycle: Lifecycle::deserialize(&object["spec"]).unwrap_or_default(),
            is_forced: asked.is_some()
                && !status["conditions"].is_null()
                && asked != status["lastHandledReconcile"].as_str(),
            draft: Mutex::new(Draft {
                stored: (object["metadata"]["resourceVersion"].text().into(), status.clone()),
                status,
                ..Draft::default()
            }),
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
        !self.env.settings.watches
    }

    /// Whether this reconcile put the finalizer on. Then no earlier one has done anything, whatever status says.
    pub fn is_first(&self) -> bool {
        !self.has_finalizer()
    }

    /// Whether the user asked for this reconcile, with a new value of `fitout.dev/reconcile`. Caches should yield.
    pub fn is_forced(&self) -> bool {
        self.is_forced
    }

    /// The controller's own flags, as added with [`Program::flags`](crate::Program::flags).
    pub fn flags<F: clap::FromArgMatches>(&self) -> Result<F> {
        F::from_arg_matches(&self.env.settings.matches)
            .map_err(|error| Error::stalled(Reason::INTERNAL_ERROR, error.to_string()))
    }

    /// The time, by a clock that tests can move.
    pub fn now(&self) -> Timestamp {
        self.env.clock.now()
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

    /// Applies a set, and prunes what was applied before and is not in it. An invalid set is an error, and changes nothing.
    ///
    /// The SDK calls this for a [`Component`](crate::Component). What it applied is removed with the object.
    pub async fn apply(&self, desired: Desired) -> Result<Applied> {
        use tracing::Instrument;
        let applying: futures::future::BoxFuture<'_, _> = Box::pin(crate::engine::apply::apply(self, desired));
        applying.instrument(tracing::info_span!("apply")).await
    }

    /// The objects in the inventory: those applied so far, or about to be.
    pub async fn applied(&self) -> Result<Vec<ObjectId>> {
        let inventory = Box::pin(crate::engine::apply::inventory(self)).await?;
        Ok(inventory.records.into_keys().map(|place| place.id).collect())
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
        crate::metrics::METRICS.drift_undone.with_label_values(&[self.id.kind()]).inc();
        self.event(Reason::DRIFT_UNDONE, message);
    }

    /// The default image to run: `newest`, but only once the spec changes, so that an upgrade rolls no fleet.
    pub fn default_image(&self, newest: &str) -> String {
        let generation = &self.object["metadata"]["generation"];
        let chosen = &mut self.draft.lock().status["defaultImage"];
        if chosen["generation"] != *generation {
            *chosen = json!({"image": newest, "generation": generation});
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

    /// Text with all that is concealed masked, for a log line or a field of status.
    pub fn scrub(&self, text: &str) -> String {
        self.reads.scrubber.lock().scrub(text)
    }

    pub(crate) fn kind(&self) -> &Registered {
        &self.env.kinds[self.key.kind]
    }

    pub(crate) fn status(&self) -> Value {
        self.draft.lock().status.clone()
    }

    pub(crate) fn mark(&self, side: Side) -> &Mark {
        match side {
            Side::Hub => &self.mark,
            Side::Target => &self.mark_on_target,
        }
    }

    pub(crate) fn lifecycle(&self) -> &Lifecycle {
        &self.lifecycle
    }

    pub(crate) fn annotation(&self, key: &str) -> Option<&str> {
        self.object.annotation(key)
    }

    pub(crate) fn listen(&self, subscribe: impl FnOnce(Listener) -> Subscription) {
        // An applied object's change is no change of input, so it gets a listener of its own.
        if self.reads.listener.is_some() {
            self.reads.subscriptions.lock().push(subscribe(self.env.listener(&self.key, false)));
        }
    }

    /// Each foreign object followed costs a watch, and a large set can conflict whole.
    pub(crate) fn may_follow_another(&self) -> bool {
        let followed = &mut self.draft.lock().foreign_followed;
        *followed += 1;
        *followed <= 8
    }

    pub(crate) fn fights<T>(&self, use_them: impl FnOnce(&mut Fights) -> T) -> T {
        use_them(&mut self.draft.lock().fights)
    }

    pub(crate) fn report(&self, difference: Option<Difference>) {
        self.draft.lock().differences.extend(difference);
    }

    /// `None` if it was lost.
    pub(crate) fn inventory(&self) -> Result<Option<Inventory>> {
        let recorded = Inventory::read(&self.draft.lock().status)?;
        Ok(recorded.or_else(|| (!self.kind().rbac.may_delete_any() || self.is_preview()).then(Inventory::default)))
    }

    pub(crate) fn set_inventory(&self, inventory: &Inventory) {
        if self.kind().rbac.may_delete_any() || !inventory.records.is_empty() {
            self.draft.lock().status["inventory"] = inventory.write();
        }
    }
}
