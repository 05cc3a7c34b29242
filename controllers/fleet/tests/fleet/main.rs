//! The fleet controller against real API servers, and its decision in a simulation.

mod conformance;
mod failures;
mod kinds;
mod membership;
mod preflight;
mod real_targets;
mod scale;
mod scene;
mod simulation;
mod trust;
mod waves;
