//! What a roll-out tells the controller of one of its children.

use serde_json::Value;

use crate::model::{json::Json, names};

/// Each direction names the revision that it is for, so none outlasts a change of the child.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Directions {
    pub(crate) is_child: bool,
    /// A Job that had finished is not run again, and a CRD that cannot go back stays as it is.
    pub(crate) is_rollback: bool,
    /// The rollback takes back an unfinished roll-out, so what it deletes is what that added.
    pub(crate) skips_guard: bool,
    pub(crate) passes_freeze: bool,
    /// Its spec names a copy of an input in place of the input, which is no reason to take up new defaults.
    pub(crate) keeps_defaults: bool,
}

impl Directions {
    pub(crate) fn of(object: &Value) -> Self {
        let (Some(revision), Some(_)) = (object.annotation(names::REVISION), object.annotation(names::OWNER)) else {
            return Self::default();
        };
        let rollback = object.annotation(names::ROLLBACK).and_then(|range| range.split_once(".."));
        let is_rollback = rollback.is_some_and(|(_, to)| to == revision) && !object.is_deleting();
        let waived = object.annotation(names::WAIVE).unwrap_or_default();
        let waives = |what: &str| is_rollback && waived.split(',').any(|one| one == what);
        Self {
            is_child: true,
            is_rollback,
            skips_guard: waives("guard"),
            passes_freeze: waives("freeze"),
            keeps_defaults: object.annotation(names::KEEP_DEFAULTS) == Some(revision),
        }
    }
}
