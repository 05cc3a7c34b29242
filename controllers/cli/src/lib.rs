//! The `fitout` command, and its reader of a repository of services.

mod address;
mod args;
mod cache;
mod checks;
mod commands;
pub mod diagnostic;
mod fleet;
mod hub;
mod interrupts;
mod manifests;
mod parallel;
mod plan;
pub mod policy;
mod preview;
mod programs;
mod render;
pub mod repo;
mod source;
mod terminal;
mod ui;
mod vault;
mod webhooks;

pub use commands::run;
