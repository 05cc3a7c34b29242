//! `cargo xtask bench`. A benchmark is a file with a `BENCHMARK`, listed in [`BENCHMARKS`].

mod apps;
mod events;
mod limits;
mod repository;
mod rest;
mod targets;
mod workload;

use std::num::NonZeroUsize;
use std::os::unix::process::CommandExt;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::{PossibleValue, PossibleValuesParser};
use futures::future::LocalBoxFuture;

use crate::cargo;
use crate::programs::pins::Program;
use crate::stage::{self, Binaries, Profile, guarded, heading, say};

const BENCHMARKS: &[Benchmark] = &[
    rest::BENCHMARK, // one a line
    apps::BENCHMARK,
    targets::BENCHMARK,
    events::BENCHMARK,
    limits::BENCHMARK,
    repository::BENCHMARK,
];

/// One measurement. It starts what it needs, such as a [`Stage`](stage::Stage), and prints tables.
struct Benchmark {
    name: &'static str,
    title: &'static str,
    /// The workspace's binaries that it runs; `None` for those of every controller.
    binaries: Option<&'static [&'static str]>,
    /// The programs that it runs, beside those of a control plane.
    programs: &'static [Program],
    /// The full size, and what that counts.
    size: (usize, &'static str),
    run: fn(&Bench) -> LocalBoxFuture<'_, Result<()>>,
}

/// What a benchmark is given.
struct Bench {
    binaries: Binaries,
    /// The binaries that "every controller" stands for.
    controllers: Vec<String>,
    size: usize,
}

/// Build release binaries and measure them against real control planes
#[derive(clap::Args)]
pub struct Args {
    /// Run only this benchmark
    #[arg(value_parser = benchmark_names())]
    name: Option<String>,
    /// Measure debug binaries, which build sooner and prove nothing about speed or memory
    #[arg(long)]
    debug: bool,
    /// Run the benchmark at this size instead of its full one
    #[arg(long, requires = "name")]
    size: Option<NonZeroUsize>,
    /// Where a benchmark covers every controller, take only these, such as cluster,metrics-server
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    controllers: Vec<String>,
}

fn benchmark_names() -> PossibleValuesParser {
    let value = |Benchmark { name, title, size: (size, unit), .. }: &Benchmark| {
        PossibleValue::new(*name).help(format!("{title} (size: {size} {unit})"))
    };
    BENCHMARKS.iter().map(value).into()
}

pub async fn run(args: Args) -> Result<()> {
    // This process is a contender, and shares the cores: as a debug build it would slow the floor and flatter the rest.
    if cfg!(debug_assertions) && !args.debug {
        let release = Binaries::build(["xtask"], Profile::Release).await?;
        let mut again = std::process::Command::new(release.path("xtask")?);
        return Err(again.args(std::env::args_os().skip(1)).exec()).context("cannot run the release build of xtask");
    }
    let is_wanted = |benchmark: &&Benchmark| args.name.as_ref().is_none_or(|name| name == benchmark.name);
    let benchmarks: Vec<&Benchmark> = BENCHMARKS.iter().filter(is_wanted).collect();
    let controllers = if args.controllers.is_empty() { every_controller()? } else { args.controllers };
    let controllers: Vec<String> = controllers.iter().map(|name| format!("fitout-{name}")).collect();
    let names = benchmarks.iter().flat_map(|benchmark| match benchmark.binaries {
        Some(names) => names.to_vec(),
        None => controllers.iter().map(String::as_str).collect(),
    });
    let (profile, build) = if args.debug { (Profile::Debug, "debug") } else { (Profile::Release, "release") };
    stage::obtain_programs(benchmarks.iter().flat_map(|benchmark| benchmark.programs).copied()).await?;
    let binaries = Binaries::build(names, profile).await?;

    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    for Benchmark { name, title, size: (full, unit), run, .. } in benchmarks {
        let size = args.size.map_or(*full, usize::from);
        heading(format_args!("{name}: {title}"));
        say(format_args!("{size} {unit}; {build} binaries; {cores} cores, shared with the control planes"));
        let bench = Bench { binaries: binaries.clone(), controllers: controllers.clone(), size };
        guarded(run(&bench)).await.with_context(|| format!("the benchmark {name} failed"))?;
    }
    Ok(())
}

fn every_controller() -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in cargo::root().join("controllers").read_dir().context("cannot list controllers/")? {
        let entry = entry?;
        if entry.file_name() != "cli" && entry.path().join("src/main.rs").is_file() {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names.sort();
    Ok(names)
}

/// A process's resident memory now, in MiB.
fn resident_mib(pid: u32) -> Result<f64> {
    memory_mib(pid, "VmRSS:")
}

fn memory_mib(pid: u32, field: &str) -> Result<f64> {
    let path = format!("/proc/{pid}/status");
    let status = std::fs::read_to_string(&path).with_context(|| format!("cannot read {path}; this needs Linux"))?;
    let kib = status.lines().find_map(|line| line.strip_prefix(field)?.trim().strip_suffix(" kB")?.parse::<f64>().ok());
    Ok(kib.with_context(|| format!("process {pid} has ended"))? / 1024.0)
}

/// The median and the worst of some times.
fn median_and_worst(mut times: Vec<Duration>) -> Result<(Duration, Duration)> {
    times.sort();
    let worst = *times.last().context("nothing was measured")?;
    Ok(((times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2, worst))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_of_an_even_count_lies_between_the_middle_two() {
        let of = |times: &[u64]| median_and_worst(times.iter().copied().map(Duration::from_millis).collect());
        assert_eq!(of(&[9, 1, 4, 2]).unwrap(), (Duration::from_millis(3), Duration::from_millis(9)));
        assert_eq!(of(&[9, 1, 4]).unwrap().0, Duration::from_millis(4));
        assert!(of(&[]).is_err());
    }
}
