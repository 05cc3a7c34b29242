//! One layer of an image. The same files always give the same bytes.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tar::{Builder, EntryType, Header};

/// Each path has a mode, and contents unless it is a folder.
#[derive(Default)]
pub struct Layer(BTreeMap<PathBuf, (u32, Option<Vec<u8>>)>);

impl Layer {
    /// Adds a program or library.
    pub fn copy(&mut self, from: &Path, to: impl AsRef<Path>) -> Result<()> {
        let contents = fs::read(from).with_context(|| format!("cannot read {}", from.display()))?;
        self.add(to.as_ref(), 0o755, Some(contents));
        Ok(())
    }

    pub fn file(&mut self, path: &str, contents: impl Into<Vec<u8>>) {
        self.add(Path::new(path), 0o644, Some(contents.into()));
    }

    pub fn folder(&mut self, path: &str, mode: u32) {
        self.add(Path::new(path), mode, None);
    }

    fn add(&mut self, path: &Path, mode: u32, contents: Option<Vec<u8>>) {
        let path = path.strip_prefix("/").unwrap_or(path);
        for folder in path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty()) {
            self.0.entry(folder.into()).or_insert((0o755, None));
        }
        self.0.insert(path.into(), (mode, contents));
    }

    pub fn write_tar<W: Write>(&self, to: W) -> io::Result<W> {
        let mut tar = Builder::new(to);
        for (path, (mode, contents)) in &self.0 {
            let mut header = Header::new_gnu();
            header.set_entry_type(if contents.is_some() { EntryType::Regular } else { EntryType::Directory });
            let contents = contents.as_deref().unwrap_or_default();
            header.set_size(contents.len() as u64);
            header.set_mode(*mode);
            header.set_uid(0);
            header.set_gid(0);
            header.set_mtime(0);
            tar.append_data(&mut header, path, contents)?;
        }
        tar.into_inner()
    }
}
