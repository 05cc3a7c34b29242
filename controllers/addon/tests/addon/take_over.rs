//! From Helm to an Addon, and back.

use fitout_testkit::*;

use crate::{git::Transport, lab::*};

#[tokio::test]
async fn a_helm_release_is_taken_over_unchanged_handed_back_and_taken_over_again() {
    let lab = Lab::start("take-over").await;
    let objects = r#"
{apiVersion: v1, kind: Secret, metadata: {name: app}, stringData: {password: "{{ randAlphaNum 20 }}"} }
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: app} }
  template:
    metadata: {labels: {app: app, nonce: "n{{ randAlphaNum 8 }}"} }
    spec: {containers: [{name: app, image: app}]}
"#;
    let hook = hook("ConfigMap", "hook", "'pre-install,pre-upgrade,post-upgrade'");
    let chart = lab.publish("1.0.0", &[("templates/a.yaml", objects), ("templates/hook.yaml", &hook)]).await;
    let install = ["upgrade", "--install", "app", chart.to_str().unwrap(), "--set=replicas=2"];
    lab.helm(&install).await.success();
    lab.helm(&install).await.success();
    let essence = async || {
        let (secret, deployment) = (lab.live("Secret", "app").await, lab.live("Deployment", "app").await);
        json!({"uids": [uid(&secret), uid(&deployment)], "password": secret["data"], "spec": deployment["spec"]})
    };
    let (before, mark) = (essence().await, lab.to_east.mark());

    lab.want("app", "1.0.0", json!({"values": {"replicas": 2}})).await;
    assert_mentions(&lab.not_ready("app", "Conflict").await, &["the Helm release", "spec.adopt"]);
    lab.to_east.assert_no_writes_since(mark);
    let adopting = json!({"values": {"replicas": 2}, "adopt": true, "deletionPolicy": "Orphan"});
    lab.want("app", "1.0.0", adopting.clone()).await;
    lab.says("app", "is not ready").await;
    lab.helm(&["status", "app"]).await.success();
    lab.east.roll_out("Deployment", lab.ns, "app").await;
    lab.ready("app").await;
    assert_mentions(&lab.helm(&["uninstall", "app"]).await.stderr, &["not found"]);
    assert_eq!(essence().await, before);

    lab.remove("app").await;
    lab.helm(&[&["install"], &install[2..], &["--take-ownership", "--force-conflicts"]].concat()).await.success();
    let handed_back = essence().await;
    assert_eq!(handed_back["uids"], before["uids"]);

    // What the first Addon stored is out of date now.
    lab.want("app", "1.0.0", adopting).await;
    lab.says("app", "is not ready").await;
    lab.east.roll_out("Deployment", lab.ns, "app").await;
    lab.ready("app").await;
    assert_eq!(essence().await, handed_back);
    assert_eq!(lab.east.names("Secret", lab.ns).await, ["app"]);
    assert_eq!(lab.hooks_since(mark), [""; 0]);
}

#[tokio::test]
async fn a_chart_in_git_keeps_its_password_unless_its_files_have_changed() {
    let (lab, server) = tokio::join!(Lab::start("from-git"), GitServer::start());
    let secret = r#"{apiVersion: v1, kind: Secret, metadata: {name: "{{ .Release.Name }}"}, stringData: {password: "{{ randAlphaNum 20 }}"} }"#;
    let chart = [
        ("app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}"),
        ("app/values.yaml", "size: 1"),
        ("app/templates/a.yaml", secret),
    ];
    server.commit(&chart).await;
    let (git, folder) = (lab.git(&server, Transport::Https, "app").await, server.files().join("app"));
    for (release, size) in [("other", "size: 2"), ("same", "size: 1")] {
        std::fs::write(folder.join("values.yaml"), size).unwrap();
        lab.helm(&["install", release, folder.to_str().unwrap()]).await.success();
        let before = lab.live("Secret", release).await;
        let addon = lab.settle(release, "", json!({"chart": null, "git": git, "adopt": true})).await;
        assert_eq!(lab.live("Secret", release).await["data"] == before["data"], release == "same");
        assert_eq!(addon["status"]["notes"].to_string().contains("other templates or defaults"), release == "other");
    }
}

#[tokio::test]
async fn a_release_with_other_values_is_rendered_anew_and_what_it_leaves_is_named() {
    let lab = Lab::start("other-values").await;
    let extra = format!("{{{{ if .Values.extra }}}}\n{}{{{{ end }}}}", config_map("extra", &["key: value"]));
    let settings = config_map("settings", &["upgrade: '{{ .Release.IsUpgrade }}'"]);
    let chart = lab.publish("1.0.0", &[("templates/a.yaml", &settings), ("templates/b.yaml", &extra)]).await;
    lab.helm(&["install", "app", chart.to_str().unwrap(), "--set=extra=true"]).await.success();
    let addon = lab.settle("app", "1.0.0", json!({"adopt": true})).await;
    assert_mentions(
        &addon["status"]["notes"].to_string(),
        &["other values for extra", "rendered anew", "/extra was in Helm's release"],
    );
    assert_eq!(lab.data("settings").await["upgrade"], "true");
    lab.live("ConfigMap", "extra").await;
}

const PASSWORD: &str =
    r#"{apiVersion: v1, kind: Secret, metadata: {name: app}, stringData: {password: "{{ randAlphaNum 20 }}"} }"#;

