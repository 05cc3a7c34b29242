//! Servers for charts and Git, on loopback.

mod chart_repository;
mod git_server;
mod registry;
mod web;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

pub use chart_repository::ChartRepository;
pub use git_server::GitServer;
pub use registry::Registry;
pub use web::{Reply, WebRequest};

use crate::wait::Wait;
use crate::{Port, programs, run};

fn helm(home: &Path) -> Command {
    let mut helm = Command::new(programs::find("helm"));
    helm.env_clear().env("HOME", home).current_dir(home);
    helm
}

/// Puts a chart's `.tgz` in `into`, which holds nothing else. A folder is packed by the real Helm.
async fn package(chart: &Path, into: &Path) -> PathBuf {
    let chart = std::path::absolute(chart).expect("a chart's path");
    if chart.is_file() {
        let copy = into.join(chart.file_name().expect("a file has a name"));
        std::fs::copy(chart, &copy).expect("copy a chart");
        return copy;
    }
    let printed = run(helm(into).arg("package").arg(chart)).await.success();
    printed.rsplit_once("saved it to: ").expect("Helm names the package").1.trim().into()
}

fn secret(name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data})
}

async fn wait_listening(assert_running: impl Fn(), port: &Port) {
    let mut wait = Wait::new(format!("a server to listen on {}", port.address()));
    while let Err(error) = tokio::net::TcpStream::connect(port.address()).await {
        assert_running();
        wait.again(error.to_string()).await;
    }
}
