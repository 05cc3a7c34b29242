//! A controller binary under test.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitStatus;

use bytes::Bytes;
use http_body_util::{BodyExt, Empty};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use serde_json::Value;

use crate::manifests::text;
use crate::wait::Wait;
use crate::{Cluster, Kubeconfig, Manifests, Process, Proxy, TIMEOUT, run, sample};

/// Controllers' accounts live apart from the test's namespace, so that a test can delete that.
const ACCOUNTS: &str = "fitout-testkit";

/// How to run a controller. See [`Controller::builder`].
#[derive(Clone)]
#[must_use]
pub struct ControllerBuilder {
    binary: PathBuf,
    hub: Cluster,
    ns: String,
    flags: BTreeMap<String, String>,
    args: Vec<String>,
    env: Vec<(String, String)>,
    route: Kubeconfig,
    install_crds: bool,
    install_target_crd: bool,
    wait_ready: bool,
}

impl ControllerBuilder {
    /// Sets a flag of `run`, such as `("--concurrency", "2")`, in place of any default.
    pub fn flag(mut self, flag: &str, value: impl ToString) -> Self {
        self.flags.insert(flag.into(), value.to_string());
        self
    }

    /// Leaves out a default flag, such as `--watch-namespace`.
    pub fn without_flag(mut self, flag: &str) -> Self {
        self.flags.remove(flag);
        self
    }

    /// Adds an argument as it is: a switch, or a flag that repeats.
    pub fn arg(mut self, arg: impl ToString) -> Self {
        self.args.push(arg.to_string());
        self
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: &str, value: impl ToString) -> Self {
        self.env.push((name.into(), value.to_string()));
        self
    }

    /// Has it reach the hub through `proxy`.
    pub fn via(mut self, proxy: &Proxy) -> Self {
        self.route = proxy.kubeconfig();
        self
    }

    /// Installs no CRD.
    pub fn without_crds(mut self) -> Self {
        self.install_crds = false;
        self.without_target_crd()
    }

    /// Installs its own CRDs, but not TargetCluster's.
    pub fn without_target_crd(mut self) -> Self {
        self.install_target_crd = false;
        self
    }

    /// Returns as soon as the process is started, instead of when `/readyz` succeeds.
    pub fn without_waiting(mut self) -> Self {
        self.wait_ready = false;
        self
    }

    /// Installs its CRDs and RBAC, and starts it.
    pub async fn start(self) -> Controller {
        if self.install_crds {
            self.hub.install_crds(self.print("crds").await).await;
        }
        if self.install_target_crd {
            self.hub.install_target_crd().await;
        }
        let roles = self.print("rbac").await;
        let own_ns = self.flags.get("--namespace").unwrap_or(&self.ns);
        let token = self.account(&self.hub, &roles, own_ns).await.token;
        let account = Cluster::connect(Kubeconfig { token, ..self.route.clone() });
        let controller = Controller { process: self.spawn(&account), earlier: Vec::new(), account, roles, setup: self };
        if controller.setup.wait_ready {
            controller.wait_ready().await;
        }
        controller
    }

    async fn print(&self, subcommand: &str) -> Vec<Value> {
        run(self.hub.command(&self.binary).arg(subcommand)).await.success().objects()
    }

    async fn account(&self, cluster: &Cluster, roles: &[Value], role_ns: &str) -> Kubeconfig {
        let first = roles.first().expect("`rbac` prints a ClusterRole");
        let name = format!("{}.{}", text(first, "/metadata/name"), self.ns);
        cluster.create_namespace(ACCOUNTS).await;
        cluster.account_with_roles(ACCOUNTS, &name, roles, role_ns).await
    }

    fn spawn(&self, account: &Cluster) -> Process {
        let flags = self.flags.iter().map(|(flag, value)| format!("{flag}={value}"));
        Process::spawn(account.command(&self.binary).arg("run").args(flags).args(&self.args).envs(self.env.clone()))
    }
}

/// A controller that runs with exactly the rights that its `rbac` prints. It is killed on drop, and the end of its log
/// is printed if the test panics.
pub struct Controller {
    earlier: Vec<Process>,
    process: Process,
    account: Cluster,
    roles: Vec<Value>,
    setup: ControllerBuilder,
}

impl Controller {
    /// Prepares to run `binary` against `hub`.
    ///
    /// By default `--namespace` and `--watch-namespace` are `ns`, which makes that an admin namespace; logs are JSON; it
    /// listens on a free port; and `--leader-elect` is `false`, so that a restart need not wait for a lease.
    pub fn builder(binary: impl Into<PathBuf>, hub: &Cluster, ns: &str) -> ControllerBuilder {
        let flags = [
            ("--listen", "127.0.0.1:0"),
            ("--log-format", "json"),
            ("--namespace", ns),
            ("--watch-namespace", ns),
            ("--leader-elect", "false"),
        ];
        ControllerBuilder {
            binary: binary.into(),
            hub: hub.clone(),
            ns: ns.into(),
            flags: flags.into_iter().map(|(flag, value)| (flag.into(), value.into())).collect(),
            args: Vec::new(),
            env: Vec::new(),
            route: hub.kubeconfig(),
            install_crds: true,
            install_target_crd: true,
            wait_ready: true,
        }
    }

