//! Turns a service into Kubernetes objects, the same way in the `fitout` command and in the cluster.
//!
//! A [`ServiceSpec`] holds nothing from Vault. With [`Secrets`] it gives [`Values`]; [`Helm`] renders a [`Chart`] with
//! those; [`Rendering`] reads the result; [`compare`] shows how two renderings differ, with secrets masked.

mod chart;
mod diff;
mod helm;
mod rendering;
mod scrub;
pub mod template;
mod values;

pub use chart::{Chart, ChartDir, ChartError, content_digest};
pub use diff::{Action, Change, compare};
pub use helm::{Helm, HelmError, Release};
pub use rendering::{Object, ObjectId, Rendering, RenderingError, to_yaml};
pub use scrub::Scrubber;
pub use values::{CONTAINER_LISTS, IN_VAULT, Secrets, ServiceSpec, Values, ValuesError};
