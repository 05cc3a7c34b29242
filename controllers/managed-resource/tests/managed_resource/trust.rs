//! What an object may reach, and what a kubeconfig may do.

use std::os::unix::fs::PermissionsExt;

use fitout_testkit::*;

use crate::lab::*;

async fn tenant(name: &str) -> Lab {
    Lab::with(name, target().await, |builder| builder.flag("--namespace", "default")).await
}

#[tokio::test]
async fn a_tenant_acts_on_the_hub_as_its_service_account() {
    let lab = tenant("account").await;
    let mut spec = json!({"targetNamespace": lab.ns, "objects": [config_map("a", "v")]});
    lab.hub.apply(lab.ns, resource("app", spec.clone())).await;
    assert_mentions(&lab.stalled("app", "Forbidden").await, &["spec.serviceAccountName"]);

    spec["serviceAccountName"] = json!("deployer");
    lab.hub.apply(lab.ns, resource("app", spec.clone())).await;
    assert_mentions(&lab.stalled("app", "Forbidden").await, &["ConfigMap", &format!("{}:deployer", lab.ns)]);

    let rules =
        json!([{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "create", "patch", "delete"]}]);
    lab.hub.namespaced_service_account(lab.ns, "deployer", rules).await;
    lab.ready("app").await;
    lab.hub.delete("ConfigMap", lab.ns, "a").await;
    lab.hub.wait_exists("ConfigMap", lab.ns, "a").await;

    spec["secretRefs"] = json!([{"name": "east-kubeconfig"}]);
    lab.hub.apply(lab.ns, resource("app", spec)).await;
    assert_mentions(&lab.stalled("app", "Forbidden").await, &["cannot get resource \"secrets\""]);
}

#[tokio::test]
async fn only_an_admin_namespace_reaches_beyond_itself_on_the_hub() {
    let lab = tenant("reach").await;
    let everything = json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]);
    lab.hub.service_account(lab.ns, "mighty", everything).await;
    let (other, role) =
        (lab.hub.namespace("other").await, object("rbac.authorization.k8s.io/v1", "ClusterRole", lab.ns, json!({})));
    let spec =
        json!({"serviceAccountName": "mighty", "targetNamespace": other, "objects": [config_map("a", "v"), role]});
    lab.hub.apply(lab.ns, resource("app", spec)).await;
    assert_mentions(&lab.stalled("app", "Forbidden").await, &[other, "ClusterRole", "--admin-namespaces"]);
    assert!(lab.hub.get("ConfigMap", other, "a").await.is_none());

    lab.controller.terminate().await;
    let _admin =
        Controller::builder(BINARY, lab.hub, lab.ns).flag("--admin-namespaces", format!("x,{}", lab.ns)).start().await;
    lab.ready("app").await;
}

#[tokio::test]
async fn references_stay_in_the_objects_namespace() {
    let lab = Lab::with("references", target().await, |builder| builder).await;
    let other = lab.hub.namespace("other").await;
    lab.hub.register_target(other, "theirs", lab.east.kubeconfig()).await;
    lab.spec("app", json!({"clusterRef": {"name": "theirs"}, "objects": [config_map("a", "v")]})).await;
    lab.stalled("app", "ClusterNotFound").await;
    let sneaking =
        resource("sneaking", json!({"secretRefs": [{"name": format!("../../{other}/secrets/theirs-kubeconfig")}]}));
    assert_eq!(lab.hub.try_apply(lab.ns, sneaking).await.unwrap_err().code, 422);
}

