//! The types that every kind shares, and the stored formats: the inventory and the owner mark.

pub(crate) mod announcement;
pub(crate) mod attention;
pub(crate) mod crd;
pub(crate) mod directions;
pub(crate) mod inventory;
#[cfg(test)]
mod inventory_properties;
pub(crate) mod mark;
pub(crate) mod pod;
pub(crate) mod resolved;
pub(crate) mod shared;
pub(crate) mod status;
mod stored_inventory;
pub(crate) mod summary;
pub(crate) mod target_cluster;
