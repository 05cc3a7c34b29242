//! Runs the agent as it was rendered, and shows its lines across a restart.

use anyhow::{Context, Result, ensure};
use fitout_testkit::{Pod, json};

use super::Step;
use crate::stage::{NAMESPACE, Stage, progress, say};

const KIND: &str = "EventLogger";
const BINARY: &str = "fitout-event-logger";
const EVENT: &str = "coredns.back-off";

pub const STEP: Step = Step {
    name: "event-logger",
    title: "EventLogger: every Event as a log line, none lost",
    binaries: &[BINARY],
    programs: &[],
    run: |stage| Box::pin(run(stage)),
};

async fn run(stage: &Stage) -> Result<()> {
    let Stage { hub, east, .. } = stage;
    stage.controller("event-logger").await?;
    stage.apply_example("event-logger", "east.yaml").await?;
    let binary = stage.binaries.path(BINARY)?;
    let start = || progress("Starting the agent", Pod::start(binary, hub, NAMESPACE, "east-events"));
    let mut agent = start().await;
    stage.show_arrivals(KIND, &["ServiceAccount", "ClusterRole", "RoleBinding", "Deployment"]).await;
    say("The agent runs here as a process, with the Deployment's arguments and the token that it was issued.");

    say("Reporting an Event on east, as a kubelet would. The agent prints:");
    let event = json!({
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": EVENT},
        "involvedObject": {"kind": "Pod", "namespace": "kube-system", "name": "coredns"},
        "type": "Warning",
        "reason": "BackOff",
        "message": "Back-off restarting failed container",
        "count": 1,
        "source": {"component": "kubelet", "host": "node-1"},
    });
    east.create("kube-system", event).await;
    show_line(&mut agent, 1).await?;

    say("Stopping the agent. While it is down, the Event happens twice more. Started again, it prints just those:");
    ensure!(agent.process().terminate().await.success(), "the agent did not stop cleanly");
    for count in [2, 3] {
        east.patch("Event", "kube-system", EVENT, json!({"count": count})).await;
    }
    let mut agent = start().await;
    for count in [2, 3] {
        show_line(&mut agent, count).await?;
    }
    Ok(())
}

/// Skips any lines of the API server's own Events.
async fn show_line(agent: &mut Pod, count: u32) -> Result<()> {
    loop {
        let text = agent.next_line().await.context("the agent has ended")?;
        let line: serde_json::Value = serde_json::from_str(&text)?;
        if line["object"] == "Pod/coredns" {
            ensure!(line["count"] == count, "expected the count {count}, but the agent printed {text}");
            say(format_args!("  {text}"));
            return Ok(());
        }
    }
}
