//! The network that a run's containers are on, nodes and helpers alike. It is how they are found and removed.

use std::collections::BTreeSet;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result};

use super::engine::{docker, docker_now};
use super::step;

/// The tests give this the network's name on each container, as some must share another's network.
const LABEL: &str = "fitout.dev/e2e";
const LIST: [&str; 3] = ["network", "ls", "--format={{.Name}}"];
const ATTEMPTS: u32 = 10;

/// Dropping it deletes the network and every container on it.
pub struct Network {
    name: String,
    is_kept: bool,
}

impl Network {
    pub async fn ensure(name: String) -> Result<Self> {
        if !exists(&name).await? {
            docker_now(&["network", "create", &name]).context("cannot create a network")?;
        }
        Ok(Self { name, is_kept: false })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn keep(&mut self) {
        self.is_kept = true;
    }

    pub fn containers(&self) -> Result<BTreeSet<String>> {
        containers(&self.name)
    }

    /// Removes the helpers that an earlier run left.
    pub async fn remove_all_but(&self, nodes: &[String]) -> Result<()> {
        for container in self.containers()?.iter().filter(|name| !nodes.contains(name)) {
            docker(&["rm", "--force", "--volumes", container]).await?;
        }
        Ok(())
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        if !self.is_kept
            && let Err(error) = delete(&self.name)
        {
            eprintln!("{error:#}");
        }
    }
}

pub async fn exists(name: &str) -> Result<bool> {
    Ok(docker(&LIST).await?.lines().any(|line| line == name))
}

pub fn delete(name: &str) -> Result<()> {
    step("Cleaning up");
    let attempt = || {
        for container in containers(name)? {
            docker_now(&["rm", "--force", "--volumes", &container])?;
        }
        if docker_now(&LIST)?.lines().any(|line| line == name) {
            docker_now(&["network", "rm", name])?;
        }
        anyhow::Ok(())
    };
    // The engine may still be starting or removing a container for a client that was interrupted.
    for _ in 1..ATTEMPTS {
        if attempt().is_ok() {
            return Ok(());
        }
        sleep(Duration::from_secs(1));
    }
    attempt().with_context(|| format!("cannot delete the network {name}. Remove it and its containers with docker"))
}

fn containers(network: &str) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for filter in [format!("--filter=network={network}"), format!("--filter=label={LABEL}={network}")] {
        names.extend(docker_now(&["ps", "--all", "--format={{.Names}}", &filter])?.lines().map(String::from));
    }
    Ok(names)
}
