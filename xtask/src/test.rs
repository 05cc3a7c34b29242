//! `cargo xtask test`.

use std::env;
use std::os::unix::process::CommandExt;

use anyhow::{Context, Result};

use crate::{cargo, programs};

/// Get the programs that the tests need, then run every test that needs no container engine
#[derive(clap::Args)]
pub struct Args {
    /// Run only the tests whose name contains this
    filter: Option<String>,
    /// Arguments for the test binaries, such as --nocapture
    #[arg(last = true)]
    args: Vec<String>,
}

pub async fn run(args: Args) -> Result<()> {
    let folder = programs::obtain(programs::ALL).await?;
    // Some tests run other crates' binaries, which `cargo test` does not promise to build.
    cargo::build_binaries().await?;

    let mut test = cargo::command("test");
    test.arg("--no-fail-fast").args(args.filter).arg("--").args(args.args).env("FITOUT_TEST_BIN", folder);
    if env::var_os("RUST_TEST_THREADS").is_none() {
        test.env("RUST_TEST_THREADS", threads().to_string());
    }
    if let Some(crds) = env::var_os("FITOUT_TEST_CRDS").filter(|crds| !crds.is_empty()) {
        // Each crate's tests run in that crate's folder.
        test.env("FITOUT_TEST_CRDS", std::path::absolute(crds)?);
    }
    // Becoming cargo hands it our signals, and the caller its exit code.
    Err(test.exec()).context("cannot run cargo")
}

/// Tests mostly wait, so they outnumber the cores. The cap bounds the memory of their private control planes.
fn threads() -> usize {
    (std::thread::available_parallelism().map_or(1, usize::from) * 3).clamp(4, 12)
}
