//! Writes the object's status and finalizer, and only when they differ.

use kube::api::Patch;
use serde_json::{Value, json};

use super::{context::Context, pacing::Pacing};
use crate::{
    api::inventory::Inventory,
    client::{
        request::{optional, patch_params},
        resource::{Detail, replace_fields},
    },
    cluster::generation::spec_of,
    model::{
        error::{Error, Result},
        json::Json,
        names,
        reason::Reason,
    },
};

/// etcd takes 1.5 MiB, and the server's bookkeeping needs some of it.
const MAX_OBJECT: usize = 1400 << 10;
const MAX_MESSAGE: usize = 8_000;
const MAX_NOTES: usize = 20;

impl Context {
    /// Stores the status set so far, for a decision that must outlive a crash before it is acted on.
    ///
    /// It fails if the object has changed or gone meanwhile, also with nothing to store, so what follows is never done
    /// on a stale view.
    pub async fn save_status(&self) -> Result<()> {
        self.require_finalizer().await?;
        self.write_status(true).await?;
        match &self.reads.generation {
            Some(generation) => generation.check_once().await,
            None => Ok(()),
        }
    }

    pub(crate) async fn record_inventory(&self, inventory: &Inventory) -> Result<()> {
        self.check_size(inventory)?;
        self.require_finalizer().await?;
        self.set_inventory(inventory);
        self.set_conditions(&Err(Error::waiting(Reason::PROGRESSING, "applying")));
        self.write_status(true).await
    }

    pub(super) fn check_size(&self, inventory: &Inventory) -> Result<()> {
        /// The digest that each entry gains once it is applied.
        const GROWTH: usize = 17;
        let size = self.object.bytes().len() + inventory.write().bytes().len() + GROWTH * inventory.records.len();
        if size > MAX_OBJECT {
            let message = "with its inventory, this object would pass the limit of 1,400 KiB. Split it";
            return Err(Error::stalled(Reason::LIMIT_EXCEEDED, message));
        }
        Ok(())
    }

    /// How long the write of status is to wait, if the object's health keeps changing.
    pub(super) fn postpone_status(&self, pacing: &mut Pacing) -> Option<std::time::Duration> {
        let draft = &mut *self.draft.lock();
        drop_nulls(&mut draft.status);
        pacing.postpone(&draft.stored.1, &draft.status, std::time::Instant::now())
    }

    /// Puts the outcome of the reconcile into the status to be written. Returns the `Ready` condition.
    pub(crate) fn conclude(&self, outcome: &Result<()>) -> Value {
        let mut notes = std::mem::take(&mut self.draft.lock().notes);
        if notes.len() > MAX_NOTES {
            let more = notes.len() - (MAX_NOTES - 1);
            notes.splice(MAX_NOTES - 1.., [format!("and {more} more")]);
        }
        let notes: Vec<String> = notes.iter().map(|note| self.presentable(note, 1_000)).collect();
        self.conclude_version(outcome);
        let ready = self.set_conditions(outcome);
        let status = &mut self.draft.lock().status;
        status["notes"] = if notes.is_empty() { Value::Null } else { notes.into() };
        status["lastHandledReconcile"] = json!(self.annotation(names::RECONCILE));
        ready
    }

    pub(crate) fn ready_condition(&self) -> Value {
        find(&self.draft.lock().status, "Ready").clone()
    }

    pub(super) fn is_stored_as_ready(&self) -> bool {
        find(&self.draft.lock().stored.1, "Ready")["status"] == "True"
    }

    /// Scrubbed, and cut to a length in bytes.
    pub(crate) fn presentable(&self, text: &str, limit: usize) -> String {
        let mut text = self.scrub(text);
        if text.len() > limit {
            text.truncate(text.floor_char_boundary(limit - '…'.len_utf8()));
            text.push('…');
        }
        text
    }

    fn set_conditions(&self, outcome: &Result<()>) -> Value {
        let freeze = self.draft.lock().freeze.clone();
        let (reason, message) = match outcome {
            Ok(()) => match &freeze {
                Some(freeze) => {
                    (Reason::FROZEN, self.presentable(&format!("applied and healthy; {freeze}"), MAX_MESSAGE))
                }
                None => (Reason::READY, "applied and healthy".into()),
            },
            Err(error) => (error.reason(), self.presentable(&error.to_string(), MAX_MESSAGE)),
        };
        let [ready, reconciling, stalled] = match outcome {
            Ok(()) => ["True", "False", "False"],
            Err(_) if reason == Reason::SUSPENDED => ["Unknown", "False", "False"],
            Err(error) if error.is_stalled() => ["False", "False", "True"],
            Err(_) => ["False", "True", "False"],
        };
        let generation = &self.object["metadata"]["generation"];
        let (draft, now) = (&mut *self.draft.lock(), format!("{:.0}", jiff::Timestamp::now()));
        let condition = |(kind, state): (&str, &str)| {
            let before = find(&draft.stored.1, kind);
            json!({
                "type": kind,
                "status": state,
                "reason": reason.as_str(),
                "message": if kind == "Ready" || state == "True" { &message } else { "" },
                "observedGeneration": generation,
                "lastTransitionTime": if before["status"] == state { before["lastTransitionTime"].text() } else { &now },
            })
        };
        let conditions = [("Ready", ready), ("Reconciling", reconciling), ("Stalled", stalled)].map(condition);
        draft.status["observedGeneration"] = generation.clone();
        draft.status["conditions"] = json!(conditions);
        conditions[0].clone()
    }

