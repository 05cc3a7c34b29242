//! Git, through the real `git`.

mod checkout;
mod dependencies;
mod folder;
mod kustomize;
pub mod local;
mod poller;
mod remote;

pub(crate) use checkout::Checkout;
pub(crate) use folder::build;
pub(crate) use poller::{Pollers, Tip};
pub(crate) use remote::{Remote, check_url};
