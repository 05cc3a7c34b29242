//! The controller against real control planes, the real Helm and real chart servers.

mod conformance;
mod dependencies;
mod fleet;
mod git;
mod git_fleet;
mod git_moves;
mod hooks;
mod lab;
mod rendering;
mod sources;
mod store;
mod take_over;
mod uninstall;
mod untrusted;
