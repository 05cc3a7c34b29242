//! A root file system from packages of this machine's own release. They are only unpacked, so it takes no privilege.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tar::{Archive, EntryType};
use tokio::process::Command;

use crate::e2e::child;
use crate::images::{Entry, Layer};
use crate::programs;

/// Each is a link into `/usr`, wherever a package puts its files.
const MERGED: [&str; 4] = ["bin", "sbin", "lib", "lib64"];
const LEFT_OUT: [&str; 4] = ["usr/share/doc", "usr/share/info", "usr/share/locale", "usr/share/man"];

pub async fn root(packages: &[&str]) -> Result<Layer> {
    let (folder, mut layer) = (tempfile::tempdir()?, Layer::default());
    let files = programs::download_with_dependencies(packages, folder.path()).await;
    for file in files.with_context(|| format!("cannot get {} with apt. Use Debian", packages.join(", ")))? {
        let tar = child::bytes(Command::new("dpkg-deb").arg("--fsys-tarfile").arg(&file)).await?;
        unpack(&tar, &mut layer).with_context(|| format!("cannot unpack {}", file.display()))?;
    }
    for folder in MERGED {
        layer.folder(&format!("/usr/{folder}"), 0o755);
        layer.link(folder, &format!("usr/{folder}"));
    }
    layer.folder("/tmp", 0o1777);
    layer.file("/etc/passwd", "root:x:0:0::/root:/bin/sh\n");
    layer.file("/etc/group", "root:x:0:\n");
    Ok(layer)
}

fn unpack(tar: &[u8], layer: &mut Layer) -> Result<()> {
    for entry in Archive::new(tar).entries()? {
        let mut entry = entry?;
        let path = entry.path()?.into_owned();
        let is_top = MERGED.iter().any(|folder| path == Path::new(".").join(folder));
        let path = place(&path);
        if is_top || path.as_os_str().is_empty() || LEFT_OUT.iter().any(|folder| path.starts_with(folder)) {
            continue;
        }
        let target = entry.link_name()?.unwrap_or_default().into_owned();
        let unpacked = match entry.header().entry_type() {
            EntryType::Directory => Entry::Folder,
            EntryType::Symlink => Entry::Link(target),
            EntryType::Link => Entry::Link(Path::new("/").join(place(&target))),
            _ => {
                let mut contents = Vec::new();
                entry.read_to_end(&mut contents)?;
                Entry::File(contents)
            }
        };
        layer.add(&path, entry.header().mode()? & 0o1777, unpacked);
    }
    Ok(())
}

fn place(path: &Path) -> PathBuf {
    let path = path.strip_prefix(".").unwrap_or(path);
    if MERGED.iter().any(|folder| path.starts_with(folder)) { Path::new("usr").join(path) } else { path.into() }
}
