//! A Helm chart as a value, addressed by its content.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::Path;

use fitout_sdk::{Error, Reason};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use ring::digest::{Context, SHA256};
use serde::Deserialize;
use tempfile::TempDir;

use crate::INVALID_SOURCE;

/// Part of every digest, so that a new way to pack charts gets new addresses.
const FORMAT: &str = "fitout.dev/chart/v1";
/// What fits in one Kubernetes object, with room for its metadata.
const MAX_PACKED: usize = 1000 * 1024;

/// Why a chart cannot be built, packed or unpacked.
#[derive(Debug, thiserror::Error)]
pub enum ChartError {
    #[error("the chart has no Chart.yaml")]
    NoMetadata,
    #[error("{0} cannot be read: {1}")]
    InvalidMetadata(&'static str, String),
    #[error("the chart is not a gzipped tar archive, or is cut short")]
    NoArchive,
    #[error("the file name {0:?} is not a plain path inside the chart")]
    UnsafePath(String),
    #[error("the chart is larger than {} MiB", Chart::MAX_BYTES >> 20)]
    TooLarge,
    #[error("the chart has more than {0} files and folders")]
    TooManyFiles(usize),
    #[error("the chart packs to {} KiB, and a cluster stores at most {} KiB", .0 >> 10, MAX_PACKED >> 10)]
    TooLargePacked(usize),
    #[error("the chart's content has the digest {found}, not {expected}")]
    Digest { expected: String, found: String },
    #[error("cannot pack or unpack the chart: {0}")]
    Io(#[from] io::Error),
}

impl From<ChartError> for Error {
    fn from(error: ChartError) -> Self {
        match error {
            ChartError::Io(error) => crate::no_scratch(error),
            ChartError::TooLarge | ChartError::TooManyFiles(_) | ChartError::TooLargePacked(_) => {
                Self::stalled(Reason::LIMIT_EXCEEDED, error.to_string()).remedy("Split it up, or leave files out")
            }
            _ => Self::stalled(INVALID_SOURCE, error.to_string()).remedy("See what `helm lint` says of it"),
        }
    }
}

/// What Chart.yaml says of a chart.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChartMetadata {
    pub name: String,
    pub version: String,
    pub app_version: Option<String>,
}

/// Reads one of Helm's own files, as leniently as Helm does.
pub(crate) fn read_yaml<T: serde::de::DeserializeOwned>(name: &'static str, content: &[u8]) -> Result<T, ChartError> {
    let text =
        fitout_sdk::decode_text(content).map_err(|error| ChartError::InvalidMetadata(name, error.to_string()))?;
    let mut options = serde_saphyr::Options::default();
    options.duplicate_keys = serde_saphyr::DuplicateKeyPolicy::LastWins;
    options.with_snippet = false;
    serde_saphyr::from_str_with_options(&text, options)
        .map_err(|error| ChartError::InvalidMetadata(name, format!("{:.200}", error.to_string())))
}

/// The hexadecimal SHA-256 of `parts`, each framed by its length so that no two lists collide.
pub fn content_digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut context = Context::new(&SHA256);
    for part in parts {
        context.update(&(part.len() as u64).to_be_bytes());
        context.update(part);
    }
    hex::encode(context.finish())
}

/// The files of a chart. Times, owners and permissions are no part of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chart {
    files: BTreeMap<String, Vec<u8>>,
    digest: String,
}

impl Chart {
    /// The most that a chart's files may hold together.
    pub const MAX_BYTES: usize = 16 << 20;
    /// The most files and folders that a fetched chart may have.
    pub(crate) const MAX_FILES: usize = 10_000;
    /// Leaves room for an archive's headers and padding.
    pub(crate) const MAX_ARCHIVE: u64 = 3 * Self::MAX_BYTES as u64;