#[tokio::test]
async fn helm_can_change_and_remove_fields_of_what_was_handed_back() {
    let lab = Lab::start("hand-back").await;
    let settings =
        config_map("settings", &["size: '{{ .Values.size }}'", "{{ if not .Values.lean }}spare: x{{ end }}"]);
    let chart = lab.publish("1.0.0", &[("templates/a.yaml", &settings)]).await;
    let chart = chart.to_str().unwrap();
    lab.settle("app", "1.0.0", json!({"values": {"size": 1}, "deletionPolicy": "Orphan"})).await;
    lab.remove("app").await;
    lab.helm(&["install", "app", chart, "--set=size=1", "--take-ownership", "--force-conflicts"]).await.success();
    lab.helm(&["upgrade", "app", chart, "--set=size=2,lean=true"]).await.success();
    assert_eq!(lab.data("settings").await, json!({"size": "2"}));
}

#[tokio::test]
async fn a_password_outlasts_a_failed_upgrade_and_values_that_differ_only_in_form() {
    let lab = Lab::start("same-in-effect").await;
    let bad = format!("{{{{ if .Values.bad }}}}\n{}{{{{ end }}}}", hook("ConfigMap", "Bad_Name", "pre-upgrade"));
    let files = [("values.yaml", "size: small"), ("templates/a.yaml", PASSWORD), ("templates/b.yaml", &bad)];
    let chart = lab.publish("1.0.0", &files).await;
    let chart = chart.to_str().unwrap();
    lab.helm(&["install", "app", chart, "--set=ratio=2"]).await.success();
    let printed = lab.helm(&["get", "values", "app"]).await.stdout;
    assert_mentions(&lab.helm(&["upgrade", "app", chart, "--set=bad=true"]).await.stderr, &["UPGRADE FAILED"]);
    let before = lab.live("Secret", "app").await["data"].take();

    lab.hub.apply_secret(lab.ns, "values", &[("values.yaml", printed.replace('2', "2.0"))]).await;
    let spec = json!({"adopt": true, "values": {"size": "small"}, "valuesFrom": [{"secretRef": {"name": "values"}}]});
    let addon = lab.settle("app", "1.0.0", spec).await;
    assert_eq!(addon["status"]["notes"], Value::Null);
    assert_eq!(lab.live("Secret", "app").await["data"], before);
}

#[tokio::test]
async fn a_release_of_another_chart_is_refused_and_one_that_never_started_is_installed() {
    let lab = Lab::start("no-take-over").await;
    let name = "'{{ .Values.hook | default \"first\" }}'";
    let files = [("templates/a.yaml", PASSWORD), ("templates/b.yaml", &hook("ConfigMap", name, "pre-install"))];
    let chart = lab.publish("1.0.0", &files).await;
    let (folder, settings) = (scratch_dir(), config_map("settings", &["key: value"]));
    let metadata = "{apiVersion: v2, name: other, version: 1.0.0}";
    let other = write_chart(folder.path(), "1.0.0", &[("Chart.yaml", metadata), ("templates/a.yaml", &settings)]);
    lab.helm(&["install", "app", other.to_str().unwrap()]).await.success();
    let mark = lab.to_east.mark();
    lab.want("app", "1.0.0", json!({"adopt": true})).await;
    assert_mentions(&lab.not_ready("app", "Conflict").await, &["is of the chart other", "spec.chart"]);
    lab.to_east.assert_no_writes_since(mark);

    let failed = lab.helm(&["install", "second", chart.to_str().unwrap(), "--set=hook=Bad_Name"]).await;
    assert_mentions(&failed.stderr, &["INSTALLATION FAILED"]);
    lab.settle("app", "1.0.0", json!({"adopt": true, "releaseName": "second"})).await;
    assert_eq!(lab.hooks_since(mark), ["ConfigMap/first"]);
    assert_eq!(lab.east.names("Secret", lab.ns).await, ["app", "sh.helm.release.v1.app.v1"]);
}

#[tokio::test]
async fn a_cluster_that_has_none_of_the_release_gets_its_install_hooks_and_the_same_password() {
    let lab = Lab::start("rebuilt").await;
    let files = [("templates/a.yaml", PASSWORD), ("templates/b.yaml", &hook("ConfigMap", "first", "pre-install"))];
    lab.publish("1.0.0", &files).await;
    let spec = json!({"adopt": true, "deletionPolicy": "Orphan"});
    lab.settle("app", "1.0.0", spec.clone()).await;
    let password = lab.live("Secret", "app").await["data"].take();

    lab.remove("app").await;
    lab.east.delete("Secret", lab.ns, "app").await;
    let mark = lab.to_east.mark();
    lab.settle("app", "1.0.0", spec).await;
    assert_eq!(lab.hooks_since(mark), ["ConfigMap/first"]);
    assert_eq!(lab.live("Secret", "app").await["data"], password);

    lab.controller.register_target("east", lab.hub).await;
    let message = lab.not_ready("app", "ClusterChanged").await;
    let (_, command) = message.split_once("kubectl ").unwrap();
    lab.hub.kubectl(&Vec::from_iter(command.split(' '))).await;
    lab.ready("app").await;
    assert!(lab.hub.get("ConfigMap", lab.ns, "first").await.is_some());
    assert_eq!(lab.hub.wait_exists("Secret", lab.ns, "app").await["data"], password);
}

#[tokio::test]
async fn a_missing_namespace_names_the_field_that_creates_it() {
    let lab = Lab::start("no-namespace").await;
    lab.publish("1.0.0", &[("templates/a.yaml", PASSWORD)]).await;
    lab.want("app", "1.0.0", json!({"targetNamespace": format!("{}-missing", lab.ns)})).await;
    lab.says("app", "set spec.createNamespace").await;
}
