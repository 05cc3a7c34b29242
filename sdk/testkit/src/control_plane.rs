//! etcd, kube-apiserver and kube-controller-manager on loopback.

use std::fs;
use std::ops::Deref;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use tokio::sync::OnceCell;

use crate::tls::Identity;
use crate::turn::Turn;
use crate::wait::Wait;
use crate::{Cluster, Kubeconfig, Port, Process, etcd, programs, run, scratch_dir};

/// The control plane that this process's tests share as their hub. It has a controller manager.
pub async fn hub() -> &'static ControlPlane {
    static HUB: OnceCell<ControlPlane> = OnceCell::const_new();
    HUB.get_or_init(ControlPlane::start_with_controller_manager).await
}

/// The control plane that this process's tests share as a target. It has no controller manager.
pub async fn target() -> &'static ControlPlane {
    static TARGET: OnceCell<ControlPlane> = OnceCell::const_new();
    TARGET.get_or_init(ControlPlane::start).await
}

/// Another like [`target`].
pub async fn second_target() -> &'static ControlPlane {
    static TARGET: OnceCell<ControlPlane> = OnceCell::const_new();
    TARGET.get_or_init(ControlPlane::start).await
}

/// A real API server, stopped on drop. It dereferences to a [`Cluster`] with an administrator's rights.
///
/// One costs seconds of CPU and about 300 MiB, so start a private one only to change what is cluster-wide. There are no
/// nodes and no workload controllers: tests write a workload's status themselves, with [`Cluster::roll_out`].
pub struct ControlPlane {
    cluster: Cluster,
    /// etcd comes first.
    processes: Vec<Process>,
    managed: bool,
    flags: Vec<String>,
    port: Port,
    folder: TempDir,
}

/// A copy of etcd's data folder. See [`ControlPlane::back_up`].
pub struct Backup(TempDir);

impl ControlPlane {
    /// Starts etcd and kube-apiserver. Nothing collects garbage or finishes deleting a namespace.
    pub async fn start() -> Self {
        Self::launch(false, &[]).await
    }

    /// Like [`start`](Self::start), with further flags for kube-apiserver.
    pub async fn start_with_flags(flags: &[&str]) -> Self {
        Self::launch(false, flags).await
    }

    /// Also starts kube-controller-manager, for namespace deletion, garbage collection, ServiceAccounts and their token
    /// Secrets, ClusterRole aggregation, the expiry of finished Jobs and the protection of PVCs.
    ///
    /// The garbage collector notices a new CRD up to 30 seconds late.
    pub async fn start_with_controller_manager() -> Self {
        Self::launch(true, &[]).await
    }

    async fn launch(managed: bool, flags: &[&str]) -> Self {
        let (folder, port) = (scratch_dir(), Port::reserve());
        let cluster = Cluster::connect(write_credentials(folder.path(), &port));
        let flags = flags.iter().map(ToString::to_string).collect();
        let mut plane = Self { cluster, processes: Vec::new(), managed, flags, port, folder };
        plane.start_programs().await;
        plane
    }

    async fn start_programs(&mut self) {
        let _turn = Turn::take().await;
        let Self { cluster, processes, managed, flags, port, folder } = self;
        let spawn = |mut command: Command| {
            // Less garbage collection makes the start cheaper. The soft limit keeps that from tripling a large heap.
            let collection = [("GOGC", "200"), ("GOMEMLIMIT", "6GiB")];
            Process::spawn(command.current_dir(folder.path()).env_clear().envs(collection))
        };

        processes.push(spawn(etcd()));
        // The API server backs off for a second or more if its first try fails.
        let mut wait = Wait::new("etcd to listen");
        while !folder.path().join(ETCD_SOCKET).exists() {
            processes[0].assert_running();
            wait.again("no socket").await;
        }

        processes.push(spawn(api_server(port, *managed, flags)));
        for path in ["/readyz", "/api/v1/namespaces/default", AUTHENTICATION_CONFIG_MAP] {
            wait_until_served(cluster, processes, path).await;
        }
        if *managed {
            processes.push(spawn(controller_manager(cluster.kubeconfig_path())));
            wait_until_served(cluster, processes, "/api/v1/namespaces/default/serviceaccounts/default").await;
        }
    }

    /// Copies etcd's data folder, as a snapshot of its disk would.
    pub async fn back_up(&self) -> Backup {
        let backup = Backup(scratch_dir());
        self.processes[0].pause();
        copy_folder(&self.folder.path().join(ETCD_DATA), backup.0.path()).await;
        self.processes[0].resume();
        backup
    }

    /// Kills its programs, and starts them on the same port with the data of `backup`. Resource versions go back.
    pub async fn restore_backup(&mut self, backup: &Backup) {
        self.processes.drain(..).rev().for_each(Process::discard);
        let data = self.folder.path().join(ETCD_DATA);
        fs::remove_dir_all(&data).expect("remove etcd's data");
        fs::remove_file(self.folder.path().join(ETCD_SOCKET)).expect("remove etcd's socket");
        copy_folder(backup.0.path(), &data).await;
        self.start_programs().await;
    }

    /// Puts an object straight into etcd, so that it keeps its UID, generation, managed fields and status.
    ///
    /// Nothing validates it. It must be whole, and at the version that its kind is stored in.
    pub async fn store(&self, object: &Value) {
        let path = self.path_of("", object).await;
        etcd::put(&self.folder.path().join(ETCD_SOCKET), &etcd::key_of(&path, object), &object.to_string()).await;
        let stored = self.read_path(&path).await.unwrap_or_default();
        assert_eq!(stored["metadata"]["uid"], object["metadata"]["uid"], "{path} is kept under another key in etcd");
    }