    /// Starts `binary` with the defaults of [`builder`](Self::builder).
    pub async fn start(binary: impl Into<PathBuf>, hub: &Cluster, ns: &str) -> Self {
        Self::builder(binary, hub, ns).start().await
    }

    /// New credentials for `target`, bound to this controller's ClusterRole there.
    pub async fn kubeconfig_for(&self, target: &Cluster) -> Kubeconfig {
        let roles: Vec<_> = self.roles.iter().filter(|role| role["kind"] == "ClusterRole").cloned().collect();
        self.setup.account(target, &roles, "").await
    }

    /// Registers `target` as the TargetCluster `name` in the test's namespace, with [`kubeconfig_for`](Self::kubeconfig_for).
    pub async fn register_target(&self, name: &str, target: &Cluster) {
        self.setup.hub.register_target(&self.setup.ns, name, self.kubeconfig_for(target).await).await;
    }

    /// Registers the cluster behind `proxy`, to be reached through it.
    pub async fn register_target_via(&self, name: &str, proxy: &Proxy) {
        let kubeconfig = self.kubeconfig_for(proxy.upstream()).await.via(proxy);
        self.setup.hub.register_target(&self.setup.ns, name, kubeconfig).await;
    }

    /// The hub as the controller sees it: with its rights, and through its proxy if it has one.
    pub fn account(&self) -> &Cluster {
        &self.account
    }

    /// The current process, to pause it or wait for its exit.
    pub fn process(&self) -> &Process {
        &self.process
    }

    /// The current process's id.
    pub fn pid(&self) -> u32 {
        self.process.pid()
    }

    /// Sends SIGTERM and waits for it to end.
    pub async fn terminate(&self) -> ExitStatus {
        self.process.terminate().await
    }

    /// Sends SIGKILL and waits for it to end.
    pub fn kill(&self) {
        self.process.kill();
    }

    /// Terminates it if it runs, and starts it as before.
    pub async fn restart(&mut self) {
        self.terminate().await;
        let next = self.setup.spawn(&self.account);
        self.earlier.push(std::mem::replace(&mut self.process, next));
        if self.setup.wait_ready {
            self.wait_ready().await;
        }
    }

    /// All that it has printed, before restarts too.
    pub fn logs(&self) -> String {
        self.earlier.iter().chain([&self.process]).map(Process::logs).collect()
    }

    /// Waits for a line that contains `text`, printed since the last restart, and returns it.
    pub async fn wait_log(&self, text: &str) -> String {
        let mut wait = Wait::new(format!("the controller to log {text:?}"));
        loop {
            let ended = self.process.exit_status();
            if let Some(line) = self.process.logs().lines().find(|line| line.contains(text)) {
                return line.to_owned();
            }
            if let Some(status) = ended {
                panic!("the controller ended ({status}) without logging {text:?}");
            }
            wait.again("no such line").await;
        }
    }

    /// Where it serves metrics and probes. Needs JSON logs.
    pub async fn address(&self) -> SocketAddr {
        let mut wait = Wait::new("the controller to log its address as JSON");
        loop {
            let logs = self.process.logs();
            let mut lines = logs.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
            if let Some(line) = lines.find(|line| line["message"] == "listening") {
                return text(&line, "/address").parse().unwrap_or_else(|_| panic!("no address in {line}"));
            }
            self.process.assert_running();
            wait.again("no such line").await;
        }
    }

    /// The status and body of a path such as `/readyz`.
    pub async fn http_get(&self, path: &str) -> (u16, String) {
        let url = format!("http://{}{path}", self.address().await);
        let get = async {
            let client = Client::builder(TokioExecutor::new()).build_http::<Empty<Bytes>>();
            let (head, body) = client.get(url.parse()?).await?.into_parts();
            let body = String::from_utf8_lossy(&body.collect().await?.to_bytes()).into_owned();
            Ok::<_, Box<dyn std::error::Error + Send + Sync>>((head.status.as_u16(), body))
        };
        let answer = tokio::time::timeout(TIMEOUT, get).await.unwrap_or_else(|elapsed| Err(elapsed.into()));
        answer.unwrap_or_else(|error| {
            self.process.assert_running();
            panic!("cannot get {url}: {error:?}")
        })
    }

    /// Waits until `/readyz` succeeds.
    pub async fn wait_ready(&self) {
        let mut wait = Wait::new("the controller to be ready");
        loop {
            match self.http_get("/readyz").await {
                (200, _) => return,
                (status, body) => wait.again(format!("{status} {body}")).await,
            }
        }
    }

    /// The text of `/metrics`.
    pub async fn metrics(&self) -> String {
        let (status, body) = self.http_get("/metrics").await;
        assert_eq!(status, 200, "/metrics failed: {body}");
        body
    }

    /// The sum of the samples of `name` that have all these labels, or `None` if there is none.
    pub async fn metric(&self, name: &str, labels: &[(&str, &str)]) -> Option<f64> {
        sample(&self.metrics().await, name, labels)
    }

    /// Waits until a [`metric`](Self::metric) exists and passes `check`, and returns it.
    pub async fn wait_metric(&self, name: &str, labels: &[(&str, &str)], check: impl Fn(f64) -> bool) -> f64 {
        let mut wait = Wait::new(format!("the metric {name} {labels:?} to pass the test's check"));
        loop {
            match self.metric(name, labels).await {
                Some(value) if check(value) => return value,
                seen => wait.again(format!("{seen:?}")).await,
            }
        }
    }
}
