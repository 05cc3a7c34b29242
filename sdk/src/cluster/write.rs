//! Create-or-update of single objects, outside any inventory.

use std::time::Duration;

use serde_json::{Value, json};

use super::{
    Cluster,
    call::{Call, optional},
};
use crate::{Error, Object, ObjectId, Reason, Result, json::Json, runtime::backoff, secret::without_echo};

/// No stored object has this resource version, so an apply that names it can only create.
pub(crate) const NO_SUCH_REVISION: &str = "1";

/// Apart from the engine's, so that these helpers never remove a field that the engine applied.
const FIELD_MANAGER: &str = "fitout-direct";

/// The tries at a read and a write that depends on it.
#[derive(Default)]
pub(crate) struct Attempts(u32);

impl Attempts {
    /// Another writer came first. Pauses before the next try, or gives up.
    pub(crate) async fn lost(&mut self) -> Result<()> {
        self.0 += 1;
        if self.0 == 10 {
            return Err(Error::retry(Reason::CONTESTED, "another writer came first ten times in a row"));
        }
        tokio::time::sleep(backoff::delay(self.0, Duration::from_millis(5), Duration::from_secs(1))).await;
        Ok(())
    }
}

/// What a write came to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// The object did not exist.
    Created,
    /// The object differed.
    Updated,
    /// Nothing differed, and nothing was written.
    Unchanged,
}

impl Cluster {
    /// Applies one object server-side, unless a dry run shows that nothing would change.
    ///
    /// The object gets no owner mark, and is neither watched nor pruned.
    pub async fn create_or_update(&self, object: impl Into<Object>) -> Result<Change> {
        let mut object = object.into();
        object.normalize()?;
        let id = object.id();
        self.check_reach(&id)?;
        self.conceal(&object.body);
        let written = async {
            let path = self.require_resource(&id).await?.path(&id);
            let apply = Call::apply(&path, &object.body).query("fieldManager", FIELD_MANAGER).force();
            let live = optional(self.call(Call::get(&path)).await)?;
            if let Some(live) = &live
                && content(self.call(apply.clone().dry_run()).await?) == content(live.clone())
            {
                return Ok(Change::Unchanged);
            }
            self.call(apply).await?;
            Ok(if live.is_some() { Change::Updated } else { Change::Created })
        };
        written.await.map_err(|error| self.explain(error, object.is_sensitive()).about(&id))
    }

    /// Reads an object that is shared with others, lets `edit` change it, and writes it back if it differs.
    ///
    /// `edit` gets `None` for a missing object, and may put one there to have it created. It runs again on a fresh
    /// read whenever another writer came first. The object is watched like any input.
    pub async fn modify(
        &self,
        id: &ObjectId,
        mut edit: impl FnMut(&mut Option<Value>) -> Result<()> + Send,
    ) -> Result<Change> {
        self.check_reach(id)?;
        let resource = self.require_resource(id).await.map_err(|error| error.about(id))?;
        self.follow(&resource, &id.namespace, &id.name, "").await?;
        let explain = |error| self.explain(error, id.is_secret()).about(id);
        let mut attempts = Attempts::default();
        loop {
            let before = optional(self.call(Call::get(resource.path(id))).await).map_err(explain)?;
            let mut after = before.clone();
            edit(&mut after)?;
            before.iter().chain(&after).for_each(|object| self.conceal(object));
            let (call, change) = match (&before, &after) {
                _ if before == after => return Ok(Change::Unchanged),
                (None, Some(after)) => (Call::create(resource.collection(&id.namespace), after), Change::Created),
                (Some(before), Some(after)) => {
                    let guard = json!({"op": "replace", "path": "/metadata/resourceVersion",
                        "value": before["metadata"]["resourceVersion"]});
                    // Whole top-level fields: finer steps could fail on a changed object before the guard is checked.
                    let mut patch = vec![guard];
                    let keys = before.entries().chain(after.entries().filter(|(key, _)| before.get(key).is_none()));
                    for key in keys.map(|(key, _)| key).filter(|key| before[key] != after[key]) {
                        patch.insert(0, json!({"op": "add", "path": format!("/{key}"), "value": after[key]}));
                    }
                    (Call::json_patch(resource.path(id), &patch.into()), Change::Updated)
                }
                (_, None) => return Err(Error::stalled(Reason::INTERNAL_ERROR, "modify cannot delete").about(id)),
            };
            match self.call(call.query("fieldManager", FIELD_MANAGER)).await {
                Err(error) if error.code() == Some(409) || (error.code() == Some(404) && before.is_some()) => {
                    attempts.lost().await.map_err(|error| error.about(id))?;
                }
                written => return written.map(|_| change).map_err(explain),
            }
        }
    }

    /// Deletes an object exactly as it was read. One that is gone is no error; one that has changed meanwhile gives an
    /// error that has the reconcile start over.
    pub async fn delete(&self, object: &Value) -> Result<()> {
        let id = ObjectId::in_json(object);
        self.check_reach(&id)?;
        let path = self.require_resource(&id).await?.path(&id);
        let (uid, revision) = (object["metadata"]["uid"].text(), object["metadata"]["resourceVersion"].text());
        match optional(self.call(Call::delete(path, uid, revision)).await) {
            Err(error) if error.code() == Some(409) => Err(Error::superseded().about(&id)),
            deleted => deleted.map(drop).map_err(|error| error.about(&id)),
        }
    }

    /// An API server's error about an object, without the secrets that it may quote.
    pub(crate) fn explain(&self, error: Error, sensitive: bool) -> Error {
        /// Past this, a message is quoting a whole spec, which buries the cause.
        const LONG: usize = 400;
        if error.code().is_none() {
            return error;
        }
        let scrubber = self.reads.scrubber.lock();
        error.map_message(|text| {
            scrubber.scrub(&if sensitive || text.len() > LONG { without_echo(text) } else { text.into() })
        })
    }
}

/// An object without its status and the server's bookkeeping.
pub(crate) fn content(mut object: Value) -> Value {
    object.map_mut().remove("status");
    let noise = ["managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"];
    object["metadata"].map_mut().retain(|key, _| !noise.contains(&key.as_str()));
    object
}
