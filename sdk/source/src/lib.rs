//! Fetches charts and Git folders, and stores them on the hub by content.
//!
//! A kind flattens [`Source`] into its spec. [`Sources::fetch`] turns that into a [`Fetched`], which names stored
//! content, and [`Sources::open`] reads that back.

mod chart;
mod fetched;
mod git;
mod helmignore;
mod login;
mod package;
mod process;
mod repository;
mod resolver;
mod shared;
mod sources;
mod spec;

use fitout_sdk::Reason;

pub use chart::{Chart, ChartDir, ChartError, ChartMetadata, content_digest};
pub use fetched::{Fetched, Form, Package};
pub use git::local as local_git;
pub use helmignore::{HelmIgnore, InvalidPattern};
pub use sources::Sources;
pub use spec::{ChartSpec, GitSpec, Source};

/// The server does not answer, or fails.
pub const UNREACHABLE: Reason = Reason::new("SourceUnreachable");
/// The server refuses the login, or is not the one that the Secret vouches for.
pub const DENIED: Reason = Reason::new("SourceDenied");
/// The repository, chart, version, ref or folder does not exist.
pub const NOT_FOUND: Reason = Reason::new("SourceNotFound");
/// What was downloaded is not what its digest says.
pub const DIGEST_MISMATCH: Reason = Reason::new("DigestMismatch");
/// What was downloaded cannot be used.
pub const INVALID_SOURCE: Reason = Reason::new("InvalidSource");

/// Keeps parsing and packing off the threads that renew the lease.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> fitout_sdk::Result<T> + Send + 'static,
) -> fitout_sdk::Result<T> {
    let panicked = |_| fitout_sdk::Error::retry(Reason::INTERNAL_ERROR, "the controller panicked. Its log says where");
    tokio::task::spawn_blocking(work).await.map_err(panicked)?
}

fn no_scratch(error: std::io::Error) -> fitout_sdk::Error {
    let message = format!("cannot use a temporary folder: {error}. Give TMPDIR a writable folder with room");
    fitout_sdk::Error::retry(Reason::INTERNAL_ERROR, message)
}

/// The first few of many names, for a message.
fn some_of<T: AsRef<str>>(names: &[T]) -> String {
    const SHOWN: usize = 5;
    let shown = names.iter().take(SHOWN).map(|name| format!("{:.80}", name.as_ref())).collect::<Vec<_>>().join(", ");
    match names.len() {
        0 => "none".into(),
        1..=SHOWN => shown,
        _ => format!("{shown} and more"),
    }
}
