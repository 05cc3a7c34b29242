//! Registers the two targets.

use anyhow::Result;
use fitout_testkit::condition;

use super::Step;
use crate::stage::{NAMESPACE, Stage, progress, table, text};

pub const STEP: Step = Step {
    name: "cluster",
    title: "TargetCluster: register two clusters with the hub",
    binaries: &["fitout-cluster"],
    programs: &[],
    run: |stage| Box::pin(run(stage)),
};

async fn run(stage: &Stage) -> Result<()> {
    stage.controller("cluster").await?;
    let mut rows = Vec::new();
    for (name, target) in [("east", &stage.east), ("west", &stage.west)] {
        let kubeconfig = [("value", target.kubeconfig().to_string())];
        stage.hub.apply_secret(NAMESPACE, &format!("{name}-kubeconfig"), &kubeconfig).await;
        stage.apply_example("cluster", &format!("{name}.yaml")).await?;
        let registered = stage.hub.wait_ready("TargetCluster", NAMESPACE, name);
        let registered = progress(&format!("Waiting for {name} to be reached"), registered).await;
        rows.push([
            name.into(),
            text(condition(&registered, "Ready"), "/status"),
            text(&registered, "/status/kubernetesVersion"),
            text(&registered, "/status/identity"),
        ]);
    }
    table(["TargetCluster", "Ready", "Version", "Identity"], rows);
    Ok(())
}
