//! How soon input past a limit is refused, and what ten times the usual input costs.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use fitout_testkit::extremes::{self, Extreme};
use fitout_testkit::{condition, json, programs, run, scratch_dir};

use super::{Bench, Benchmark, median_and_worst, resident_mib};
use crate::programs::pins::HELM;
use crate::stage::{NAMESPACE, Stage, progress, say, table};

pub const BENCHMARK: Benchmark = Benchmark {
    name: "limits",
    title: "the time to refuse input past each limit, and the cost of ten times the input",
    binaries: Some(&[CONTROLLER, COMMAND]),
    programs: &[HELM],
    size: (5_000, "objects"),
    run: |bench| Box::pin(measure(bench)),
};

const CONTROLLER: &str = "fitout-managed-resource";
const COMMAND: &str = "fitout";
const CAP_MIB: usize = 768;
/// What `diff` says once it has read its file.
const READ: &str = "no cluster found";
const PATIENCE: Duration = Duration::from_secs(900);

async fn measure(bench: &Bench) -> Result<()> {
    ensure!((10..=5_000).contains(&bench.size), "--size must be from 10 to 5000, the limit of one set");
    let (controller, command) = (bench.binaries.path(CONTROLLER)?, bench.binaries.path(COMMAND)?);
    let mut rows = Vec::new();
    let row = |reader: &str, extreme: &Extreme, time: Duration| {
        let outcome = if extreme.refusal.is_some() { "refused" } else { "read" };
        [reader.into(), extreme.title.into(), outcome.into(), format!("{time:.0?}")]
    };
    for extreme in extremes::MANIFESTS {
        let time = read(controller, extreme.file, &(extreme.content)(), extreme.refusal.unwrap_or(READ)).await;
        rows.push(row("manifests", extreme, time.context(extreme.title)?));
    }
    for extreme in extremes::REPOSITORY {
        rows.push(row("repository", extreme, verify(command, extreme).await.context(extreme.title)?));
    }
    table(["Reader", "Input", "Outcome", "Time"], rows);
    say(format_args!("Each is a whole process, with its memory capped at {CAP_MIB} MiB."));

    let sizes = [bench.size / 10, bench.size];
    let (mut reading, mut applying) = (Vec::new(), Vec::new());
    for count in sizes {
        let (content, mut times) = (extremes::config_maps(count, 1_000), Vec::new());
        for _ in 0..5 {
            times.push(read(controller, "a.yaml", &content, READ).await?);
        }
        reading.push(median_and_worst(times)?.0);
    }
    let stage = Stage::start(bench.binaries.clone()).await;
    let running = stage.controller("managed-resource").await?;
    running.register_target("east", &stage.east).await;
    // The first set pays for the connection and for discovery.
    apply(&stage, 1).await?;
    for count in sizes {
        applying.push(progress(&format!("Applying {count} objects"), apply(&stage, count)).await?);
    }
    let row = |work: &str, times: &[Duration]| {
        let ratio = times[1].div_duration_f64(times[0]);
        [work.into(), format!("{:.1?}", times[0]), format!("{:.1?}", times[1]), format!("{ratio:.1}")]
    };
    let [few, many] = sizes.map(|count| format!("{count} objects"));
    table(
        ["Work", &few, &many, "Ratio"],
        [row("reading manifests", &reading), row("applying, until Ready", &applying)],
    );
    say(format_args!(
        "Objects are ConfigMaps of 1 kB. The controller ends with {:.0} MiB resident.",
        resident_mib(running.pid())?
    ));
    Ok(())
}

async fn read(controller: &Path, name: &str, content: &[u8], expected: &str) -> Result<Duration> {
    let folder = scratch_dir();
    std::fs::write(folder.path().join(name), content)?;
    let mut diff = extremes::capped(controller, CAP_MIB);
    diff.args(["diff", "-f", name]).current_dir(folder.path()).env("KUBECONFIG", folder.path().join("none"));
    timed(&mut diff, expected).await
}

async fn verify(command: &Path, extreme: &Extreme) -> Result<Duration> {
    let (repository, home) = (scratch_dir(), scratch_dir());
    run(Command::new(command).arg("init").current_dir(repository.path())).await.success();
    std::fs::write(repository.path().join(extreme.file), (extreme.content)())?;
    let mut verify = extremes::capped(command, CAP_MIB);
    verify.arg("verify").current_dir(repository.path()).env("HOME", home.path()).env("PATH", programs::search_path());
    timed(&mut verify, extreme.refusal.unwrap_or("Verified")).await
}

async fn timed(command: &mut Command, expected: &str) -> Result<Duration> {
    let began = Instant::now();
    let output = run(command).await;
    ensure!(
        output.stderr.contains(expected),
        "it ended ({}) without saying {expected:?}: {}",
        output.status,
        output.stderr
    );
    Ok(began.elapsed())
}

async fn apply(Stage { hub, east, .. }: &Stage, count: usize) -> Result<Duration> {
    let name = east.namespace("set").await;
    hub.apply_secret(NAMESPACE, name, &[("all.yaml.gz", extremes::gzip(&extremes::config_maps(count, 1_000)))]).await;
    let spec = json!({"clusterRef": {"name": "east"}, "targetNamespace": name, "secretRefs": [{"name": name}]});
    let began = Instant::now();
    let resource = json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "ManagedResource", "metadata": {"name": name}, "spec": spec});
    hub.apply(NAMESPACE, resource).await;
    loop {
        let resource = hub.get("ManagedResource", NAMESPACE, name).await.context("the ManagedResource is gone")?;
        let ready = condition(&resource, "Ready");
        if ready["status"] == "True" {
            return Ok(began.elapsed());
        }
        if began.elapsed() > PATIENCE || condition(&resource, "Stalled")["status"] == "True" {
            bail!("a set of {count} objects did not turn Ready: {ready}");
        }
        // Reading a large inventory takes time from what is measured, so looks grow rarer, to within 2 %.
        tokio::time::sleep((began.elapsed() / 50).max(Duration::from_millis(20))).await;
    }
}
