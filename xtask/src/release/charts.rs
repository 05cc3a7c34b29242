//! Packaging the charts, each with the digest of its image.
//!
//! The digest and the registry are annotations in `Chart.yaml`. As default values they would win over a user's
//! `global.image`, and `helm upgrade --reuse-values` would keep those of the release before.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::folder::Staging;
use super::{FILE_TIME, VERSION, names};
use crate::cargo::{self, Profile};
use crate::images::{Layer, Layout, Registry, gzip};

const UMBRELLA: &str = "fitout";
/// The add-on of docs/getting-started.md.
const EXAMPLE: &str = "example";

pub struct Chart {
    pub name: String,
    pub layout: Layout,
}

pub fn check_versions() -> Result<()> {
    let version = &chart_yaml(&source(UMBRELLA))?["version"];
    ensure!(version == VERSION, "the charts have the version {version}, not {VERSION}. Run `cargo xtask generate`");
    Ok(())
}

/// Packages the example, the chart of each controller in `images`, and last the umbrella of those.
pub fn package(
    images: &BTreeMap<String, Layout>,
    registry: Option<&Registry>,
    staging: &mut Staging,
) -> Result<Vec<Chart>> {
    let mut example = Source::read(EXAMPLE)?;
    example.chart_yaml["version"] = VERSION.into();
    let mut charts = vec![example.package(staging)?];

    let mut umbrella = Source::read(UMBRELLA)?;
    umbrella.files.retain(|path, _| !path.starts_with("charts"));
    if let Some(dependencies) = umbrella.chart_yaml["dependencies"].as_array_mut() {
        dependencies.retain(|it| it["name"].as_str().is_some_and(|name| images.contains_key(name)));
    }
    for (program, image) in images {
        let mut chart = Source::read(program)?;
        let annotations = &mut chart.chart_yaml["annotations"];
        annotations["fitout.dev/image-digest"] = image.digest().into();
        if let Some(registry) = registry {
            annotations["fitout.dev/image-registry"] = registry.to_string().into();
        }
        charts.push(chart.package(staging)?);
        umbrella.files.extend(chart.files_under(&Path::new("charts").join(program))?);
    }
    charts.push(umbrella.package(staging)?);
    Ok(charts)
}

struct Source {
    chart_yaml: Value,
    files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Source {
    fn read(name: &str) -> Result<Self> {
        let (folder, mut files) = (source(name), BTreeMap::new());
        read_files(&folder, Path::new(""), &mut files).with_context(|| format!("cannot read {}", folder.display()))?;
        Ok(Self { chart_yaml: chart_yaml(&folder)?, files })
    }

    fn files_under(&self, folder: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
        let mut files = BTreeMap::from_iter(self.files.iter().map(|(path, it)| (folder.join(path), it.clone())));
        files.insert(folder.join("Chart.yaml"), serde_saphyr::to_string(&self.chart_yaml)?.into_bytes());
        Ok(files)
    }

    /// Not `helm package`, whose archive holds the files' times, and so differs between two clones of one commit.
    fn package(&self, staging: &mut Staging) -> Result<Chart> {
        let name = self.chart_yaml["name"].as_str().context("a Chart.yaml has no name")?;
        let mut archive = Layer::default();
        for (path, contents) in self.files_under(Path::new(name))? {
            archive.file(&path.to_string_lossy(), contents);
        }
        let package = gzip(&archive.write_dated_tar(Vec::new(), FILE_TIME)?, Profile::Release)?;
        staging.write(names::chart(name), &package)?;
        Ok(Chart { name: name.into(), layout: Layout::of_chart(&self.chart_yaml, &package)? })
    }
}

fn source(name: &str) -> PathBuf {
    cargo::root().join("charts").join(name)
}

fn chart_yaml(folder: &Path) -> Result<Value> {
    let path = folder.join("Chart.yaml");
    let unreadable = || format!("cannot read {}", path.display());
    serde_saphyr::from_str(&fs::read_to_string(&path).with_context(unreadable)?).with_context(unreadable)
}

/// Follows links, by which a chart in the checkout holds its dependencies, and leaves out hidden files.
fn read_files(root: &Path, folder: &Path, files: &mut BTreeMap<PathBuf, Vec<u8>>) -> Result<()> {
    for entry in fs::read_dir(root.join(folder))? {
        let name = entry?.file_name();
        if name.as_encoded_bytes().starts_with(b".") {
            continue;
        }
        let path = folder.join(name);
        if root.join(&path).is_dir() {
            read_files(root, &path, files)?;
        } else {
            files.insert(path.clone(), fs::read(root.join(path))?);
        }
    }
    Ok(())
}
