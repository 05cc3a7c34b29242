//! What is saved of a run that failed.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::process::Command;

use super::cluster::Cluster;
use super::network::Network;
use super::{child, step};

const PATIENCE: Duration = Duration::from_secs(60);
/// Files, and what kubectl is asked for each.
const LISTS: [(&str, &[&str]); 4] = [
    ("pods.txt", &["get", "nodes,pods", "--all-namespaces", "--output=wide"]),
    ("pods-described.txt", &["describe", "pods", "--all-namespaces"]),
    ("events.txt", &["events", "--all-namespaces"]),
    ("fitout.yaml", &["get", "fitout", "--all-namespaces", "--output=yaml"]),
];

pub fn empty_folder(within: &Path) -> Result<PathBuf> {
    let folder = within.join("logs");
    if folder.exists() {
        fs::remove_dir_all(&folder).with_context(|| format!("cannot remove {}", folder.display()))?;
    }
    fs::create_dir(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    Ok(folder)
}

/// Saves whatever can be had: the clusters may be half made.
pub async fn gather(network: &Network, clusters: &[Cluster], folder: &Path) {
    step("Gathering logs");
    for container in network.containers().unwrap_or_default() {
        save(Command::new("docker").args(["logs", &container]), &folder.join(format!("{container}.log"))).await;
    }
    for cluster in clusters {
        let folder = folder.join(cluster.role);
        // The node's own logs and those of its pods.
        save(cluster.command("kind").args(["export", "logs"]).arg(&folder), &folder.join("export.log")).await;
        for (file, args) in LISTS {
            save(cluster.command("kubectl").args(args).arg("--request-timeout=10s"), &folder.join(file)).await;
        }
    }
    eprintln!("The logs are in {}", folder.display());
}

/// A command that fails leaves its complaint in the file.
async fn save(command: &mut Command, path: &Path) {
    let saved = async {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let file = File::create(path)?;
        tokio::time::timeout(PATIENCE, child::status(command.stdout(file.try_clone()?).stderr(file))).await?
    };
    if let Err(error) = saved.await {
        eprintln!("Cannot save {}: {error:#}", path.display());
    }
}
