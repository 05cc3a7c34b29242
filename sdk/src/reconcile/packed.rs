//! An owner as compact JSON. The children of a roll-out have the same large fields, which are held once.

use std::{
    collections::BTreeMap,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use serde_json::Value;

use crate::model::{content::ContentId, json::Json};

const LARGE: usize = 8 << 10;

static FIELDS: Mutex<BTreeMap<ContentId, Weak<Field>>> = Mutex::new(BTreeMap::new());

#[derive(Clone)]
pub(super) struct Packed {
    rest: Arc<[u8]>,
    /// The large fields of its spec.
    fields: Box<[(String, Arc<Field>)]>,
}

struct Field {
    id: ContentId,
    json: Box<[u8]>,
}

impl Field {
    fn share(json: Vec<u8>) -> Arc<Self> {
        let id = ContentId::of(&json);
        let mut fields = FIELDS.lock();
        fields.get(&id).and_then(Weak::upgrade).unwrap_or_else(|| {
            let field = Arc::new(Self { id: id.clone(), json: json.into() });
            fields.insert(id, Arc::downgrade(&field));
            field
        })
    }
}

impl Drop for Field {
    fn drop(&mut self) {
        let mut fields = FIELDS.lock();
        if fields.get(&self.id).is_some_and(|field| field.strong_count() == 0) {
            fields.remove(&self.id);
        }
    }
}

impl Packed {
    pub(super) fn of(object: &Value) -> Self {
        let whole = object.bytes();
        if whole.len() < LARGE {
            return Self { rest: whole.into(), fields: Box::default() };
        }
        let (mut rest, mut fields) = (object.clone(), Vec::new());
        for (name, json) in object["spec"].entries().map(|(name, value)| (name, value.bytes())) {
            if json.len() >= LARGE {
                rest["spec"][name] = Value::Null;
                fields.push((name.clone(), Field::share(json)));
            }
        }
        Self { rest: rest.bytes().into(), fields: fields.into() }
    }

    pub(super) fn size(&self) -> usize {
        self.rest.len() + self.fields.iter().map(|(_, field)| field.json.len()).sum::<usize>()
    }

    pub(super) fn unpack(&self) -> Option<Value> {
        let mut object: Value = serde_json::from_slice(&self.rest).ok()?;
        for (name, field) in &self.fields {
            object["spec"][name] = serde_json::from_slice(&field.json).ok()?;
        }
        Some(object)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn equal_large_fields_are_held_once_and_go_with_their_last_owner() {
        let child = |cluster| json!({"spec": {"clusterRef": {"name": cluster}, "objects": ["x".repeat(LARGE)]}});
        let [east, west] = ["east", "west"].map(|cluster| Packed::of(&child(cluster)));
        assert!(Arc::ptr_eq(&east.fields[0].1, &west.fields[0].1));
        assert_eq!(west.unpack(), Some(child("west")));
        let id = east.fields[0].1.id.clone();
        drop((east, west));
        assert!(!FIELDS.lock().contains_key(&id));
    }
}
