//! Delete hooks run on a real uninstall, and at no other time.

use fitout_testkit::*;

use crate::lab::*;

async fn installed(name: &str) -> Lab {
    let lab = Lab::start(name).await;
    let hooks = [
        hook("Job", "wipe", "pre-delete"),
        hook("Job", "farewell", "post-delete"),
        hook("ConfigMap", "welcome", "'pre-install,pre-upgrade'"),
    ];
    let settings = config_map("settings", &["size: '{{ .Values.size }}'"]);
    lab.publish("1.0.0", &[("templates/hooks.yaml", &hooks.concat()), ("templates/a.yaml", &settings)]).await;
    lab.settle("app", "1.0.0", json!({"releaseName": "app"})).await;
    lab
}

#[tokio::test]
async fn delete_hooks_wait_for_the_end_of_a_freeze_and_run_once_around_the_removal() {
    let mut lab = installed("uninstall").await;
    let mark = lab.to_east.mark();
    let freeze =
        async |freeze: Value| lab.hub.patch("TargetCluster", lab.ns, "east", json!({"spec": {"freeze": freeze}})).await;
    freeze(json!({"reason": "sale"})).await;
    lab.hub.wait_for(KIND, lab.ns, "app", |addon| condition(addon, "Ready")["reason"] == "Frozen").await;
    lab.want("app", "1.0.0", json!({"values": {"size": 2}})).await;
    lab.says("app", "the change waits").await;
    lab.hub.delete(KIND, lab.ns, "app").await;
    lab.says("app", "The deletion waits").await;
    lab.to_east.assert_no_writes_since(mark);
    freeze(Value::Null).await;

    lab.repository.set_down(true);
    lab.fail_job("wipe").await;
    assert_mentions(&lab.not_ready("app", "HookFailed").await, &["pre-delete hook", "spec.skipHooks"]);
    lab.force("app", "again").await;
    lab.restart().await;
    lab.live("ConfigMap", "settings").await;
    lab.pass("app", "pre-delete", "wipe").await;
    lab.says("app", "post-delete hook").await;
    assert_eq!(lab.east.get("ConfigMap", lab.ns, "settings").await, None);
    lab.restart().await;
    lab.pass("app", "post-delete", "farewell").await;
    lab.hub.wait_gone(KIND, lab.ns, "app").await;
    assert_eq!(lab.hooks_since(mark), ["Job/wipe", "Job/wipe", "Job/farewell"]);
}

#[tokio::test]
async fn no_hook_runs_for_a_handover_an_orphan_an_adoption_or_with_skip_hooks() {
    let lab = installed("spared").await;
    let (mark, settings) = (lab.to_east.mark(), lab.live("ConfigMap", "settings").await);

    lab.want("renamed", "1.0.0", json!({"releaseName": "app"})).await;
    lab.not_ready("renamed", "Conflict").await;
    lab.remove("app").await;
    lab.ready("renamed").await;

    lab.settle("renamed", "1.0.0", json!({"releaseName": "app", "deletionPolicy": "Orphan"})).await;
    lab.remove("renamed").await;

    lab.want("third", "1.0.0", json!({"releaseName": "app"})).await;
    assert_mentions(&lab.not_ready("third", "Conflict").await, &["/settings", "spec.adopt"]);
    lab.settle("third", "1.0.0", json!({"releaseName": "app", "adopt": true})).await;
    assert_eq!(uid(&lab.live("ConfigMap", "settings").await), uid(&settings));

    lab.settle("third", "1.0.0", json!({"releaseName": "app", "skipHooks": true, "values": {"size": 2}})).await;
    lab.remove("third").await;
    assert_eq!(lab.east.get("ConfigMap", lab.ns, "settings").await, None);
    assert_eq!(lab.hooks_since(mark), [""; 0]);
}

#[tokio::test]
async fn no_hook_runs_when_the_hub_loses_the_namespace() {
    let lab = installed("lost-namespace").await;
    let mark = lab.to_east.mark();
    lab.hub.delete("Namespace", "", lab.ns).await;
    lab.hub.wait_gone(KIND, lab.ns, "app").await;
    lab.to_east.assert_no_writes_since(mark);
}
