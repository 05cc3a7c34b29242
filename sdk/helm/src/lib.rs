//! Renders charts with the real Helm.
//!
//! [`Helm::template`] renders for no cluster. [`Helm::render`] renders for one, with its [`Capabilities`] and `lookup`.
//! Helm is given no credential: its API server is a gateway on loopback, which reads on its behalf.

mod capabilities;
mod flags;
mod gateway;
mod output;
mod process;
mod render;
mod schemas;

pub use capabilities::Capabilities;
pub use flags::HelmFlags;
pub use output::{Document, documents};
pub use process::{Helm, HelmError, blocking};
pub use render::{Destination, RENDER_FAILED, Release, Rendered};
pub use schemas::{Confined, confine};
