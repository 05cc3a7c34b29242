//! The writes that bring an object to its rendering.

use serde_json::{Value, json};

use super::{
    adopt::PreviousAppliers,
    cache::LiveObject,
    change_set::{Action, ChangeSetEntry},
    decide::{Adoption, Cause},
    engine::Mode,
    execute::{Execution, Knowledge, Outcome},
    kind_client::Returned,
    left_fields::{Carry, leave},
    nulls,
    refusal::conflicts,
    repair::Repair,
};
use crate::{
    api::inventory::Record,
    client::request::patch_params,
    cluster::write::{NO_SUCH_RESOURCE_VERSION, changed_fields},
    model::{diff::content, error::Result, json::Json, keep, names},
    telemetry::logs::traceparent,
};

impl Execution<'_> {
    pub(super) async fn create(&self, cause: Cause, known: &Knowledge) -> Result<Outcome> {
        // Whoever deleted it may have deleted its owner just before, even if an earlier write found that still there.
        if cause == Cause::Drift {
            self.engine.host.confirm_owner().await?;
        }
        let mut entry = self.engine.entry(Action::Create, &self.item.key, None);
        let created = match self.client.apply(self.id(), &self.body(known, None), patch_params().force()).await {
            Err(error) if self.engine.mode == Mode::Preview && error.code() == Some(404) => {
                entry.reason = Some("not checked by the server: it needs something that does not exist yet".into());
                self.as_rendered()
            }
            created => created?,
        };
        if cause == Cause::Drift {
            self.undid(&mut entry, "it was deleted".into());
        }
        self.engine.report(entry, || self.versions(self.item.object.body.clone()));
        let outcome = self.settle(&created.live).await;
        self.client.assume(self.id(), created.object);
        Ok(outcome)
    }

    /// Records the fields that an apply would leave us with, for the next decision to compare.
    pub(super) async fn verify(&self, live: &LiveObject, known: &Knowledge) -> Result<()> {
        let mut body = self.body(known, Some((live, known.object())));
        if live.state.hub_id.is_none() {
            body["metadata"]["annotations"].map_mut().remove(names::APPLIED_BY_HUB);
        }
        let trial = self.client.try_apply(self.id(), &body, patch_params().force()).await?;
        self.set_record(trial.live.record(self.id()));
        Ok(())
    }

    pub(super) async fn update(&self, live: &LiveObject, cause: Cause, known: &Knowledge) -> Result<Outcome> {
        let body = self.body(known, Some((live, known.object())));
        let (updated, conflict) = match &known.repair {
            Some(repair) => (self.carry_out(repair, live, known).await?, None),
            // Without force, the server names the other writer and the fields.
            None => match self.client.apply(self.id(), &body, patch_params()).await {
                Ok(updated) => (updated, None),
                Err(error) => {
                    let conflict = conflicts(&error).ok_or(error)?;
                    (self.client.apply(self.id(), &body, patch_params().force()).await?, Some(conflict))
                }
            },
        };
        let updated = self.stop_sharing(updated).await?;
        // Another writer has taken a field that is left to it. Only our record of that changes.
        let has_yielded = cause == Cause::Drift
            && !self.item.left_fields.is_empty()
            && content(known.object()) == content(&updated.object);
        if cause == Cause::Bookkeeping || has_yielded {
            return Ok(self.settle(&updated.live).await);
        }
        // A dry run does not move the resource version.
        let has_changed = match self.client.read_before(self.id()) {
            Some(before) => {
                content(&before) != content(&updated.object) || updated.live.state.fields != live.state.fields
            }
            None => updated.live.resource_version != live.resource_version,
        };
        let was_tampered = self.record().fields().is_some_and(|fields| fields != live.state.fields);
        // An object that had no hub ID changes by getting one, which is no sign of drift.
        let is_newly_marked = updated.live.state.hub_id != live.state.hub_id && !was_tampered;
        let mut entry = self.engine.entry(Action::Update, &self.item.key, None);
        match conflict {
            Some(conflict) if cause == Cause::Drift || was_tampered => self.undid(&mut entry, conflict),
            None if cause == Cause::Drift && has_changed && !is_newly_marked => {
                self.undid(&mut entry, "a field was removed or replaced".into())
            }
            _ => self.engine.progress.lock().contention.record(&self.item.key, self.item.rendering, None),
        }
        if has_changed {
            self.engine.report(entry, || self.versions(updated.object));
        }
        Ok(self.settle(&updated.live).await)
    }

    pub(super) async fn adopt(&self, adoption: Adoption, live: &LiveObject, known: &Knowledge) -> Result<Outcome> {
        let object = known.object();
        let appliers = PreviousAppliers::of(object, &self.item.object.body);
        let adopted = match (adoption, &known.repair, appliers.handed_to_us(object)) {
            (Adoption::MarkOnly, ..) => self.mark_only(live).await?,
            (_, Some(repair), _) => self.carry_out(repair, live, known).await?,
            (Adoption::OwnFields, ..) | (Adoption::Whole, _, None) => self.force(known, live, object).await?,
            // Two dry runs cannot build on each other, so the fields that the second would remove are worked out here.
            (Adoption::Whole, _, Some(_)) if self.engine.mode == Mode::Preview => {
                let after = appliers.without_their_fields(self.force(known, live, object).await?.object);
                let after = leave(&after, object, &self.item.left_fields, Carry::All);
                self.client.patch(self.id(), patch_params(), &changed_fields(object, &after)).await?
            }
            (Adoption::Whole, _, Some(managed_fields)) => self.apply_owning(&managed_fields, live, known).await?,
        };
        let adopted = match adopted.live.state.kept_by {
            Some(_) if self.engine.mode == Mode::Apply => {
                self.client
                    .merge(self.id(), &adopted.live, json!({"metadata": {"annotations": {names::KEPT_BY: null}}}))
                    .await?
            }
            _ => adopted,
        };
        let adopted = if adoption == Adoption::MarkOnly { adopted } else { self.stop_sharing(adopted).await? };
        Ok(self.finish(Action::Adopt, adopted).await)
    }

    pub(super) async fn recreate(&self, live: &LiveObject, known: &Knowledge) -> Result<Outcome> {
        self.client.delete(self.id(), live).await?;
        self.set_record(Record::Wanted);
        let entry = self.engine.entry(Action::Recreate, &self.item.key, Some("an immutable field changed".into()));
        self.engine.report(entry, || self.versions(self.item.object.body.clone()));
        let created = match self.engine.mode {
            Mode::Apply => self.client.apply(self.id(), &self.body(known, None), patch_params().force()).await?,
            Mode::Preview => self.as_rendered(),
        };
        Ok(self.settle(&created.live).await)
    }

    pub(super) async fn mark_only(&self, live: &LiveObject) -> Result<Returned> {
        let mut patch = json!({});
        self.client.mark.stamp(&mut patch, live.state.rendering);
        if keep::marked(&self.item.object.body) == Some(true) {
            patch["metadata"]["annotations"][names::KEEP] = json!("true");
        }
        self.client.merge(self.id(), live, patch).await
    }

    async fn carry_out(&self, repair: &Repair, live: &LiveObject, known: &Knowledge) -> Result<Returned> {
        match self.engine.mode {
            Mode::Apply => self.apply_owning(&repair.managed_fields, live, known).await,
            Mode::Preview => Ok(repair.result.clone()),
        }
    }

    /// Replaces `managedFields`, and then applies.
    async fn apply_owning(&self, managed_fields: &Value, live: &LiveObject, known: &Knowledge) -> Result<Returned> {
        let patch = json!({"metadata": {"managedFields": managed_fields}});
        let Returned { live, object } = self.client.merge(self.id(), live, patch).await?;
        self.force(known, &live, &object).await
    }

    async fn force(&self, known: &Knowledge, live: &LiveObject, object: &Value) -> Result<Returned> {
        self.client.apply(self.id(), &self.body(known, Some((live, object))), patch_params().force()).await
    }

    /// The object to apply. An update carries a `resourceVersion` precondition, and a create fails if the object exists.
    pub(super) fn body(&self, known: &Knowledge, onto: Option<(&LiveObject, &Value)>) -> Value {
        let rendered = &self.item.object.body;
        let mut body = match onto {
            Some((_, object)) => leave(rendered, object, &self.item.left_fields, Carry::WhatWeOwn),
            None => rendered.clone(),
        };
        nulls::remove_at(&mut body, &known.refused_nulls);
        let meta = &mut body["metadata"];
        meta["resourceVersion"] = json!(onto.map_or(NO_SUCH_RESOURCE_VERSION, |(live, _)| &live.resource_version));
        if let Some((live, _)) = onto {
            meta["uid"] = json!(live.uid);
        }
        if self.is_unsettled {
            meta["annotations"][names::UNSETTLED] = json!("true");
        }
        if self.client.resource.is_fitout
            && let Some(trace) = traceparent()
        {
            meta["annotations"][names::TRACEPARENT] = json!(trace);
        }
        body
    }

    /// Stands in for the server's answer where a preview cannot get one.
    fn as_rendered(&self) -> Returned {
        Returned { live: self.client.summarize(&self.item.object.body), object: self.item.object.body.clone() }
    }

    fn undid(&self, entry: &mut ChangeSetEntry, drift: String) {
        (entry.undoes_drift, entry.reason) = (true, Some(drift.clone()));
        self.engine.progress.lock().contention.record(&self.item.key, self.item.rendering, Some(drift));
    }
}
