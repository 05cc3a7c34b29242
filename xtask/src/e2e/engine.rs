//! The container engine that the `docker` command reaches.

use std::os::unix::process::CommandExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

use super::child;
use crate::images::Image;

pub async fn docker(args: &[&str]) -> Result<String> {
    child::output(Command::new("docker").args(args)).await
}

pub async fn check() -> Result<()> {
    let version = docker(&["version", "--format={{.Server.Version}}"]).await;
    version.map(drop).context("no container engine answers. Install and start Docker, or name one in DOCKER_HOST")
}

/// The image's id, if the engine has it.
pub async fn image_id(name: &str) -> Option<String> {
    docker(&["image", "inspect", "--format={{.Id}}", "--", name]).await.ok()
}

pub async fn load(archive: &Path) -> Result<()> {
    child::output(Command::new("docker").args(["load", "--quiet", "--input"]).arg(archive)).await.map(drop)
}

pub async fn store(image: Image) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let archive = folder.path().join("image.tar");
    image.save(&archive).with_context(|| format!("cannot write {}", archive.display()))?;
    drop(image);
    load(&archive).await
}

pub async fn save(name: &str, archive: &Path) -> Result<()> {
    child::output(Command::new("docker").args(["save", "--output"]).arg(archive).args(["--", name])).await.map(drop)
}

/// For clean-up, which runs in destructors. A second Ctrl-C does not reach it.
pub fn docker_now(args: &[&str]) -> Result<String> {
    let output = std::process::Command::new("docker").args(args).process_group(0).output();
    let output = output.context("cannot run docker")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
