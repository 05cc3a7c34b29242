//! Installs metrics-server on both targets, as far as clusters without nodes allow.

use anyhow::Result;
use fitout_testkit::{Value, condition, optional_crd};

use super::Step;
use crate::stage::{NAMESPACE, Stage, progress, say, text};

const KIND: &str = "MetricsServer";
const KINDS: &[&str] = &[
    "ServiceAccount",
    "ClusterRole",
    "ClusterRoleBinding",
    "RoleBinding",
    "Secret",
    "Service",
    "Deployment",
    "PodDisruptionBudget",
    "VerticalPodAutoscaler",
    "APIService",
];

pub const STEP: Step = Step {
    name: "metrics-server",
    title: "MetricsServer: install a component on every cluster",
    binaries: &["fitout-metrics-server"],
    programs: &[],
    run: |stage| Box::pin(run(stage)),
};

async fn run(stage: &Stage) -> Result<()> {
    let Stage { hub, east, west, .. } = stage;
    stage.controller("metrics-server").await?;
    let awaits_pods = |server: &Value| text(condition(server, "Ready"), "/message").contains("waiting for pods");
    for name in ["east", "west"] {
        stage.apply_example("metrics-server", &format!("{name}.yaml")).await?;
        progress("Waiting for its objects", hub.wait_for(KIND, NAMESPACE, name, awaits_pods)).await;
    }

    say("The one for west asks for vertical autoscaling. Installing a CRD for VerticalPodAutoscaler there.");
    west.install_crds(optional_crd("VerticalPodAutoscaler")).await;
    let autoscaler = west.wait_exists("VerticalPodAutoscaler", "kube-system", "metrics-server");
    progress("Waiting for the VerticalPodAutoscaler", autoscaler).await;

    say("Breaking something: on east, the Service is deleted.");
    east.delete("Service", "kube-system", "metrics-server").await;
    let event = progress("Waiting for the repair", hub.wait_event(KIND, NAMESPACE, "east", "DriftUndone")).await;
    say(format_args!("  {event}"));

    stage.show_arrivals(KIND, KINDS).await;
    say(
        "The CAs' keys stay on the hub. Neither install is ready, and rightly so: the Deployments are waiting for pods,",
    );
    say("which need nodes. Each APIService is held back until a pod is ready to serve it.");
    stage.show_status(KIND).await;
    Ok(())
}
