//! Compares two sets of objects without showing a secret.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value};
use similar::TextDiff;

use crate::scrub::MASK;
use crate::{Object, ObjectId, Scrubber, to_yaml};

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
/// All of a Secret's data is masked, and what `scrubber` knows is masked in any kind. A masked value that changed is
/// marked `(old)` and `(new)`, so its key still shows.
pub fn compare(old: &[Object], new: &[Object], scrubber: &Scrubber) -> Vec<Change> {
    let mut pairs: BTreeMap<&ObjectId, [Option<&Value>; 2]> = BTreeMap::new();
    for (side, objects) in [old, new].into_iter().enumerate() {
        for object in objects {
            pairs.entry(&object.id).or_default()[side] = Some(&object.content);
        }
    }
    let changes = pairs.into_iter().filter(|(_, [old, new])| old != new).map(|(id, [old, new])| {
        let is_secret = id.kind == "Secret" && id.group.is_empty();
        let text = |own: Option<&Value>, other, side| {
            own.map_or_else(String::new, |own| to_yaml(&Mask { scrubber, is_secret, side }.apply(own, other, "")))
        };
        let (before, after) = (text(old, new, "old"), text(new, old, "new"));
        let action = match (old, new) {
            (None, _) => Action::Add,
            (_, None) => Action::Delete,
            _ => Action::Change,
        };
        let object = ObjectId { name: scrubber.scrub(&id.name), ..id.clone() };
        Change { action, object, diff: TextDiff::from_lines(&before, &after).unified_diff().to_string() }
    });
    changes.collect()
}

struct Mask<'a> {
    scrubber: &'a Scrubber,
    is_secret: bool,
    side: &'static str,
}

impl Mask<'_> {
    /// Masks `own`, which is at `path`; `other` is what the other side has there.
    fn apply(&self, own: &Value, other: Option<&Value>, path: &str) -> Value {
        match own {
            Value::Object(fields) => {
                let mut masked = Map::new();
                for (key, value) in fields {
                    let mut shown = self.scrubber.scrub(key);
                    while masked.contains_key(&shown) {
                        shown.push('\'');
                    }
                    masked.insert(shown, self.apply(value, other.and_then(|o| o.get(key)), &format!("{path}/{key}")));
                }
                Value::Object(masked)
            }
            Value::Array(items) => {
                items.iter().enumerate().map(|(i, item)| self.apply(item, other.and_then(|o| o.get(i)), path)).collect()
            }
            Value::Null => Value::Null,
            _ => match self.masked(own, path) {
                None => own.clone(),
                Some(masked) if other.is_some_and(|o| o != own && self.masked(o, path).as_ref() == Some(&masked)) => {
                    masked.replace(MASK, &format!("{MASK} ({})", self.side)).into()
                }
                Some(masked) => masked.into(),
            },
        }
    }

    /// The masked form of a scalar, if it has anything to hide.
    fn masked(&self, scalar: &Value, path: &str) -> Option<String> {
        // kubectl keeps a copy of the whole Secret in its annotation.
        let data = ["/data", "/stringData", "/metadata/annotations/kubectl.kubernetes.io/last-applied-configuration"];
        if self.is_secret && data.iter().any(|prefix| path.starts_with(prefix)) {
            return Some(MASK.to_owned());
        }
        let text = scalar.as_str().map_or_else(|| scalar.to_string(), str::to_owned);
        Some(self.scrubber.scrub(&text)).filter(|scrubbed| *scrubbed != text)
    }
}
