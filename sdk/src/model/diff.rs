//! Shows how two versions of an object differ, with secrets masked. Every diff that fitout prints comes from here.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{
    json::Json,
    names,
    object::ObjectId,
    secret::{MASK, Scrubber},
};

/// Compares objects as YAML.
///
/// All of a Secret's data is masked, and so is any value that holds a known secret. A masked value that changed is
/// marked `(before)` and `(after)`, so its key still shows.
///
/// ```
/// use fitout_sdk::{Differ, Scrubber};
/// use serde_json::json;
///
/// let secret = |key| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "data": {"key": key}});
/// let diff = Differ::new(&Scrubber::default()).diff(Some(&secret("b2xk")), Some(&secret("bmV3")));
/// assert!(diff.contains("(after)") && !diff.contains("bmV3"));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Differ<'a> {
    scrubber: &'a Scrubber,
    masks_all: bool,
}

impl<'a> Differ<'a> {
    /// Masks the secrets that `scrubber` knows.
    pub fn new(scrubber: &'a Scrubber) -> Self {
        Self { scrubber, masks_all: false }
    }

    /// Masks every value but the kind and name: for an object whose manifest is secret as a whole.
    pub(crate) fn masking_all(self) -> Self {
        Self { masks_all: true, ..self }
    }

    /// A unified diff, which is empty if nothing differs. `None` is an object that does not exist.
    pub fn diff(self, before: Option<&Value>, after: Option<&Value>) -> String {
        let Some(id) = after.or(before).map(ObjectId::in_json) else { return String::new() };
        let (mut before, mut after) = (before.map(without_bookkeeping), after.map(without_bookkeeping));
        if before == after {
            return String::new();
        }
        for key in keys(before.iter().chain(&after)) {
            let differ = match &*key {
                "apiVersion" | "kind" => continue,
                "data" | "stringData" if id.is_secret() => self.masking_all(),
                _ => self,
            };
            differ.mask(member(&mut before.as_mut(), &key), member(&mut after.as_mut(), &key));
        }
        let text = |object: Option<Value>| {
            let Some(mut object) = object else { return String::new() };
            let meta = object["metadata"].map_mut();
            meta.insert("name".into(), json!(id.name));
            meta.entry("namespace").and_modify(|namespace| *namespace = json!(id.namespace));
            to_yaml(&object)
        };
        let hunks = similar::TextDiff::from_lines(&text(before), &text(after)).unified_diff().to_string();
        // A secret may be a key too.
        self.scrubber.without_manifests().scrub(&hunks)
    }

    /// Masks both versions of a value if either holds a secret.
    fn mask(self, mut before: Option<&mut Value>, mut after: Option<&mut Value>) {
        let both = || before.iter().chain(&after).map(|value| &**value);
        let spelling = |value: &Value| if value.is_number() { value.to_string() } else { value.text().to_owned() };
        let is_secret = self.masks_all || both().map(spelling).any(|text| self.scrubber.scrub(&text) != text);
        let has_changed = before.is_some() && after.is_some() && before != after;
        let length = both().map(|value| value.items().len()).max().unwrap_or_default();
        for key in keys(both()) {
            self.mask(member(&mut before, &key), member(&mut after, &key));
        }
        for index in 0..length {
            self.mask(member(&mut before, index), member(&mut after, index));
        }
        for (value, when) in [(before, "before"), (after, "after")] {
            if let Some(value) = value.filter(|value| is_secret && !value.is_object() && !value.is_array()) {
                *value = if has_changed { format!("{MASK} ({when})").into() } else { MASK.into() };
            }
        }
    }
}

fn keys<'a>(values: impl Iterator<Item = &'a Value>) -> BTreeSet<String> {
    values.flat_map(|value| value.entries()).map(|(key, _)| key.clone()).collect()
}

fn member<'a>(value: &'a mut Option<&mut Value>, index: impl serde_json::value::Index) -> Option<&'a mut Value> {
    value.as_mut()?.get_mut(index)
}

/// An object without its status and the metadata that the server keeps.
pub(crate) fn content(object: &Value) -> Value {
    const SET_BY_SERVER: [&str; 5] = ["managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"];
    let mut object = object.clone();
    object.map_mut().remove("status");
    object["metadata"].map_mut().retain(|key, _| !SET_BY_SERVER.contains(&key.as_str()));
    object
}

fn without_bookkeeping(object: &Value) -> Value {
    let mut object = content(object);
    let meta = &mut object["metadata"];
    meta["labels"].map_mut().retain(|key, _| !names::MARK_LABELS.contains(&key.as_str()));
    // kubectl's annotation repeats the whole object, secrets and all.
    for key in names::MARK_ANNOTATIONS.iter().chain(&[names::LAST_APPLIED, names::TRACEPARENT]) {
        meta["annotations"].map_mut().remove(*key);
    }
    meta.map_mut().retain(|_, value| *value != json!({}));
    object
}

/// A value as YAML, with no folded lines.
pub fn to_yaml(value: &Value) -> String {
    let options = serde_saphyr::ser_options! { min_fold_chars: usize::MAX, folded_wrap_chars: usize::MAX };
    // JSON is YAML too.
    serde_saphyr::to_string_with_options(value, options).unwrap_or_else(|_| format!("{value:#}\n"))
}
