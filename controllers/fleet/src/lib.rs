//! `FleetRollout`: one change, on every cluster, in waves that roll themselves back.
//!
//! A reconcile observes the fleet and pins the template's inputs, hands that to the pure function
//! [`decision::decide`], stores what was decided, and only then writes the children. [`preview`] stops before storing.

mod api;
mod blueprint;
pub mod catalog;
mod child;
mod child_kind;
mod children;
mod copies;
pub mod decision;
mod departures;
mod members;
mod message;
mod naming;
mod pinning;
mod plan;
mod preflight;
mod preview;
mod reconciler;
mod references;
mod registration;
mod rendering;
pub mod report;
mod requests;
mod situation;
mod state;
mod succession;
mod survey;
mod target;
mod trace;
mod units;

pub use api::{APPROVE, FleetRollout, HistoryEntry, OnFailure, Outcome, Overview, RETRY, UNDO, WaveState};
pub use blueprint::Variant;
pub use preview::{Pace, Plan, PlannedChild, PlannedWave, preview, variants};
pub use units::Parallelism;

/// The controller.
pub fn program() -> fitout_sdk::Program {
    fitout_sdk::Program::new("fleet").reconciler(reconciler::Rollouts::default())
}
