//! The commands and flags of a controller's binary.

pub(crate) mod commands;
mod diff;
mod flags;
mod former_secrets;
pub(crate) mod preview;
mod roles;
mod run;
