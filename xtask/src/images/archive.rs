//! An image as one tar file, which is both an OCI layout and what `docker load` reads.

use std::env::consts::ARCH;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Result;
use ring::digest;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::gzip;
use super::layer::Layer;
use crate::cargo::Profile;

pub const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const LAYER: &str = "application/vnd.oci.image.layer.v1.tar";
const COMPRESSED_LAYER: &str = "application/vnd.oci.image.layer.v1.tar+gzip";

pub struct Image {
    pub repository: String,
    pub tag: String,
    /// How a container of it is run: the `config` of the OCI image format.
    pub process: Value,
    pub layers: Vec<Layer>,
}

impl Image {
    pub fn name(&self) -> String {
        format!("{}:{}", self.repository, self.tag)
    }

    /// Leaves the layers uncompressed, which is quickest for an archive that is loaded into an engine.
    pub fn save(&self, path: &Path) -> Result<()> {
        self.save_as(path, LAYER, Ok).map(drop)
    }

    /// Compresses the layers, as a registry should serve them. Returns the image's digest.
    pub fn save_compressed(&self, path: &Path, profile: Profile) -> Result<String> {
        self.save_as(path, COMPRESSED_LAYER, |tar| gzip(&tar, profile))
    }

    /// The file appears whole or not at all.
    fn save_as(&self, path: &Path, layer_type: &str, encode: impl Fn(Vec<u8>) -> Result<Vec<u8>>) -> Result<String> {
        let mut files = Layer::default();
        let (mut layers, mut diff_ids) = (Vec::new(), Vec::new());
        for layer in &self.layers {
            let tar = layer.write_tar(Vec::new())?;
            diff_ids.push(format!("sha256:{}", sha256(&tar)));
            layers.push(blob(&mut files, layer_type, encode(tar)?));
        }
        let config = blob(&mut files, "application/vnd.oci.image.config.v1+json", self.config(&diff_ids).to_string());
        let manifest = json!({"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": layers});
        let mut manifest = blob(&mut files, MANIFEST, manifest.to_string());

        let name = self.name();
        manifest["annotations"] =
            json!({"io.containerd.image.name": name, "org.opencontainers.image.ref.name": self.tag});
        files.file("oci-layout", json!({"imageLayoutVersion": "1.0.0"}).to_string());
        files.file("index.json", json!({"schemaVersion": 2, "manifests": [manifest]}).to_string());
        let layers = Vec::from_iter(layers.iter().map(place));
        files.file(
            "manifest.json",
            json!([{"Config": place(&config), "RepoTags": [name], "Layers": layers}]).to_string(),
        );

        let file = files.write_tar(NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?)?;
        file.as_file().set_permissions(Permissions::from_mode(0o644))?;
        file.persist(path)?;
        Ok(manifest["digest"].as_str().unwrap_or_default().to_owned())
    }

    fn config(&self, diff_ids: &[String]) -> Value {
        json!({
            "architecture": architecture(),
            "os": "linux",
            "created": "1970-01-01T00:00:00Z",
            "config": self.process,
            "rootfs": {"type": "layers", "diff_ids": diff_ids},
        })
    }
}

/// This machine's, as OCI names it.
pub fn architecture() -> &'static str {
    match ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        same => same,
    }
}

/// Stores `contents` under their digest, and returns their descriptor.
fn blob(files: &mut Layer, media_type: &str, contents: impl Into<Vec<u8>>) -> Value {
    let contents = contents.into();
    let descriptor = descriptor(media_type, &contents);
    files.file(&place(&descriptor), contents);
    descriptor
}

pub fn descriptor(media_type: &str, contents: &[u8]) -> Value {
    json!({"mediaType": media_type, "digest": format!("sha256:{}", sha256(contents)), "size": contents.len()})
}

pub fn sha256(contents: &[u8]) -> String {
    hex::encode(digest::digest(&digest::SHA256, contents))
}

/// Where a layout keeps that blob.
pub fn place(descriptor: &Value) -> String {
    format!("blobs/{}", descriptor["digest"].as_str().unwrap_or_default().replace(':', "/"))
}
