//! Rolls a change out to both clusters, and then previews and applies a bad one that gets no further than the canary.

use anyhow::{Result, ensure};
use fitout_testkit::{Value, json};

use super::Step;
use crate::stage::{NAMESPACE, Stage, example, progress, say, table, text};

const KIND: &str = "FleetRollout";
const NAME: &str = "settings";

pub const STEP: Step = Step {
    name: "fleet",
    title: "FleetRollout: a bad change stops at the canary",
    binaries: &["fitout-fleet", "fitout-managed-resource", "fitout"],
    programs: &[],
    run: |stage| Box::pin(run(stage)),
};

async fn run(stage: &Stage) -> Result<()> {
    let hub = &stage.hub;
    stage.controller("managed-resource").await?;
    stage.controller("fleet").await?;
    stage.apply_example("fleet", "settings.yaml").await?;
    progress("Waiting for the canary, its soak, and the rest", hub.wait_ready(KIND, NAMESPACE, NAME)).await;
    show_waves(stage).await?;
    let before = settings(stage).await;

    say("\nA bad change: logLevel becomes debug, beside a key that no cluster accepts (\"log format\").");
    for mut rollout in example("fleet", "settings.yaml")? {
        let data = &mut rollout["spec"]["template"]["spec"]["objects"][0]["data"];
        (data["logLevel"], data["log format"]) = (json!("debug"), json!("json"));
        show_preview(stage, &rollout).await?;
        say("\nThe preview found it, and wrote nothing. Suppose that it is applied all the same.");
        hub.try_apply(NAMESPACE, rollout).await?;
    }
    progress("Waiting for the verdict", hub.wait_stalled(KIND, NAMESPACE, NAME, "RolledBack")).await;
    show_waves(stage).await?;

    let after = settings(stage).await;
    let rows = [0, 1].map(|at| {
        let [before, after] = [&before[at], &after[at]];
        let changes = |(child, _): &(Value, Value)| child["metadata"]["generation"].as_i64().unwrap_or_default();
        let cluster = text(&after.0, "/spec/clusterRef/name");
        [cluster, (changes(after) - changes(before)).to_string(), text(&after.1, "/data/logLevel")]
    });
    table(["Cluster", "Changes to its child", "logLevel"], rows);
    ensure!(before[1] == after[1], "the bad change reached west");
    say("The canary got the change and then the rollback. Nothing was written to west.");
    Ok(())
}

/// Each cluster's child on the hub, and its ConfigMap.
async fn settings(stage: &Stage) -> Vec<(Value, Value)> {
    let mut found = Vec::new();
    for (name, cluster) in [("east", &stage.east), ("west", &stage.west)] {
        let child = stage.hub.wait_exists("ManagedResource", NAMESPACE, &format!("{NAME}-{name}")).await;
        found.push((child, cluster.wait_exists("ConfigMap", "default", "fleet-settings").await));
    }
    found
}

async fn show_preview(stage: &Stage, rollout: &Value) -> Result<()> {
    let folder = fitout_testkit::scratch_dir();
    std::fs::write(folder.path().join("settings.yaml"), rollout.to_string())?;
    let mut diff = stage.hub.command(stage.binaries.path("fitout")?);
    diff.current_dir(folder.path()).args(["diff", "-f", "settings.yaml", "-n", NAMESPACE]);
    let output = fitout_testkit::run(&mut diff).await;
    let printed = output.stdout + &output.stderr;
    ensure!(output.status.code() == Some(2) && printed.contains("log format"), "the preview missed it: {printed}");
    let lines: Vec<String> = printed.lines().map(fold).collect();
    say(format_args!("\n$ fitout diff -f settings.yaml\n{}", lines.join("\n")));
    Ok(())
}

async fn show_waves(stage: &Stage) -> Result<()> {
    let mut status = stage.hub.command(stage.binaries.path("fitout")?);
    let output = fitout_testkit::run(status.args(["status", "fleetrollout"])).await;
    ensure!(output.stdout.contains(NAME), "fitout status failed: {}", output.stderr);
    let lines: Vec<String> = output.stdout.lines().map(fold).collect();
    say(format_args!("\n$ fitout status fleetrollout\n{}", lines.join("\n")));
    Ok(())
}

/// Breaks a long line between words, so that it reads well in any terminal.
fn fold(line: &str) -> String {
    const WIDTH: usize = 112;
    const INDENT: &str = "    ";
    let (mut folded, mut column) = (String::new(), 0);
    for word in line.split_inclusive(' ') {
        if column + word.len() > WIDTH {
            (folded, column) = (format!("{}\n{INDENT}", folded.trim_end()), INDENT.len());
        }
        folded += word;
        column += word.len();
    }
    folded
}
