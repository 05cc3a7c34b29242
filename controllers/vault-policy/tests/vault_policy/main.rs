//! The controller against a real Vault and a real API server.

mod admission;
mod conformance;
mod deletion;
mod logins;
mod ownership;
mod policies;
mod setting;
mod teams;
