//! Taking programs out of Debian packages, through the machine's own apt. It needs no root and installs nothing.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

use super::cache::Cache;
use super::installed;
use super::pins::Program;

/// Puts `program` in the cache, unless it is there and still runs, and links it.
pub async fn obtain(cache: &Cache, program: &Program) -> Result<()> {
    let Program { name, debian, oldest: (major, minor), .. } = program;
    let path = cache.root().join("debian").join(name);
    if installed::check(program, &path).await.is_err() {
        eprintln!("Getting {name} with apt");
        fetch(cache, program, &path).await.with_context(|| {
            format!(
                "cannot get {name} with apt. Install version {major}.{minor} or later and put it on PATH: \
                 it is in the package {}",
                debian.join(" or ")
            )
        })?;
    }
    cache.link(name, &path)
}

async fn fetch(cache: &Cache, program: &Program, to: &Path) -> Result<()> {
    let staging = cache.staging()?;
    let folder = staging.path();
    if download(program, folder, &[]).await.is_err() {
        download(program, folder, &own_lists(folder).await?).await?;
    }
    let package = packages_in(folder)?.pop().context("apt left no package")?;
    succeed(Command::new("dpkg").arg("-x").arg(package).arg(folder.join("root"))).await?;
    let unpacked = folder.join("root/usr/bin").join(program.name);
    installed::check(program, &unpacked).await?;
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    Ok(fs::rename(unpacked, to)?)
}

/// Downloads `packages` and all that they depend on, installed here or not, and returns the files.
pub async fn download_with_dependencies(packages: &[&str], into: &Path) -> Result<Vec<PathBuf>> {
    fs::create_dir_all(into.join("archives/partial"))?;
    fs::write(into.join("status"), "")?;
    let attempt = async |options: &[String]| {
        let mut apt = Command::new("apt-get");
        apt.args(options).args(["install", "--download-only", "--yes", "--no-install-recommends"]);
        apt.arg(format!("-oDir::State::status={}/status", into.display()));
        apt.arg(format!("-oDir::Cache={}", into.display())).arg("-oDebug::NoLocking=true");
        succeed(apt.args(packages)).await
    };
    if attempt(&[]).await.is_err() {
        attempt(&own_lists(into).await?).await?;
    }
    packages_in(&into.join("archives"))
}

/// For when the machine's lists are empty or old, as only root may renew them. Returns the options that use these.
async fn own_lists(folder: &Path) -> Result<[String; 2]> {
    fs::create_dir_all(folder.join("lists/partial"))?;
    let options = ["-oDir::State::Lists", "-oDir::Cache"].map(|key| format!("{key}={}/lists", folder.display()));
    // The hooks are for the machine's lists.
    let settings = folder.join("apt.conf");
    fs::write(&settings, "#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n")?;
    succeed(Command::new("apt-get").arg("-c").arg(settings).args(&options).arg("update")).await?;
    Ok(options)
}

fn packages_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let files = fs::read_dir(folder)?.filter_map(|entry| Some(entry.ok()?.path()));
    let mut packages = Vec::from_iter(files.filter(|path| path.extension().is_some_and(|it| it == "deb")));
    packages.sort();
    Ok(packages)
}

async fn download(program: &Program, into: &Path, options: &[String]) -> Result<()> {
    let mut outcome = Ok(());
    for package in program.debian {
        outcome = succeed(Command::new("apt-get").args(options).args(["download", package]).current_dir(into)).await;
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

async fn succeed(command: &mut Command) -> Result<()> {
    let name = command.as_std().get_program().display().to_string();
    let output = command.kill_on_drop(true).output().await.with_context(|| format!("cannot run {name}"))?;
    ensure!(output.status.success(), "{name} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(())
}
