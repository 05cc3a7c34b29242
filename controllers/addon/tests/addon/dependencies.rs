//! `dependsOn`, across kinds.

use fitout_testkit::*;

use crate::lab::*;

#[tokio::test]
async fn an_addon_is_rendered_after_a_dependency_of_another_kind_and_removed_before_it() {
    let lab = Lab::start("depends").await;
    let builder = Controller::builder(programs::workspace_binary("fitout-managed-resource"), lab.hub, lab.ns);
    let _resources = builder.flag("--hub-name", lab.ns).start().await;
    let seen = r#"base: '{{ (lookup "v1" "ConfigMap" .Release.Namespace "base").data.key }}'"#;
    lab.publish("1.0.0", &[("templates/a.yaml", &config_map("app", &[seen]))]).await;

    lab.want("app", "1.0.0", json!({"dependsOn": [{"kind": "ManagedResorce", "name": "base"}]})).await;
    assert_mentions(&lab.not_ready("app", "DependencyNotReady").await, &["ManagedResorce", "no such fitout kind"]);
    lab.want("app", "1.0.0", json!({"dependsOn": [{"kind": "ManagedResource", "name": "base"}]})).await;
    assert_mentions(&lab.not_ready("app", "DependencyNotReady").await, &["/base, which does not exist"]);
    let objects = config_map("base", &["key: there"]).objects();
    let spec = json!({"clusterRef": {"name": "east"}, "targetNamespace": lab.ns, "objects": objects});
    let base = json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "ManagedResource", "metadata": {"name": "base"}, "spec": spec});
    lab.hub.apply(lab.ns, base).await;
    lab.ready("app").await;
    assert_eq!(lab.data("app").await["base"], "there");

    lab.hub.delete("ManagedResource", lab.ns, "base").await;
    assert_mentions(
        &lab.hub.wait_not_ready("ManagedResource", lab.ns, "base", "Deleting").await,
        &["/app depends on it"],
    );
    lab.live("ConfigMap", "base").await;
    lab.remove("app").await;
    lab.hub.wait_gone("ManagedResource", lab.ns, "base").await;
    assert_eq!(lab.east.get("ConfigMap", lab.ns, "base").await, None);
}
