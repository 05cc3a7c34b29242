//! Takes over the fields of whoever applied an object before, so that what we do not set is removed.

use serde_json::{Value, json};

use super::managed_fields::{entries, is_ours, select, selects};
use crate::model::{json::Json, names};

const HELM: &str = "helm";

/// Tools that hold a whole manifest. Other managers are controllers, or people changing single fields.
const APPLIERS: [&str; 8] = [
    names::FIELD_MANAGER,
    "kubectl",
    "kubectl-create",
    "kubectl-client-side-apply",
    HELM,
    "helm-controller",
    "kustomize-controller",
    "argocd-controller",
];

/// The server's name for all who wrote before fields were tracked, controllers included. So it is no applier.
const UNTRACKED: &str = "before-first-apply";

/// The entries of `managedFields` that adoption makes ours.
pub(super) struct PreviousAppliers<'a> {
    entries: Vec<&'a Value>,
    wanted: &'a Value,
}

impl<'a> PreviousAppliers<'a> {
    pub(super) fn of(live: &'a Value, wanted: &'a Value) -> Self {
        let main =
            || entries(live).iter().filter(|entry| entry["subresource"].is_null() && entry["manager"] != UNTRACKED);
        // An unknown tool gives itself away by owning the most of what we are about to set.
        let overlaps = main().map(|entry| (overlap(&entry["fieldsV1"], wanted), &entry["manager"]));
        let likeliest =
            overlaps.filter(|(count, _)| *count > 0).max_by_key(|(count, _)| *count).map(|(_, manager)| manager);
        let is_applier =
            |entry: &&Value| APPLIERS.contains(&entry["manager"].text()) || Some(&entry["manager"]) == likeliest;
        let api_version = main().find(is_applier).map(|first| &first["apiVersion"]);
        let entries = main().filter(is_applier).filter(|entry| Some(&entry["apiVersion"]) == api_version).collect();
        Self { entries, wanted }
    }

    /// The object's `managedFields` with these entries folded into ours. `None` if that changes nothing.
    pub(super) fn handed_to_us(&self, live: &Value) -> Option<Value> {
        let mut handed = Vec::from_iter(entries(live).iter().filter(|entry| !self.entries.contains(entry)).cloned());
        for untracked in handed.iter_mut().filter(|entry| entry["manager"] == UNTRACKED) {
            remove_named(&mut untracked["fieldsV1"], self.wanted);
        }
        if let Some(first) = self.entries.first() {
            let mut ours = Value::clone(first);
            ours["manager"] = json!(names::FIELD_MANAGER);
            ours["operation"] = json!("Apply");
            ours["fieldsV1"] = self.fields();
            handed.push(ours);
        }
        let is_same = handed.len() == entries(live).len() && handed.iter().all(|entry| entries(live).contains(entry));
        (!is_same).then(|| handed.into())
    }

    /// Takes an object as our apply left it, and removes what the server would have, had those entries been ours.
    pub(super) fn without_their_fields(&self, mut applied: Value) -> Value {
        let entries = applied["metadata"].map_mut().remove("managedFields").unwrap_or_default();
        let is_theirs = |entry: &Value| {
            self.entries
                .iter()
                .any(|theirs| ["manager", "operation", "subresource"].iter().all(|key| theirs[key] == entry[key]))
        };
        let remaining = entries.items().iter().filter(|entry| is_ours(entry) || !is_theirs(entry));
        remove_unowned(&mut applied, &self.fields(), &Vec::from_iter(remaining.map(|entry| &entry["fieldsV1"])));
        applied
    }

    fn fields(&self) -> Value {
        let mut fields = json!({});
        self.entries.iter().for_each(|entry| json_patch::merge(&mut fields, &entry["fieldsV1"]));
        // A finalizer is a controller's, also ours on a fitout object. The apply must not remove it.
        if let Some(metadata) = fields.get_mut("f:metadata") {
            metadata.map_mut().remove("f:finalizers");
        }
        fields
    }
}

/// For an object of a Helm release, its `managedFields` with ours folded into Helm's.
///
/// Helm does not force its upgrades, so each field that we still held would fail one, and none could be removed.
pub(super) fn handed_to_helm(live: &Value) -> Option<Value> {
    live["metadata"]["annotations"]["meta.helm.sh/release-name"].as_str()?;
    let mut handed = entries(live).iter().find(|entry| is_ours(entry))?.clone();
    handed["manager"] = json!(HELM);
    let is_helms = |entry: &&Value| ["manager", "operation", "subresource"].iter().all(|key| entry[key] == handed[key]);
    let (helms, others): (Vec<_>, Vec<_>) = entries(live).iter().filter(|entry| !is_ours(entry)).partition(is_helms);
    helms.iter().for_each(|entry| json_patch::merge(&mut handed["fieldsV1"], &entry["fieldsV1"]));
    Some(others.into_iter().cloned().chain([handed]).collect())
}

/// Takes what `wanted` names out of a set of managed fields, so that it can be removed once it leaves the manifest.
fn remove_named(fields: &mut Value, wanted: &Value) {
    fields.map_mut().retain(|element, inner| {
        let Some(named) = select(wanted, element) else { return true };
        remove_named(inner, named);
        element.starts_with("f:") && inner.entries().any(|(element, _)| element != ".")
    });
}

/// Removes the members of `value` that `dropped` names and that none of `owned` does. All are in the format FieldsV1.
fn remove_unowned(value: &mut Value, dropped: &Value, owned: &[&Value]) {
    for (path, inner) in dropped.entries() {
        let owned: Vec<&Value> = owned.iter().filter_map(|fields| fields.get(path)).collect();
        let is_still_owned = |member: &mut Value| {
            remove_unowned(member, inner, &owned);
            !owned.is_empty()
        };
        match (path.split_once(':'), &mut *value) {
            (Some(("f", name)), Value::Object(map)) => {
                map.retain(|key, member| key != name || is_still_owned(member));
            }
            (_, Value::Array(items)) => items.retain_mut(|item| !selects(path, item) || is_still_owned(item)),
            _ => {}
        }
    }
}

/// How many of the fields in `wanted` a set of managed fields names, not counting the bare maps of `metadata`.
fn overlap(fields: &Value, wanted: &Value) -> usize {
    let count = |(key, inner): (&String, &Value)| {
        let name = key.strip_prefix("f:")?;
        let own = usize::from(!matches!(name, "metadata" | "labels" | "annotations" | "spec"));
        Some(own + overlap(inner, wanted.get(name)?))
    };
    fields.entries().filter_map(count).sum()
}
