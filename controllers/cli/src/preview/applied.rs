//! What applying a file does to its object on the hub.

use fitout_sdk::{Action, Differ, Scrubber};
use serde_json::{Value, json};

/// `fitout freeze` and `fitout suspend` set these.
const STEERED: [&str; 2] = ["freeze", "suspend"];
/// The labels that a tool adds to whatever it applies.
const TOOL_LABELS: [&str; 5] =
    [".toolkit.fluxcd.io/", "argocd.argoproj.io/", "app.kubernetes.io/", "applyset.kubernetes.io/", "fitout.dev/"];

/// A file's object, with the labels and the steering that others have set and that applying it leaves alone.
pub fn as_applied(mut object: Value, live: &Value) -> Value {
    for (key, value) in live["metadata"]["labels"].as_object().into_iter().flatten() {
        let stays =
            TOOL_LABELS.iter().any(|tool| key.contains(tool)) || !is_applied(live, &["metadata", "labels", key]);
        if stays && object["metadata"]["labels"].get(key).is_none() {
            object["metadata"]["labels"][key] = value.clone();
        }
    }
    for field in STEERED.into_iter().filter(|field| !is_applied(live, &["spec", field])) {
        if let (Some(spec), Some(value)) = (object["spec"].as_object_mut(), live["spec"].get(field)) {
            spec.entry(field).or_insert_with(|| value.clone());
        }
    }
    object
}

/// Whether a field came with an earlier apply, and so goes when the next one lacks it.
fn is_applied(live: &Value, path: &[&str]) -> bool {
    let entries = live["metadata"]["managedFields"].as_array().into_iter().flatten();
    let mut appliers = entries.filter(|it| it["operation"] == "Apply" || it["manager"] == "kubectl-client-side-apply");
    appliers.any(|it| path.iter().fold(&it["fieldsV1"], |fields, key| &fields[format!("f:{key}")]).is_object())
}

/// How an object changes in what a controller reads of it.
pub fn change(live: Option<&Value>, stored: &Value) -> Option<(Action, String)> {
    let (before, after) = (live.map(essence), essence(stored));
    let diff = Differ::new(&Scrubber::default()).diff(before.as_ref(), Some(&after));
    (!diff.is_empty()).then_some((if live.is_some() { Action::Update } else { Action::Create }, diff))
}

fn essence(object: &Value) -> Value {
    let meta = &object["metadata"];
    let mut essence = json!({"metadata": {"namespace": meta["namespace"], "name": meta["name"]}});
    if !["Secret", "ConfigMap"].iter().any(|kind| object["kind"] == *kind) {
        essence["metadata"]["labels"] = meta.get("labels").cloned().unwrap_or_else(|| json!({}));
    }
    for key in ["apiVersion", "kind", "spec", "data", "binaryData"] {
        if !object[key].is_null() && object[key] != json!({}) {
            essence[key] = object[key].clone();
        }
    }
    essence
}
