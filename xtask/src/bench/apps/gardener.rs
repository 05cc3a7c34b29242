//! gardener-resource-manager, with 20 workers and no rate limit.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fitout_testkit::{Cluster, Port, Process, Value, condition, json, scratch_dir};
use tempfile::TempDir;

use crate::bench::workload::{self, NS, Signs};

const GROUP: &str = "resources.gardener.cloud";
const WORKERS: usize = 20;
const CONFIG: &str = "config.json";

pub const SIGNS: Signs = Signs {
    line: "Finished to reconcile ManagedResource",
    api_version: "resources.gardener.cloud/v1alpha1",
    plural: "managedresources",
    is_applied: |resource| condition(resource, "ResourcesApplied")["status"] == "True",
};

pub struct Gardener {
    process: Option<Process>,
    binary: PathBuf,
    hub: Cluster,
    _target: Cluster,
    _ports: [Port; 3],
    folder: TempDir,
}

impl Gardener {
    pub async fn prepare(binary: &Path, hub: Cluster, target: Cluster, apps: usize) -> Result<Self> {
        hub.install_crds(crd()).await;
        workload::apply_all(&hub, (0..apps).flat_map(input)).await?;

        let (folder, ports) = (scratch_dir(), [(); 3].map(|()| Port::reserve()));
        let [webhooks, probes, metrics] = ports.each_ref().map(|port| port.address().port());
        // It serves webhooks even when none is enabled.
        let identity = rcgen::generate_simple_self_signed(["localhost".into()])?;
        fs::write(folder.path().join("tls.crt"), identity.cert.pem())?;
        fs::write(folder.path().join("tls.key"), identity.signing_key.serialize_pem())?;
        let connection = |cluster: &Cluster| json!({"kubeconfig": cluster.kubeconfig_path(), "qps": -1});
        let config = json!({
            "apiVersion": "resourcemanager.config.gardener.cloud/v1alpha1",
            "kind": "ResourceManagerConfiguration",
            "sourceClientConnection": connection(&hub),
            "targetClientConnection": connection(&target),
            "leaderElection": {"leaderElect": false},
            "server": {
                "webhooks": {"bindAddress": "127.0.0.1", "port": webhooks, "tls": {"serverCertDir": folder.path()}},
                "healthProbes": {"bindAddress": "127.0.0.1", "port": probes},
                "metrics": {"bindAddress": "127.0.0.1", "port": metrics},
            },
            "controllers": {"managedResources": {"concurrentSyncs": WORKERS}},
        });
        fs::write(folder.path().join(CONFIG), config.to_string())?;
        Ok(Self { process: None, binary: binary.into(), hub, _target: target, _ports: ports, folder })
    }

    pub fn start(&mut self) -> &Process {
        let mut command = self.hub.command(&self.binary);
        self.process.insert(Process::spawn(command.arg("--config").arg(self.folder.path().join(CONFIG))))
    }

    pub fn pid(&self) -> Option<u32> {
        self.process.as_ref().map(Process::pid)
    }
}

/// Its binary cannot print its CRD. This one has no schema to check, which spares the hub some work.
fn crd() -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("managedresources.{GROUP}")},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {"kind": "ManagedResource", "plural": "managedresources"},
            "versions": [{"name": "v1alpha1", "served": true, "storage": true, "subresources": {"status": {}}, "schema": schema}],
        },
    })
}

/// It takes objects only from a Secret.
fn input(number: usize) -> [Value; 2] {
    let name = workload::name(number);
    let metadata = json!({"namespace": NS, "name": name});
    let objects = workload::app(NS, number).map(|object| format!("---\n{object}\n")).concat();
    [
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"objects.yaml": objects}}),
        json!({"apiVersion": SIGNS.api_version, "kind": "ManagedResource", "metadata": metadata, "spec": {"secretRefs": [{"name": name}]}}),
    ]
}
