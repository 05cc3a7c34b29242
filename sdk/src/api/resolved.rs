//! How a kind tells a roll-out what a source outside the hub holds now.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::content::ContentId;

/// What the source holds. Only an object with the annotation fitout.dev/resolve-only has this, for its roll-out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Resolved {
    /// A JSON merge patch that pins a spec to it. It changes only when the source's output does.
    #[schemars(schema_with = "free_form")]
    pub patch: Value,
    /// The stored content that a pinned spec needs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub content: Vec<ContentId>,
    /// Its version, for display.
    #[serde(default)]
    pub version: String,
}

impl Resolved {
    /// The `status.resolved` of an object.
    pub fn of(object: &Value) -> Option<Self> {
        Self::deserialize(&object["status"]["resolved"]).ok()
    }
}

fn free_form(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}
