//! The controller for `VaultPolicy`.

mod api;
mod locks;
mod mark;
mod reconciler;
mod writer;

pub use api::*;
use fitout_sdk::Program;

/// The binary `fitout-vault-policy`.
pub fn program() -> Program {
    Program::new("vault-policy").flags::<reconciler::Flags>().reconciler(reconciler::Policies::default())
}
