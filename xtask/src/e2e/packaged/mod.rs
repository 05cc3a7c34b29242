//! Node and helper images from Debian's and conda-forge's packages, for machines that reach no registry.
//!
//! The engine is their cache: each is tagged with a hash of its recipe, and built only if that tag is missing.

mod debian;
mod node;

use anyhow::{Context, Result};
use serde_json::Value;

use super::engine;
use crate::images::{self, Image, LOCAL_REGISTRY, Layer};
use crate::programs::{self, pins::Program};
pub use node::{NODE_SETTINGS, node};

/// One program, which is in `/bin` as in its official image.
pub async fn server(program: Program) -> Result<String> {
    let (name, place) = (program.name, format!("/bin/{}", program.name));
    let file = programs::obtain(&[program]).await?.join(name).canonicalize()?;
    let metadata = file.metadata()?;
    let system = images::sha256(&images::system::layer([file.as_path()].into_iter())?.write_tar(Vec::new())?);
    let recipe = format!("{system} {} {:?}", metadata.len(), metadata.modified()?);
    cached(name, &recipe, async || Ok((images::unprivileged(&place), images::layers(&[(place.clone(), file)])?))).await
}

/// Returns the image's name. `build` gives its process and its layers.
async fn cached(name: &str, recipe: &str, build: impl AsyncFnOnce() -> Result<(Value, Vec<Layer>)>) -> Result<String> {
    let repository = format!("{LOCAL_REGISTRY}/fitout-e2e-{name}");
    let tag = format!("{:.12}", images::sha256(recipe.as_bytes()));
    let image = format!("{repository}:{tag}");
    if engine::image_id(&image).await.is_none() {
        eprintln!("Building {image}");
        let (process, layers) = build().await.with_context(|| format!("cannot build {image}"))?;
        engine::store(Image { repository, tag, process, layers }).await?;
    }
    Ok(image)
}
