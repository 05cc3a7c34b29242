//! The `fitout` command, and its reader of a repository of services.

mod args;
mod cache;
mod checks;
mod commands;
pub mod diagnostic;
mod git;
mod parallel;
pub mod policy;
mod render;
pub mod repo;
mod terminal;

pub use commands::run;
