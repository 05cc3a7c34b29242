//! A kind cluster of one node.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use tokio::process::Command;

use super::child;
use super::engine::{self, docker};
use super::helpers::{Node, Source};
use super::product::Archive;
use crate::cargo;

const PATIENCE: &str = "5m";

pub struct Cluster {
    pub role: &'static str,
    programs: PathBuf,
    folder: PathBuf,
}

impl Cluster {
    pub fn new(role: &'static str, programs: &Path, folder: &Path) -> Self {
        Self { role, programs: programs.into(), folder: folder.into() }
    }

    fn name(&self) -> String {
        format!("fitout-{}", self.role)
    }

    /// The name of the node, and of its container.
    pub fn node(&self) -> String {
        format!("{}-control-plane", self.name())
    }

    fn file(&self, ending: &str) -> PathBuf {
        self.folder.join(format!("{}.{ending}", self.role))
    }

    /// One of the programs, set up for this cluster and never for the user's own.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.programs.join(program));
        command.env("KUBECONFIG", self.file("kubeconfig")).env("KIND_CLUSTER_NAME", self.name());
        command.env("KUBECACHEDIR", self.file("cache")).env("KIND_EXPERIMENTAL_PROVIDER", "docker");
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"HELM_")) {
            command.env_remove(name);
        }
        command
    }

    /// Creates it unless it is on `network` already, and waits until it can run pods.
    pub async fn ensure(&self, network: &str, node: &Node) -> Result<()> {
        let running = docker(&["ps", "--format={{.Names}}", &format!("--filter=network={network}")]).await?;
        if running.lines().any(|name| name == self.node()) {
            child::output(self.command("kind").args(["export", "kubeconfig"])).await?;
        } else {
            self.create(network, node).await.with_context(|| {
                format!(
                    "cannot create the cluster {}. The engine must run privileged containers. If a cluster of that \
                     name is left over, delete it with `cargo xtask e2e --delete` or with kind",
                    self.name()
                )
            })?;
        }
        for what in ["daemonset/kube-proxy", "deployment/coredns"] {
            let mut kubectl = self.command("kubectl");
            kubectl.args(["--namespace=kube-system", "rollout", "status", what, "--timeout", PATIENCE]);
            child::output(&mut kubectl).await?;
        }
        Ok(())
    }

    async fn create(&self, network: &str, node: &Node) -> Result<()> {
        let config = self.file("yaml");
        fs::write(&config, format!("kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n{}", node.settings))?;
        let mut kind = self.command("kind");
        // A node that failed is retained for its logs. It goes with the network.
        kind.args(["create", "cluster", "--retain", "--image", &node.image, "--config"]).arg(config);
        child::output(kind.env("KIND_EXPERIMENTAL_DOCKER_NETWORK", network)).await.map(drop)
    }

    pub async fn load(&self, Archive { name, path }: &Archive) -> Result<()> {
        let present = docker(&["exec", &self.node(), "ctr", "--namespace=k8s.io", "images", "list", "--quiet"]).await?;
        if present.lines().any(|line| line == name) { Ok(()) } else { self.import(path).await }
    }

    async fn import(&self, archive: &Path) -> Result<()> {
        child::output(self.command("kind").args(["load", "image-archive"]).arg(archive)).await.map(drop)
    }

    /// Gives the node the engine's image of this name, or else a registry's.
    pub async fn provide(&self, image: &str, source: Source) -> Result<()> {
        if engine::image_id(image).await.is_some() {
            let folder = tempfile::tempdir()?;
            let archive = folder.path().join("image.tar");
            engine::save(image, &archive).await?;
            let imported = self.import(&archive).await;
            // The engine may hold only one platform of a pulled image, and then kind refuses it.
            if imported.is_ok() || source == Source::Packages {
                return imported;
            }
        }
        match source {
            Source::Registries => self.pull(image).await,
            Source::Packages => bail!("the engine has no image {image}"),
        }
    }

    pub async fn pull(&self, image: &str) -> Result<()> {
        docker(&["exec", &self.node(), "crictl", "pull", "--", image]).await.map(drop)
    }

    /// Installs the umbrella chart, or puts back its values, and waits for every controller.
    pub async fn install_charts(&self, tag: &str) -> Result<()> {
        let mut helm = self.command("helm");
        helm.args(["upgrade", "--install", "fitout"]).arg(cargo::root().join("charts/fitout"));
        helm.args(["--namespace=fitout-system", "--create-namespace", "--reset-values", "--force-conflicts"]);
        helm.args(["--wait", "--timeout", PATIENCE, "--set-string", &format!("global.image.tag={tag}")]);
        child::output(&mut helm).await.map(drop)
    }

    /// What the tests are told of it.
    pub async fn variables(&self) -> Result<Vec<(String, String)>> {
        let format = "--format={{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}";
        let server = format!("https://{}:6443", docker(&["inspect", format, &self.node()]).await?);
        let variables =
            [("KUBECONFIG", self.file("kubeconfig").display().to_string()), ("SERVER", server), ("NODE", self.node())];
        Ok(variables.map(|(name, value)| (format!("{}_{name}", self.role.to_uppercase()), value)).into())
    }
}
