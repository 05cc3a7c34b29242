//! What the `fitout` command adds to Helm's own time, and what its cache saves.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use fitout_testkit::{Value, programs, scratch_dir};

use super::{Bench, Benchmark, median_and_worst};
use crate::programs::pins::HELM;
use crate::stage::{say, table};

pub const BENCHMARK: Benchmark = Benchmark {
    name: "repository",
    title: "`fitout template` against bare Helm, and a second `fitout verify` against the first",
    binaries: Some(&["fitout"]),
    programs: &[HELM],
    size: (200, "services"),
    run: |bench| Box::pin(async { run(bench) }),
};

const ROUNDS: usize = 3;

fn run(bench: &Bench) -> Result<()> {
    let (folder, binary) = (scratch_dir(), bench.binaries.path("fitout")?);
    let repo = &folder.path().join("repo");
    let fitout = |args: &str, cache: usize| {
        let mut command = Command::new(binary);
        command.env_clear().env("PATH", programs::search_path()).env("HOME", folder.path().join(cache.to_string()));
        output(command.arg("-C").arg(repo).args(args.split(' ')))
    };
    fitout("init", 0)?;
    let names = multiply(repo, bench.size)?;
    let values: Value = serde_json::from_str(&fitout("values -o json", 0)?)?;
    for name in &names {
        fs::write(folder.path().join(name), values[name].to_string())?;
    }

    let mut times = [const { Vec::new() }; 4];
    for round in 0..ROUNDS {
        eprintln!("  Round {} of {ROUNDS}", round + 1);
        let bare = timed(&mut times[0], || bare_helm(repo, folder.path(), &names))?;
        let own = count_objects(&timed(&mut times[1], || fitout("template", round))?);
        ensure!(own == bare, "fitout rendered {own} objects, and Helm alone {bare}");
        timed(&mut times[2], || fitout("verify", round))?;
        fs::write(repo.join("services").join(&names[0]).join("dev.yml"), format!("replicaCount: {}", round + 3))?;
        let second: Value = serde_json::from_str(&timed(&mut times[3], || fitout("verify -o json", round))?)?;
        let rendered = names.iter().filter(|name| second["services"][name]["cached"] != true).count();
        ensure!(rendered == 1, "the second verify rendered {rendered} services, not the one that was edited");
    }

    let [bare, template, first, second] = times.map(|times| median_and_worst(times).map(|(median, _)| median));
    let row = |what: &str, time: Duration, against: &str, other: Duration, target: &str| {
        let ratio = format!("{:.3}", time.div_duration_f64(other));
        [what.into(), format!("{time:.2?}"), against.into(), format!("{other:.2?}"), ratio, target.into()]
    };
    let rows = [
        row("fitout template", template?, "helm template, on all cores", bare?, "1.2"),
        row("verify after one edit", second?, "the first verify", first?, "0.1"),
    ];
    table(["Measured", "Time", "Against", "Time", "Ratio", "At most"], rows);
    say(format_args!("Medians of {ROUNDS} rounds. Bare Helm is given finished values, and Go's default GOGC."));
    Ok(())
}

/// Replaces the starter's service by `count` like it, each with a secret.
fn multiply(repo: &Path, count: usize) -> Result<Vec<String>> {
    let (services, names) = (repo.join("services"), Vec::from_iter((0..count).map(|number| format!("app-{number}"))));
    let manifest = fs::read_to_string(services.join("hello/manifest.yml"))?.replace("# API_KEY", "API_KEY");
    for name in &names {
        let folder = services.join(name);
        fs::create_dir(&folder)?;
        fs::write(folder.join("manifest.yml"), manifest.replace("name: hello", &format!("name: {name}")))?;
        fs::copy(services.join("hello/index.html.j2"), folder.join("index.html.j2"))?;
    }
    fs::remove_dir_all(services.join("hello"))?;
    Ok(names)
}

/// Returns how many objects it rendered.
fn bare_helm(repo: &Path, values: &Path, names: &[String]) -> Result<usize> {
    let (helm, next) = (programs::find("helm"), AtomicUsize::new(0));
    let work = || {
        let mut objects = 0;
        while let Some(name) = names.get(next.fetch_add(1, Ordering::Relaxed)) {
            let mut command = Command::new(&helm);
            command.env_clear().env("HOME", values).args(["template", name]).arg(repo.join("charts/base"));
            objects += count_objects(&output(command.arg("--values").arg(values.join(name)))?);
        }
        Ok(objects)
    };
    std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        threads.into_iter().map(|thread| thread.join().map_err(|_| anyhow!("a thread panicked"))?).sum()
    })
}

fn count_objects(yaml: &str) -> usize {
    yaml.lines().filter(|line| line.starts_with("kind: ")).count()
}

fn timed<T>(times: &mut Vec<Duration>, work: impl FnOnce() -> T) -> T {
    let (began, result) = (Instant::now(), work());
    times.push(began.elapsed());
    result
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
