//! The fleet controller against real API servers, and its decision in a simulation.

mod approvals;
mod caches;
mod catching_up;
mod conformance;
mod data;
mod estate;
mod failures;
mod held_deletions;
mod inline_secrets;
mod inputs;
mod kinds;
mod membership;
mod preflight;
mod real_targets;
mod rollbacks;
mod scale;
mod scene;
mod simulation;
mod trust;
mod undo;
mod upgrade;
mod walk;
mod waves;
