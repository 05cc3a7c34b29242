//! Reads a chart as `helm package` writes it, from a publisher that is not trusted.

use std::{collections::BTreeMap, io::Read};

use flate2::read::MultiGzDecoder;
use tar::EntryType;

use crate::chart::{Chart, ChartError};

type Files = BTreeMap<String, Vec<u8>>;

/// What is left of the limits, which a chart shares with the packed charts inside it.
struct Budget {
    bytes: usize,
    entries: usize,
}

impl Chart {
    /// Reads a `.tgz`. It stops as soon as that, with the archives in it, unpacks past the limits.
    pub fn from_package(package: &[u8]) -> Result<Self, ChartError> {
        let mut files = Budget::new().unpack(package)?;
        // It has done its work. From a folder Helm would apply it again, and then to the files of subcharts too.
        files.remove(".helmignore");
        Self::with_checked_subcharts(files)
    }

    /// Like [`Chart::new`], but packed subcharts count at their full size, since Helm will unpack them.
    pub(crate) fn with_checked_subcharts(files: Files) -> Result<Self, ChartError> {
        let mut budget = Budget::new();
        files.values().try_for_each(|content| budget.charge(content.len() as u64))?;
        budget.charge_subcharts(&files, 0)?;
        Self::new(files)
    }
}

impl Budget {
    fn new() -> Self {
        Self { bytes: Chart::MAX_BYTES, entries: Chart::MAX_FILES }
    }

    fn charge(&mut self, size: u64) -> Result<(), ChartError> {
        let left = usize::try_from(size).ok().and_then(|size| self.bytes.checked_sub(size));
        self.bytes = left.ok_or(ChartError::TooLarge)?;
        self.entries = self.entries.checked_sub(1).ok_or(ChartError::TooManyFiles(Chart::MAX_FILES))?;
        Ok(())
    }

    fn charge_subcharts(&mut self, files: &Files, depth: usize) -> Result<(), ChartError> {
        const DEEPEST: usize = 10;
        let is_subchart = |path: &str| path.ends_with(".tgz") && path.rsplit('/').nth(1) == Some("charts");
        for (_, package) in files.iter().filter(|(path, _)| is_subchart(path)) {
            if depth == DEEPEST {
                return Err(ChartError::TooLarge);
            }
            let inner = self.unpack(package)?;
            self.charge_subcharts(&inner, depth + 1)?;
        }
        Ok(())
    }

    fn unpack(&mut self, package: &[u8]) -> Result<Files, ChartError> {
        let mut unpacked = MultiGzDecoder::new(package).take(Chart::MAX_ARCHIVE);
        let files = self.read_entries(&mut unpacked);
        if unpacked.limit() == 0 {
            return Err(ChartError::TooLarge);
        }
        // A tar archive that ends between two entries looks whole. The checksum at the end of gzip tells.
        let files = files?;
        std::io::copy(&mut unpacked, &mut std::io::sink()).map_err(|_| ChartError::NoArchive)?;
        Ok(files)
    }

    fn read_entries(&mut self, from: impl Read) -> Result<Files, ChartError> {
        const LONGEST_NAME: usize = 1024;
        let (mut archive, mut files) = (tar::Archive::new(from), Files::new());
        for entry in archive.entries().map_err(|_| ChartError::NoArchive)? {
            let mut entry = entry.map_err(|_| ChartError::NoArchive)?;
            self.charge(entry.size())?;
            let kind = entry.header().entry_type();
            if matches!(kind, EntryType::Directory | EntryType::XGlobalHeader) {
                continue;
            }
            // Archives that were made on Windows have backslashes.
            let name = String::from_utf8_lossy(&entry.path_bytes()).replace('\\', "/");
            let inside = name.split_once('/').filter(|(top, _)| !matches!(*top, "" | ".."));
            let Some((_, path)) = inside.filter(|_| kind.is_file() && name.len() <= LONGEST_NAME) else {
                return Err(ChartError::UnsafePath(format!("{name:.200}")));
            };
            let mut content = Vec::with_capacity(entry.size() as usize);
            entry.read_to_end(&mut content).map_err(|_| ChartError::NoArchive)?;
            files.insert(path.to_owned(), content);
        }
        Ok(files)
    }
}
