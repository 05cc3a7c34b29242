//! What the tests in containers and the tests in kind share. `cargo xtask e2e` runs both.

pub mod checkout;
mod container;
mod http;
mod prometheus;
mod repository;
pub mod settings;
mod stand_in;
mod vault;

pub use container::{Container, Place, request};
pub use prometheus::Prometheus;
pub use repository::Repository;
pub use stand_in::StandIn;
pub use vault::Vault;

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in: {text}");
}
