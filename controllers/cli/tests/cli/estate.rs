//! A fleet to preview: real controllers, and clusters that are namespaces of three real API servers.

use std::collections::BTreeMap;
use std::process::Command;

use fitout_testkit::programs::workspace_binary;
use fitout_testkit::{Cluster, Controller, Proxy, Value, hub, json, scratch_dir, second_target, target, text};
use tempfile::TempDir;

use crate::fixture::Run;

pub struct Estate {
    pub hub: &'static Cluster,
    pub ns: &'static str,
    pub folder: TempDir,
    pub members: Vec<Member>,
    /// The command's own way to the hub.
    pub route: Proxy,
    caller: Cluster,
    _controllers: [Controller; 2],
}

pub struct Member {
    pub name: String,
    pub proxy: Proxy,
    /// Its part of its API server. It is also its label `home`.
    pub namespace: String,
}

impl Estate {
    /// Every cluster has the label `tier=prod`, and the first `ring=canary`. Each three in a row have the same `home`.
    pub async fn start(names: &[&str]) -> Self {
        let (hub, second, third) = tokio::join!(hub(), target(), second_target());
        let ns = hub.namespace("estate").await;
        let start = |binary| Controller::start(workspace_binary(binary), hub, ns);
        let controllers = [start("fitout-managed-resource").await, start("fitout-fleet").await];
        let mut members = Vec::new();
        for (at, name) in names.iter().enumerate() {
            let (server, namespace) = ([second, third, hub][at % 3], format!("{ns}-{}", at / 3));
            server.create_namespace(&namespace).await;
            let proxy = Proxy::start(server).await;
            controllers[0].register_target_via(name, &proxy).await;
            let labels = json!({"tier": "prod", "home": namespace, "ring": if at == 0 { "canary" } else { "main" }});
            hub.patch("TargetCluster", ns, name, json!({"metadata": {"labels": labels}})).await;
            members.push(Member { name: name.to_string(), proxy, namespace });
        }
        let route = Proxy::start(hub).await;
        let caller = Cluster::connect(route.kubeconfig());
        Self { hub, ns, folder: scratch_dir(), members, route, caller, _controllers: controllers }
    }

    pub fn write(&self, name: &str, content: impl ToString) {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content.to_string()).unwrap();
    }

    pub fn command(&self, args: &str) -> Command {
        let mut command = self.caller.command(env!("CARGO_BIN_EXE_fitout"));
        command.current_dir(self.folder.path()).args(["diff", "-n", self.ns]).args(args.split_whitespace());
        command
    }

    pub async fn diff(&self, args: &str) -> Run {
        Run::of_async(&mut self.command(args)).await
    }

    /// Applies a file or a folder as Flux would. Client-side, kubectl drops the `null` of an override.
    pub async fn apply(&self, name: &str) {
        self.hub
            .kubectl(&["apply", "--server-side", "-n", self.ns, "-f", self.folder.path().join(name).to_str().unwrap()])
            .await;
    }

    /// The UID and data of each ConfigMap and Secret, by cluster, kind and name.
    pub async fn contents(&self) -> BTreeMap<[String; 3], (Value, Value)> {
        let mut contents = BTreeMap::new();
        for Member { name, proxy, namespace } in &self.members {
            for kind in ["ConfigMap", "Secret"] {
                for object in proxy.upstream().list_labelled(kind, namespace, "fitout.dev/hub").await {
                    let key = [name, kind, text(&object, "/metadata/name")].map(str::to_owned);
                    contents.insert(key, (object["metadata"]["uid"].clone(), object["data"].clone()));
                }
            }
        }
        contents
    }
}
