//! One layer of an image. The same files always give the same bytes.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tar::{Builder, EntryType, Header};

/// Each path has a mode.
#[derive(Clone, Default)]
pub struct Layer(BTreeMap<PathBuf, (u32, Entry)>);

#[derive(Clone)]
pub enum Entry {
    Folder,
    File(Vec<u8>),
    Link(PathBuf),
}

impl Layer {
    /// Adds a program or library.
    pub fn copy(&mut self, from: &Path, to: impl AsRef<Path>) -> Result<()> {
        let contents = fs::read(from).with_context(|| format!("cannot read {}", from.display()))?;
        self.add(to.as_ref(), 0o755, Entry::File(contents));
        Ok(())
    }

    pub fn file(&mut self, path: &str, contents: impl Into<Vec<u8>>) {
        self.add(Path::new(path), 0o644, Entry::File(contents.into()));
    }

    pub fn folder(&mut self, path: &str, mode: u32) {
        self.add(Path::new(path), mode, Entry::Folder);
    }

    pub fn link(&mut self, path: &str, to: &str) {
        self.add(Path::new(path), 0o777, Entry::Link(to.into()));
    }

    pub fn add(&mut self, path: &Path, mode: u32, entry: Entry) {
        let path = path.strip_prefix("/").unwrap_or(path);
        for folder in path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty()) {
            self.0.entry(folder.into()).or_insert((0o755, Entry::Folder));
        }
        self.0.insert(path.into(), (mode, entry));
    }

    pub fn write_tar<W: Write>(&self, to: W) -> io::Result<W> {
        let mut tar = Builder::new(to);
        for (path, (mode, entry)) in &self.0 {
            let (kind, contents) = match entry {
                Entry::Folder => (EntryType::Directory, &[][..]),
                Entry::File(contents) => (EntryType::Regular, &contents[..]),
                Entry::Link(_) => (EntryType::Symlink, &[][..]),
            };
            let mut header = Header::new_gnu();
            header.set_entry_type(kind);
            header.set_size(contents.len() as u64);
            header.set_mode(*mode);
            header.set_uid(0);
            header.set_gid(0);
            header.set_mtime(0);
            match entry {
                Entry::Link(to) => tar.append_link(&mut header, path, to)?,
                _ => tar.append_data(&mut header, path, contents)?,
            }
        }
        tar.into_inner()
    }
}