#[tokio::test]
async fn unsafe_and_broken_kubeconfigs_are_refused_by_name() {
    let lab = Lab::start("kubeconfig").await;
    lab.settle("app", [config_map("a", "v")]).await;
    let (good, folder) = (lab.east.kubeconfig(), scratch_dir());
    let witness = folder.path().join("ran");
    let with = |pointer: &str, value: Value| {
        let mut file = good.to_json();
        *file.pointer_mut(pointer).unwrap() = value;
        file.to_string()
    };
    let (user, cluster) = ("/users/0/user", "/clusters/0/cluster");
    let cases = [
        (
            with(user, json!({"exec": {"command": "/usr/bin/touch", "args": [witness]}})),
            "UnsafeKubeconfig",
            "--allow-kubeconfig-exec",
        ),
        (with(user, json!({"auth-provider": {"name": "gcp", "config": {}}})), "UnsafeKubeconfig", "auth-provider"),
        (with(user, json!({"tokenFile": witness})), "UnsafeKubeconfig", "tokenFile"),
        (with(user, json!({"client-key": witness})), "UnsafeKubeconfig", "client-key"),
        (
            with(cluster, json!({"server": good.server, "certificate-authority": witness})),
            "UnsafeKubeconfig",
            "certificate-authority is",
        ),
        (format!("users:\n- user: {{token: \"{}\n", good.token), "InvalidKubeconfig", "does not parse at line"),
        (with("/current-context", json!("nowhere")), "InvalidKubeconfig", "current-context"),
        (with(cluster, json!({"server": "127.0.0.1:1"})), "InvalidKubeconfig", "https://HOST:PORT"),
        (
            with(cluster, json!({"server": good.server, "certificate-authority-data": "!"})),
            "InvalidKubeconfig",
            "not base64",
        ),
    ];
    for (file, reason, cause) in cases {
        lab.hub.register_target(lab.ns, "east", file).await;
        let message = lab.says("app", cause).await;
        assert_mentions(&message, &["TargetCluster", "/east", "Secret"]);
        assert_eq!(lab.stalled("app", reason).await, message);
    }
    assert!(!witness.exists());
    assert_eq!(lab.config_maps().await, ["a"]);
    assert!(!lab.everything_said().await.contains(&good.token));
}

#[tokio::test]
async fn a_kubeconfig_without_credentials_does_not_borrow_the_controllers() {
    let lab = Lab::start("borrow").await;
    let mut bare = lab.hub.kubeconfig().to_json();
    bare["users"][0]["user"] = json!({});
    lab.hub.register_target(lab.ns, "east", bare).await;
    lab.want("app", [config_map("a", "v")]).await;
    lab.not_ready("app", "ClusterUnreachable").await;
    assert!(lab.hub.get("ConfigMap", lab.ns, "a").await.is_none());
}

#[tokio::test]
async fn an_allowed_plugin_runs_for_an_admin_namespace_only() {
    let (east, folder) = (target().await, scratch_dir());
    let plugin = folder.path().join("plugin");
    let version = "client.authentication.k8s.io/v1";
    let credential =
        json!({"apiVersion": version, "kind": "ExecCredential", "status": {"token": east.kubeconfig().token}});
    std::fs::write(&plugin, format!("#!/bin/sh\necho '{credential}'\n")).unwrap();
    std::fs::set_permissions(&plugin, std::fs::Permissions::from_mode(0o700)).unwrap();
    let mut file = east.kubeconfig().to_json();
    file["users"][0]["user"] = json!({"exec": {"apiVersion": version, "command": plugin, "interactiveMode": "Never"}});

    for is_admin in [true, false] {
        let lab = Lab::with("plugin", east, |builder| {
            let builder = builder.flag("--allow-kubeconfig-exec", plugin.display());
            if is_admin { builder } else { builder.flag("--namespace", "default") }
        })
        .await;
        lab.hub.register_target(lab.ns, "east", &file).await;
        lab.want("app", [config_map("a", "v")]).await;
        let (state, reason) = if is_admin { ("True", "Ready") } else { ("False", "UnsafeKubeconfig") };
        lab.hub
            .wait_for(KIND, lab.ns, "app", |app| {
                condition(app, "Ready")["status"] == state && condition(app, "Ready")["reason"] == reason
            })
            .await;
    }
}
