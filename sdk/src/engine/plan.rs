//! Validates a whole set before anything is written.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use serde_json::json;

use super::{
    desired::Desired,
    inventory::{Inventory, Place, Side},
};
use crate::{
    Context, Error, Object, ObjectId, Reason, Result, SecretData,
    cluster::{discovery::Resource, kinds::unknown_kind},
    digest::Digest,
    json::Json,
    names,
};

pub(super) struct Item {
    pub(super) place: Place,
    /// With its namespace settled and its mark on.
    pub(super) object: Object,
    pub(super) rendering: Digest,
    /// `None` until the CRD in the same set is served.
    pub(super) resource: Option<Arc<Resource>>,
}

#[derive(Default)]
pub(super) struct Plan {
    pub(super) items: Vec<Item>,
    pending: BTreeSet<Place>,
    /// Optional objects whose kind is not served, and so whose scope is not known.
    skipped: Vec<Place>,
    pub(super) is_guarded: bool,
    /// The controller's own problems, then the reasons for pending objects.
    pub(super) problems: Vec<Error>,
}

impl Plan {
    pub(super) async fn make(ctx: &Context, mut desired: Desired) -> Result<Self> {
        let faults: Vec<Error> =
            desired.objects.iter_mut().filter_map(|(_, object)| object.normalize().err()).collect();
        Error::gravest(faults).map_or(Ok(()), Err)?;
        conceal_secrets(ctx, &desired);
        // Even an empty set is not ready on a cluster that is not there.
        ctx.target().await?;

        let defined = defined_kinds(ctx, &desired);
        let mut plan = Self { is_guarded: desired.is_guarded, problems: desired.problems, ..Self::default() };
        let (mut faults, mut positions, mut resources) = (Vec::new(), HashMap::new(), HashMap::new());
        for (asked_side, mut object) in desired.objects {
            let (side, mut id) = (ctx.real_side(asked_side), object.id());
            let cluster = ctx.side(side).await?;
            let kind = (side, id.api_version.clone(), id.kind.clone());
            let resource = match resources.get(&kind) {
                Some(known) => Option::clone(known),
                None => resources.entry(kind.clone()).or_insert(cluster.resource(&id).await?).clone(),
            };
            let Some(namespaced) = resource.as_ref().map(|known| known.namespaced).or(defined.get(&kind).copied())
            else {
                if object.has_flag(names::WHERE_SERVED) {
                    ctx.note(format!("{id} is skipped until the cluster serves {} at {}", id.kind, id.api_version));
                    plan.skipped.push(Place { side, id });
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
                id.namespace = chosen.unwrap_or(ctx.id().namespace()).into();
                object.body["metadata"]["namespace"] = json!(id.namespace);
            }
            faults.extend(cluster.check_reach(&id).err());
            let place = Place { side, id };
            if let Some(first) = positions.insert(place.clone(), plan.items.len()) {
                let message = format!("it is also given as {}. Remove one", plan.items[first].object.title());
                faults.push(Error::stalled(Reason::INVALID_MANIFEST, message).about(object.title()));
            }
            let rendering = Digest::of([&object.body]);
            ctx.mark(side).stamp(&mut object.body, Some(rendering));
            plan.items.push(Item { place, object, rendering, resource });
        }
        Error::gravest(faults).map_or(Ok(()), Err)?;

        for (Place { side, id }, because) in desired.pending {
            plan.problems.push(Error::waiting(Reason::PROGRESSING, format!("{id} is pending: {because}")));
            plan.pending.insert(Place { side: ctx.real_side(side), id });
        }
        Ok(plan)
    }

    /// The recorded objects that are no longer wanted.
    pub(super) fn stale(&self, ctx: &Context, inventory: &Inventory) -> Vec<Place> {
        let wanted: HashSet<&Place> = self.items.iter().map(|item| &item.place).chain(&self.pending).collect();
        let is_skipped = |place: &Place| {
            self.skipped.iter().any(|Place { side, id }| {
                *side == place.side && place.id.is(id.group(), &id.kind) && id.name == place.id.name
            })
        };
        // While inputs are missing, state that was not asked for may merely not have been reached.
        let is_needed = |place: &Place, record| {
            record == super::inventory::Record::State && (!self.problems.is_empty() || ctx.has_used_state(place))
        };
        let records = inventory.records.iter();
        let stale = records
            .filter(|(place, record)| !(wanted.contains(place) || is_skipped(place) || is_needed(place, **record)));
        stale.map(|(place, _)| place.clone()).collect()
    }

    /// Whether deleting this Namespace or CRD would take a wanted object with it.
    pub(super) fn depends_on(&self, Place { side, id }: &Place) -> bool {
        let mut items = self.items.iter().filter(|item| item.place.side == *side);
        let defines = |resource: &Resource| id.name == format!("{}.{}", resource.api.plural, resource.api.group);
        (id.is_namespace() && items.any(|item| item.place.id.namespace == id.name))
            || (id.is_crd() && items.any(|item| item.resource.as_deref().is_some_and(defines)))
    }
}

/// Whether each kind that a CRD in the set defines is namespaced.
fn defined_kinds(ctx: &Context, desired: &Desired) -> BTreeMap<(Side, String, String), bool> {
    let mut defined = BTreeMap::new();
    for (side, crd) in desired.objects.iter().filter(|(_, object)| object.id().is_crd()) {
        let spec = &crd.body["spec"];
        for version in spec["versions"].items().iter().filter(|version| version["served"] == true) {
            let api_version = format!("{}/{}", spec["group"].text(), version["name"].text());
            let kind = (ctx.real_side(*side), api_version, spec["names"]["kind"].text().to_owned());
            defined.insert(kind, spec["scope"] == "Namespaced");
        }
    }
    defined
}

/// A value that is also an object's name is no secret, and masking it would hide which object a message is about.
fn conceal_secrets(ctx: &Context, desired: &Desired) {
    let ids: Vec<ObjectId> = desired.objects.iter().map(|(_, object)| object.id()).collect();
    for (_, (_, secret)) in ids.iter().zip(&desired.objects).filter(|(id, _)| id.is_secret()) {
        let data = SecretData::of(&secret.body);
        let is_name =
            |value: &[u8]| ids.iter().any(|id| id.name.as_bytes() == value || id.namespace.as_bytes() == value);
        data.iter().filter(|(_, value)| !is_name(value.expose())).for_each(|(_, value)| ctx.conceal(value));
    }
}
