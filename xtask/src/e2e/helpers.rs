//! The images that are not fitout's own: official ones, or else ones that are built from packages.

use anyhow::{Context, Result};

use super::cluster::Cluster;
use super::{engine, packaged, step};
use crate::programs::pins;

const NODE: &str = "kindest/node:v1.34.3";
const VAULT: &str = "hashicorp/vault:2.0.1";
const PROMETHEUS: &str = "prom/prometheus:v3.5.0";
/// What the controller installs on the node's version of Kubernetes.
const METRICS_SERVER: &str = "registry.k8s.io/metrics-server/metrics-server:v0.9.0";

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Registries,
    Packages,
}

pub struct Helpers {
    pub vault: String,
    pub prometheus: String,
    pub node: Option<Node>,
}

pub struct Node {
    pub source: Source,
    pub image: String,
    /// What this image needs in kind's configuration, as YAML.
    pub settings: &'static str,
}

impl Helpers {
    pub async fn obtain(source: Source, with_kind: bool) -> Result<Self> {
        step("Getting the helper images");
        if source == Source::Registries {
            match Self::pull(with_kind).await {
                Ok(helpers) => return Ok(helpers),
                Err(error) => eprintln!("{error:#}\nBuilding them from packages instead, as --from-packages does."),
            }
        }
        Self::build(with_kind).await
    }

    async fn pull(with_kind: bool) -> Result<Self> {
        for image in [VAULT, PROMETHEUS].into_iter().chain(with_kind.then_some(NODE)) {
            if engine::image_id(image).await.is_none() {
                eprintln!("Pulling {image}");
                engine::docker(&["pull", "--quiet", image]).await?;
            }
        }
        let node = with_kind.then(|| Node { source: Source::Registries, image: NODE.into(), settings: "" });
        Ok(Self { vault: VAULT.into(), prometheus: PROMETHEUS.into(), node })
    }

    async fn build(with_kind: bool) -> Result<Self> {
        let (vault, prometheus) = (packaged::server(pins::VAULT).await?, packaged::server(pins::PROMETHEUS).await?);
        let image = if with_kind { Some(packaged::node().await?) } else { None };
        let node = image.map(|image| Node { source: Source::Packages, image, settings: packaged::NODE_SETTINGS });
        Ok(Self { vault, prometheus, node })
    }
}

/// Puts metrics-server's image on the cluster. One that the user chose must be had; the default may be lacking.
pub async fn metrics_server(cluster: &Cluster, chosen: Option<&str>, source: Source) -> Result<Option<String>> {
    if let Some(image) = chosen.filter(|image| !image.is_empty()) {
        let provided = cluster.provide(image, source).await;
        provided.context("cannot use FITOUT_E2E_METRICS_SERVER_IMAGE. Name an image that `docker images` lists")?;
        return Ok(Some(image.into()));
    }
    if source == Source::Packages {
        return Ok(None);
    }
    let pulled = cluster.pull(METRICS_SERVER).await.inspect_err(|error| eprintln!("{error:#}"));
    Ok(pulled.ok().map(|()| METRICS_SERVER.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_metrics_server_is_the_controllers() {
        let component = crate::cargo::root().join("controllers/metrics-server/src/component.rs");
        let component = std::fs::read_to_string(component).unwrap();
        for part in METRICS_SERVER.split(':') {
            assert!(component.contains(&format!("\"{part}\"")), "the controller no longer names {part}");
        }
    }
}
