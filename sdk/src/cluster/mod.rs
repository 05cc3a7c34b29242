//! A cluster as one reconcile reads and writes it, and the register of targets.

pub(crate) mod budget;
pub(crate) mod cache;
pub(crate) mod contention;
pub(crate) mod direct_writes;
pub(crate) mod generation;
pub(crate) mod handle;
pub(crate) mod hold;
pub(crate) mod kinds;
mod large_inputs;
pub(crate) mod read;
pub(crate) mod read_log;
pub(crate) mod targets;
mod unwatched;
mod visit;
pub(crate) mod write;
