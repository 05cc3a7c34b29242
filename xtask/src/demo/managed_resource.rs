//! Applies manifests, breaks one, and installs the CRD that another waits for.

use std::time::Instant;

use anyhow::Result;
use fitout_testkit::{json, optional_crd};

use super::Step;
use crate::stage::{NAMESPACE, Stage, progress, say, text};

const KIND: &str = "ManagedResource";

pub const STEP: Step = Step {
    name: "managed-resource",
    title: "ManagedResource: keep any manifests applied",
    binaries: &["fitout-managed-resource"],
    programs: &[],
    run: |stage| Box::pin(run(stage)),
};

async fn run(stage: &Stage) -> Result<()> {
    let Stage { hub, east, .. } = stage;
    stage.controller("managed-resource").await?;
    stage.apply_example("managed-resource", "inline.yaml").await?;
    stage.apply_example("managed-resource", "from-secret.yaml").await?;
    let both = async {
        tokio::join!(hub.wait_ready(KIND, NAMESPACE, "baseline"), hub.wait_ready(KIND, NAMESPACE, "registry"))
    };
    let (baseline, _) = progress("Waiting for both to be ready", both).await;
    stage.show_status(KIND).await;
    stage.show_arrivals(KIND, &["Namespace", "ConfigMap", "Secret", "ServiceMonitor"]).await;

    say("Breaking something: on east, logLevel in the ConfigMap platform/settings becomes debug.");
    let (began, edit) = (Instant::now(), json!({"data": {"logLevel": "debug"}}));
    east.as_manager("kubectl-edit").patch("ConfigMap", "platform", "settings", edit).await;
    let mended = east.wait_for("ConfigMap", "platform", "settings", |map| map["data"]["logLevel"] != "debug");
    let level = text(&progress("Waiting for the repair", mended).await, "/data/logLevel");
    say(format_args!("It is {level} again, {} ms later. The Event on the hub:", began.elapsed().as_millis()));
    say(format_args!("  {}\n\n", hub.wait_event(KIND, NAMESPACE, "baseline", "DriftUndone").await));

    say(format_args!(
        "One object is optional. The status of baseline notes:\n  {}",
        text(&baseline, "/status/notes/0")
    ));
    say("Installing a CRD for ServiceMonitor on east.");
    let began = Instant::now();
    east.install_crds(optional_crd("ServiceMonitor")).await;
    progress("Waiting for the ServiceMonitor", east.wait_exists("ServiceMonitor", "platform", "platform")).await;
    say(format_args!(
        "ServiceMonitor platform/platform followed {} ms later, with no restart.",
        began.elapsed().as_millis()
    ));
    Ok(())
}
