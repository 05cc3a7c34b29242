//! A chart whose hook really runs.

use std::fs;

use fitout_e2e::{Place, StandIn, assert_has, checkout::helm, settings};
use fitout_testkit::{json, scratch_dir, text};

use crate::lab::{EAST, Lab};
use crate::objects::deployment;
use crate::site::is_ready;

#[tokio::test]
async fn a_hook_runs_before_the_workload_and_a_failed_one_is_named_with_its_log() {
    let lab = Lab::shared("addon").await;
    let Lab { hub, target, ns, .. } = lab;
    let app = deployment("app", &settings::stand_in_image());
    let mut pod = app["spec"]["template"]["spec"].clone();
    pod["restartPolicy"] = json!("Never");
    pod["containers"][0]["readinessProbe"].take();
    pod["containers"][0]["env"] =
        json!([{"name": "STAND_IN", "value": "job"}, {"name": "SAY", "value": "{{ .Values.say }}"}]);
    let metadata = json!({"name": "migrate", "annotations": {"helm.sh/hook": "pre-install,pre-upgrade"}});
    let spec = json!({"backoffLimit": 0, "template": {"spec": pod}});
    let hook = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec});

    let (chart, published) = (scratch_dir(), scratch_dir());
    fs::create_dir(chart.path().join("templates")).unwrap();
    fs::write(chart.path().join("Chart.yaml"), "{apiVersion: v2, name: sample, version: 1.0.0}").unwrap();
    fs::write(chart.path().join("templates/all.yaml"), format!("{app:#}\n---\n{hook:#}")).unwrap();
    let [from, to] = [&chart, &published].map(|folder| folder.path().to_str().unwrap());
    helm(hub, ns, &["package", from, "--destination", to]).await;
    helm(hub, ns, &["repo", "index", to]).await;
    let repository = StandIn::files(&Place::Network, published.path()).await;
    hub.apply_secret(ns, "repository", &[("ca.crt", &repository.ca)]).await;

    let chart = json!({"repository": repository.url, "name": "sample", "version": "1.0.0", "secretRef": {"name": "repository"}});
    let spec = |say: &str| json!({"clusterRef": {"name": EAST}, "targetNamespace": ns, "chart": chart, "values": {"say": say}});
    lab.apply("Addon", "app", spec("ok")).await;
    hub.wait_ready("Addon", ns, "app").await;
    let job = target.wait_exists("Job", ns, "migrate").await;
    target.wait_log(&target.pods("Job", ns, "migrate").await[0], "the job says ok").await;
    let running = target.wait_pod("Deployment", ns, "app", is_ready).await;
    assert!(text(&job, "/status/completionTime") <= text(&running, "/metadata/creationTimestamp"));

    lab.apply("Addon", "app", spec("no such table")).await;
    let message = hub.wait_stalled("Addon", ns, "app", "HookFailed").await;
    assert_has(&message, "the pre-upgrade hook Job");
    assert_has(&message, "Its log ends: the job says no such table");
    target.assert_undisturbed(&running).await;
    lab.finish().await;
}
