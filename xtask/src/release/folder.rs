//! The folder of a release, and its checksums.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::names::{Name, Part};
use crate::images::sha256;

const CHECKSUMS: &str = "SHA256SUMS";
const STAGING: &str = ".unfinished-release-";

/// A release that is being made. The output folder keeps what it had until this is whole.
pub struct Staging {
    folder: TempDir,
    output: PathBuf,
    files: BTreeSet<String>,
}

impl Staging {
    /// Fails at once if the output folder is in use, so that no build is wasted.
    pub fn for_output(output: &Path) -> Result<Self> {
        let unusable = || format!("cannot write to {}. Choose another --output", output.display());
        fs::create_dir_all(output).with_context(unusable)?;
        earlier_release(output)?;
        let folder = TempDir::with_prefix_in(STAGING, output).with_context(unusable)?;
        Ok(Self { folder, output: output.into(), files: BTreeSet::new() })
    }

    /// Returns where to write the file.
    pub fn add(&mut self, file: impl ToString) -> PathBuf {
        self.files.insert(file.to_string());
        self.folder.path().join(file.to_string())
    }

    pub fn write(&mut self, file: impl ToString, contents: impl AsRef<[u8]>) -> Result<()> {
        let path = self.add(file);
        fs::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))
    }

    /// For each controller, its archives in the order of their architectures.
    pub fn image_archives(&self) -> BTreeMap<String, Vec<PathBuf>> {
        let mut archives = BTreeMap::<_, Vec<_>>::new();
        for file in &self.files {
            if let Some(Name { part: Part::Image(program), .. }) = Name::parse(file) {
                archives.entry(program).or_default().push(self.folder.path().join(file));
            }
        }
        archives
    }

    /// Writes the checksums, puts the files in place of the earlier release, and returns them.
    pub fn finish(mut self) -> Result<Vec<PathBuf>> {
        let mut checksums = String::new();
        for file in &self.files {
            checksums += &format!("{}  {file}\n", checksum(&self.folder.path().join(file))?);
        }
        self.write(CHECKSUMS, checksums)?;
        for path in earlier_release(&self.output)? {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        let mut paths = Vec::new();
        // The checksums sort first, so even an interrupted run leaves a folder that the next one recognises.
        for file in &self.files {
            let path = self.output.join(file);
            fs::rename(self.folder.path().join(file), &path)
                .with_context(|| format!("cannot write {}", path.display()))?;
            paths.push(path);
        }
        Ok(paths)
    }
}

/// The files in `folder`, the checksums last. It fails unless they are all unchanged files of a release.
fn earlier_release(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = checksums(folder)?.unwrap_or_default();
    let is_release = !listed.is_empty() && listed.keys().all(|file| file.starts_with("fitout-"));
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let path = entry?.path();
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        if file.starts_with(STAGING) {
            continue;
        }
        let is_unchanged = || listed.get(&*file).is_some_and(|sum| checksum(&path).is_ok_and(|it| it == *sum));
        ensure!(
            is_release && (file == CHECKSUMS || is_unchanged()),
            "{} was not written by an earlier release, so nothing in that folder is replaced. \
             Move it away, or choose another --output",
            path.display()
        );
        paths.push(path);
    }
    paths.sort_by_key(|path| path.ends_with(CHECKSUMS));
    Ok(paths)
}

/// The names of a release's files, once each has matched its checksum.
pub fn verified_files(folder: &Path) -> Result<Vec<String>> {
    let listed = checksums(folder)?.with_context(|| {
        format!("{} has no {CHECKSUMS}. Name a folder that `cargo xtask release` wrote", folder.display())
    })?;
    for (file, sum) in &listed {
        let path = folder.join(file);
        ensure!(
            !file.contains('/') && checksum(&path)? == *sum,
            "{} does not match {CHECKSUMS}. Download or build that release again",
            path.display()
        );
    }
    Ok(listed.into_keys().collect())
}

fn checksums(folder: &Path) -> Result<Option<BTreeMap<String, String>>> {
    let path = folder.join(CHECKSUMS);
    let text = match fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let lines = text.lines().filter_map(|line| line.split_once("  "));
    Ok(Some(lines.map(|(sum, file)| (file.into(), sum.into())).collect()))
}

pub fn checksum(path: &Path) -> Result<String> {
    Ok(sha256(&fs::read(path).with_context(|| format!("cannot read {}", path.display()))?))
}
