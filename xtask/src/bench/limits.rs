//! How soon input past a limit is refused, and what ten times the usual input costs.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use fitout_testkit::extremes::{self, Extreme};
use fitout_testkit::{condition, json, programs, run, scratch_dir};

use super::results::{Metric, Unit};
use super::{Bench, Benchmark, usage};
use crate::programs::pins::HELM;
use crate::stage::{NAMESPACE, Stage, progress};

pub const BENCHMARK: Benchmark = Benchmark {
    name: "limits",
    title: "the time to refuse input past each limit, and the cost of ten times the input",
    binaries: Some(&[CONTROLLER, COMMAND]),
    programs: &[HELM],
    size: Some((5_000, "objects")),
    rounds: 3,
    run: |bench| Box::pin(measure(bench)),
};

const CONTROLLER: &str = "fitout-managed-resource";
const COMMAND: &str = "fitout";
const CAP_MIB: usize = 768;
/// What `diff` says once it has read its file.
const READ: &str = "no cluster found";
const PATIENCE: Duration = Duration::from_secs(900);

const REFUSED: Metric = Metric::new("refused after", Unit::Milliseconds);
const ACCEPTED: Metric = Metric::new("read in", Unit::Milliseconds);
const TENTH: Metric = Metric::new("time for a tenth of the objects", Unit::Seconds);
const ALL: Metric = Metric::new("time for all", Unit::Seconds);
const OVER_TENTH: Metric = Metric::new("time over that of a tenth", Unit::Ratio);
const MEMORY: Metric = Metric::new("peak memory", Unit::Mebibytes);
const APPLYING: &str = "applying one set";

async fn measure(bench: &Bench<'_>) -> Result<()> {
    ensure!((10..=5_000).contains(&bench.size), "--size must be from 10 to 5000, the limit of one set");
    let (controller, command) = (bench.binaries.path(CONTROLLER)?, bench.binaries.path(COMMAND)?);
    let record = |reader: &str, extreme: &Extreme, time: Result<Duration>| {
        let metric = if extreme.refusal.is_some() { REFUSED } else { ACCEPTED };
        bench.record_time(&format!("{reader}: {}", extreme.title), metric, time.context(extreme.title)?);
        anyhow::Ok(())
    };
    for extreme in extremes::MANIFESTS {
        let (content, expected) = ((extreme.content)(), extreme.refusal.unwrap_or(READ));
        for _ in 0..bench.rounds {
            record("manifests", extreme, read(controller, extreme.file, &content, expected).await)?;
        }
    }
    for extreme in extremes::REPOSITORY {
        for _ in 0..bench.rounds {
            record("repository", extreme, verify(command, extreme).await)?;
        }
    }

    let reading = async |count| read(controller, "a.yaml", &extremes::config_maps(count, 1_000), READ).await;
    compare(bench, "reading manifests", reading).await?;
    let stage = Stage::start(bench.binaries.clone()).await;
    let running = stage.controller("managed-resource").await?;
    running.register_target("east", &stage.east).await;
    // The first set pays for the connection and for discovery.
    apply(&stage, 1).await?;
    progress("Applying sets", compare(bench, APPLYING, async |count| apply(&stage, count).await)).await?;
    bench.record(APPLYING, MEMORY, usage::peak_mib(running.pid())?);
    Ok(())
}

async fn compare(bench: &Bench<'_>, subject: &str, work: impl AsyncFn(usize) -> Result<Duration>) -> Result<()> {
    for _ in 0..bench.rounds {
        let (tenth, all) = (work(bench.size / 10).await?, work(bench.size).await?);
        bench.record_time(subject, TENTH, tenth);
        bench.record_time(subject, ALL, all);
        bench.record(subject, OVER_TENTH, all.div_duration_f64(tenth));
    }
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
