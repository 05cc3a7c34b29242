//! The workspace's controllers: each folder of `controllers/` but the command's.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::cargo::{self, Binaries, Profile};
use crate::programs::pins::{self, Program};

/// Which controllers a task is for.
#[derive(clap::Args)]
pub struct Selection {
    /// Only these controllers
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    only: Vec<String>,
    /// Use their binaries as they were last built
    #[arg(long)]
    no_build: bool,
}

pub struct Built {
    pub name: String,
    pub binary: PathBuf,
}

impl Selection {
    pub fn is_all(&self) -> bool {
        self.only.is_empty()
    }

    pub async fn build(&self, profile: Profile) -> Result<Vec<Built>> {
        Ok(self.build_with(&[], profile).await?.0)
    }

    /// Builds `more` binaries in the same run of cargo.
    pub async fn build_with(&self, more: &[&str], profile: Profile) -> Result<(Vec<Built>, Binaries)> {
        let mut names = all()?;
        for name in &self.only {
            ensure!(names.contains(name), "there is no controller {name}. Choose from {}", names.join(", "));
        }
        names.retain(|name| self.only.is_empty() || self.only.contains(name));
        let wanted = names.iter().map(|name| program(name)).chain(more.iter().map(|name| (*name).to_owned()));
        let binaries = if self.no_build {
            Binaries::as_last_built(wanted, profile)?
        } else {
            Binaries::build(wanted, profile).await?
        };
        let built = names.into_iter().map(|name| Ok(Built { binary: binaries.path(&program(&name))?.into(), name }));
        Ok((built.collect::<Result<_>>()?, binaries))
    }
}

/// Their names, sorted.
pub fn all() -> Result<Vec<String>> {
    let folder = cargo::root().join("controllers");
    let mut names = Vec::new();
    for entry in fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let entry = entry?;
        if entry.file_name() != "cli" && entry.path().join("Cargo.toml").is_file() {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names.sort();
    Ok(names)
}

/// The programs that a controller runs, and so its image holds: `programs` under `[package.metadata.fitout]`.
pub async fn programs(name: &str) -> Result<Vec<Program>> {
    let package = cargo::package(&program(name)).await?;
    let pinned = |wanted: &serde_json::Value| {
        let found = pins::ALL.iter().find(|program| *wanted == program.name).copied();
        found.with_context(|| format!("{name} needs the program {wanted}. Add it to ALL in xtask/src/programs/pins.rs"))
    };
    package["metadata"]["fitout"]["programs"].as_array().into_iter().flatten().map(pinned).collect()
}

/// The name of a controller's binary, chart and image.
pub fn program(name: &str) -> String {
    format!("fitout-{name}")
}
