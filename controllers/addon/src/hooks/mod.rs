//! A chart's hooks. They are created directly, and are no part of the set that is kept applied.
//!
//! Each object says which run it is from, and nothing is deleted before the record says that it has ended. So after a
//! crash the cluster tells what has run.

mod hook;
mod logs;
mod run;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::run::Hooks;
use crate::rendering::Rendering;

pub const HOOK: &str = "helm.sh/hook";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    PreInstall,
    PostInstall,
    PreUpgrade,
    PostUpgrade,
    PreRollback,
    PostRollback,
    PreDelete,
    PostDelete,
}

impl Event {
    pub fn name(self) -> &'static str {
        match self {
            Self::PreInstall => "pre-install",
            Self::PostInstall => "post-install",
            Self::PreUpgrade => "pre-upgrade",
            Self::PostUpgrade => "post-upgrade",
            Self::PreRollback => "pre-rollback",
            Self::PostRollback => "post-rollback",
            Self::PreDelete => "pre-delete",
            Self::PostDelete => "post-delete",
        }
    }
}

/// How far the hooks of one event have come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Progress {
    /// Tells the objects of this run from those of any other.
    pub run: String,
    /// How many hooks have passed.
    passed: u16,
    /// Why the next one has failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<String>,
}

impl Progress {
    pub fn new(run: String) -> Self {
        Self { run, passed: 0, failure: None }
    }
}

pub fn has_hooks(rendering: &Rendering, events: &[Event]) -> bool {
    rendering.hooks.iter().any(|hook| events.iter().any(|event| hook::is_for(hook, *event)))
}
