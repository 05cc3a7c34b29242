//! Validates a whole set before anything is written.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use serde_json::json;

use super::{
    desired::{Desired, DesiredObject, LazySpec},
    engine::{Engine, Owner},
    left_fields::{self, FieldPath},
    nulls,
};
use crate::{
    api::inventory::{Inventory, InventoryKey, Record, Side},
    client::resource::Resource,
    cluster::{handle::Cluster, kinds::unknown_kind},
    model::{
        digest::Digest,
        error::{Error, Result},
        json::Json,
        names,
        object::{Object, ObjectId},
        reason::Reason,
    },
};

pub(super) struct ValidObject {
    pub(super) key: InventoryKey,
    pub(super) step: u16,
    /// With its namespace settled and its mark on.
    pub(super) object: Object,
    /// With it, the object lacks its spec.
    spec: Option<LazySpec>,
    pub(super) rendering: Digest,
    pub(super) left_fields: Vec<FieldPath>,
    /// `None` until the CRD in the same set is served.
    pub(super) resource: Option<Arc<Resource>>,
}

#[derive(Default)]
pub(super) struct ValidSet {
    pub(super) objects: Vec<ValidObject>,
    /// Each with the reason why it cannot be rendered yet.
    pub(super) pending: BTreeMap<InventoryKey, String>,
    /// Optional objects whose kind is not served, and so whose scope is not known.
    skipped: Vec<InventoryKey>,
    pub(super) held_step: Option<u16>,
    pub(super) is_guarded: bool,
    knows_its_state: bool,
    pub(super) doubts: Vec<String>,
    pub(super) empty_inputs: Vec<String>,
    pub(super) released: Vec<ObjectId>,
    /// The controller's own.
    pub(super) problems: Vec<Error>,
}

impl Engine<'_> {
    pub(super) async fn validate(&self, mut desired: Desired) -> Result<ValidSet> {
        let faults = desired.objects.iter_mut().filter_map(|desired| desired.object.normalize().err());
        Error::gravest(faults).map_or(Ok(()), Err)?;
        left_fields::check(&self.owner.ignore_fields)?;
        conceal_secrets(self.cluster(Side::Hub).await?, &desired);
        // Even an empty set is not ready on a cluster that is not there.
        self.cluster(self.owner.real_side(Side::Target)).await?;

        std::mem::take(&mut desired.notes).into_iter().for_each(|note| self.note(note));
        let defined = self.defined_kinds(&desired);
        let mut set = ValidSet {
            held_step: desired.held_step,
            is_guarded: desired.is_guarded,
            knows_its_state: desired.knows_its_state,
            doubts: desired.doubts,
            empty_inputs: desired.empty_inputs,
            released: desired.released,
            problems: desired.problems,
            ..ValidSet::default()
        };
        let (mut faults, mut positions, mut resources) = (Vec::new(), HashMap::new(), HashMap::new());
        for DesiredObject { side: asked_side, step, mut object, spec } in desired.objects {
            let (side, mut id) = (self.owner.real_side(asked_side), object.id());
            if let Some(refusal) =
                self.owner.manifests_refused.as_ref().filter(|_| side == Side::Hub && object.is_manifest)
            {
                return Err(refusal.clone());
            }
            let cluster = self.cluster(side).await?;
            let kind = (side, id.api_version.clone(), id.kind.clone());
            let resource = match resources.get(&kind) {
                Some(known) => Option::clone(known),
                None => resources.entry(kind.clone()).or_insert(cluster.resource(&id).await?).clone(),
            };
            let Some(namespaced) = resource.as_ref().map(|known| known.namespaced).or(defined.get(&kind).copied())
            else {
                if object.has_flag(names::WHERE_SERVED) {
                    self.note(format!("{id} is skipped until the cluster serves {} at {}", id.kind, id.api_version));
                    set.skipped.push(InventoryKey { side, id });
                } else {
                    faults.push(unknown_kind(&id).about(object.title()));
                }
                continue;
            };
            if !namespaced {
                id.namespace.clear();
                object.body["metadata"].map_mut().remove("namespace");
            } else if id.namespace.is_empty() {
                let chosen = desired.namespace.as_deref().filter(|_| asked_side == Side::Target);
                id.namespace = chosen.unwrap_or(self.owner.id.namespace()).into();
                object.body["metadata"]["namespace"] = json!(id.namespace);
            }
            faults.extend(cluster.check_reach(&id).err());
            let key = InventoryKey { side, id };
            if let Some(first) = positions.insert(key.clone(), set.objects.len()) {
                let message = format!("it is also given as {}. Remove one", set.objects[first].object.title());
                faults.push(Error::stalled(Reason::INVALID_MANIFEST, message).about(object.title()));
            }
            if let Some(LazySpec(make)) = &spec {
                object.body["spec"] = make();
            }
            let ignored = left_fields::ignored(&self.owner.ignore_fields, &key.id, &object.body);
            // A field that is no longer ignored has to be applied again, but a Job must not run again for that.
            let counted = (!ignored.is_empty() && !key.id.is_job()).then(|| json!(ignored));
            // The digest is of the manifest as written, so how it is sent can change without a write to every object.
            let rendering = Digest::of([&object.body].into_iter().chain(&counted));
            if object.is_manifest {
                nulls::resolve(&key.id, &mut object.body);
            }
            let left_fields = left_fields::of(&key.id, &object.body, &ignored);
            self.owner.mark(side).stamp(&mut object.body, Some(rendering));
            if spec.is_some() {
                object.body.map_mut().remove("spec");
            }
            set.objects.push(ValidObject { key, step, object, spec, rendering, left_fields, resource });
        }
        Error::gravest(faults).map_or(Ok(()), Err)?;
        for (index, rule) in self.owner.ignore_fields.iter().enumerate() {
            let selects = |it: &ValidObject| rule.target.matches(&it.key.id, &it.object.body["metadata"]["labels"]);
            if !set.objects.iter().any(selects) {
                self.note(format!("spec.ignoreFields[{index}] selects no object. Check its spelling and case"));
            }
        }

        for (InventoryKey { side, id }, because) in desired.pending {
            set.pending.insert(InventoryKey { side: self.owner.real_side(side), id }, because);
        }
        Ok(set)
    }

    /// Whether each kind that a CRD in the set defines is namespaced.
    fn defined_kinds(&self, desired: &Desired) -> BTreeMap<(Side, String, String), bool> {
        let mut defined = BTreeMap::new();
        for crd in desired.objects.iter().filter(|desired| desired.object.id().is_crd()) {
            let spec = &crd.object.body["spec"];
            for version in spec["versions"].items().iter().filter(|version| version["served"] == true) {
                let api_version = format!("{}/{}", spec["group"].text(), version["name"].text());
                let kind = (self.owner.real_side(crd.side), api_version, spec["names"]["kind"].text().to_owned());
                defined.insert(kind, spec["scope"] == "Namespaced");
            }
        }
        defined
    }
}

