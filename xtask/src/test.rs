//! `cargo xtask test`.

use std::env;
use std::fs::{self, DirEntry};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};

use crate::{cargo, programs};

/// Get the programs that the tests need, then run every test that needs no container engine
#[derive(clap::Args)]
pub struct Args {
    /// Run only the tests whose name contains this
    filter: Option<String>,
    /// Run only the seeded sample of each controller's conformance suite, the suites side by side
    #[arg(long, conflicts_with = "exhaustive")]
    sample: bool,
    /// Run every trial of each controller's conformance suite, not a sample, and no other tests
    #[arg(long)]
    exhaustive: bool,
    /// Arguments for the test binaries, such as --nocapture
    #[arg(last = true)]
    args: Vec<String>,
}

pub async fn run(args: Args) -> Result<()> {
    let folder = programs::obtain(programs::ALL).await?;
    // Some tests run other crates' binaries, which `cargo test` does not promise to build.
    cargo::build_binaries().await?;
    if args.sample || args.exhaustive {
        return run_suites(&args, &folder).await;
    }
    let mut test = cargo_test(&folder)?;
    test.args(args.filter).arg("--").args(args.args);
    // Becoming cargo hands it our signals, and the caller its exit code.
    Err(test.exec()).context("cannot run cargo")
}

fn cargo_test(programs: &Path) -> Result<Command> {
    let mut test = with_settings(cargo::command("test"), programs, threads())?;
    test.arg("--no-fail-fast");
    Ok(test)
}

/// Gives a command that runs tests the variables that they read.
pub fn with_settings(mut test: Command, programs: &Path, threads: usize) -> Result<Command> {
    test.env("FITOUT_TEST_BIN", programs);
    if env::var_os("RUST_TEST_THREADS").is_none() {
        test.env("RUST_TEST_THREADS", threads.to_string());
    }
    if let Some(crds) = env::var_os("FITOUT_TEST_CRDS").filter(|crds| !crds.is_empty()) {
        // Each crate's tests run in that crate's folder.
        test.env("FITOUT_TEST_CRDS", std::path::absolute(crds)?);
    }
    Ok(test)
}

/// Cargo would run one test binary after another, and a suite mostly waits, so each gets a cargo of its own.
async fn run_suites(args: &Args, programs: &Path) -> Result<()> {
    let run_one = async |name: String| {
        let mut test = tokio::process::Command::from(cargo_test(programs)?);
        test.args(["--quiet", "--test", &name, args.filter.as_deref().unwrap_or("_conforms"), "--"]).args(&args.args);
        test.envs(args.exhaustive.then_some(("FITOUT_EXHAUSTIVE", "1")));
        let began = Instant::now();
        let status = test.kill_on_drop(true).status().await.context("cannot run cargo")?;
        eprintln!(
            "{name} {} after {} s",
            if status.success() { "passed" } else { "failed" },
            began.elapsed().as_secs()
        );
        anyhow::Ok((!status.success()).then_some(name))
    };
    let outcomes: Vec<_> = stream::iter(suites()?).map(run_one).buffer_unordered(threads()).try_collect().await?;
    let failed: Vec<String> = outcomes.into_iter().flatten().collect();
    ensure!(failed.is_empty(), "these suites failed: {}", failed.join(", "));
    Ok(())
}

/// The test binaries, `controllers/*/tests/NAME`, that run the suite.
fn suites() -> Result<Vec<String>> {
    let within = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten();
    let runs_it = |file: DirEntry| fs::read_to_string(file.path()).is_ok_and(|text| text.contains("Conformance::of("));
    let tests = within(cargo::root().join("controllers")).flat_map(|it| within(it.path().join("tests")));
    let suites = tests.filter(|test| within(test.path()).any(runs_it));
    let mut names: Vec<String> = suites.map(|test| test.file_name().to_string_lossy().into_owned()).collect();
    ensure!(!names.is_empty(), "no test in controllers/ runs the conformance suite");
    names.sort();
    Ok(names)
}

/// Tests mostly wait, so they outnumber the cores. The cap bounds the memory of their private control planes.
fn threads() -> usize {
    (std::thread::available_parallelism().map_or(1, usize::from) * 3).clamp(4, 12)
}
