//! Compares two renderings whose secrets are stubbed, as a live diff would show them.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;
use similar::TextDiff;

use crate::{Object, ObjectId, to_yaml};

const MASK: &str = "***";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Add,
    Change,
    Delete,
}

/// One object that differs. Safe to print.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    pub action: Action,
    #[serde(flatten)]
    pub object: ObjectId,
    /// Unified hunks over the object's YAML.
    pub diff: String,
}

/// The objects that differ, by kind and name.
///
/// All of a Secret's data is masked. A value that changed is marked `(before)` and `(after)`, so its key still shows.
pub fn compare(old: &[Object], new: &[Object]) -> Vec<Change> {
    let mut pairs: BTreeMap<&ObjectId, [Option<&Value>; 2]> = BTreeMap::new();
    for (side, objects) in [old, new].into_iter().enumerate() {
        for object in objects {
            pairs.entry(&object.id).or_default()[side] = Some(&object.content);
        }
    }
    let changes = pairs.into_iter().filter(|(_, [old, new])| old != new).map(|(id, [old, new])| {
        let is_secret = id.kind == "Secret" && id.group.is_empty();
        let text = |own: Option<&Value>, other, side| {
            own.map_or_else(
                String::new,
                |own| if is_secret { to_yaml(&masked(own, other, side)) } else { to_yaml(own) },
            )
        };
        let (before, after) = (text(old, new, "before"), text(new, old, "after"));
        let action = match (old, new) {
            (None, _) => Action::Add,
            (_, None) => Action::Delete,
            _ => Action::Change,
        };
        Change { action, object: id.clone(), diff: TextDiff::from_lines(&before, &after).unified_diff().to_string() }
    });
    changes.collect()
}

/// Reading a manifest folds `stringData` into `data`, so that is all there is to mask.
fn masked(secret: &Value, other: Option<&Value>, side: &str) -> Value {
    let mut secret = secret.clone();
    for (key, value) in secret.get_mut("data").and_then(Value::as_object_mut).into_iter().flatten() {
        let differs = other.and_then(|other| other["data"].get(key)).is_some_and(|other| other != value);
        *value = if differs { format!("{MASK} ({side})").into() } else { MASK.into() };
    }
    secret
}
