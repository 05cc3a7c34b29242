//! One image or chart as an OCI layout: the very bytes that a registry will hold, so the digest is known before a push.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::archive::{MANIFEST, descriptor, place};

const INDEX: &str = "application/vnd.oci.image.index.v1+json";
const CHART_CONFIG: &str = "application/vnd.cncf.helm.config.v1+json";
const CHART_CONTENT: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";

pub struct Layout {
    folder: TempDir,
    /// The descriptor of its manifest or index.
    root: Value,
}

impl Layout {
    /// Takes an archive for each architecture. Several are joined by an index.
    pub fn of_image(archives: &[impl AsRef<Path>]) -> Result<Self> {
        let layout = Self::empty()?;
        let mut manifests = Vec::new();
        for archive in archives.iter().map(AsRef::as_ref) {
            manifests.push(layout.unpack(archive).with_context(|| format!("cannot unpack {}", archive.display()))?);
        }
        let root = match &manifests[..] {
            [only] => only.clone(),
            _ => {
                let index = json!({"schemaVersion": 2, "mediaType": INDEX, "manifests": manifests});
                layout.store(INDEX, index.to_string().as_bytes())?
            }
        };
        layout.with_root(root)
    }

    /// As `helm push` stores a chart, but without the time, which would change the digest on every run.
    pub fn of_chart(chart_yaml: &Value, package: &[u8]) -> Result<Self> {
        let layout = Self::empty()?;
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": MANIFEST,
            "config": layout.store(CHART_CONFIG, chart_yaml.to_string().as_bytes())?,
            "layers": [layout.store(CHART_CONTENT, package)?],
            "annotations": {
                "org.opencontainers.image.title": chart_yaml["name"],
                "org.opencontainers.image.version": chart_yaml["version"],
                "org.opencontainers.image.description": chart_yaml["description"],
            },
        });
        let root = layout.store(MANIFEST, manifest.to_string().as_bytes())?;
        layout.with_root(root)
    }

    pub fn digest(&self) -> &str {
        self.root["digest"].as_str().unwrap_or_default()
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    fn empty() -> Result<Self> {
        let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
        fs::create_dir_all(folder.path().join("blobs/sha256"))?;
        fs::write(folder.path().join("oci-layout"), json!({"imageLayoutVersion": "1.0.0"}).to_string())?;
        Ok(Self { folder, root: Value::Null })
    }

    fn with_root(self, root: Value) -> Result<Self> {
        fs::write(self.path().join("index.json"), json!({"schemaVersion": 2, "manifests": [root]}).to_string())?;
        Ok(Self { root, ..self })
    }

    /// Adds an archive's blobs, and returns the descriptor of its manifest, with the platform.
    fn unpack(&self, archive: &Path) -> Result<Value> {
        tar::Archive::new(File::open(archive)?).unpack(self.path())?;
        let entry = &self.read("index.json")?["manifests"][0];
        let manifest = self.read(&place(entry))?;
        let config = self.read(&place(&manifest["config"]))?;
        let platform = json!({"os": config["os"], "architecture": config["architecture"]});
        Ok(json!({"mediaType": MANIFEST, "digest": entry["digest"], "size": entry["size"], "platform": platform}))
    }

    fn read(&self, file: &str) -> Result<Value> {
        Ok(serde_json::from_slice(&fs::read(self.path().join(file))?)?)
    }

    fn store(&self, media_type: &str, contents: &[u8]) -> Result<Value> {
        let descriptor = descriptor(media_type, contents);
        fs::write(self.path().join(place(&descriptor)), contents)?;
        Ok(descriptor)
    }
}
