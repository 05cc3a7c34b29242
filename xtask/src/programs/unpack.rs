//! Taking programs out of a conda package.

use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use tokio_util::sync::CancellationToken;

/// Writes `bin/NAME` of `archive` to `into/NAME`, for each of `names`.
pub fn unpack(
    archive: &Path,
    names: &[&str],
    into: &Path,
    bar: &ProgressBar,
    cancel: &CancellationToken,
) -> Result<()> {
    let file = File::open(archive)?;
    bar.set_position(0);
    let file_name = archive.file_name().unwrap_or_default().to_string_lossy();
    match file_name.strip_suffix(".conda") {
        Some(stem) => {
            let mut zip = zip::ZipArchive::new(file)?;
            let payload = bar.wrap_read(zip.by_name(&format!("pkg-{stem}.tar.zst"))?);
            extract(Cancellable(zstd::Decoder::new(payload)?, cancel), names, into)
        }
        None => extract(Cancellable(bzip2::read::MultiBzDecoder::new(bar.wrap_read(file)), cancel), names, into),
    }
}

fn extract(tar: impl Read, names: &[&str], into: &Path) -> Result<()> {
    let mut missing = names.to_vec();
    for entry in tar::Archive::new(tar).entries()? {
        let mut entry = entry?;
        let path = entry.path()?;
        let wanted = missing.iter().position(|name| path == Path::new("bin").join(name));
        let Some(index) = wanted.filter(|_| entry.header().entry_type().is_file()) else { continue };
        let mut file =
            OpenOptions::new().write(true).create_new(true).mode(0o755).open(into.join(missing.remove(index)))?;
        io::copy(&mut entry, &mut file)?;
        // Else a power cut could leave a short file under the final name.
        file.sync_all()?;
        if missing.is_empty() {
            break;
        }
    }
    ensure!(missing.is_empty(), "the package has no file bin/{}", missing.join(" or bin/"));
    Ok(())
}

struct Cancellable<'a, R>(R, &'a CancellationToken);

impl<R: Read> Read for Cancellable<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.is_cancelled() { Err(io::Error::other("interrupted")) } else { self.0.read(buffer) }
    }
}
