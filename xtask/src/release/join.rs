//! Taking the images and commands of earlier releases, in place of a build.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::VERSION;
use super::folder::{Staging, verified_files};
use super::names::Name;

pub fn run(folders: &[PathBuf], staging: &mut Staging) -> Result<()> {
    let mut found = BTreeMap::<Name, PathBuf>::new();
    for folder in folders {
        let names = Vec::from_iter(verified_files(folder)?.iter().filter_map(|file| Name::parse(file)));
        ensure!(
            !names.is_empty(),
            "{} is not a release of {VERSION}. Check out the commit that it was built from",
            folder.display()
        );
        for name in names {
            if let Some(first) = found.insert(name.clone(), folder.join(name.to_string())) {
                let (first, second) = (first.display(), folder.display());
                bail!("{first} is in {second} too. Name one folder for each architecture");
            }
        }
    }

    // Else a controller would fail to start on some of a cluster's nodes.
    let architectures = BTreeSet::from_iter(found.keys().map(|name| &name.architecture));
    for part in found.keys().map(|name| &name.part) {
        for architecture in &architectures {
            let name = Name { part: part.clone(), architecture: architecture.to_string() };
            ensure!(found.contains_key(&name), "{name} is missing. Build each architecture with the same --only");
        }
    }

    for (name, path) in &found {
        fs::copy(path, staging.add(name)).with_context(|| format!("cannot copy {}", path.display()))?;
    }
    Ok(())
}
