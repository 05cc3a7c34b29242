//! A fleet that is run from Git.

use std::fs;

use fitout_testkit::*;

use crate::{
    git::{Transport, settings},
    lab::*,
};

pub const ROLLOUT: &str = "FleetRollout";

/// Adds the roll-outs' controller, and `west` after the canary `east`.
pub async fn with_fleet(lab: &Lab) -> (Controller, Proxy) {
    let (hub, ns, west) = (lab.hub, lab.ns, second_target().await);
    let fleet = Controller::builder(programs::workspace_binary("fitout-fleet"), hub, ns).flag("--hub-name", ns);
    let (fleet, to_west) = (fleet.start().await, Proxy::start(west).await);
    west.create_namespace(ns).await;
    lab.controller.register_target_via("west", &to_west).await;
    hub.patch("TargetCluster", ns, "east", json!({"metadata": {"labels": {"ring": "canary"}}})).await;
    (fleet, to_west)
}

pub fn rollout(name: &str, ns: &str, source: Value) -> Value {
    let mut template = json!({"kind": KIND, "spec": source});
    template["spec"]["targetNamespace"] = json!(ns);
    let waves = json!([{"name": "canary", "clusterSelector": {"matchLabels": {"ring": "canary"}}}]);
    let spec = json!({"clusterSelector": {}, "template": template, "waves": waves});
    json!({"apiVersion": "fitout.dev/v1alpha1", "kind": ROLLOUT, "metadata": {"name": name}, "spec": spec})
}

async fn a_commit_goes_through_the_waves(transport: Transport) {
    let (lab, server) = tokio::join!(Lab::start("waves"), GitServer::start());
    let (hub, ns, (_fleet, to_west)) = (lab.hub, lab.ns, with_fleet(&lab).await);
    let reaches = async |cluster: &Cluster, value: &str| {
        cluster.wait_for("ConfigMap", ns, "a", |map| map["data"]["is"] == value).await;
    };
    let passed = async |count: usize| {
        let is_passed = |entry: &&Value| entry["outcome"] == "Passed";
        let has_passed = |rollout: &Value| items(rollout, "/status/history").iter().filter(is_passed).count() == count;
        hub.wait_for(ROLLOUT, ns, "app", has_passed).await;
        hub.wait_ready(ROLLOUT, ns, "app").await["status"].take()
    };
    let job = |name: &str| {
        let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "check"}]});
        json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": {"template": {"spec": pod}}}).to_string()
    };
    let west = to_west.upstream();

    server.commit(&[("app/a.yaml", &settings("a", "one")), ("app/b.yaml", &settings("b", "one"))]).await;
    hub.apply(ns, rollout("app", ns, json!({"git": lab.git(&server, transport, "app").await}))).await;
    passed(1).await;

    let mark = to_west.mark();
    let second = server.commit(&[("app/a.yaml", &settings("a", "two")), ("app/job.json", &job("gate"))]).await;
    lab.says("app-east", "Job").await;
    reaches(lab.east, "two").await;
    to_west.assert_no_writes_since(mark);
    // The rest get the commit that the canary has passed, and one that changes no output is no revision.
    let idle = server.commit(&[("README.md", "Docs")]).await;
    let resolver = hub.names(KIND, ns).await.into_iter().find(|name| name.contains("source")).unwrap();
    let has_seen = async || hub.secret_value(ns, &format!("{resolver}.addon.source"), "state").await.contains(&idle);
    eventually("the resolver to see the commit", has_seen).await;
    for cluster in [lab.east, west] {
        cluster.wait_exists("Job", ns, "gate").await;
        cluster.complete_job(ns, "gate").await;
    }
    lab.runs("app-west", &second).await;
    assert_eq!(items(&passed(2).await, "/history").len(), 2);

    let mark = to_west.mark();
    server.commit(&[("app/a.yaml", &settings("a", "bad")), ("app/check.json", &job("check"))]).await;
    reaches(lab.east, "bad").await;
    server.set_down(true);
    lab.fail_job("check").await;
    hub.wait_not_ready(ROLLOUT, ns, "app", "RolledBack").await;
    assert_eq!(lab.data("a").await["is"], "two");
    to_west.assert_no_writes_since(mark);

    fs::remove_file(server.files().join("app/check.json")).unwrap();
    let good = server.commit(&[("app/a.yaml", &settings("a", "three"))]).await;
    server.set_down(false);
    lab.runs("app-west", &good).await;
    let status = passed(3).await;

    server.set_down(true);
    hub.wait_not_ready(ROLLOUT, ns, "app", "SourceUnavailable").await;
    let first = items(&status, "/history").last().unwrap()["revision"].as_str().unwrap();
    let mut undo = hub.command(programs::workspace_binary("fitout"));
    run(undo.args(["rollout", "undo", "app", "-n", ns, "--to", first])).await.success();
    tokio::join!(reaches(lab.east, "one"), reaches(west, "one"));
    if let Transport::Https = transport {
        assert_eq!(server.fetches(), 5, "one for each commit");
    }

    hub.delete(ROLLOUT, ns, "app").await;
    hub.wait_gone(ROLLOUT, ns, "app").await;
    eventually("the store to be empty", async || lab.parts().await.is_empty()).await;
}

#[tokio::test]
async fn over_https_a_commit_reaches_the_canary_first_and_a_bad_one_is_rolled_back() {
    a_commit_goes_through_the_waves(Transport::Https).await;
}

#[tokio::test]
async fn over_ssh_a_commit_reaches_the_canary_first_and_a_bad_one_is_rolled_back() {
    a_commit_goes_through_the_waves(Transport::Ssh).await;
}