    /// Never over a status that someone else wrote. With `for_this_spec`, not if the spec has moved on either.
    pub(crate) async fn write_status(&self, for_this_spec: bool) -> Result<()> {
        let (resource, id) = (&self.kind().resource, self.id());
        for _ in 0..3 {
            let (mut status, (resource_version, stored)) = {
                let draft = self.draft.lock();
                (draft.status.clone(), draft.stored.clone())
            };
            drop_nulls(&mut status);
            if status == stored || self.is_preview() {
                return Ok(());
            }
            self.env.owners.will_send(&self.key, find(&status, "Ready"));
            let patch = replace_fields(&resource_version, [("status", status)]);
            let request = resource
                .build(&id.namespace, |all| all.patch_subresource("status", &id.name, &patch_params(), &patch))?;
            match self.env.hub.transport.call(request, None).await {
                Ok(written) => {
                    self.take_in(written);
                    return Ok(());
                }
                Err(error) if !matches!(error.code(), Some(404 | 409)) => {
                    return Err(error.about("cannot write status"));
                }
                Err(_) => {}
            }
            let now = optional(self.env.hub.transport.call(resource.get(id, Detail::Whole)?, None).await)?
                .unwrap_or_default();
            let is_same_object = now["metadata"]["uid"] == self.object["metadata"]["uid"];
            if !is_same_object || now["status"] != stored || (for_this_spec && spec_of(&now) != spec_of(&self.object)) {
                self.learn(now);
                break;
            }
            self.take_in(now);
        }
        Err(Error::superseded())
    }

    pub(crate) fn has_finalizer(&self) -> bool {
        self.object["metadata"]["finalizers"].items().iter().any(|finalizer| finalizer == names::FINALIZER)
    }

    pub(crate) async fn set_finalizer(&self, present: bool) -> Result<()> {
        let others =
            self.object["metadata"]["finalizers"].items().iter().map(Json::text).filter(|f| *f != names::FINALIZER);
        let finalizers: Vec<&str> = others.chain(present.then_some(names::FINALIZER)).collect();
        // The resource version that the list above is from, even if status has been written since.
        let resource_version = &self.object["metadata"]["resourceVersion"];
        let mut patch = json!({"metadata": {"resourceVersion": resource_version, "finalizers": finalizers}});
        let annotations = self.draft.lock().metadata["annotations"].take();
        if present && !annotations.is_null() {
            patch["metadata"]["annotations"] = annotations.clone();
        }
        let (resource, id) = (&self.kind().resource, self.id());
        let request = resource.patch(id, &patch_params(), &Patch::Merge(&patch))?;
        match optional(self.env.hub.transport.call(request, None).await) {
            Ok(Some(written)) if present => {
                self.draft.lock().annotated = annotations;
                self.take_in(written);
            }
            Ok(None) if present => {
                self.learn(Value::Null);
                return Err(Error::superseded());
            }
            Ok(_) => self.learn(Value::Null),
            Err(error) if error.code() == Some(409) => {
                let now = optional(self.env.hub.transport.call(resource.get(id, Detail::Whole)?, None).await)?;
                self.learn(now.unwrap_or_default());
                return Err(Error::superseded());
            }
            Err(error) => return Err(error.about("cannot write the finalizer")),
        }
        Ok(())
    }

    /// Passes on a read of the object that shows the store to be behind; null if it is gone.
    pub(super) fn learn(&self, object: Value) {
        match object {
            Value::Null => self.env.owners.remove(&self.key, self.object["metadata"]["uid"].text()),
            object => self.env.owners.note(&self.key, object).into_iter().for_each(|delay| self.wake_after(delay)),
        }
    }

    pub(super) fn take_in(&self, object: Value) {
        self.reads.generation.iter().for_each(|generation| generation.witness(&object));
        self.draft.lock().stored = (object["metadata"]["resourceVersion"].text().into(), object["status"].clone());
        self.learn(object);
    }
}

fn find<'a>(status: &'a Value, kind: &str) -> &'a Value {
    status["conditions"].items().iter().find(|condition| condition["type"] == kind).unwrap_or(&Value::Null)
}

/// The server may drop them too, and then a status would never equal the stored one.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(map) => {
            map.retain(|_, item| !item.is_null());
            map.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
