//! One layer of an image. The same files always give the same bytes.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tar::{Builder, EntryType, Header};

#[derive(Clone, Default)]
pub struct Layer {
    /// Each path has a mode.
    entries: BTreeMap<PathBuf, (u32, Entry)>,
    sources: Vec<PathBuf>,
}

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
        self.sources.push(from.into());
        Ok(())
    }

    /// This machine's files that were [copied](Self::copy) into it.
    pub fn sources(&self) -> impl Iterator<Item = &Path> {
        self.sources.iter().map(PathBuf::as_path)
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
            self.entries.entry(folder.into()).or_insert((0o755, Entry::Folder));
        }
        self.entries.insert(path.into(), (mode, entry));
    }

    pub fn write_tar<W: Write>(&self, to: W) -> io::Result<W> {
        self.write_dated_tar(to, 0)
    }

    /// Gives every file this time, in seconds since 1970.
    pub fn write_dated_tar<W: Write>(&self, to: W, time: u64) -> io::Result<W> {
        let mut tar = Builder::new(to);
        for (path, (mode, entry)) in &self.entries {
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
            header.set_mtime(time);
            match entry {
                Entry::Link(to) => tar.append_link(&mut header, path, to)?,
                _ => tar.append_data(&mut header, path, contents)?,
            }
        }
        tar.into_inner()
    }
}
