//! What is kept of each object of a template's kind. Of its spec that is a checksum, however large the template.

use fitout_sdk::{Attention, ObjectId, Projection, Summary, checksum, is_marked_to_stay, names};
use serde_json::Value;

use crate::{
    api::RENDERING,
    references::{Input, References},
};

const ANNOTATIONS: [&str; 9] = [
    RENDERING,
    names::CLUSTER_ORPHANED,
    names::KEEP_APPLIED,
    names::KEEP_DEFAULTS,
    names::KEPT_BY,
    names::OWNER,
    names::REVISION,
    names::ROLLBACK,
    names::WAIVE,
];

/// A roll-out's child, or an object that may be in the way of one.
#[derive(Clone, PartialEq)]
pub struct LiveChild {
    pub id: ObjectId,
    pub summary: Summary,
    pub is_deleting: bool,
    /// It outlasts its roll-out.
    pub is_marked_to_stay: bool,
    /// When its `Ready` condition last changed.
    pub since: String,
    /// The command that moves it on, if it waits for a person.
    pub command: Option<String>,
    /// What its rollback had to leave, such as a CRD.
    pub not_rolled_back: Vec<String>,
    /// Of its spec without `clusterRef`.
    pub checksum: String,
    pub inputs: Vec<Input>,
    annotations: Vec<(&'static str, String)>,
}

impl LiveChild {
    /// Only those that a roll-out goes by are kept.
    pub fn annotation(&self, key: &str) -> Option<&str> {
        debug_assert!(ANNOTATIONS.contains(&key), "{key} is not kept");
        self.annotations.iter().find(|(kept, _)| *kept == key).map(|(_, value)| value.as_str())
    }

    pub fn has_owner(&self, mark: &str) -> bool {
        self.annotation(names::OWNER) == Some(mark)
    }
}

impl Projection for References {
    type Kept = LiveChild;

    fn project(&self, object: &Value) -> LiveChild {
        let (metadata, status) = (&object["metadata"], &object["status"]);
        let annotation = |key: &&'static str| Some((*key, metadata["annotations"][key].as_str()?.to_owned()));
        let ready = status["conditions"].as_array().into_iter().flatten().find(|one| one["type"] == "Ready");
        let notes = status["notes"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let left = notes.filter_map(|note| Some(note.split_once(" cannot be rolled back")?.0.to_owned()));
        let fields = object["spec"].as_object().into_iter().flatten().filter(|(key, _)| *key != "clusterRef");
        LiveChild {
            id: ObjectId::in_json(object),
            summary: Summary::of(object),
            is_deleting: metadata["deletionTimestamp"].is_string(),
            is_marked_to_stay: is_marked_to_stay(object),
            since: ready.and_then(|ready| ready["lastTransitionTime"].as_str()).unwrap_or_default().into(),
            command: Attention::of(object).map(|attention| attention.command),
            not_rolled_back: left.collect(),
            checksum: checksum(&fields.map(|(key, value)| (key.clone(), checksum(value))).collect()),
            inputs: self.inputs(&object["spec"]).into_iter().map(|(_, input)| input).collect(),
            annotations: ANNOTATIONS.iter().filter_map(annotation).collect(),
        }
    }
}
