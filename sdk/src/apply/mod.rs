//! The apply engine. It decides what each object needs, and then does that or previews it.
//!
//! Data comes in as an [`Owner`](engine::Owner) and goes out as [`Progress`](engine::Progress). All else that it needs
//! of a reconcile is a [`Host`](engine::Host).

mod adopt;
mod cache;
pub(crate) mod change_set;
mod decide;
#[cfg(test)]
mod decide_tests;
pub(crate) mod deletion;
pub(crate) mod desired;
mod diagnose;
pub(crate) mod engine;
mod execute;
mod frozen;
pub(crate) mod guard;
mod jobs;
mod kind_client;
mod lapses;
mod left_fields;
mod leftovers;
mod managed_fields;
mod merge;
mod nested;
mod nulls;
mod prune;
mod readiness;
mod rebuild;
mod refusal;
mod repair;
mod rollback;
mod set;
mod share;
mod stage;
mod validate;
mod warnings;
mod write;
