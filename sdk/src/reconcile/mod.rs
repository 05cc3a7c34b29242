//! One reconcile of one owner: its context, the traits that controllers implement, status and stored state.

pub(crate) mod certificate;
pub(crate) mod claims;
pub(crate) mod clock;
mod clusters;
mod content;
pub(crate) mod context;
mod decisions;
mod dependencies;
mod engine;
pub(crate) mod environment;
mod events;
mod finalize;
mod first_set;
mod freeze;
pub(crate) mod owners;
mod pacing;
mod packed;
pub(crate) mod pass;
pub(crate) mod registered;
pub(crate) mod settings;
pub(crate) mod signal;
mod state;
mod status;
pub(crate) mod token;
pub(crate) mod traits;
mod validity;
mod version;
