//! The hooks of an install, an upgrade and a rollback.

use fitout_testkit::*;

use crate::lab::*;

fn settings() -> String {
    config_map("settings", &["version: {{ .Chart.Version }}"])
}

#[tokio::test]
async fn hooks_run_once_in_helms_order_through_crashes_a_rollback_and_a_restore() {
    let mut lab = Lab::start("hooks").await;
    let passing = "helm.sh/hook-delete-policy: hook-succeeded";
    let hooks = [
        hook("Job", "prepare", &format!("'pre-install, pre-upgrade', {passing}")),
        hook("ServiceAccount", "prepare", &format!("'pre-install,pre-upgrade', {passing}")),
        hook("ConfigMap", "z-first", "pre-install, helm.sh/hook-weight: '-5'"),
        hook("Job", "announce", "'post-install,post-upgrade'"),
        hook("Job", "undo", "pre-rollback"),
        hook("Job", "check", "test"),
    ];
    for version in ["1.0.0", "2.0.0"] {
        lab.publish(version, &[("templates/hooks.yaml", &hooks.concat()), ("templates/a.yaml", &settings())]).await;
    }

    let mark = lab.to_east.mark();
    lab.want("app", "1.0.0", json!({})).await;
    lab.not_ready("app", "HookRunning").await;
    assert_eq!(lab.east.get("ConfigMap", lab.ns, "settings").await, None);
    assert!(lab.live("Job", "prepare").await["spec"]["ttlSecondsAfterFinished"].is_null());
    lab.restart().await;
    // The crash comes after the Job is deleted, and before the controller has learnt that.
    let deletion = lab.to_east.when(|it| it.method == "DELETE" && it.path.ends_with("/jobs/prepare")).hold_answer();
    lab.pass("app", "pre-install", "prepare").await;
    deletion.wait_hits(1).await;
    lab.controller.kill();
    deletion.remove();
    lab.restart().await;
    lab.pass("app", "post-install", "announce").await;
    lab.ready("app").await;
    assert_eq!(lab.hooks_since(mark), ["ConfigMap/z-first", "ServiceAccount/prepare", "Job/prepare", "Job/announce"]);
    assert_eq!(lab.east.names("Job", lab.ns).await, ["announce"]);
    assert_eq!(lab.east.get("ServiceAccount", lab.ns, "prepare").await, None);
    assert_eq!(lab.live("Job", "announce").await["spec"]["ttlSecondsAfterFinished"], 0);

    let mark = lab.to_east.mark();
    lab.want("app", "2.0.0", json!({})).await;
    lab.not_ready("app", "HookRunning").await;
    assert_eq!(lab.data("settings").await["version"], "1.0.0");
    lab.pass("app", "pre-upgrade", "prepare").await;
    lab.pass("app", "post-upgrade", "announce").await;
    lab.ready("app").await;
    assert_eq!(lab.data("settings").await["version"], "2.0.0");

    lab.want("app", "1.0.0", json!({})).await;
    lab.pass("app", "pre-rollback", "undo").await;
    lab.ready("app").await;
    assert_eq!(lab.data("settings").await["version"], "1.0.0");
    assert_eq!(lab.hooks_since(mark), ["ServiceAccount/prepare", "Job/prepare", "Job/announce", "Job/undo"]);

    let mark = lab.to_east.mark();
    lab.controller.terminate().await;
    lab.hub.restore_from_backup(KIND, lab.ns, "app").await;
    lab.restart().await;
    lab.ready("app").await;
    lab.force("app", "once").await;
    assert_eq!(lab.hooks_since(mark), [""; 0]);

    // Going forward again is an upgrade.
    lab.want("app", "2.0.0", json!({})).await;
    lab.says("app", "the pre-upgrade hook").await;
}

