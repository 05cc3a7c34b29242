//! An Addon as a roll-out's template.

use fitout_testkit::*;

use crate::lab::*;

#[tokio::test]
async fn an_upgrade_is_staged_and_a_failed_one_is_rolled_back_with_the_repository_down() {
    let lab = Lab::start("fleet").await;
    let (hub, ns) = (lab.hub, lab.ns);
    let _fleet =
        Controller::builder(programs::workspace_binary("fitout-fleet"), hub, ns).flag("--hub-name", ns).start().await;
    let west = second_target().await;
    lab.controller.register_target("west", west).await;
    for (cluster, ring) in [("east", "canary"), ("west", "main")] {
        hub.patch("TargetCluster", ns, cluster, json!({"metadata": {"labels": {"tier": "prod", "ring": ring}}})).await;
    }
    let lines =
        ["is: {{ .Chart.Version }} {{ .Values.greeting }} x{{ .Values.replicas }}", "random: n{{ randAlphaNum 9 }}"];
    let hooks = hook("Job", "check", "post-upgrade") + &hook("ConfigMap", "undone", "post-rollback");
    for version in ["1.0.0", "2.0.0"] {
        lab.publish(
            version,
            &[("templates/a.yaml", &config_map("settings", &lines)), ("templates/hooks.yaml", &hooks)],
        )
        .await;
    }
    let mut rollout = yaml(include_str!("../../examples/fleet.yaml"));
    rollout["spec"]["template"]["spec"]["targetNamespace"] = json!(ns);
    rollout["spec"]["template"]["spec"]["chart"] = lab.chart("1.0.0");
    hub.apply(ns, &rollout).await;
    hub.wait_ready("FleetRollout", ns, "greeter").await;
    let (canary, rest) = (lab.data("settings").await, west.wait_exists("ConfigMap", ns, "settings").await);
    assert_eq!([&canary["is"], &rest["data"]["is"]], ["1.0.0 Hello from east x2", "1.0.0 Hello from west x1"]);
    assert_eq!(lab.repository.downloads(), 1);

    let mark = lab.to_east.mark();
    rollout["spec"]["template"]["spec"]["chart"] = lab.chart("2.0.0");
    hub.apply(ns, &rollout).await;
    lab.says("greeter-east", "the post-upgrade hook").await;
    assert_eq!(lab.data("settings").await["is"], "2.0.0 Hello from east x2");
    lab.repository.set_down(true);
    lab.fail_job("check").await;
    hub.wait_not_ready("FleetRollout", ns, "greeter", "RolledBack").await;
    assert_eq!(lab.data("settings").await, canary);
    assert_eq!(lab.hooks_since(mark), ["Job/check", "ConfigMap/undone"]);
    assert_eq!(west.get("ConfigMap", ns, "settings").await, Some(rest));
}
