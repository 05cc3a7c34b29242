//! A Deployment's pod, run as a container.

use std::fs::{self, Permissions};
use std::net::SocketAddr;
use std::os::unix::fs::PermissionsExt;

use fitout_e2e::{Container, Place, checkout, request, settings};
use fitout_testkit::{Cluster, Port, Value, eventually, items, json, scratch_dir, text};
use tempfile::TempDir;
use testcontainers::ImageExt;
use testcontainers::core::{AccessMode, Mount};

const ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// Stands in for the kubelet. The container has the pod's image, arguments, variables, volumes and ServiceAccount, the
/// image's own user and a read-only root. Only its network differs: it listens on a free port of loopback.
pub struct Pod {
    pub container: Container,
    port: Port,
    _volumes: Vec<TempDir>,
}

impl Pod {
    /// Installs a controller's chart, to take the objects of `ns` only, and starts its pod.
    pub async fn of_chart(hub: &Cluster, ns: &str, controller: &str) -> Self {
        let chart = format!("fitout-{controller}");
        // Tests share the hub, and only one release could own the CRDs.
        for chart in ["fitout-cluster", &chart] {
            hub.install_crds(checkout::read(&format!("charts/{chart}/files/crds.yaml"))).await;
        }
        let values =
            json!({"image": {"tag": settings::get("IMAGE_TAG")}, "crds": {"install": false}, "watchNamespace": ns});
        checkout::install(hub, ns, &chart, &values).await;
        Self::start(hub, ns, &chart).await
    }

    pub async fn start(hub: &Cluster, ns: &str, deployment: &str) -> Self {
        let deployment = hub.wait_exists("Deployment", ns, deployment).await;
        let (pod, port) = (&deployment["spec"]["template"]["spec"], Port::reserve());
        let spec = &pod["containers"][0];
        assert_eq!(spec["securityContext"]["readOnlyRootFilesystem"], true);

        let account = hub.token_kubeconfig(ns, text(pod, "/serviceAccountName")).await;
        let server: SocketAddr = account.server.trim_start_matches("https://").parse().unwrap();
        let files = [("token".into(), account.token), ("ca.crt".into(), account.ca), ("namespace".into(), ns.into())];
        let mut volumes = vec![(ACCOUNT, folder_of(files.into()))];

        let mut container = request(text(spec, "/image"), None)
            .with_cmd(items(spec, "/args").iter().map(|arg| text(arg, "")))
            .with_readonly_rootfs(true)
            .with_env_var("KUBERNETES_SERVICE_HOST", server.ip().to_string())
            .with_env_var("KUBERNETES_SERVICE_PORT", server.port().to_string())
            .with_env_var("FITOUT_LISTEN", port.address().to_string());
        for variable in items(spec, "/env") {
            container = container.with_env_var(text(variable, "/name"), text(variable, "/value"));
        }
        for mount in items(spec, "/volumeMounts") {
            let volume = items(pod, "/volumes").iter().find(|volume| volume["name"] == mount["name"]).unwrap();
            let path = text(mount, "/mountPath");
            match volume["secret"]["secretName"].as_str() {
                Some(secret) => volumes.push((path, folder_of(files_of(hub, ns, secret).await))),
                None => container = container.with_mount(Mount::tmpfs_mount(path).with_mode(0o1777)),
            }
        }
        for (path, folder) in &volumes {
            let mount = Mount::bind_mount(folder.path().to_str().unwrap(), *path);
            container = container.with_mount(mount.with_access_mode(AccessMode::ReadOnly));
        }
        let container = Container::start(container, &Place::Loopback).await;
        Self { container, port, _volumes: volumes.into_iter().map(|(_, folder)| folder).collect() }
    }

    /// Where it serves metrics and probes.
    pub fn address(&self) -> SocketAddr {
        self.port.address()
    }

    /// Sends SIGTERM, and returns its exit code.
    pub async fn terminate(&self) -> i64 {
        self.container.stop_with_timeout(Some(60)).await.unwrap();
        eventually("the container's exit code", async || self.container.exit_code().await.unwrap()).await
    }
}

async fn files_of(hub: &Cluster, ns: &str, name: &str) -> Vec<(String, String)> {
    let secret: Value = hub.wait_exists("Secret", ns, name).await;
    let mut files = Vec::new();
    for key in secret["data"].as_object().unwrap().keys() {
        files.push((key.clone(), hub.secret_value(ns, name, key).await));
    }
    files
}

/// The container's user is not the test's. On this machine, the folder above keeps others out.
fn folder_of(files: Vec<(String, String)>) -> TempDir {
    let folder = scratch_dir();
    fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        fs::write(&path, contents).unwrap();
        fs::set_permissions(path, Permissions::from_mode(0o644)).unwrap();
    }
    folder
}