#[tokio::test]
async fn a_failed_hook_is_named_with_the_end_of_its_log_and_runs_again_only_on_request() {
    let mut lab = Lab::start("failed").await;
    let migrate = hook("Job", "migrate", "pre-upgrade, helm.sh/hook-delete-policy: hook-failed");
    let login = "{apiVersion: v1, kind: Secret, stringData: {key: only-for-the-hook}, \
                 metadata: {name: login, annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-weight: '-1'} } }";
    let migrate = format!("{migrate}\n---\n{login}");
    for version in ["1.0.0", "2.0.0"] {
        lab.publish(version, &[("templates/hook.yaml", &migrate), ("templates/a.yaml", &settings())]).await;
    }
    lab.hub.apply_secret(lab.ns, "private", &[("values.yaml", "password: hunter2hunter2")]).await;
    let spec = json!({"valuesFrom": [{"secretRef": {"name": "private"}}]});
    lab.settle("app", "1.0.0", spec.clone()).await;

    // With no kubelet, the proxy gives the log.
    lab.east.apply(lab.ns, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}").await;
    let metadata = json!({"name": "migrate-x", "labels": {"batch.kubernetes.io/job-name": "migrate"}});
    let pod = json!({"containers": [{"name": "main", "image": "hook"}]});
    lab.east.apply(lab.ns, json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod})).await;
    let _log = lab
        .to_east
        .when(|it| it.path.ends_with("/migrate-x/log"))
        .answer(200, "login hunter2hunter2 only-for-the-hook\nno such table\n");

    let mark = lab.to_east.mark();
    lab.want("app", "2.0.0", spec).await;
    lab.fail_job("migrate").await;
    let message = lab.not_ready("app", "HookFailed").await;
    assert_mentions(
        &message,
        &["pre-upgrade hook Job", "/migrate", "login *** ***\nno such table", "fitout reconcile addon/app"],
    );
    lab.east.wait_gone("Job", lab.ns, "migrate").await;
    lab.restart().await;
    assert_eq!(lab.not_ready("app", "HookFailed").await, message);
    assert_eq!((lab.hooks_since(mark).len(), &lab.data("settings").await["version"]), (2, &json!("1.0.0")));

    lab.force("app", "again").await;
    lab.pass("app", "pre-upgrade", "migrate").await;
    lab.ready("app").await;
    assert_eq!(lab.data("settings").await["version"], "2.0.0");
}

#[tokio::test]
async fn an_install_that_failed_half_way_still_gets_its_hooks_once_it_is_mended() {
    let lab = Lab::start("half-way").await;
    let objects =
        [settings(), config_map("other", &["key: value"]), config_map("'{{ .Values.name }}'", &["key: value"])];
    let hooks = hook("ConfigMap", "installed", "post-install") + &hook("ConfigMap", "upgraded", "post-upgrade");
    lab.publish("1.0.0", &[("templates/hooks.yaml", &hooks), ("templates/a.yaml", &objects.concat())]).await;
    let mark = lab.to_east.mark();
    lab.want("app", "1.0.0", json!({"values": {"name": "NOT_A_NAME"}})).await;
    lab.not_ready("app", "Rejected").await;
    lab.settle("app", "1.0.0", json!({"values": {"name": "third"}})).await;
    assert_eq!(lab.hooks_since(mark), ["ConfigMap/installed"]);
}

#[tokio::test]
async fn a_hook_replaces_nothing_but_a_hook() {
    let lab = Lab::start("foreign").await;
    let files =
        [("templates/hook.yaml", &*hook("ConfigMap", "theirs", "pre-install")), ("templates/a.yaml", &settings())];
    lab.publish("1.0.0", &files).await;
    let theirs = lab.east.apply(lab.ns, config_map("theirs", &["key: value"])).await;
    lab.want("app", "1.0.0", json!({})).await;
    assert_mentions(&lab.not_ready("app", "Conflict").await, &["pre-install hook", "/theirs exists and is no hook"]);
    assert_eq!(lab.live("ConfigMap", "theirs").await, theirs);
    lab.east.delete("ConfigMap", lab.ns, "theirs").await;
    lab.ready("app").await;
}
