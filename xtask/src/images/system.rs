//! What stands in for a base image: the public CA roots, a user, and the libraries of programs that are not static.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use pem::{EncodeConfig, LineEnding, Pem};

use super::elf;
use super::layer::Layer;

pub const USER: u32 = 65532;
pub const ROOTS: &str = "/etc/ssl/certs/ca-certificates.crt";

/// Before 2.34, glibc loads these when it first looks up a name, so ldd does not list them.
const RESOLVERS: [&str; 3] = ["libnss_files.so.2", "libnss_dns.so.2", "libresolv.so.2"];

const SURELY_DYNAMIC: &str = "/bin/sh";

pub fn layer<'a>(programs: impl Iterator<Item = &'a Path>) -> Result<Layer> {
    let mut layer = Layer::default();
    layer.folder("/tmp", 0o1777);
    layer.file("/etc/passwd", format!("fitout:x:{USER}:{USER}::/tmp:/sbin/nologin\n"));
    layer.file("/etc/group", format!("fitout:x:{USER}:\n"));
    layer.file("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n");
    layer.file(ROOTS, roots());

    let mut needs = Needs::default();
    for program in programs {
        needs.add(program)?;
    }
    for loader in &needs.loaders {
        layer.copy(loader, loader)?;
    }
    // The image has no ld.so.cache, and the loader always searches the folder of its own C library.
    let libc = needs.libraries.iter().find(|library| library.ends_with("libc.so.6"));
    let home = libc.and_then(|libc| libc.parent()).unwrap_or(Path::new("/lib"));
    let resolvers = RESOLVERS.map(|name| home.join(name));
    for library in needs.libraries.iter().chain(resolvers.iter().filter(|path| libc.is_some() && path.exists())) {
        layer.copy(library, home.join(library.file_name().unwrap_or_default()))?;
    }
    Ok(layer)
}

/// Mozilla's list, not this machine's, which may trust more.
fn roots() -> String {
    let config = EncodeConfig::new().set_line_ending(LineEnding::LF);
    let encode = |der: &[u8]| pem::encode_config(&Pem::new("CERTIFICATE", der), config);
    webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter().map(|certificate| encode(certificate)).collect()
}

#[derive(Default)]
struct Needs {
    loaders: BTreeSet<PathBuf>,
    libraries: BTreeSet<PathBuf>,
}

impl Needs {
    fn add(&mut self, program: &Path) -> Result<()> {
        if elf::is_static(program)? {
            return Ok(());
        }
        let shown = program.display();
        // Cargo points LD_LIBRARY_PATH into the toolchain.
        let mut ldd = Command::new("ldd");
        let output =
            ldd.arg(program).env_remove("LD_LIBRARY_PATH").env_remove("LD_PRELOAD").env("LC_ALL", "C").output();
        let output = output.context("cannot run ldd. Install the C library's programs")?;
        let (listed, complaint) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        ensure!(output.status.success(), "ldd failed on {shown}: {complaint}");
        // ldd says this of a program that needs the loader and no library, and does not name the loader.
        if listed.contains("statically linked") && program != Path::new(SURELY_DYNAMIC) {
            return self.add(Path::new(SURELY_DYNAMIC));
        }
        for line in listed.lines() {
            match Vec::from_iter(line.split_whitespace())[..] {
                [loader, ..] if loader.starts_with('/') => self.loaders.insert(loader.into()),
                [name, "=>", path, ..] => {
                    ensure!(path.starts_with('/'), "{shown} needs {name}, which is not installed");
                    self.libraries.insert(path.into())
                }
                _ => continue,
            };
        }
        Ok(())
    }
}
