//! Turns a service into Kubernetes objects, the same way in the `fitout` command and in the cluster.
//!
//! A [`ServiceSpec`] holds nothing from Vault. With [`Secrets`] it gives [`Values`]; Helm renders a [`Chart`] with
//! those; [`Rendering`] reads the result.
//! [`program`] is the controller that does so for each [`ServiceManifest`] of a [`Region`].

mod api;
mod controller;
mod helm;
mod rendering;
pub mod stored_chart;
pub mod template;
mod values;

pub use api::{
    REGION_LABEL, Region, RegionFacts, RegionSpec, RepositoryId, Revision, ServiceManifest, ServiceManifestSpec,
};
pub use controller::program;
pub use fitout_source::{Chart, ChartDir, ChartError, content_digest};
pub use rendering::{RenderedId, RenderedObject, Rendering, RenderingError};
pub use values::{CONTAINER_LISTS, IN_VAULT, Secrets, ServiceSpec, Values, ValuesError};
