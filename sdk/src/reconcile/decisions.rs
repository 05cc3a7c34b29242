//! What an owner's metadata keeps of its status, because backups drop that.

use std::num::NonZeroU32;

use kube::api::Patch;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{claims::Claims, context::Context};
use crate::{
    api::inventory::Inventory,
    client::request::patch_params,
    model::{
        digest::checksum,
        error::{Error, Result},
        json::Json,
        names,
    },
};

const VERSION: u32 = 1;
/// All of an object's annotations may take 256 KiB.
const MOST_JOBS: usize = 500;

/// The value of `fitout.dev/decisions`.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Decisions {
    version: u32,
    /// A copy of the object under another name has decided nothing.
    owner: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    default_image: Option<DefaultImage>,
    /// The revision of its kind's defaults.
    #[serde(skip_serializing_if = "Option::is_none")]
    defaults: Option<NonZeroU32>,
    /// An inventory of the Jobs alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    inventory: Option<Value>,
    /// The spec from which credentials are renewed while the target is frozen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) applied_spec: Option<Value>,
}

/// A restored object starts again at generation 1, so the spec is known by its checksum.
#[derive(Serialize, Deserialize)]
struct DefaultImage {
    image: String,
    spec: String,
}

impl Decisions {
    pub(super) fn jobs(&self) -> Option<Inventory> {
        Inventory::read(&json!({"inventory": self.inventory})).ok().flatten()
    }

    pub(super) fn default_image(self, spec: &Value) -> Option<String> {
        self.default_image.filter(|chosen| chosen.spec == checksum(spec)).map(|chosen| chosen.image)
    }
}

impl Context {
    /// Sets an annotation of the object itself, before its status is written: for a fact that a backup has to keep.
    pub fn annotate(&self, key: &str, value: &str) {
        self.draft.lock().metadata["annotations"][key] = json!(value);
    }

    /// The revision of its kind's defaults that the object follows: [`DEFAULTS`](crate::Component::DEFAULTS) for a new
    /// one, and for any other what that was when its spec last changed. So an upgrade changes nothing that runs.
    pub fn defaults(&self) -> u32 {
        let decisions = self.decisions();
        let recorded = decisions.defaults.map_or(0, NonZeroU32::get);
        // A restore may drop the finalizer.
        let is_new = self.is_first() && decisions.owner.is_empty();
        if is_new || self.has_new_spec { recorded.max(self.kind().defaults) } else { recorded }
    }

    /// Before the finalizer or status is written, since afterwards nothing shows that the object or its spec is new.
    pub(super) async fn record_defaults(&self) -> Result<()> {
        if NonZeroU32::new(self.defaults()) == self.decisions().defaults {
            return Ok(());
        }
        if !self.is_first() {
            return self.write_metadata().await;
        }
        // It goes in one write with the finalizer.
        self.decisions_from(&Value::Null).iter().for_each(|decisions| self.annotate(names::DECISIONS, decisions));
        Ok(())
    }

    pub(super) fn decisions(&self) -> Decisions {
        let stored = self.annotation(names::DECISIONS).and_then(|text| serde_json::from_str::<Decisions>(text).ok());
        stored.filter(|it| it.version == VERSION && it.owner == self.owner_mark()).unwrap_or_default()
    }

    /// Writes the labels and annotations that follow from the status about to be written, if they differ.
    pub(super) async fn write_metadata(&self) -> Result<()> {
        let (mut wanted, status, annotated) = {
            let draft = self.draft.lock();
            (draft.metadata.clone(), draft.status.clone(), draft.annotated.clone())
        };
        let has_claims = !Claims::from_parts(&self.object, &status).is_empty() && self.kind().rbac.may_delete_any();
        wanted["labels"][names::WAITS] = json!(has_claims.then(|| self.hub_name()));
        wanted["annotations"][names::DECISIONS] = json!(self.decisions_from(&status));
        let mut patch = Value::Null;
        for (map, entries) in wanted.entries() {
            let stored = |key: &str| annotated.get(key).unwrap_or(&self.object["metadata"][map][key]);
            for (key, value) in entries.entries().filter(|(key, value)| stored(key) != *value) {
                patch["metadata"][map][key] = value.clone();
            }
        }
        if patch.is_null() {
            return Ok(());
        }
        patch["metadata"]["uid"] = self.object["metadata"]["uid"].clone();
        let request = self.kind().resource.patch(self.id(), &patch_params(), &Patch::Merge(&patch))?;
        match self.env.hub.transport.call(request, None).await {
            Ok(written) if written["status"] == self.draft.lock().stored.1 => self.take_in(written),
            Ok(written) => self.learn(written),
            Err(error) if matches!(error.code(), Some(404 | 409)) => return Err(Error::superseded()),
            Err(error) => return Err(error.about("cannot write its annotations")),
        }
        Ok(())
    }

    /// What a status that is still lost does not say stays as it was.
    pub(super) fn decisions_from(&self, status: &Value) -> Option<String> {
        let mut decisions = Decisions { version: VERSION, owner: self.owner_mark().into(), ..self.decisions() };
        decisions.defaults = NonZeroU32::new(self.defaults());
        let chosen = &status["defaultImage"];
        if chosen["generation"] == self.object["metadata"]["generation"] {
            decisions.default_image =
                Some(DefaultImage { image: chosen["image"].text().into(), spec: checksum(&self.object["spec"]) });
        }
        if let Ok(Some(inventory)) = Inventory::read(status) {
            let mut jobs = inventory.jobs();
            jobs.records = jobs.records.into_iter().take(MOST_JOBS).collect();
            decisions.inventory = (!(jobs.records.is_empty() && jobs.finished_jobs.is_empty())).then(|| jobs.write());
        }
        decisions.applied_spec = self.draft.lock().applied_spec.clone().unwrap_or(decisions.applied_spec);
        (decisions.default_image.is_some()
            || decisions.defaults.is_some()
            || decisions.inventory.is_some()
            || decisions.applied_spec.is_some())
        .then(|| json!(decisions).to_string())
    }
}
