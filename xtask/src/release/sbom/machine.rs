//! What a release takes from the machine that builds it.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tokio::process::Command;

use super::{component, escaped, print, version_in};

pub async fn rust_std() -> Result<Value> {
    library("rust-std", &print("rustc", &["--version"]).await?, "MIT OR Apache-2.0")
}

/// A scanner needs the distribution's package, whose version tells which fixes it has.
pub async fn static_glibc() -> Result<Value> {
    let mut glibc = library("glibc", &print("getconf", &["GNU_LIBC_VERSION"]).await?, "LGPL-2.1-or-later")?;
    let archive = PathBuf::from(print("cc", &["-print-file-name=libc.a"]).await?.trim());
    if let Some(package) = packages(&[&archive]).await?.remove(&archive) {
        (glibc["version"], glibc["purl"]) = (package["version"].clone(), package["purl"].clone());
    }
    Ok(glibc)
}

fn library(name: &str, printed: &str, licence: &str) -> Result<Value> {
    let version = version_in(printed).with_context(|| format!("cannot find the version of {name} in {printed:?}"))?;
    let mut library = component("library", name, version, &format!("pkg:generic/{name}@{version}"));
    library["licenses"] = json!([{"expression": licence}]);
    Ok(library)
}

/// The Debian package of each file that has one.
pub async fn packages(files: &[&Path]) -> Result<BTreeMap<PathBuf, Value>> {
    let mut packages = BTreeMap::new();
    if files.is_empty() {
        return Ok(packages);
    }
    let places: Vec<Vec<String>> = files.iter().map(|file| places(file)).collect::<Result<_>>()?;
    let owners = dpkg_query("--search", &places.concat()).await?;
    let owners = owners.lines().filter_map(|line| line.split_once(": "));
    // A package's name has no space, unlike a line about a diversion.
    let owners = BTreeMap::from_iter(owners.filter(|(owner, _)| !owner.contains(' ')).map(|(owner, it)| (it, owner)));

    let (distribution, release) = (os_release("ID"), os_release("VERSION_ID"));
    for (file, places) in files.iter().zip(places) {
        let Some(owner) = places.iter().find_map(|place| owners.get(place.as_str())) else { continue };
        let format = "--showformat=${Package} ${Version} ${Architecture} ${source:Package}";
        let shown = dpkg_query("--show", &[format.into(), owner.to_string()]).await?;
        if let [name, version, architecture, source] = Vec::from_iter(shown.split(' '))[..] {
            let details = format!("arch={architecture}&distro={distribution}-{release}&upstream={}", escaped(source));
            let purl = format!("pkg:deb/{distribution}/{}@{}?{details}", escaped(name), escaped(version));
            packages.insert(file.to_path_buf(), component("library", name, version, &purl));
        }
    }
    Ok(packages)
}

/// Where a package may list a file. `/lib` is a link to `/usr/lib`, and packages use both.
fn places(file: &Path) -> Result<Vec<String>> {
    let real = file.canonicalize().with_context(|| format!("cannot read {}", file.display()))?;
    let real = real.to_string_lossy();
    Ok([Some(&*real), real.strip_prefix("/usr")].into_iter().flatten().map(String::from).collect())
}

/// It fails when any one file has no package, so only what it prints counts.
async fn dpkg_query(action: &str, args: &[String]) -> Result<String> {
    match Command::new("dpkg-query").arg(action).args(args).env("LC_ALL", "C").output().await {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        output => Ok(String::from_utf8_lossy(&output.context("cannot run dpkg-query")?.stdout).into_owned()),
    }
}

fn os_release(key: &str) -> String {
    let text = fs::read_to_string("/etc/os-release").unwrap_or_default();
    let value = text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='));
    value.unwrap_or("unknown").trim_matches('"').to_owned()
}
