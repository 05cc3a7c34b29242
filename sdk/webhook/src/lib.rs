//! Posts JSON to Slack and to other webhooks, for the `fitout` command and for `Notifier`.
//!
//! A webhook's URL is often its credential, so no error quotes it. Nor is anything of an answer kept but its status.
//! When to try again is the caller's to decide.

#![warn(missing_docs)]

mod receiver;
mod signature;
pub mod slack;

pub use receiver::{Failure, Options, Receiver, Unusable};
pub use signature::{InvalidKey, SigningKey};
