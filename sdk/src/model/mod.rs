//! Objects, manifests, health, errors and secrets: plain data, with no I/O.

pub(crate) mod address;
pub(crate) mod backoff;
pub(crate) mod content;
pub(crate) mod diff;
pub(crate) mod digest;
pub(crate) mod error;
pub(crate) mod health;
pub(crate) mod json;
pub(crate) mod keep;
mod lenient_yaml;
pub(crate) mod manifest;
pub(crate) mod mentions;
pub mod names;
pub(crate) mod nesting;
pub(crate) mod number;
pub(crate) mod object;
pub(crate) mod parsed;
pub(crate) mod pem;
pub(crate) mod rbac;
pub(crate) mod reason;
pub(crate) mod secret;
pub(crate) mod text;
pub(crate) mod weight;
pub(crate) mod while_used;
