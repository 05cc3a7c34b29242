//! The real programs that tasks run: those on `PATH`, or else pinned ones, downloaded once into a cache.

mod apt;
mod cache;
mod download;
mod installed;
pub mod pins;
mod unpack;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::builder::PossibleValuesParser;
use futures::future::{join_all, try_join_all};
use rattler_conda_types::Subdir;

pub use apt::download_with_dependencies;
use cache::Cache;
use download::Downloader;
pub use pins::ALL;
use pins::{Build, LINTERS, Program};

/// Get the programs that the tests need, and print their folder, to put in FITOUT_TEST_BIN
#[derive(clap::Args)]
pub struct Args {
    /// Get only these
    #[arg(value_parser = PossibleValuesParser::new(ALL.iter().chain(LINTERS).map(|program| program.name)))]
    names: Vec<String>,
}

pub async fn run(Args { names }: Args) -> Result<()> {
    let named = ALL.iter().chain(LINTERS).filter(|program| names.iter().any(|name| name == program.name));
    let wanted = if names.is_empty() { ALL.to_vec() } else { named.copied().collect() };
    println!("{}", obtain(&wanted).await?.display());
    Ok(())
}

/// Returns a folder that has a link to each of `programs`.
pub async fn obtain(programs: &[Program]) -> Result<PathBuf> {
    let cache = Cache::open().await?;
    let links = cache.links();
    let installed = join_all(programs.iter().map(|program| installed::find(program, &links))).await;

    let mut lacking = Vec::new();
    for (program, path) in programs.iter().zip(installed) {
        match path {
            Some(path) => cache.link(program.name, &path)?,
            None if !program.debian.is_empty() => apt::obtain(&cache, program).await?,
            None => lacking.push(*program),
        }
    }
    for (name, path) in download(&cache, &lacking).await? {
        cache.link(name, &path)?;
    }
    Ok(links)
}

/// The pinned builds of `programs` by name, whatever is on `PATH`.
pub async fn pinned(programs: &[Program]) -> Result<BTreeMap<&'static str, PathBuf>> {
    download(&Cache::open().await?, programs).await
}

async fn download(cache: &Cache, programs: &[Program]) -> Result<BTreeMap<&'static str, PathBuf>> {
    let packages = packages_for(programs, Subdir::current().map_or("this platform", Subdir::as_str))?;
    let absent = |(build, names): &&Package| names.iter().any(|name| !cache.program(build, name).is_file());
    let absent: Vec<_> = packages.iter().filter(absent).collect();
    if !absent.is_empty() {
        eprintln!("Downloading from conda-forge into {}", cache.root().display());
        let downloader = Downloader::new()?;
        try_join_all(absent.into_iter().map(|(build, names)| downloader.install(cache, build, names))).await?;
    }
    let programs = packages.iter().flat_map(|(build, names)| names.iter().map(move |name| (build, *name)));
    Ok(programs.map(|(build, name)| (name, cache.program(build, name))).collect())
}

/// A file to download, and the programs wanted from it.
type Package = (&'static Build, Vec<&'static str>);

fn packages_for(programs: &[Program], platform: &str) -> Result<Vec<Package>> {
    let (mut packages, mut unbuilt) = (Vec::<Package>::new(), Vec::new());
    for Program { name, builds, oldest: (major, minor), .. } in programs {
        let Some(build) = builds.iter().find(|build| build.platform == platform) else {
            unbuilt.push(format!("{name} ({major}.{minor} or later)"));
            continue;
        };
        match packages.iter_mut().find(|(known, _)| *known == build) {
            Some((_, names)) if names.contains(name) => {}
            Some((_, names)) => names.push(name),
            None => packages.push((build, vec![name])),
        }
    }
    if !unbuilt.is_empty() {
        bail!(
            "no build is pinned for {platform} of: {}. Install each and put it on PATH, or use Linux on x86-64.",
            unbuilt.join(", ")
        );
    }
    Ok(packages)
}

#[cfg(test)]
mod tests {
    use super::pins::{ETCD, HELM, KUBE_APISERVER, KUBE_CONTROLLER_MANAGER};
    use super::*;

    #[test]
    fn programs_of_one_package_share_a_download() {
        let packages = packages_for(&[KUBE_APISERVER, ETCD, KUBE_CONTROLLER_MANAGER, ETCD], "linux-64").unwrap();
        let names: Vec<_> = packages.into_iter().map(|(_, names)| names).collect();
        assert_eq!(names, [vec!["kube-apiserver", "kube-controller-manager"], vec!["etcd"]]);
    }

    #[test]
    fn a_platform_without_builds_is_told_what_to_install() {
        let message = packages_for(&[ETCD, HELM], "osx-arm64").err().unwrap().to_string();
        assert!(message.contains("osx-arm64 of: etcd (3.4 or later), helm (4.0 or later)"), "{message}");
        assert!(message.contains("put it on PATH"), "{message}");
    }
}