    /// The end of each program's log.
    pub fn logs(&self) -> String {
        self.processes.iter().map(|process| process.log_tail(100) + "\n").collect()
    }
}

impl Deref for ControlPlane {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

impl Drop for ControlPlane {
    fn drop(&mut self) {
        // Healthy programs' logs would bury the reason why a test failed.
        for process in self.processes.drain(..).rev().filter(|process| process.exit_status().is_none()) {
            process.discard();
        }
    }
}

/// A Unix socket in the working folder, which needs no port. etcd insists that its name look like an address.
const ETCD_SOCKET: &str = "localhost:1";
const ETCD_DATA: &str = "etcd";
const AUTHENTICATION_CONFIG_MAP: &str = "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication";

async fn wait_until_served(cluster: &Cluster, processes: &[Process], path: &str) {
    let mut wait = Wait::new(format!("a new control plane to serve {path}"));
    while let Err(error) = cluster.get_path(path).await {
        processes.iter().for_each(Process::assert_running);
        wait.again(error).await;
    }
}

async fn copy_folder(from: &Path, to: &Path) {
    run(Command::new("cp").arg("-Rp").arg(from.join(".")).arg(to)).await.success();
}

fn write_credentials(folder: &Path, port: &Port) -> Kubeconfig {
    let (server, front_proxy) = (Identity::new("kube-apiserver"), Identity::new("front-proxy"));
    let signer = rcgen::KeyPair::generate().expect("generate a key");
    let token: [u8; 16] = ring::rand::generate(&ring::rand::SystemRandom::new()).expect("random bytes").expose();
    let token = format!("{:032x}", u128::from_ne_bytes(token));
    for (name, text) in [
        ("ca.crt", &server.ca),
        ("server.crt", &server.certificate),
        ("server.key", &server.key),
        ("front-proxy-ca.crt", &front_proxy.ca),
        ("front-proxy.crt", &front_proxy.certificate),
        ("front-proxy.key", &front_proxy.key),
        ("accounts.key", &signer.serialize_pem()),
        ("accounts.pub", &signer.public_key_pem()),
        ("tokens.csv", &format!("{token},admin,admin,system:masters\n")),
    ] {
        fs::write(folder.join(name), text).unwrap_or_else(|error| panic!("cannot write {name}: {error}"));
    }
    Kubeconfig { server: format!("https://{}", port.address()), ca: server.ca, token }
}

fn etcd() -> Command {
    let mut command = Command::new(programs::find("etcd"));
    command.args([
        &format!("--data-dir={ETCD_DATA}"),
        &format!("--listen-client-urls=unix://{ETCD_SOCKET}"),
        &format!("--advertise-client-urls=unix://{ETCD_SOCKET}"),
        "--listen-peer-urls=unix://localhost:2",
        "--unsafe-no-fsync",
    ]);
    command
}

fn api_server(port: &Port, managed: bool, flags: &[String]) -> Command {
    let mut command = Command::new(programs::find("kube-apiserver"));
    command.args([
        &format!("--etcd-servers=unix://{ETCD_SOCKET}"),
        &format!("--secure-port={}", port.address().port()),
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        // Endpoints may not hold a loopback address.
        "--endpoint-reconciler-type=none",
        "--service-cluster-ip-range=10.96.0.0/16",
        // Without this it would dial Services' addresses, which are not on this machine.
        "--enable-aggregator-routing",
        "--tls-cert-file=server.crt",
        "--tls-private-key-file=server.key",
        "--client-ca-file=ca.crt",
        "--token-auth-file=tokens.csv",
        "--authorization-mode=RBAC",
        "--service-account-issuer=https://kubernetes.default.svc",
        "--service-account-key-file=accounts.pub",
        "--service-account-signing-key-file=accounts.key",
        "--requestheader-client-ca-file=front-proxy-ca.crt",
        "--requestheader-allowed-names=front-proxy",
        "--requestheader-username-headers=X-Remote-User",
        "--requestheader-group-headers=X-Remote-Group",
        "--requestheader-extra-headers-prefix=X-Remote-Extra-",
        "--proxy-client-cert-file=front-proxy.crt",
        "--proxy-client-key-file=front-proxy.key",
        "--allow-privileged",
        "--enable-priority-and-fairness=false",
        "--profiling=false",
        "--etcd-count-metric-poll-period=0",
        "--etcd-db-metric-poll-interval=0",
    ]);
    if !managed {
        // These wait for what only the controller manager does.
        command.arg("--disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection");
    }
    command.args(flags);
    command
}

fn controller_manager(kubeconfig: &Path) -> Command {
    let controllers = [
        "clusterrole-aggregation-controller",
        "garbage-collector-controller",
        "namespace-controller",
        "persistentvolumeclaim-protection-controller",
        "serviceaccount-controller",
        "serviceaccount-token-controller",
        "ttl-after-finished-controller",
    ];
    let mut command = Command::new(programs::find("kube-controller-manager"));
    command.arg("--kubeconfig").arg(kubeconfig).args([
        &format!("--controllers={}", controllers.join(",")),
        "--secure-port=0",
        "--leader-elect=false",
        "--service-account-private-key-file=accounts.key",
        "--root-ca-file=ca.crt",
        "--kube-api-qps=500",
        "--kube-api-burst=1000",
    ]);
    command
}
