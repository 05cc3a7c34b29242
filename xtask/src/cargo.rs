//! Running cargo from within `cargo xtask`.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The workspace's top folder.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// `cargo SUBCOMMAND --workspace`, as if it were typed in the top folder.
pub fn command(subcommand: &str) -> Command {
    let mut cargo = bare_command();
    cargo.args([subcommand, "--workspace"]);
    cargo
}

/// What `cargo metadata` says of one of the workspace's packages.
pub async fn package(name: &str) -> Result<serde_json::Value> {
    let mut cargo = tokio::process::Command::from(bare_command());
    let output =
        cargo.args(["metadata", "--no-deps", "--format-version=1"]).output().await.context("cannot run cargo")?;
    ensure!(output.status.success(), "cargo metadata failed: {}", String::from_utf8_lossy(&output.stderr));
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let found = metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == name);
    found.cloned().with_context(|| format!("the workspace has no package {name}"))
}

fn bare_command() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(root());
    // `cargo run` sets these for xtask. ring's build script watches them, so passing them on would rebuild ring and all
    // that uses it, on every run.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// Builds all the workspace's binaries and examples, which land beside xtask's own.
pub async fn build_binaries() -> Result<()> {
    run_build(["--bins".into(), "--examples".into()]).await
}

/// Builds the binaries with these names.
pub async fn build(names: impl IntoIterator<Item = String>, profile: Profile) -> Result<()> {
    let release = matches!(profile, Profile::Release).then(|| "--release".to_owned());
    run_build(names.into_iter().map(|name| format!("--bin={name}")).chain(release)).await
}

async fn run_build(args: impl IntoIterator<Item = String>) -> Result<()> {
    let mut build = tokio::process::Command::from(command("build"));
    let status = build.args(args).kill_on_drop(true).status().await.context("cannot run cargo")?;
    ensure!(status.success(), "the build failed ({status})");
    Ok(())
}

/// Cargo's output folder, wherever it was told to put it: xtask itself is in there.
pub fn target_folder() -> Result<PathBuf> {
    let this = env::current_exe().context("cannot find xtask's own binary")?;
    Ok(this.ancestors().nth(2).context("xtask is not in a target folder")?.to_owned())
}

#[derive(Clone, Copy)]
pub enum Profile {
    Debug,
    Release,
}

impl Profile {
    /// Where a binary that was built in this profile is.
    pub fn binary(self, name: &str) -> Result<PathBuf> {
        let path = target_folder()?.join(if matches!(self, Self::Release) { "release" } else { "debug" }).join(name);
        ensure!(path.is_file(), "{} is not built", path.display());
        Ok(path)
    }
}
