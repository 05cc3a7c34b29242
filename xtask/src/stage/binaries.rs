//! Building just the binaries that a task runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::cargo;

#[derive(Clone, Copy, PartialEq)]
pub enum Profile {
    Debug,
    Release,
}

/// Built binaries, by name.
#[derive(Clone, Default)]
pub struct Binaries(BTreeMap<String, PathBuf>);

impl Binaries {
    pub async fn build(names: impl IntoIterator<Item = impl AsRef<str>>, profile: Profile) -> Result<Self> {
        let targets: BTreeSet<String> = names.into_iter().map(|name| format!("--bin={}", name.as_ref())).collect();
        if targets.is_empty() {
            return Ok(Self::default());
        }
        let mut build = tokio::process::Command::from(cargo::command("build"));
        build.args(targets).args((profile == Profile::Release).then_some("--release"));
        build.arg("--message-format=json-render-diagnostics").stdout(Stdio::piped()).kill_on_drop(true);
        let output = build.spawn().context("cannot run cargo")?.wait_with_output().await?;
        ensure!(output.status.success(), "the build failed ({})", output.status);

        let executable = |line: &str| {
            let message: Value = serde_json::from_str(line).ok()?;
            Some((message["target"]["name"].as_str()?.into(), message["executable"].as_str()?.into()))
        };
        Ok(Self(String::from_utf8_lossy(&output.stdout).lines().filter_map(executable).collect()))
    }

    /// Where a binary such as `fitout-cluster` is.
    pub fn path(&self, name: &str) -> Result<&Path> {
        let path = self.0.get(name).map(PathBuf::as_path);
        path.with_context(|| format!("{name} was not built. List it in the `binaries` of what runs it"))
    }
}
