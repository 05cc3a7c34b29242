//! Applies a set of objects, keeps it applied, and removes it. None of this is generic: it is compiled once.

mod adopt;
pub(crate) mod apply;
pub(crate) mod cleanup;
mod converge;
pub(crate) mod desired;
pub(crate) mod fight;
pub(crate) mod guard;
pub(crate) mod inventory;
#[cfg(test)]
mod inventory_properties;
pub(crate) mod mark;
mod plan;
pub(crate) mod preview;
mod prune;
pub(crate) mod recall;
mod site;
mod stage;
pub(crate) mod tracker;

/// How many requests one reconcile has in flight.
const IN_PARALLEL: usize = 16;
