//! How far hooks have come, as it is stored.

use fitout_sdk::ContentId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How far the hooks of one event have come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Progress {
    /// Tells the objects of this run from those of any other.
    pub run: String,
    /// How many hooks have passed.
    pub passed: u16,
    /// Why the next one has failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

impl Progress {
    pub fn new(run: String) -> Self {
        Self { run, passed: 0, failure: None }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Uninstall {
    /// The stored rendering that holds the hooks.
    pub rendering: ContentId,
    /// The namespace of the release.
    pub namespace: String,
    /// The hooks whose turn it is: PreDelete, PostDelete or Done. Handover means that none run.
    pub stage: UninstallStage,
    /// How far those have come.
    pub progress: Progress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum UninstallStage {
    PreDelete,
    PostDelete,
    Done,
    Handover,
}
