//! Open Cluster Management's work agent, with 20 workers and no rate limit.

use std::path::{Path, PathBuf};

use anyhow::Result;
use fitout_testkit::{Cluster, Port, Process, Value, condition, json, stand_in_crd};

use crate::bench::workload::{self, NS, Signs};

const GROUP: &str = "work.open-cluster-management.io";

pub const SIGNS: Signs = Signs {
    // It ends each reconcile that has succeeded with this, at verbosity 2.
    line: "Requeue manifestwork",
    api_version: "work.open-cluster-management.io/v1",
    plural: "manifestworks",
    is_applied: |work| condition(work, "Applied")["status"] == "True",
};

pub struct WorkAgent {
    process: Option<Process>,
    binary: PathBuf,
    hub: Cluster,
    target: Cluster,
    port: Port,
}

impl WorkAgent {
    /// Its binary cannot print its CRDs. These have no schema to check, which spares the servers some work.
    pub async fn prepare(binary: &Path, hub: Cluster, target: Cluster, apps: usize) -> Result<Self> {
        let mut applied = stand_in_crd(GROUP, "AppliedManifestWork", "appliedmanifestworks");
        applied["spec"]["scope"] = json!("Cluster");
        tokio::join!(hub.install_crds(stand_in_crd(GROUP, "ManifestWork", SIGNS.plural)), target.install_crds(applied));
        workload::apply_all(&hub, (0..apps).map(work)).await?;
        Ok(Self { process: None, binary: binary.into(), hub, target, port: Port::reserve() })
    }

    /// A cluster's namespace on the hub has that cluster's name.
    pub fn start(&mut self) -> &Process {
        let mut command = self.target.command(&self.binary);
        command.args(["agent", "--spoke-cluster-name", NS, "--namespace", "default", "--disable-leader-election"]);
        command.arg("--kubeconfig").arg(self.target.kubeconfig_path());
        command.arg("--workload-source-config").arg(self.hub.kubeconfig_path());
        command.args(["--kube-api-qps=-1", "--hub-kube-api-qps=-1", "--workload-agent-workers=20", "--v=2"]);
        self.process.insert(Process::spawn(command.arg(format!("--listen={}", self.port.address()))))
    }

    pub fn pid(&self) -> Option<u32> {
        self.process.as_ref().map(Process::pid)
    }
}

fn work(number: usize) -> Value {
    json!({
        "apiVersion": SIGNS.api_version,
        "kind": "ManifestWork",
        "metadata": {"namespace": NS, "name": workload::name(number)},
        "spec": {"workload": {"manifests": workload::app(NS, number)}},
    })
}
