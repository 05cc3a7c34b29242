//! The files that ought to exist, and how those on disk differ.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

enum Entry {
    Text(String),
    Link(PathBuf),
}

/// Paths are relative to the root.
pub struct Files {
    root: PathBuf,
    entries: BTreeMap<PathBuf, Entry>,
    owned: Vec<PathBuf>,
}

impl Files {
    pub fn new(root: &Path) -> Self {
        Self { root: root.into(), entries: BTreeMap::new(), owned: Vec::new() }
    }

    pub fn text(&mut self, path: impl Into<PathBuf>, text: impl Into<String>) {
        self.entries.insert(path.into(), Entry::Text(text.into()));
    }

    pub fn link(&mut self, path: impl Into<PathBuf>, target: impl Into<PathBuf>) {
        self.entries.insert(path.into(), Entry::Link(target.into()));
    }

    /// Anything else in this folder is left over, and goes.
    pub fn own(&mut self, folder: impl Into<PathBuf>) {
        self.owned.push(folder.into());
    }

    /// What is missing, different or left over.
    pub fn stale(&self) -> Result<Vec<PathBuf>> {
        let differs = |path: &Path, entry: &Entry| match entry {
            Entry::Text(text) => !fs::read(self.root.join(path)).is_ok_and(|found| found == text.as_bytes()),
            Entry::Link(target) => !fs::read_link(self.root.join(path)).is_ok_and(|found| found == *target),
        };
        let mut stale =
            Vec::from_iter(self.entries.iter().filter(|(path, it)| differs(path, it)).map(|(path, _)| path.clone()));
        for folder in self.owned.iter().filter(|folder| self.root.join(folder).is_dir()) {
            self.find_leftovers(folder, &mut stale).with_context(|| format!("cannot read {}", folder.display()))?;
        }
        stale.sort();
        stale.dedup();
        Ok(stale)
    }

    fn find_leftovers(&self, folder: &Path, found: &mut Vec<PathBuf>) -> io::Result<()> {
        for entry in fs::read_dir(self.root.join(folder))? {
            let entry = entry?;
            let path = folder.join(entry.file_name());
            if entry.file_type()?.is_dir() {
                self.find_leftovers(&path, found)?;
            } else if !self.entries.contains_key(&path) {
                found.push(path);
            }
        }
        Ok(())
    }

    pub fn update(&self, stale: &[PathBuf]) -> Result<()> {
        // Backwards, so that a folder is emptied before a link takes its place.
        let update = |path: &PathBuf| self.replace(path).with_context(|| format!("cannot write {}", path.display()));
        stale.iter().rev().try_for_each(update)
    }

    fn replace(&self, path: &Path) -> io::Result<()> {
        let place = self.root.join(path);
        let folder = place.parent().unwrap_or(&self.root);
        match fs::remove_file(&place) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => fs::create_dir_all(folder)?,
        }
        match self.entries.get(path) {
            Some(Entry::Text(text)) => fs::write(place, text),
            Some(Entry::Link(target)) => std::os::unix::fs::symlink(target, place),
            None => {
                // It stops at the first folder that is not empty.
                let _ = folder.ancestors().take_while(|folder| *folder != self.root).try_for_each(fs::remove_dir);
                Ok(())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_missing_changed_or_left_over_is_stale_until_updated() {
        let root = tempfile::tempdir().unwrap();
        let mut before = Files::new(root.path());
        for path in ["ours/same", "ours/changed", "ours/old/file", "ours/link/copy", "theirs/file"] {
            before.text(path, "before");
        }
        before.update(&before.stale().unwrap()).unwrap();
        let mut files = Files::new(root.path());
        files.own("ours");
        files.text("ours/same", "before");
        files.text("ours/changed", "after");
        files.text("ours/new", "after");
        files.link("ours/link", "../theirs");

        let stale = files.stale().unwrap();
        assert_eq!(stale, ["ours/changed", "ours/link", "ours/link/copy", "ours/new", "ours/old/file"].map(Path::new));

        files.update(&stale).unwrap();
        assert!(files.stale().unwrap().is_empty());
        assert!(!root.path().join("ours/old").exists());
        assert_eq!(fs::read_to_string(root.path().join("ours/link/file")).unwrap(), "before");
    }
}