    /// Builds a chart from relative, `/`-separated paths and their content.
    pub fn new(files: BTreeMap<String, Vec<u8>>) -> Result<Self, ChartError> {
        let is_plain = |path: &str| {
            let has_drive = path.get(1..2) == Some(":");
            !has_drive && !path.contains(['\\', '\0']) && path.split('/').all(|part| !matches!(part, "" | "." | ".."))
        };
        if let Some(path) = files.keys().find(|path| !is_plain(path)) {
            return Err(ChartError::UnsafePath(path.clone()));
        }
        if !files.contains_key("Chart.yaml") {
            return Err(ChartError::NoMetadata);
        }
        if files.values().map(Vec::len).sum::<usize>() > Self::MAX_BYTES {
            return Err(ChartError::TooLarge);
        }
        let parts = files.iter().flat_map(|(path, content)| [path.as_bytes(), content]);
        let digest = content_digest([FORMAT.as_bytes()].into_iter().chain(parts));
        Ok(Self { files, digest })
    }

    /// The chart's address. It covers the files rather than the archive, so it does not depend on the compressor.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    pub fn files(&self) -> &BTreeMap<String, Vec<u8>> {
        &self.files
    }

    pub(crate) fn into_files(self) -> BTreeMap<String, Vec<u8>> {
        self.files
    }

    pub fn metadata(&self) -> Result<ChartMetadata, ChartError> {
        read_yaml("Chart.yaml", self.files.get("Chart.yaml").ok_or(ChartError::NoMetadata)?)
    }

    /// A gzipped tar archive that fits in one Kubernetes object.
    pub fn pack(&self) -> Result<Vec<u8>, ChartError> {
        let packed = self.write_tar(GzEncoder::new(Vec::new(), Compression::default()))?.finish()?;
        if packed.len() > MAX_PACKED {
            return Err(ChartError::TooLargePacked(packed.len()));
        }
        Ok(packed)
    }

    /// The same files always give the same bytes.
    pub(crate) fn write_tar<W: Write>(&self, to: W) -> Result<W, ChartError> {
        let mut archive = tar::Builder::new(to);
        for (path, content) in &self.files {
            let mut header = tar::Header::new_gnu();
            header.set_size(content.len() as u64);
            header.set_mode(0o644);
            archive.append_data(&mut header, path, content.as_slice())?;
        }
        Ok(archive.into_inner()?)
    }

    /// Reads what [`Chart::pack`] wrote, and refuses it unless it has the address `digest`.
    pub fn unpack(packed: &[u8], digest: &str) -> Result<Self, ChartError> {
        let chart = Self::read_tar(GzDecoder::new(packed))?;
        if chart.digest != digest {
            return Err(ChartError::Digest { expected: digest.to_owned(), found: chart.digest });
        }
        Ok(chart)
    }

    pub(crate) fn read_tar(from: impl Read) -> Result<Self, ChartError> {
        let mut archive = tar::Archive::new(from.take(Self::MAX_ARCHIVE));
        let mut files = BTreeMap::new();
        for entry in archive.entries()? {
            let mut entry = entry?;
            let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            if !entry.header().entry_type().is_file() {
                return Err(ChartError::UnsafePath(path));
            }
            let mut content = Vec::new();
            entry.read_to_end(&mut content)?;
            files.insert(path, content);
        }
        Self::new(files)
    }

    /// Writes the files to a temporary folder, for Helm to read.
    pub fn materialize(&self) -> Result<ChartDir, ChartError> {
        let dir = tempfile::Builder::new().prefix("fitout-chart-").tempdir()?;
        for (path, content) in &self.files {
            let path = dir.path().join(path);
            if let Some(parent) = path.parent() {
                std::fs::create_dir_all(parent)?;
            }
            std::fs::write(path, content)?;
        }
        Ok(ChartDir(dir))
    }
}

/// A chart on disk, removed on drop.
#[derive(Debug)]
pub struct ChartDir(TempDir);

impl ChartDir {
    pub fn path(&self) -> &Path {
        self.0.path()
    }
}
