//! `cargo xtask bench`. A benchmark is a file with a `BENCHMARK`, listed in [`BENCHMARKS`].

mod addons;
mod apps;
mod arena;
mod events;
mod fitout;
mod fleet;
mod images;
mod limits;
mod load;
mod log;
mod repository;
mod requests;
mod rest;
mod results;
mod scale;
mod targets;
mod unrelated;
mod usage;
mod views;
mod workload;

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser};
use futures::future::LocalBoxFuture;

use crate::cargo::{Binaries, Profile};
use crate::controllers;
use crate::programs::pins::Program;
use crate::stage::{self, guarded, heading, say};
use results::{Measures, Metric, Outcome, Report};

const BENCHMARKS: &[Benchmark] = &[
    apps::BENCHMARK, // one a line
    addons::BENCHMARK,
    scale::BENCHMARK,
    targets::BENCHMARK,
    load::large::FAN_OUT,
    load::large::LARGE_SETS,
    load::throttled::BENCHMARK,
    load::webhook::BENCHMARK,
    load::kinds::BENCHMARK,
    load::churn::BENCHMARK,
    fleet::TEMPLATE,
    fleet::COMPONENTS,
    unrelated::BENCHMARK,
    rest::BENCHMARK,
    images::BENCHMARK,
    events::BENCHMARK,
    repository::BENCHMARK,
    limits::BENCHMARK,
    views::BENCHMARK,
];

/// It starts what it needs, such as an [`Arena`](arena::Arena), and [records](Bench::record) what it measures.
struct Benchmark {
    name: &'static str,
    title: &'static str,
    /// The workspace's binaries that it runs; `None` for those of every controller.
    binaries: Option<&'static [&'static str]>,
    /// The programs that it runs, beside those of a control plane.
    programs: &'static [Program],
    /// The full size, and what that counts.
    size: Option<(usize, &'static str)>,
    rounds: usize,
    run: for<'a> fn(&'a Bench<'a>) -> LocalBoxFuture<'a, Result<()>>,
}

/// What a benchmark is given.
struct Bench<'a> {
    args: &'a Args,
    binaries: &'a Binaries,
    size: usize,
    rounds: usize,
    measures: RefCell<Measures>,
}

impl Bench<'_> {
    /// Adds a value to what is known of `subject`.
    fn record(&self, subject: &str, metric: Metric, value: f64) {
        self.measures.borrow_mut().record(subject, metric, value);
    }

    fn record_time(&self, subject: &str, metric: Metric, time: Duration) {
        self.record(subject, metric, metric.unit.of(time));
    }

    async fn each_round(&self, trial: impl AsyncFn(&Self) -> Result<()>) -> Result<()> {
        for round in 0..self.rounds {
            say(self.round(round));
            trial(self).await?;
        }
        Ok(())
    }

    /// For progress messages. Rounds count from 0.
    fn round(&self, round: usize) -> String {
        format!("Round {} of {}", round + 1, self.rounds)
    }
}

/// Build release binaries and measure them against real control planes
#[derive(clap::Args)]
pub struct Args {
    /// Run only these benchmarks
    #[arg(value_parser = benchmark_names())]
    names: Vec<String>,
    /// Measure debug binaries, which build sooner and prove nothing about speed or memory
    #[arg(long)]
    debug: bool,
    /// Run the benchmarks named at this size instead of their full one
    #[arg(long, requires = "names")]
    size: Option<NonZeroUsize>,
    /// In `fan-out` and `large-sets`, divide the bytes of a set among this many objects
    #[arg(long, value_name = "N", requires = "names")]
    objects: Option<NonZeroUsize>,
    /// In `fan-out`, the bytes of each key with its value. Larger keys cost the API server much less memory
    #[arg(long, value_name = "N", requires = "names", value_parser = clap::value_parser!(u16).range(20..=20_000))]
    key_bytes: Option<u16>,
    /// Repeat each benchmark this often instead of its own number of rounds
    #[arg(long, value_name = "N")]
    rounds: Option<NonZeroUsize>,
    /// How long to watch a controller at rest. 0 leaves that out, and drift with it
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    rest: u32,
    /// Where a benchmark covers every controller, take only these, such as cluster,metrics-server
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    controllers: Vec<String>,
    /// A further argument for fitout-managed-resource, in every benchmark of it but `rest` and `limits`
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    fitout_arg: Vec<String>,
    #[command(flatten)]
    apps: apps::Args,
    /// Also write the results to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Draw the results of `apps` in this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

fn benchmark_names() -> PossibleValuesParser {
    let value = |Benchmark { name, title, size, rounds, .. }: &Benchmark| {
        let size = size.map(|(size, unit)| format!("size: {size} {unit}; ")).unwrap_or_default();
        PossibleValue::new(*name).help(format!("{title} ({size}rounds: {rounds})"))
    };
    BENCHMARKS.iter().map(value).into()
}

impl Args {
    fn wants(&self, benchmark: &Benchmark) -> bool {
        self.names.is_empty() || self.names.iter().any(|name| name == benchmark.name)
    }