#[tokio::test]
async fn a_cluster_that_joins_gets_the_pinned_chart_with_the_repository_down() {
    let mut lab = Lab::start("joins").await;
    let (hub, ns, (_fleet, to_west)) = (lab.hub, lab.ns, with_fleet(&lab).await);
    lab.publish("1.0.0", &[("templates/a.yaml", &settings("a", "{{ .Chart.Version }}"))]).await;
    let mut rollout = rollout("app", ns, json!({"chart": lab.chart("1.0.0")}));
    rollout["spec"]["clusterSelector"] = json!({"matchLabels": {"ring": "canary"}});
    hub.apply(ns, rollout).await;
    hub.wait_ready(ROLLOUT, ns, "app").await;

    lab.repository.set_down(true);
    lab.restart().await;
    hub.patch("TargetCluster", ns, "west", json!({"metadata": {"labels": {"ring": "canary"}}})).await;
    assert_eq!(to_west.upstream().wait_exists("ConfigMap", ns, "a").await["data"]["is"], "1.0.0");
}

#[tokio::test]
async fn reconciling_a_roll_out_looks_again_for_a_chart_that_was_missing() {
    let lab = Lab::start("late").await;
    let (hub, ns, (_fleet, _to_west)) = (lab.hub, lab.ns, with_fleet(&lab).await);
    let files = [("templates/a.yaml", &*settings("a", "{{ .Chart.Version }}"))];
    let reconcile = async || {
        let mut command = hub.command(programs::workspace_binary("fitout"));
        run(command.args(["reconcile", "fleetrollout/app", "-n", ns])).await
    };
    lab.publish("1.0.0", &files).await;
    hub.apply(ns, rollout("app", ns, json!({"chart": lab.chart("1.1.0")}))).await;
    hub.wait_stalled(ROLLOUT, ns, "app", "InvalidTemplate").await;
    let refused = reconcile().await;
    assert!(!refused.status.success());
    assert_mentions(&refused.stderr, &["SourceNotFound"]);

    lab.publish("1.1.0", &files).await;
    reconcile().await.success();
    assert_eq!(lab.data("a").await["is"], "1.1.0");
}

#[tokio::test]
async fn a_fitout_object_that_has_applied_anything_goes_only_when_that_is_confirmed() {
    let (lab, server) = tokio::join!(Lab::start("root"), GitServer::start());
    let (hub, ns, (_fleet, _to_west)) = (lab.hub, lab.ns, with_fleet(&lab).await);
    let git = lab.git(&server, Transport::Https, "fleet").await;
    let from = |path: &str| {
        let mut git = git.clone();
        git["path"] = json!(path);
        json!({"git": git})
    };
    let addon = |name: &str, spec: Value| json!({"apiVersion": "fitout.dev/v1alpha1", "kind": KIND, "metadata": {"name": name}, "spec": spec});
    let mut idle = addon("idle", from("a"));
    idle["spec"]["clusterRef"] = json!({"name": "not-registered"});
    // As people do with Flux, the repository holds the Addon that reads it.
    let root = addon("root", json!({"git": git, "targetNamespace": ns, "adopt": true}));
    let files = [
        ("a/a.yaml", &*settings("a", "one")),
        ("b/b.yaml", &settings("b", "one")),
        ("fleet/a.json", &rollout("a", ns, from("a")).to_string()),
        ("fleet/b.json", &rollout("b", ns, from("b")).to_string()),
        ("fleet/idle.json", &idle.to_string()),
    ];
    server.commit(&files).await;
    hub.apply(ns, &root).await;
    for name in ["a", "b"] {
        hub.wait_ready(ROLLOUT, ns, name).await;
    }
    lab.not_ready("idle", "ClusterNotFound").await;
    let remove = async |file: &str| {
        fs::remove_file(server.files().join(file)).unwrap();
        server.commit(&[]).await
    };
    let confirm = async || {
        let mut confirm = hub.command(programs::workspace_binary("fitout"));
        run(confirm.args(["confirm", "addon/root", "-n", ns, "--yes"])).await.success();
    };

    lab.runs("root", &remove("fleet/idle.json").await).await;
    hub.wait_gone(KIND, ns, "idle").await;

    let commit = remove("fleet/a.json").await;
    assert_mentions(&lab.not_ready("root", "PruneHeld").await, &[&format!("FleetRollout {ns}/a would take")]);
    assert!(hub.get(ROLLOUT, ns, "a").await.unwrap()["metadata"]["deletionTimestamp"].is_null());
    confirm().await;
    lab.east.wait_gone("ConfigMap", ns, "a").await;
    lab.runs("root", &commit).await;

    let foreign = json!({"metadata": {"finalizers": ["fitout.dev/cleanup", "example.com/other"]}});
    let patch = ["patch", "addon", "root", "-n", ns, "--type=merge", "--field-manager=kubectl", "-p"];
    run(hub.command(programs::find("kubectl")).args(patch).arg(foreign.to_string())).await.success();
    lab.runs("root", &server.commit(&[("fleet/root.json", &root.to_string())]).await).await;
    let adopted = hub.get(KIND, ns, "root").await.unwrap();
    assert_eq!(adopted["metadata"]["finalizers"], foreign["metadata"]["finalizers"], "adoption removes none");
    hub.patch(KIND, ns, "root", json!({"metadata": {"finalizers": ["fitout.dev/cleanup"]}})).await;
    hub.delete(KIND, ns, "root").await;
    assert_mentions(&lab.not_ready("root", "PruneHeld").await, &[&format!("FleetRollout {ns}/b would take")]);
    lab.live("ConfigMap", "b").await;
    confirm().await;
    hub.wait_gone(KIND, ns, "root").await;
    assert_eq!(lab.east.get("ConfigMap", ns, "b").await, None);
}
