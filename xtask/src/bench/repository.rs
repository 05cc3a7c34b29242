//! What the `fitout` command and helmfile add to Helm's own time, and what the command's cache saves.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use fitout_testkit::{Value, json, programs, scratch_dir};

use super::results::{Metric, Unit};
use super::{Bench, Benchmark, usage};
use crate::programs::pins::{HELM, HELMFILE};

pub const BENCHMARK: Benchmark = Benchmark {
    name: "repository",
    title: "`fitout template` against bare Helm and helmfile, and a second `fitout verify` against the first",
    binaries: Some(&["fitout"]),
    programs: &[HELM, HELMFILE],
    size: Some((200, "services")),
    rounds: 3,
    run: |bench| Box::pin(async { run(bench) }),
};

const TIME: Metric = Metric::new("time", Unit::Seconds);
const OVER_HELM: Metric = Metric::new("time over bare Helm's", Unit::Ratio).median_at_most(1.2);
const OVER_FIRST: Metric = Metric::new("time over the first's", Unit::Ratio).median_at_most(0.1);
const RENDERERS: [&str; 3] = ["helm template", "helmfile template", "fitout template"];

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

    let release = |name| json!({"name": name, "chart": "./repo/charts/base", "values": [name]});
    let releases = Vec::from_iter(names.iter().map(release));
    fs::write(folder.path().join("helmfile.yaml"), serde_saphyr::to_string(&json!({"releases": releases}))?)?;

    for round in 0..bench.rounds {
        eprintln!("  ({})", bench.round(round));
        let renderers: [&dyn Fn() -> Result<usize>; 3] =
            [&|| bare_helm(repo, folder.path(), &names), &|| helmfile(folder.path()), &|| {
                Ok(count_objects(&fitout("template", round)?))
            }];
        let (mut objects, mut times) = ([0; 3], [0.0; 3]);
        for turn in (0..3).map(|turn| (round + turn) % 3) {
            (objects[turn], times[turn]) = timed(bench, RENDERERS[turn], renderers[turn])?;
        }
        ensure!(objects == [objects[0]; 3], "{RENDERERS:?} rendered different numbers of objects: {objects:?}");
        bench.record(RENDERERS[1], OVER_HELM.without_target(), times[1] / times[0]);
        bench.record(RENDERERS[2], OVER_HELM, times[2] / times[0]);

        let (_, first) = timed(bench, "fitout verify", || fitout("verify", round))?;
        fs::write(repo.join("services").join(&names[0]).join("dev.yml"), format!("replicaCount: {}", round % 2 + 3))?;
        let subject = "fitout verify after one edit";
        let (verdict, second) = timed(bench, subject, || fitout("verify -o json", round))?;
        let verdict: Value = serde_json::from_str(&verdict)?;
        let rendered = names.iter().filter(|name| verdict["services"][name]["cached"] != true).count();
        ensure!(rendered == 1, "the second verify rendered {rendered} services, not the one that was edited");
        bench.record(subject, OVER_FIRST, second / first);
    }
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
        let threads: Vec<_> = (0..usage::cores()).map(|_| scope.spawn(work)).collect();
        threads.into_iter().map(|thread| thread.join().map_err(|_| anyhow!("a thread panicked"))?).sum()
    })
}

/// Returns how many objects it rendered. It is given finished values too, and left as little else to do as it allows.
fn helmfile(folder: &Path) -> Result<usize> {
    let mut command = Command::new(programs::find("helmfile"));
    command.env_clear().env("PATH", programs::search_path()).env("HOME", folder).env("TMPDIR", folder);
    command.env("HELMFILE_UPGRADE_NOTICE_DISABLED", "true").current_dir(folder);
    command.args(["template", "--skip-deps", "--skip-refresh", "--concurrency", &usage::cores().to_string()]);
    Ok(count_objects(&output(&mut command)?))
}

fn count_objects(yaml: &str) -> usize {
    yaml.lines().filter(|line| line.starts_with("kind: ")).count()
}

/// Records its time, and returns that with its result.
fn timed<T>(bench: &Bench, subject: &str, work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let began = Instant::now();
    let (result, seconds) = (work()?, began.elapsed().as_secs_f64());
    bench.record(subject, TIME, seconds);
    Ok((result, seconds))
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