impl ValidSet {
    /// The recorded objects that are no longer wanted.
    pub(super) fn stale(&self, owner: &Owner, inventory: &Inventory) -> Vec<InventoryKey> {
        let wanted: HashSet<&InventoryKey> =
            self.objects.iter().map(|object| &object.key).chain(self.pending.keys()).collect();
        let is_skipped = |key: &InventoryKey| {
            self.skipped.iter().any(|InventoryKey { side, id }| {
                *side == key.side && key.id.is(id.group(), &id.kind) && id.name == key.id.name
            })
        };
        // While inputs are missing, state that was not asked for may merely not have been reached.
        let lacks_inputs = !(self.knows_its_state || (self.problems.is_empty() && self.pending.is_empty()));
        let is_needed = |key, record| record == Record::State && (lacks_inputs || owner.used_state.contains(key));
        let records = inventory.records.iter();
        let stale =
            records.filter(|(key, record)| !(wanted.contains(key) || is_skipped(key) || is_needed(*key, **record)));
        stale.map(|(key, _)| key.clone()).collect()
    }

    /// Whether deleting this Namespace or CRD would take a wanted object with it.
    pub(super) fn depends_on(&self, InventoryKey { side, id }: &InventoryKey) -> bool {
        let mut objects = self.objects.iter().filter(|object| object.key.side == *side);
        (id.is_namespace() && objects.any(|object| object.key.id.namespace == id.name))
            || (id.is_crd() && objects.any(|object| object.is_defined_by(id)))
    }
}

impl ValidObject {
    /// A copy with its spec, if it is held without.
    pub(super) fn completed(&self) -> Option<Box<Self>> {
        let Self { key, step, object, spec, rendering, left_fields, resource } = self;
        let (LazySpec(make), mut object) = (spec.as_ref()?, object.clone());
        object.body["spec"] = make();
        let (key, left_fields, resource) = (key.clone(), left_fields.clone(), resource.clone());
        Some(Box::new(Self { key, step: *step, object, spec: None, rendering: *rendering, left_fields, resource }))
    }

    pub(super) fn is_defined_by(&self, crd: &ObjectId) -> bool {
        self.resource
            .as_ref()
            .is_some_and(|resource| crd.name == format!("{}.{}", resource.api.plural, resource.api.group))
    }
}

fn conceal_secrets(hub: &Cluster, desired: &Desired) {
    hub.reads.scrubber.lock().conceal_secrets_among(desired.objects.iter().map(|desired| &desired.object.body));
}
