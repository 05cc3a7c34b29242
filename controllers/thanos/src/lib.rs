//! The controller for `ThanosFederation` and `ThanosEndpoint`.
//!
//! An endpoint works out its own address and CA, so a slow cluster holds up nobody else. A federation lists the
//! endpoints, writes all that Query reads, and answers each endpoint with a receipt, so no endpoint has to read it.

mod address;
mod api;
mod endpoint;
mod federation;
mod file;
mod query;
mod receipt;

pub use file::list::{Layout, List};
use fitout_sdk::{Program, Reason};
use serde_json::Value;

const UNPARSABLE: Reason = Reason::new("Unparsable");

/// The binary `fitout-thanos`.
pub fn program() -> Program {
    Program::new("thanos").reconciler(federation::Federations::default()).reconciler(endpoint::Endpoints)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Sets or removes one key of the map in a field. A removal takes the map along if that leaves it empty.
fn set_key(parent: &mut Value, field: &str, key: &str, value: Option<String>) {
    match (value, parent.as_object_mut()) {
        (Some(value), _) => parent[field][key] = value.into(),
        (None, Some(parent)) => {
            let map = parent.get_mut(field).and_then(Value::as_object_mut);
            if map.is_some_and(|map| map.remove(key).is_some() && map.is_empty()) {
                parent.remove(field);
            }
        }
        (None, None) => {}
    }
}
