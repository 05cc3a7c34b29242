//! Running the tests of `e2e/`, which learn of their surroundings from variables.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tokio::process::Command;

use super::{Args, child, step};
use crate::{cargo, test};

const PREFIX: &str = "FITOUT_E2E_";
pub const METRICS_SERVER_IMAGE: &str = "METRICS_SERVER_IMAGE";
pub const THANOS: &str = "THANOS";
/// The tests that are skipped without a variable: part of their names, the variable, and what it names.
const OPTIONAL: [(&str, &str, &str); 2] =
    [("metrics_server::", METRICS_SERVER_IMAGE, "image of metrics-server"), ("real_thanos_", THANOS, "Thanos program")];
/// They mostly wait.
const THREADS: usize = 8;

pub struct Suite {
    programs: PathBuf,
    /// Each test binary that has any of the chosen tests, and their names.
    binaries: BTreeMap<PathBuf, Vec<String>>,
    args: Vec<String>,
    variables: BTreeMap<String, String>,
}

impl Suite {
    /// Finds a mistake in the code or the filter before any cluster is made.
    pub async fn build(Args { filter, args, containers_only, .. }: &Args, programs: &Path) -> Result<Self> {
        step("Building the tests");
        let all = ["--test=containers", "--test=real_thanos", "--test=kind"];
        let targets = if *containers_only { &all[..2] } else { &all };
        let mut build = Command::from(cargo::command("test"));
        build.args(["--no-run", "--message-format=json-render-diagnostics"]).args(targets);

        let mut binaries = BTreeMap::new();
        for line in child::output_aloud(&mut build).await?.lines() {
            let message: Value = serde_json::from_str(line).unwrap_or_default();
            let Some(binary) = message["executable"].as_str().filter(|_| message["profile"]["test"] == true) else {
                continue;
            };
            let listed = child::output(Command::new(binary).arg("--list").args(filter)).await?;
            let names = Vec::from_iter(listed.lines().filter_map(|it| it.strip_suffix(": test")).map(String::from));
            if !names.is_empty() {
                binaries.insert(binary.into(), names);
            }
        }
        ensure!(
            !binaries.is_empty(),
            "no test's name contains {:?}. List them with `cargo test --workspace {} -- --list`",
            filter.as_deref().unwrap_or_default(),
            targets.join(" ")
        );
        let variables = BTreeMap::from([("FITOUT_TEST_BIN".into(), programs.display().to_string())]);
        Ok(Self { programs: programs.into(), binaries, args: filter.iter().chain(args).cloned().collect(), variables })
    }

    /// Whether the name of any chosen test contains `part`.
    pub fn has(&self, part: &str) -> bool {
        self.binaries.values().flatten().any(|name| name.contains(part))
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

    /// Runs every binary, also after one has failed.
    pub async fn run(&self) -> Result<()> {
        step("Running the tests");
        let skip = Vec::from_iter(
            OPTIONAL
                .into_iter()
                .filter(|(_, variable, _)| !self.variables.contains_key(&format!("{PREFIX}{variable}"))),
        );
        let mut have_passed = true;
        for binary in self.binaries.keys() {
            let test = test::with_settings(std::process::Command::new(binary), &self.programs, THREADS)?;
            let mut test = Command::from(test);
            test.args(&self.args).args(skip.iter().map(|(these, ..)| format!("--skip={these}")));
            test.envs(&self.variables).current_dir(cargo::root().join("e2e"));
            have_passed &= child::status(&mut test).await?.success();
        }
        for (these, variable, what) in skip {
            for name in self.binaries.values().flatten().filter(|name| name.contains(these)) {
                eprintln!("SKIPPED {name}: there is no {what}. Name one in {PREFIX}{variable}");
            }
        }
        ensure!(have_passed, "the tests failed");
        Ok(())
    }
}
