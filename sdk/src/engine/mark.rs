//! The owner mark on every applied object. It holds no UID, so that a hub restored from backup resumes.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::{digest::Digest, names};

const VERSION: &str = "v1:";

#[derive(Clone)]
pub(crate) struct Mark {
    hub: String,
    kind: String,
    /// `v1:HUB/KIND/NAMESPACE/NAME`
    pub(crate) owner: Arc<str>,
}

impl Mark {
    pub(crate) fn new(hub: &str, kind: &str, namespace: &str, name: &str) -> Self {
        Self { hub: hub.into(), kind: kind.into(), owner: format!("{VERSION}{hub}/{kind}/{namespace}/{name}").into() }
    }

    /// Selects what all owners of this kind on this hub have applied, for one shared watch.
    pub(crate) fn selector(&self) -> String {
        format!("{}={},{}={}", names::HUB, self.hub, names::OWNER_KIND, self.kind)
    }

    pub(crate) fn stamp(&self, object: &mut Value, rendering: Option<Digest>) {
        let meta = &mut object["metadata"];
        meta["labels"][names::HUB] = json!(self.hub);
        meta["labels"][names::OWNER_KIND] = json!(self.kind);
        meta["annotations"][names::OWNER] = json!(self.owner);
        meta["annotations"][names::HASH] = json!(rendering.map(|hash| hash.to_string()));
    }

    pub(crate) fn has_labels(&self, labels: &Value) -> bool {
        labels[names::HUB] == *self.hub && labels[names::OWNER_KIND] == *self.kind
    }
}

/// The merge patch that takes any mark off.
pub(crate) fn removal() -> Value {
    json!({"metadata": {
        "labels": {names::HUB: null, names::OWNER_KIND: null},
        "annotations": {names::OWNER: null, names::HASH: null},
    }})
}

/// A mark in words.
pub(crate) fn describe(owner: &str) -> String {
    match owner.strip_prefix(VERSION).map(|rest| rest.splitn(3, '/').collect::<Vec<_>>()).as_deref() {
        Some([hub, kind, name]) => format!("{kind} {name} on the hub named {hub}"),
        _ => format!("{owner:?}"),
    }
}
