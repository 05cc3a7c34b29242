//! The results of a run, as `--json` writes them.

pub mod chart;
mod machine;
mod measure;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;

use crate::programs::pins::Program;
use crate::stage::{heading, say};
use machine::Hardware;
pub use measure::{Measure, Measures, Metric, Target, Unit, median};

/// Rises when a field is removed or changes its meaning.
const FORMAT: u32 = 1;

#[derive(Serialize)]
pub struct Report {
    format: u32,
    arguments: Vec<String>,
    build: &'static str,
    hardware: Hardware,
    versions: BTreeMap<&'static str, String>,
    pub benchmarks: Vec<Outcome>,
}

/// What one benchmark found, or had found when it failed.
#[derive(Serialize)]
pub struct Outcome {
    pub name: &'static str,
    pub size: Option<usize>,
    pub rounds: usize,
    pub seconds: u64,
    pub error: Option<String>,
    pub measures: Measures,
}

impl Report {
    pub async fn new(is_debug: bool, programs: &[Program], peers: &[(&'static str, &Path)]) -> Result<Self> {
        Ok(Self {
            format: FORMAT,
            arguments: std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into()).collect(),
            build: if is_debug { "debug" } else { "release" },
            hardware: Hardware::read()?,
            versions: machine::versions(programs, peers).await?,
            benchmarks: Vec::new(),
        })
    }

    pub fn summarise(&self) {
        heading("Summary");
        say(format_args!("{} binaries on {}", self.build, self.hardware));
        self.versions.iter().for_each(|(name, version)| say(format_args!("{name}: {version}")));
        let measures = self.benchmarks.iter().flat_map(|outcome| outcome.measures.iter());
        let (met, missed): (Vec<_>, Vec<_>) =
            measures.filter(|it| it.is_met().is_some()).partition(|it| it.is_met() == Some(true));
        say(format_args!("{} of {} targets are met.", met.len(), met.len() + missed.len()));
        if !missed.is_empty() {
            measure::print(missed);
        }
    }
}

pub fn write(file: &Path, content: &str) -> Result<()> {
    std::fs::write(file, content).with_context(|| format!("cannot write {}", file.display()))
}
