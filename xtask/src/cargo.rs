//! Running cargo from within `cargo xtask`.

mod build;

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub use build::{Binaries, Profile, build_binaries, target_folder};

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
    let metadata = print(bare_command(), &["metadata", "--no-deps", "--format-version=1"]).await?;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    let found = metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == name);
    found.cloned().with_context(|| format!("the workspace has no package {name}"))
}

/// Runs `cargo` with further arguments, and returns what it printed.
pub async fn print(cargo: Command, args: &[&str]) -> Result<String> {
    let mut cargo = tokio::process::Command::from(cargo);
    let output = cargo.args(args).kill_on_drop(true).output().await.context("cannot run cargo")?;
    ensure!(output.status.success(), "cargo failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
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
