//! The state of a world, in a form that two runs can be compared by.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::world::NS;
use crate::Request;
use crate::manifests::{items, text};

/// A cluster's name, and an object's path on it.
pub(super) type Address = (String, String);

/// Objects as their servers have them.
pub(super) type Objects = BTreeMap<Address, Value>;

/// Each object's leaves, by JSON pointer.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct State(pub(super) BTreeMap<Address, BTreeMap<String, Value>>);

/// Whether a request to a cluster is a write that counts: Events, the leader's Lease and reviews are not part of any state.
pub(super) fn is_effect(request: &Request) -> bool {
    let is_review = ["/apis/authorization.k8s.io/", "/apis/authentication.k8s.io/"]
        .iter()
        .any(|group| request.path.starts_with(group));
    let is_election = || request.is_lease() && object_path(request).contains(&format!("/{NS}/leases/fitout-"));
    request.is_write() && !is_election() && !is_review && !is_event(request)
}

pub(super) fn is_event(request: &Request) -> bool {
    request.path.starts_with("/apis/events.k8s.io/")
}

/// The path of the object that a write is about.
pub(super) fn object_path(request: &Request) -> String {
    let parts: Vec<&str> = request.path.split('/').collect();
    let root = if parts.get(1) == Some(&"api") { 3 } else { 4 };
    let is_namespaced = parts.get(root) == Some(&"namespaces") && parts.len() > root + 2;
    let length = root + if is_namespaced { 4 } else { 2 };
    match parts.get(..length) {
        Some(object) => object.join("/"),
        None => format!("{}/{}", request.path, text(&request.json(), "/metadata/name")),
    }
}

impl State {
    pub(super) fn of(objects: &Objects) -> Self {
        let leaves = |(address, object): (&Address, &Value)| {
            let mut leaves = BTreeMap::new();
            flatten(String::new(), &essence(object), &mut leaves);
            (address.clone(), leaves)
        };
        Self(objects.iter().map(leaves).collect())
    }

    /// The leaves whose values differ from one undisturbed run to the next, such as keys and addresses.
    pub(super) fn volatile(&self, other: &Self) -> BTreeSet<(Address, String)> {
        let all = self.0.iter().flat_map(|(address, leaves)| leaves.iter().map(move |leaf| (address, leaf)));
        let differs = |(address, (pointer, value)): &(&Address, (&String, &Value))| {
            other.0.get(*address).and_then(|leaves| leaves.get(*pointer)).is_some_and(|theirs| theirs != *value)
        };
        all.filter(differs).map(|(address, (pointer, _))| (address.clone(), pointer.clone())).collect()
    }

    /// The objects that have come, gone or changed in a leaf that is not volatile.
    pub(super) fn changed_from(&self, before: &Self, volatile: &BTreeSet<(Address, String)>) -> BTreeSet<Address> {
        let has_changed = |address: &&Address| {
            let only = |state: &Self| {
                Self(state.0.get(*address).map(|it| ((*address).clone(), it.clone())).into_iter().collect())
            };
            !only(self).differences(&only(before), volatile).is_empty()
        };
        self.0.keys().chain(before.0.keys()).filter(has_changed).cloned().collect()
    }

    /// How this differs from what is expected. A volatile leaf has only to be there.
    pub(super) fn differences(&self, expected: &Self, volatile: &BTreeSet<(Address, String)>) -> Vec<String> {
        let mut found = Vec::new();
        for address @ (cluster, path) in self.0.keys().chain(expected.0.keys()).collect::<BTreeSet<_>>() {
            let (ours, theirs) = match (self.0.get(address), expected.0.get(address)) {
                (Some(ours), Some(theirs)) => (ours, theirs),
                (ours, _) => {
                    found.push(format!(
                        "{path} on {cluster} is {}",
                        if ours.is_some() { "left over" } else { "missing" }
                    ));
                    continue;
                }
            };
            for pointer in ours.keys().chain(theirs.keys()).collect::<BTreeSet<_>>() {
                let (ours, theirs) = (ours.get(pointer), theirs.get(pointer));
                let may_differ = ours.and(theirs).is_some() && volatile.contains(&(address.clone(), pointer.clone()));
                if ours != theirs && !may_differ {
                    found.push(format!("{path} on {cluster} has {pointer} = {}, not {}", json!(ours), json!(theirs)));
                }
            }
        }
        found
    }
}

/// Without what depends on the way an object came to be. Of status, only what is said of fitout's own kinds counts.
fn essence(object: &Value) -> Value {
    let mut essence = object.clone();
    let (meta, status) = (&object["metadata"], &object["status"]);
    if let Some(fields) = essence.as_object_mut().filter(|_| meta.is_object()) {
        fields.remove("status");
        let mut annotations = meta["annotations"].clone();
        if let Some(all) = annotations.as_object_mut() {
            all.retain(|key, _| !matches!(key.as_str(), "traceparent" | "fitout.dev/first-set"));
        }
        let kept = json!({
            "labels": meta["labels"],
            "annotations": annotations,
            "finalizers": meta["finalizers"],
            "isDeleting": meta["deletionTimestamp"].is_string(),
        });
        fields.insert("metadata".into(), kept);
    }
    if items(meta, "/finalizers").contains(&json!("fitout.dev/cleanup")) {
        let condition = |it: &Value| {
            json!([it["type"], it["status"], it["reason"], it["observedGeneration"] == meta["generation"]])
        };
        let groups = items(status, "/inventory/hub").iter().chain(items(status, "/inventory/target"));
        let entries = groups.flat_map(|group| items(group, "/objects"));
        let names: Vec<_> = entries.filter_map(|entry| entry.as_str()?.split('/').next()).collect();
        let conditions: Vec<_> = items(status, "/conditions").iter().map(condition).collect();
        essence["status"] = json!({"conditions": conditions, "inventory": names});
    }
    essence
}

fn flatten(pointer: String, value: &Value, leaves: &mut BTreeMap<String, Value>) {
    match value {
        Value::Null => {}
        Value::Object(map) => map.iter().for_each(|(key, item)| flatten(format!("{pointer}/{key}"), item, leaves)),
        Value::Array(all) => {
            all.iter().enumerate().for_each(|(at, item)| flatten(format!("{pointer}/{at}"), item, leaves))
        }
        leaf => drop(leaves.insert(pointer, leaf.clone())),
    }
}