    /// Refuses now what would otherwise fail after minutes.
    fn check(&mut self) -> Result<()> {
        ensure!(cfg!(target_os = "linux"), "the benchmarks read /proc, so run them on Linux");
        let all = controllers::all()?;
        for name in &self.controllers {
            ensure!(all.contains(name), "there is no controller {name}. Choose from {}", all.join(", "));
        }
        if self.controllers.is_empty() {
            self.controllers = all;
        }
        ensure!(self.chart.is_none() || self.wants(&apps::BENCHMARK), "--chart draws `apps`. Name that benchmark too");
        for file in self.json.iter().chain(&self.chart) {
            let is_placed = std::path::absolute(file)?.parent().is_some_and(|folder| folder.is_dir());
            ensure!(
                is_placed && !file.is_dir(),
                "cannot write {}. Name a file in a folder that exists",
                file.display()
            );
        }
        self.apps.check()
    }
}

pub async fn run(mut args: Args) -> Result<()> {
    args.check()?;
    // This process is a contender, and shares the cores: as a debug build it would slow the floor and flatter the rest.
    if cfg!(debug_assertions) && !args.debug {
        let release = Binaries::build(["xtask"], Profile::Release).await?;
        let mut again = std::process::Command::new(release.path("xtask")?);
        return Err(again.args(std::env::args_os().skip(1)).exec()).context("cannot run the release build of xtask");
    }
    let benchmarks = Vec::from_iter(BENCHMARKS.iter().filter(|benchmark| args.wants(benchmark)));
    let names = benchmarks.iter().flat_map(|benchmark| match benchmark.binaries {
        Some(names) => Vec::from_iter(names.iter().map(|name| (*name).to_owned())),
        None => Vec::from_iter(args.controllers.iter().map(|name| controllers::program(name))),
    });
    let programs = stage::obtain_programs(benchmarks.iter().flat_map(|benchmark| benchmark.programs).copied()).await?;
    let binaries = Binaries::build(names, if args.debug { Profile::Debug } else { Profile::Release }).await?;
    let mut report = Report::new(args.debug, &programs, &args.apps.peers()).await?;

    let mut failed = Vec::new();
    for benchmark in benchmarks {
        let outcome = measure(benchmark, &args, &binaries).await;
        // One failure must not cost the rest of a long run.
        if let Some(error) = &outcome.error {
            eprintln!("The benchmark {} failed: {error}", benchmark.name);
            failed.push(benchmark.name);
        } else if let Some(file) = args.chart.as_ref().filter(|_| benchmark.name == apps::BENCHMARK.name) {
            results::write(file, &apps::chart(&outcome).to_string())?;
        }
        report.benchmarks.push(outcome);
        if let Some(file) = &args.json {
            results::write(file, &(serde_json::to_string_pretty(&report)? + "\n"))?;
        }
    }
    report.summarise();
    ensure!(failed.is_empty(), "these benchmarks failed: {}", failed.join(", "));
    Ok(())
}

async fn measure(benchmark: &Benchmark, args: &Args, binaries: &Binaries) -> Outcome {
    let &Benchmark { name, title, .. } = benchmark;
    let size = benchmark.size.map(|(full, _)| args.size.map_or(full, usize::from));
    let rounds = args.rounds.map_or(benchmark.rounds, usize::from);
    heading(format_args!("{name}: {title}"));
    if let Some((size, (full, unit))) = size.zip(benchmark.size) {
        let caveat = if size == full { String::new() } else { format!("; the targets are set for {full}") };
        say(format_args!("{size} {unit}{caveat}"));
    }
    let bench = Bench { args, binaries, size: size.unwrap_or_default(), rounds, measures: RefCell::default() };
    let began = Instant::now();
    let error = guarded((benchmark.run)(&bench)).await.err().map(|error| format!("{error:#}"));
    let (seconds, measures) = (began.elapsed().as_secs(), bench.measures.take());
    measures.print();
    say(format_args!("It took {seconds} s."));
    Outcome { name, size, rounds, seconds, error, measures }
}
