//! Installs a chart on both targets, and then changes it with the repository down.

use anyhow::{Context, Result};
use fitout_testkit::{ChartRepository, json};

use super::Step;
use crate::cargo;
use crate::programs::pins::HELM;
use crate::stage::{self, NAMESPACE, Stage, progress, say, text};

const KIND: &str = "Addon";
const RELEASE: &str = "hello";

pub const STEP: Step = Step {
    name: "addon",
    title: "Addon: install a Helm chart on both targets",
    binaries: &["fitout-addon"],
    programs: &[HELM],
    run: |stage| Box::pin(run(stage)),
};

async fn run(stage: &Stage) -> Result<()> {
    let Stage { hub, east, west, .. } = stage;
    let repository = ChartRepository::start_plain().await;
    repository.publish(&cargo::root().join("controllers/addon/examples/charts/hello")).await;
    stage.controller("addon").await?;

    say(format_args!("Applying controllers/addon/examples/hello.yaml for east and west, from {}", repository.url()));
    let mut example = stage::example("addon", "hello.yaml")?;
    let mut addon = example.pop().context("the example is empty")?;
    hub.apply(NAMESPACE, example).await;
    addon["spec"]["chart"]["repository"] = json!(repository.url());
    addon["spec"]["chart"]["insecure"] = json!(true);
    addon["spec"]["releaseName"] = json!(RELEASE);
    for (name, target) in [("east", east), ("west", west)] {
        addon["metadata"]["name"] = json!(format!("hello-{name}"));
        addon["spec"]["clusterRef"]["name"] = json!(name);
        hub.apply(NAMESPACE, &addon).await;
        progress(
            "Waiting for the Deployment, and marking it as rolled out",
            target.roll_out("Deployment", RELEASE, RELEASE),
        )
        .await;
        hub.wait_ready(KIND, NAMESPACE, &format!("hello-{name}")).await;
    }
    stage.show_status(KIND).await;
    stage.show_arrivals(KIND, &["Namespace", "ConfigMap", "Service", "Deployment"]).await;
    say(format_args!("Downloads of the chart: {}. The hub stores it.", repository.downloads()));

    say("Taking the repository down, and changing a value for west.");
    repository.set_down(true);
    hub.patch(KIND, NAMESPACE, "hello-west", json!({"spec": {"values": {"greeting": "Still here"}}})).await;
    let changed = west.wait_for("ConfigMap", RELEASE, RELEASE, |map| map["data"]["GREETING"] == "Still here");
    let greeting = text(&progress("Waiting for the change", changed).await, "/data/GREETING");
    say(format_args!("On west, the greeting is now: {greeting}"));
    repository.set_down(false);
    stage.hold(repository);
    Ok(())
}
