//! `cargo xtask release`, against real registries on loopback, with unoptimised binaries.

mod getting_started;
mod publishing;
mod refusals;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use fitout_testkit::{Output, Port, Process, Value, eventually, json, programs, run, scratch_dir};
use tempfile::TempDir;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const ARCHITECTURE: &str = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
const QUICK: [&str; 2] = ["--debug", "--no-build"];

/// A folder to work in, with none of the developer's logins. Programs trust the certificates in its `ca.crt`.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(scratch_dir());
        fs::write(desk.path("config.json"), "{}").unwrap();
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.path("")).env("PATH", programs::search_path()).env("FITOUT_CACHE", self.path("cache"));
        command.env("DOCKER_CONFIG", self.path("")).env("HELM_REGISTRY_CONFIG", self.path("config.json"));
        command.env("HELM_CACHE_HOME", self.path("cache")).env("SSL_CERT_FILE", self.path("ca.crt"));
        command
    }

    async fn run(&self, program: &str, args: &[&str]) -> Output {
        run(self.command(programs::find(program)).args(args)).await
    }

    /// It has no deadline, because packing takes as long as the machine is busy.
    async fn release(&self, args: &[&str]) -> Output {
        let mut xtask = tokio::process::Command::from(self.command(env!("CARGO_BIN_EXE_xtask")));
        let output = xtask.arg("release").args(args).kill_on_drop(true).output().await.unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Output { status: output.status, stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    async fn json(&self, program: &str, args: &[&str]) -> Value {
        serde_json::from_str(&self.run(program, args).await.success()).unwrap()
    }
}

/// CNCF Distribution with no login. `tls` is that part of its settings, or null for plain HTTP.
struct OpenRegistry {
    _process: Process,
    _folder: TempDir,
    port: Port,
}

impl OpenRegistry {
    async fn start(tls: Value) -> Self {
        let (port, folder) = (Port::reserve(), scratch_dir());
        let config = json!({
            "version": "0.1",
            "log": {"level": "error"},
            "storage": {"filesystem": {"rootdirectory": folder.path()}},
            "http": {"addr": port.address().to_string(), "secret": "test", "tls": tls},
        });
        let file = folder.path().join("config.yaml");
        fs::write(&file, config.to_string()).unwrap();
        let mut serve = Command::new(programs::find("docker-registry"));
        // Version 3 would send traces to a collector.
        let process = Process::spawn(serve.env_clear().env("OTEL_TRACES_EXPORTER", "none").arg("serve").arg(file));
        eventually("the registry to listen", async || tokio::net::TcpStream::connect(port.address()).await).await;
        Self { _process: process, _folder: folder, port }
    }

    fn address(&self) -> String {
        format!("{}/platform", self.port.address())
    }
}

#[track_caller]
fn assert_refused(output: &Output, cause: &str) {
    assert!(!output.status.success() && output.stderr.contains(cause), "expected {cause:?} in: {}", output.stderr);
}
