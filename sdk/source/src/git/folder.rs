//! Makes a chart or a set of objects of one folder of a checkout.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use fitout_sdk::{Error, Manifests, Reason, Result, decode_text};

use super::{checkout::Checkout, dependencies, kustomize, remote::Remote};
use crate::{
    INVALID_SOURCE, NOT_FOUND, blocking,
    chart::{Chart, ChartError},
    fetched::Package,
    helmignore::{HelmIgnore, InvalidPattern},
    no_scratch,
};

pub(super) type Files = BTreeMap<String, Vec<u8>>;

const MAX_FILE: u64 = 32 << 20;

pub(crate) async fn build(checkout: Arc<Checkout>, path: &str, remote: &Remote) -> Result<Package> {
    let folder = checkout.locate(Path::new(path)).map_err(|error| match error.reason() {
        NOT_FOUND => error.remedy("Restore it, or correct git.path"),
        _ => error,
    })?;
    if !folder.is_dir() {
        return Err(Error::stalled(INVALID_SOURCE, format!("{path} is a file. Name its folder in git.path")));
    }
    checkout.check_whole(&folder, |name| name == "Chart.yaml" || kustomize::FILE_NAMES.contains(&name))?;
    if is_chart(&folder) {
        let mut files = dependencies::read_chart(&checkout, folder, remote).await?;
        drop_unread_docs(&mut files);
        return blocking(|| Ok(Package::Chart(Chart::with_checked_subcharts(files)?))).await;
    }
    let manifests = if kustomize::file_in(&folder).is_some() {
        kustomize::build(checkout, folder).await?
    } else {
        blocking(move || read_manifests(&checkout, &folder)).await?
    };
    if manifests.count() == 0 {
        let message = format!("{path} holds no objects. To remove all that was applied from it, delete the Addon");
        return Err(Error::stalled(INVALID_SOURCE, message));
    }
    Ok(Package::Manifests(manifests))
}

fn is_chart(folder: &Path) -> bool {
    folder.join("Chart.yaml").is_file()
}

/// Otherwise an edit of the README would render the chart again, with new random values, and run its hooks.
fn drop_unread_docs(files: &mut Files) {
    let is_doc = |path: &str| path.ends_with(".md") && !path.split('/').any(|part| part == "templates");
    let reads_files = |content: &[u8]| content.windows(6).any(|word| word == b".Files");
    if !files.iter().any(|(path, content)| !is_doc(path) && reads_files(content)) {
        files.retain(|path, _| !is_doc(path));
    }
}

fn read_manifests(checkout: &Checkout, folder: &Path) -> Result<Manifests> {
    let mut manifests = Manifests::default();
    for (name, path) in walk(checkout, folder, |path| !path.split('/').any(|part| part.starts_with('.')))? {
        let place = checkout.name(&folder.join(&name));
        let file_name = name.rsplit('/').next().unwrap_or_default();
        if file_name == "Chart.yaml" || kustomize::FILE_NAMES.contains(&file_name) {
            return Err(Error::stalled(INVALID_SOURCE, format!("{place} is among plain manifests"))
                .remedy("Name that folder in git.path, or add a kustomization.yaml that lists what to apply"));
        }
        if [".yaml", ".yml", ".json"].iter().any(|ending| name.to_ascii_lowercase().ends_with(ending)) {
            manifests.read(&place, &read(checkout, &path)?).map_err(may_be_stray)?;
        }
    }
    Ok(manifests)
}

fn may_be_stray(error: Error) -> Error {
    if error.reason() != Reason::INVALID_MANIFEST {
        return error;
    }
    error.remedy("If it is no manifest, move it away, or list the manifests in a kustomization.yaml")
}

pub(super) fn read_chart_files(checkout: &Checkout, folder: &Path) -> Result<Files> {
    let (mut files, mut size) = (Files::new(), 0);
    let ignore = read_helmignore(checkout, &folder.join(".helmignore"))?;
    for (name, path) in walk(checkout, folder, |path| path != ".helmignore" && !ignore.ignores(path))? {
        let content = read(checkout, &path)?;
        size += content.len();
        if size > Chart::MAX_BYTES {
            return Err(ChartError::TooLarge.into());
        }
        files.insert(name, content);
    }
    Ok(files)
}

fn read_helmignore(checkout: &Checkout, file: &Path) -> Result<HelmIgnore> {
    let bytes = if file.is_file() { read(checkout, file)? } else { Vec::new() };
    let unusable = |cause: String| Error::stalled(INVALID_SOURCE, cause).about(checkout.name(file));
    let text = decode_text(&bytes).map_err(|fault| unusable(fault.to_string()))?;
    HelmIgnore::read(&text).map_err(|fault| unusable(format!("line {}: {fault}. {}", fault.line, InvalidPattern::HELP)))
}

pub(super) fn read(checkout: &Checkout, file: &Path) -> Result<Vec<u8>> {
    if file.metadata().map_err(no_scratch)?.len() > MAX_FILE {
        let message = format!("{} is larger than {} MiB. Split it up", checkout.name(file), MAX_FILE >> 20);
        return Err(Error::stalled(Reason::LIMIT_EXCEEDED, message));
    }
    refuse_lfs_pointer(checkout, file)?;
    fs::read(file).map_err(no_scratch)
}

/// A generator or a template would take the pointer for the file's content.
pub(super) fn refuse_lfs_pointer(checkout: &Checkout, file: &Path) -> Result<()> {
    const START: &[u8] = b"version https://git-lfs.github.com/spec/v1";
    const LONGEST: u64 = 1024;
    let may_be_one = file.metadata().is_ok_and(|facts| facts.is_file() && facts.len() <= LONGEST);
    if may_be_one && fs::read(file).map_err(no_scratch)?.starts_with(START) {
        let message = format!("{} is kept in Git LFS, which is not fetched", checkout.name(file));
        return Err(Error::stalled(INVALID_SOURCE, message)
            .remedy("Commit the file itself, or leave it out, as with a chart's .helmignore"));
    }
    Ok(())
}

/// The files below a folder by their names from there, with their real places. A folder's name ends in `/`.
fn walk(checkout: &Checkout, top: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<BTreeMap<String, PathBuf>> {
    let (mut files, mut count) = (BTreeMap::new(), 0);
    let mut folders = vec![(String::new(), top.to_owned())];
    while let Some((prefix, folder)) = folders.pop() {
        // What is missing may have been a file or a folder.
        checkout.check_whole(&folder, |name| ["", "/"].iter().all(|end| is_wanted(&format!("{prefix}{name}{end}"))))?;
        for entry in fs::read_dir(&folder).map_err(no_scratch)? {
            let entry = entry.map_err(no_scratch)?;
            let is_folder = entry.path().is_dir();
            let name = format!("{prefix}{}{}", entry.file_name().display(), if is_folder { "/" } else { "" });
            if !is_wanted(&name) {
                continue;
            }
            count += 1;
            if count > Chart::MAX_FILES || prefix.len() > 1024 {
                let message = format!("{} has more than 10,000 files, or links that form a loop", checkout.name(top));
                return Err(Error::stalled(Reason::LIMIT_EXCEEDED, message));
            }
            let real = checkout.locate(&entry.path())?;
            if is_folder {
                folders.push((name, real));
            } else {
                files.insert(name, real);
            }
        }
    }
    Ok(files)
}
