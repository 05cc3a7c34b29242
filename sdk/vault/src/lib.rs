//! A Vault client, and logins for fitout controllers.
//!
//! A kind holds a [`VaultSpec`], and its controller keeps one [`Logins`], which turns that into a [`Client`] in each
//! reconcile. A command makes one with [`Client::with_token`]. Errors are the SDK's, and quote no secret.
//!
//! | To | Use |
//! |---|---|
//! | read a secret | [`Client::kv`], [`Kv::read`] |
//! | keep an ACL policy | [`Client::policy`], [`Client::write_policy`], [`Client::delete_policy`] |
//! | map a GitHub team to policies | [`Client::team_policies`], [`Client::set_team_policies`] |

#![warn(missing_docs)]

mod client;
mod kv;
mod login;
mod path;
mod policies;
mod server;
mod spec;

pub use client::Client;
pub use kv::{Kv, KvVersion};
pub use login::{AUDIENCE, Logins, rbac};
pub use spec::{Auth, KubernetesAuth, VaultSpec};

use fitout_sdk::Reason;

/// Vault does not answer, is sealed, or cannot be verified. It is tried again with backoff.
pub const UNREACHABLE: Reason = Reason::new("VaultUnreachable");
/// Vault refused the login or the token, or the token lacks a capability.
pub const DENIED: Reason = Reason::new("VaultDenied");
/// Vault refused what was sent, such as a policy that does not parse.
pub const REJECTED: Reason = Reason::new("VaultRejected");
/// Vault has no such secrets engine or auth method.
pub const MOUNT_NOT_FOUND: Reason = Reason::new("VaultMountNotFound");
