//! Estimates of the memory that objects take.

use serde_json::Value;

use super::json::Json;

/// Manifests take about this many times their text while they are parsed and applied.
pub(crate) const TIMES_TEXT: usize = 8;

/// The heap that a parsed value holds.
pub(crate) fn of(value: &Value) -> usize {
    /// A map is a B-tree, whose nodes take this much and are about this full.
    const NODE: (usize, usize) = (640, 8);
    const ALLOCATION: usize = 24;
    match value {
        Value::String(text) => ALLOCATION + text.len(),
        Value::Array(items) => ALLOCATION + items.iter().map(|item| size_of::<Value>() + of(item)).sum::<usize>(),
        Value::Object(map) => {
            let entries = value.entries().map(|(key, item)| ALLOCATION + key.len() + of(item));
            map.len().div_ceil(NODE.1) * NODE.0 + entries.sum::<usize>()
        }
        _ => 0,
    }
}
