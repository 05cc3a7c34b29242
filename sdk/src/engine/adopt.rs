//! Takes over the fields of whoever applied an object before, so that what we do not set is removed.

use serde_json::{Value, json};

use crate::{json::Json, names};

/// Tools that hold a whole manifest. Other managers are controllers, or people changing single fields.
const APPLIERS: [&str; 9] = [
    names::FIELD_MANAGER,
    "kubectl",
    "kubectl-create",
    "kubectl-client-side-apply",
    "before-first-apply",
    "helm",
    "helm-controller",
    "kustomize-controller",
    "argocd-controller",
];

/// The object's `managedFields`, with the entries of its previous appliers made ours.
pub(super) fn inherit(live: &Value, wanted: &Value) -> Value {
    let entries = live["metadata"]["managedFields"].items();
    let main = || entries.iter().filter(|entry| entry["subresource"].is_null());
    // An unknown tool gives itself away by owning the most of what we are about to set.
    let overlaps = main().map(|entry| (overlap(&entry["fieldsV1"], wanted), &entry["manager"]));
    let likeliest =
        overlaps.filter(|(count, _)| *count > 0).max_by_key(|(count, _)| *count).map(|(_, manager)| manager);
    let is_applier =
        |entry: &&Value| APPLIERS.contains(&entry["manager"].text()) || Some(&entry["manager"]) == likeliest;
    let Some(first) = main().find(is_applier) else { return entries.into() };
    let inherited: Vec<&Value> =
        main().filter(is_applier).filter(|entry| entry["apiVersion"] == first["apiVersion"]).collect();

    let mut ours = first.clone();
    ours["manager"] = json!(names::FIELD_MANAGER);
    ours["operation"] = json!("Apply");
    inherited.iter().for_each(|entry| json_patch::merge(&mut ours["fieldsV1"], &entry["fieldsV1"]));
    entries.iter().filter(|entry| !inherited.contains(entry)).cloned().chain([ours]).collect()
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
