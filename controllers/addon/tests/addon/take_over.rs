//! From Helm to an Addon, and back.

use fitout_testkit::*;

use crate::lab::*;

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
async fn a_release_with_other_values_is_rendered_anew_and_what_it_leaves_is_named() {
    let lab = Lab::start("other-values").await;
    let extra = format!("{{{{ if .Values.extra }}}}\n{}{{{{ end }}}}", config_map("extra", &["key: value"]));
    let settings = config_map("settings", &["upgrade: '{{ .Release.IsUpgrade }}'"]);
    let chart = lab.publish("1.0.0", &[("templates/a.yaml", &settings), ("templates/b.yaml", &extra)]).await;
    lab.helm(&["install", "app", chart.to_str().unwrap(), "--set=extra=true"]).await.success();
    let addon = lab.settle("app", "1.0.0", json!({"adopt": true})).await;
    assert_mentions(&addon["status"]["notes"].to_string(), &["rendered anew", "/extra was in Helm's release"]);
    assert_eq!(lab.data("settings").await["upgrade"], "true");
    lab.live("ConfigMap", "extra").await;
}
