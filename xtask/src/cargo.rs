//! Running cargo from within `cargo xtask`.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The workspace's top folder.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// `cargo SUBCOMMAND --workspace`, as if it were typed in the top folder.
pub fn command(subcommand: &str) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args([subcommand, "--workspace"]).current_dir(root());
    // `cargo run` sets these for xtask. ring's build script watches them, so passing them on would rebuild ring and all
    // that uses it, on every run.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// Builds all the workspace's binaries, which land beside xtask's own.
pub async fn build_binaries() -> Result<()> {
    let mut build = tokio::process::Command::from(command("build"));
    let status = build.arg("--bins").kill_on_drop(true).status().await.context("cannot run cargo")?;
    ensure!(status.success(), "the build failed ({status})");
    Ok(())
}
