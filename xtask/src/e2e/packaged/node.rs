//! A node image for kind. It has no systemd, whose units would act on the machine that it shares a kernel with.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tokio::process::Command;

use super::{cached, debian};
use crate::e2e::child;
use crate::images::{BIN, Entry, Image, LOCAL_REGISTRY, Layer};
use crate::programs;
use crate::programs::pins::{self, Program};

pub const NODE_SETTINGS: &str = include_str!("node/kind.yaml");

const PATH: &str = "PATH=/usr/local/bin:/usr/sbin:/usr/bin";
const BUILDER: [&str; 2] = [include_str!("node.rs"), include_str!("debian.rs")];
const FILES: [(&str, u32, &str); 8] = [
    ("/kind/start", 0o755, include_str!("node/start.sh")),
    ("/kind/confine", 0o755, include_str!("node/confine.sh")),
    ("/etc/containerd/config.toml", 0o644, include_str!("node/containerd.toml")),
    ("/etc/cni/net.d/10-bridge.conflist", 0o644, include_str!("node/bridge.json")),
    ("/kind/manifests/default-storage.yaml", 0o644, include_str!("node/storage.yaml")),
    ("/kind/patches/etcd+json.yaml", 0o644, include_str!("node/etcd-patch.yaml")),
    ("/kind/patches/corednsdeployment+json.yaml", 0o644, include_str!("node/coredns-patch.yaml")),
    ("/kind/Corefile", 0o644, include_str!("node/Corefile")),
];
const PACKAGES: [&str; 15] = [
    "base-files",
    "containerd",
    "containernetworking-plugins",
    "coreutils",
    "dash",
    "grep",
    "hostname",
    "iproute2",
    "iptables",
    "mount",
    "runc",
    "sed",
    "tar",
    "tini",
    "util-linux",
];
const ON_THE_NODE: [Program; 4] = [pins::KUBEADM, pins::KUBELET, pins::KUBECTL, pins::COREDNS];
/// Each with its image's tag, unless that is the version of Kubernetes. `kind.yaml` has the same tags.
const IN_PODS: [(Program, Option<&str>); 6] = [
    (pins::KUBE_APISERVER, None),
    (pins::KUBE_CONTROLLER_MANAGER, None),
    (pins::KUBE_SCHEDULER, None),
    (pins::KUBE_PROXY, None),
    (pins::ETCD, Some("3.4.16-0")),
    (pins::COREDNS, Some("v1.8.4")),
];

pub async fn node() -> Result<String> {
    let wanted = Vec::from_iter(ON_THE_NODE.into_iter().chain(IN_PODS.map(|(program, _)| program)));
    let programs = programs::pinned(&wanted).await?;
    // The path of a pinned program has its version.
    let recipe = format!("{BUILDER:?} {FILES:?} {:?}", programs.values());
    cached("node", &recipe, async || {
        let version = child::output(Command::new(&programs["kubeadm"]).args(["version", "--output=short"])).await?;
        let mut own = Layer::default();
        own.file("/kind/version", version.as_str());
        for (path, mode, contents) in FILES {
            own.add(Path::new(path), mode, Entry::File(contents.into()));
        }
        for Program { name, .. } in ON_THE_NODE {
            own.copy(&programs[name], format!("{BIN}/{name}"))?;
        }

        let base = with_iptables(debian::root(&["iptables"]).await?);
        for (Program { name, .. }, tag) in IN_PODS {
            let mut layer = Layer::default();
            layer.copy(&programs[name], format!("{BIN}/{name}"))?;
            let process = json!({"Entrypoint": [name], "Env": [PATH]});
            embed(&mut own, name, tag.unwrap_or(&version), process, vec![base.clone(), layer])?;
        }
        let pause = json!({"Entrypoint": ["/bin/busybox", "sleep", i32::MAX.to_string()], "User": "65535:65535"});
        embed(&mut own, "pause", "local", pause, vec![debian::root(&["busybox-static"]).await?])?;

        let process = json!({"Entrypoint": ["/kind/confine", "tini", "--", "/kind/start"], "Env": [PATH]});
        Ok((process, vec![with_iptables(debian::root(&PACKAGES).await?), own]))
    })
    .await
}

/// Makes the links that the package's own script would.
fn with_iptables(mut root: Layer) -> Layer {
    for name in ["iptables", "ip6tables"] {
        for ending in ["", "-save", "-restore"] {
            root.link(&format!("/usr/sbin/{name}{ending}"), "xtables-nft-multi");
        }
    }
    root
}

/// Adds an image that the node imports when it starts.
fn embed(node: &mut Layer, name: &str, tag: &str, process: Value, layers: Vec<Layer>) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let archive = folder.path().join("image.tar");
    let image = Image { repository: format!("{LOCAL_REGISTRY}/{name}"), tag: tag.into(), process, layers };
    image.save(&archive).with_context(|| format!("cannot write {}", archive.display()))?;
    node.file(&format!("/kind/images/{name}.tar"), fs::read(archive)?);
    Ok(())
}
