//! Running the tests of `e2e/`, which learn of their surroundings from variables.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

use super::{child, step};
use crate::test::cargo_test;

const PREFIX: &str = "FITOUT_E2E_";
pub const METRICS_SERVER_IMAGE: &str = "METRICS_SERVER_IMAGE";
const NEED_METRICS_SERVER: &str = "metrics_server::";

pub struct Suite {
    programs: PathBuf,
    filter: Option<String>,
    args: Vec<String>,
    variables: BTreeMap<String, String>,
}

impl Suite {
    pub fn new(programs: &Path, filter: Option<String>, args: Vec<String>) -> Self {
        let variables = BTreeMap::from([("FITOUT_TEST_BIN".into(), programs.display().to_string())]);
        Self { programs: programs.into(), filter, args, variables }
    }

    pub fn set(&mut self, name: &str, value: impl Display) {
        self.variables.insert(format!("{PREFIX}{name}"), value.to_string());
    }

    /// Writes them for a shell to read.
    pub fn save_variables(&self, path: &Path) -> Result<()> {
        let line = |(name, value): (&String, &String)| format!("export {name}='{}'\n", value.replace('\'', r"'\''"));
        let written = fs::write(path, String::from_iter(self.variables.iter().map(line)));
        written.with_context(|| format!("cannot write {}", path.display()))
    }

    /// Finds a mistake in the code or the filter before any cluster is made.
    pub async fn build(&self, with_kind: bool) -> Result<()> {
        step("Building the tests");
        let status = child::status(self.cargo(with_kind)?.arg("--no-run")).await?;
        ensure!(status.success(), "the build failed ({status})");
        ensure!(
            !self.list(with_kind).await?.is_empty(),
            "no test's name contains {:?}. `cargo test --workspace --test containers --test kind -- --list` has them all",
            self.filter.as_deref().unwrap_or_default()
        );
        Ok(())
    }

    pub async fn run(&self, with_kind: bool) -> Result<()> {
        step("Running the tests");
        let (mut cargo, mut skipped) = (self.cargo(with_kind)?, Vec::new());
        cargo.arg("--").args(&self.filter).args(&self.args);
        if with_kind && !self.variables.contains_key(&format!("{PREFIX}{METRICS_SERVER_IMAGE}")) {
            cargo.args(["--skip", NEED_METRICS_SERVER]);
            skipped.extend(self.list(with_kind).await?.into_iter().filter(|name| name.contains(NEED_METRICS_SERVER)));
        }
        let status = child::status(&mut cargo).await?;
        for name in skipped {
            eprintln!(
                "SKIPPED {name}: there is no image of metrics-server. Name one in {PREFIX}{METRICS_SERVER_IMAGE}"
            );
        }
        ensure!(status.success(), "the tests failed");
        Ok(())
    }

    async fn list(&self, with_kind: bool) -> Result<Vec<String>> {
        let listed = child::output(self.cargo(with_kind)?.args(["--", "--list"]).args(&self.filter)).await?;
        Ok(listed.lines().filter_map(|line| line.strip_suffix(": test")).map(String::from).collect())
    }

    fn cargo(&self, with_kind: bool) -> Result<Command> {
        let mut cargo = Command::from(cargo_test(&self.programs)?);
        cargo.arg("--test=containers").args(with_kind.then_some("--test=kind")).envs(&self.variables);
        if env::var_os("RUST_TEST_THREADS").is_none() {
            // They mostly wait, and start no control plane of their own.
            cargo.env("RUST_TEST_THREADS", "8");
        }
        Ok(cargo)
    }
}
