//! What the tests in containers and the tests in kind share. `cargo xtask e2e` runs both.

pub mod checkout;
mod container;
mod http;
mod prometheus;
mod release;
mod repository;
pub mod settings;
mod stand_in;
mod vault;

use std::time::Duration;

pub use container::{Container, Place, request};
pub use prometheus::Prometheus;
pub use release::Release;
pub use repository::Repository;
pub use stand_in::StandIn;
pub use vault::Vault;

/// How long any wait lasts before it fails. A gateway is first probed after 90 s, and replacing a CA takes longer.
pub const TIMEOUT: Duration = Duration::from_secs(300);

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in: {text}");
}
