//! The release under test, and the one that it is upgraded from.

use std::path::PathBuf;

use fitout_testkit::programs::workspace_binary;

use crate::settings;

#[derive(Clone, Copy, PartialEq)]
pub enum Release {
    Previous,
    Current,
}

impl Release {
    /// Its `fitout` command.
    pub fn command(self) -> PathBuf {
        match self {
            Self::Previous => settings::get("PREVIOUS_COMMAND").into(),
            Self::Current => workspace_binary("fitout"),
        }
    }
}
