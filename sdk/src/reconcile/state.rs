//! A controller's own state for one object, in Secrets beside it on the hub.

use kube::api::Patch;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::context::Context;
use crate::{
    api::inventory::{InventoryKey, Record, Side},
    client::request::patch_params,
    cluster::write::NO_SUCH_RESOURCE_VERSION,
    model::{
        digest::{Digest, checksum},
        error::{Error, Result},
        json::Json,
        names,
        object::ObjectId,
        reason::Reason,
        secret::{SecretData, SecretValue},
    },
};

const TYPE: &str = "fitout.dev/state.v1";
const KEY: &str = "state";

impl Context {
    /// What [`store`](Self::store) last stored under this name, in the Secret `OBJECT.KIND.NAME`.
    ///
    /// State that a reconcile neither loads nor stores is pruned, unless that reconcile had a problem or something
    /// pending. The controller's RBAC must manage Secrets. Give the type a version field: it outlives releases.
    pub async fn load<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let Some(secret) = self.state_secret(name).await? else { return Ok(None) };
        let state = SecretData::of(&secret).get(KEY).filter(|_| secret["type"] == TYPE).cloned();
        let state = state.and_then(|state| serde_json::from_slice(state.expose()).ok());
        state.map(Some).ok_or_else(|| unreadable(&self.state_id(name)))
    }

    /// Stores state at once, so that what was minted is not lost. It is removed with the object. `diff` stores nothing.
    pub async fn store(&self, name: &str, state: &(impl Serialize + Sync)) -> Result<()> {
        let state =
            serde_json::to_vec(state).map_err(|_| Error::stalled(Reason::INTERNAL_ERROR, "state is not JSON"))?;
        self.store_bytes(name, SecretValue::new(state)).await
    }

    /// The name, on the hub, of the state that is called `name`.
    pub fn state_name(&self, name: &str) -> String {
        format!("{}{name}", self.state_prefix())
    }

    /// Creates an object of any kind as state, unless it exists, and returns it. It never changes one.
    ///
    /// Its name must come from [`state_name`](Self::state_name). Like all state it is pruned once it is not used, is
    /// removed with its owner, and does not count for the deletion guard. A preview creates nothing.
    pub async fn store_object(&self, mut object: Value) -> Result<Option<Value>> {
        let id = ObjectId::in_json(&object);
        let live = self.state_object(&id).await?;
        if live.is_some() || self.is_preview() {
            return Ok(live);
        }
        object["metadata"]["resourceVersion"] = json!(NO_SUCH_RESOURCE_VERSION);
        self.write_state(&id, object).await.map(Some)
    }

    /// Keeps state from being pruned, without reading it.
    pub async fn keep_state(&self, ids: Vec<ObjectId>) -> Result<()> {
        let keys = Vec::from_iter(ids.into_iter().map(|id| InventoryKey { side: Side::Hub, id }));
        self.draft.lock().states.extend(keys.iter().cloned());
        if self.is_preview() {
            return Ok(());
        }
        let mut inventory = self.require_inventory().await?;
        let before = Vec::from_iter(keys.into_iter().map(|key| inventory.records.insert(key, Record::State)));
        if before.iter().all(|record| *record == Some(Record::State)) {
            return Ok(());
        }
        self.record_inventory(&inventory).await
    }

    async fn store_bytes(&self, name: &str, state: SecretValue) -> Result<()> {
        let (id, live) = (self.state_id(name), self.state_secret(name).await?);
        if self.is_preview() || live.as_ref().is_some_and(|live| SecretData::of(live).get(KEY) == Some(&state)) {
            return Ok(());
        }
        let resource_version =
            live.as_ref().map_or(NO_SUCH_RESOURCE_VERSION, |live| live["metadata"]["resourceVersion"].text());
        let secret = json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": id.name, "resourceVersion": resource_version},
            "data": {KEY: state},
        });
        self.write_state(&id, secret).await.map(drop)
    }

    async fn write_state(&self, id: &ObjectId, mut object: Value) -> Result<Value> {
        self.keep_state(vec![id.clone()]).await?;
        if id.is_secret() {
            object["type"] = json!(TYPE);
        }
        self.mark(Side::Hub).stamp(&mut object, Some(Digest::of([])));
        let hub = self.hub();
        let request = hub.require_resource(id).await?.patch(id, &patch_params().force(), &Patch::Apply(&object))?;
        match hub.call(request).await {
            Err(error) if error.code() == Some(409) => Err(Error::superseded()),
            stored => stored.map_err(|error| hub.explain(error, id.is_secret()).about(id)),
        }
    }

    async fn state_secret(&self, name: &str) -> Result<Option<Value>> {
        self.state_object(&self.state_id(name)).await
    }

    async fn state_object(&self, id: &ObjectId) -> Result<Option<Value>> {
        self.draft.lock().states.insert(InventoryKey { side: Side::Hub, id: id.clone() });
        let Some(live) = self.hub().get_json(id).await? else { return Ok(None) };
        let owner = live.annotation(names::OWNER);
        // An object that was orphaned leaves its state unmarked, for a successor that adopts.
        let may_take = self.lifecycle().adopt || live.annotation(names::KEPT_BY) == Some(self.owner_mark());
        let looks_like_state = !id.is_secret() || live["type"] == TYPE;
        if owner != Some(self.owner_mark()) && !(owner.is_none() && may_take && looks_like_state) {
            let message = "it is needed for this object's state, and is not ours. If it is from an orphaned predecessor, \
                           set spec.adopt; otherwise give this object another name";
            return Err(Error::stalled(Reason::CONFLICT, message).about(id));
        }
        self.keep_state(vec![id.clone()]).await?;
        if owner.is_some() || self.is_preview() {
            return Ok(Some(live));
        }
        let mut patch = self.mark(Side::Hub).handover();
        patch["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
        let hub = self.hub();
        let request = hub.require_resource(id).await?.patch(id, &patch_params(), &Patch::Merge(&patch))?;
        hub.call(request).await.map(Some)
    }

    pub(super) fn state_id(&self, name: &str) -> ObjectId {
        ObjectId::new("v1", "Secret", self.id().namespace(), &self.state_name(name))
    }

    pub(super) fn state_prefix(&self) -> String {
        /// Leaves room, within the 253 characters of a name, for the kind and the state's name.
        const LONGEST: usize = 160;
        let (name, kind) = (self.id().name(), self.id().kind().to_lowercase());
        match name.get(..LONGEST) {
            None => format!("{name}.{kind}."),
            Some(start) => format!("{start}{}.{kind}.", checksum(&json!(name))),
        }
    }
}

pub(super) fn unreadable(secret: &ObjectId) -> Error {
    let message = "it is damaged, or from a newer release. Upgrade this controller. Deleting the Secret starts \
         afresh, and destroys the keys or progress in it";
    Error::stalled(Reason::UNREADABLE_STATE, message).about(secret)
}
