//! What runs now may have come from a Secret that the previewed change edits, or no longer names.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::{
    apply::engine::Changed,
    cluster::handle::Cluster,
    model::{
        json::Json,
        manifest::Manifests,
        mentions::mentioned_inputs,
        object::ObjectId,
        secret::{Scrubber, SecretData, SecretValue},
    },
};

#[derive(Default)]
pub(super) struct FormerSecrets {
    pub(super) scrubber: Scrubber,
    /// The kind and name of each object whose manifest was in one.
    objects: HashSet<(String, String)>,
    /// One cannot be read, so any live value may be from it.
    is_unknown: bool,
}

impl FormerSecrets {
    /// `live` and `wanted` are the owner before and after. `hub` has no stand-ins.
    pub(super) async fn find(hub: &Cluster, live: &Value, wanted: &Value, inputs: &HashMap<ObjectId, Value>) -> Self {
        let (mut former, staying) = (Self::default(), mentioned_inputs(wanted));
        for id in mentioned_inputs(live).iter().filter(|id| id.is_secret()) {
            let edited = inputs.get(id);
            if edited.is_none() && staying.contains(id) {
                continue;
            }
            match hub.get_json(id).await {
                Ok(Some(secret)) if edited.is_some_and(|it| it["data"] == secret["data"]) && staying.contains(id) => {}
                Ok(Some(secret)) => SecretData::of(&secret).iter().for_each(|(key, value)| former.add(key, value)),
                Ok(None) | Err(_) => former.is_unknown = true,
            }
        }
        former
    }

    /// Whether all of the object's values have to be masked.
    pub(super) fn may_have_made(&self, Changed { entry, versions }: &Changed) -> bool {
        let name = (entry.id.kind.clone(), entry.id.name.clone());
        versions.before.is_some() && (self.is_unknown || self.objects.contains(&name))
    }

    fn add(&mut self, key: &str, value: &SecretValue) {
        self.scrubber.conceal(value);
        let mut manifests = Manifests::default();
        if manifests.read(key, value.expose()).is_ok() {
            let ids = manifests.into_objects().into_iter().map(|object| object.id());
            self.objects.extend(ids.map(|id| (id.kind, id.name)));
            return;
        }
        // A chart copies single values out of a file of values.
        for (_, document) in Manifests::documents_of(key, value.expose()).unwrap_or_default() {
            self.conceal_strings(&document);
        }
    }

    fn conceal_strings(&mut self, value: &Value) {
        if let Value::String(text) = value {
            self.scrubber.conceal(&SecretValue::new(text.as_str()));
        }
        let members = value.entries().map(|(_, member)| member);
        value.items().iter().chain(members).for_each(|inner| self.conceal_strings(inner));
    }
}
