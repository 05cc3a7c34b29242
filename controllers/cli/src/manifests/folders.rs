//! Finds the manifests in a folder, as GitOps tools do.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use fitout_sdk::Manifests;
use serde_json::Value;

use crate::diagnostic::{Diagnostic, Result};

const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// What to take from a folder that has a kustomization.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kustomizations {
    /// Its files, whose lines can be named.
    AsWritten,
    /// What kustomize makes of it, which is what gets applied.
    Built,
}

pub enum Entry {
    File { path: PathBuf, is_patch: bool },
    Built { place: String, content: Vec<u8> },
}

pub fn entries(folder: &Path, kustomizations: Kustomizations) -> Result<Vec<Entry>> {
    let mut walk = Walk { kustomizations, entries: Vec::new(), patches: BTreeSet::new(), seen: BTreeSet::new() };
    walk.folder(folder)?;
    for entry in &mut walk.entries {
        if let Entry::File { path, is_patch } = entry {
            *is_patch = path.canonicalize().is_ok_and(|real| walk.patches.contains(&real));
        }
    }
    Ok(walk.entries)
}

pub fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot read {}: {error}", path.display()), "check that it is there, and its permissions")
}

struct Walk {
    kustomizations: Kustomizations,
    entries: Vec<Entry>,
    patches: BTreeSet<PathBuf>,
    /// Links may lead to one place twice, or in a circle.
    seen: BTreeSet<PathBuf>,
}

impl Walk {
    fn folder(&mut self, folder: &Path) -> Result<()> {
        if !self.is_new(folder)? || folder.join("Chart.yaml").is_file() {
            return Ok(());
        }
        if let Some(file) = KUSTOMIZATIONS.iter().map(|name| folder.join(name)).find(|file| file.is_file()) {
            let kustomization = first_document(&file);
            if self.kustomizations == Kustomizations::Built {
                // A Component is built only as a part of another.
                if kustomization["kind"] != "Component" {
                    self.entries.push(build(folder)?);
                }
                return Ok(());
            }
            self.patches.extend(patch_files(&kustomization).filter_map(|name| folder.join(name).canonicalize().ok()));
        }
        let listed = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let paths: BTreeSet<PathBuf> = listed.map_err(|error| unreadable(folder, &error))?;
        for path in paths.into_iter().filter(|path| !is_hidden(path)) {
            if path.is_dir() {
                self.folder(&path)?;
            } else if is_manifest(&path) && self.is_new(&path)? && path.is_file() {
                self.entries.push(Entry::File { path, is_patch: false });
            }
        }
        Ok(())
    }

    fn is_new(&mut self, path: &Path) -> Result<bool> {
        Ok(self.seen.insert(path.canonicalize().map_err(|error| unreadable(path, &error))?))
    }
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn is_manifest(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| ["yaml", "yml", "json"].iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

/// Null if it cannot be read, which is reported when it is read as a file, or built.
fn first_document(file: &Path) -> Value {
    let documents = Manifests::documents_of("", &fs::read(file).unwrap_or_default()).unwrap_or_default();
    documents.into_iter().next().map(|(_, document)| document).unwrap_or_default()
}

fn patch_files(kustomization: &Value) -> impl Iterator<Item = &str> {
    let lists = ["patches", "patchesStrategicMerge"].into_iter().filter_map(|key| kustomization[key].as_array());
    lists.flatten().filter_map(|patch| patch.as_str().or(patch["path"].as_str()))
}

fn build(folder: &Path) -> Result<Entry> {
    let shown = folder.display();
    for (program, verb) in [("kustomize", "build"), ("kubectl", "kustomize")] {
        let output = match Command::new(program).args([verb, "."]).current_dir(folder).stdin(Stdio::null()).output() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            ran => ran.map_err(|error| unreadable(Path::new(program), &error))?,
        };
        if output.status.success() {
            return Ok(Entry::Built { place: format!("{shown} (as kustomize builds it)"), content: output.stdout });
        }
        let cause = String::from_utf8_lossy(&output.stderr);
        let help = "correct its kustomization, or build it yourself and pass the result with `-f -`";
        return Err(Diagnostic::error(format!("kustomize cannot build {shown}: {}", cause.trim()), help));
    }
    let message = format!("{shown} has a kustomization, and neither kustomize nor kubectl is on PATH");
    Err(Diagnostic::error(message, "install one of them"))
}
