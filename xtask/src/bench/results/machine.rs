//! What a run's figures depend on: the hardware, and the programs' versions.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fitout_testkit::{programs, scratch_dir};
use serde::Serialize;

use crate::bench::usage;
use crate::programs::pins::Program;

#[derive(Serialize)]
pub struct Hardware {
    cpu: String,
    cores: usize,
    memory_mib: u64,
    kernel: String,
}

impl Hardware {
    pub fn read() -> Result<Self> {
        let cpus = usage::read("cpuinfo")?;
        let model = cpus.lines().find_map(|line| Some(line.strip_prefix("model name")?.split_once(": ")?.1));
        Ok(Self {
            cpu: model.unwrap_or(std::env::consts::ARCH).into(),
            cores: usage::cores(),
            memory_mib: usage::mib("meminfo", "MemTotal:")? as u64,
            kernel: usage::read("sys/kernel/osrelease")?.trim().into(),
        })
    }
}

impl fmt::Display for Hardware {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cpu, cores, memory_mib, kernel } = self;
        write!(formatter, "{cores} cores of {cpu}, with {memory_mib} MiB and Linux {kernel}")
    }
}

pub async fn versions(used: &[Program], peers: &[(&'static str, &Path)]) -> Result<BTreeMap<&'static str, String>> {
    let mut versions = BTreeMap::from([("fitout", env!("CARGO_PKG_VERSION").to_owned())]);
    for program in used {
        versions.insert(program.name, version(&programs::find(program.name), program.version_args).await?);
    }
    for (name, binary) in peers {
        versions.insert(name, version(binary, &["--version"]).await?);
    }
    Ok(versions)
}

async fn version(program: &Path, args: &[&str]) -> Result<String> {
    let (home, mut command) = (scratch_dir(), Command::new(program));
    command.args(args).env_clear().env("HOME", home.path());
    let output = tokio::process::Command::from(command).kill_on_drop(true).output().await;
    let output = output.with_context(|| format!("cannot run {}", program.display()))?;
    ensure!(output.status.success(), "{} fails when asked for its version ({})", program.display(), output.status);
    Ok(String::from_utf8_lossy(&output.stdout).lines().next().unwrap_or_default().into())
}
