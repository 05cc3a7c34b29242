//! A real OCI registry, with TLS and a login.

use std::path::Path;
use std::process::Command;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{helm, package, wait_listening};
use crate::tls::Identity;
use crate::{Port, Process, programs, run, scratch_dir};

/// [`Registry::PASSWORD`] under bcrypt, the only hash that the registry takes.
const PASSWORD_HASH: &str = "$2b$04$abcdefghijklmnopqrstuuK36eCphMSpxRAqCsiPv7Ud49/87IXY.";

/// CNCF Distribution, until it is dropped.
pub struct Registry {
    process: Mutex<Option<Process>>,
    /// Of the processes before this one.
    earlier_logs: Mutex<String>,
    ca: String,
    port: Port,
    folder: TempDir,
}

impl Registry {
    /// The one user.
    pub const USER: &str = "publisher";
    /// That user's password.
    pub const PASSWORD: &str = "registry-s3cret-pw";

    /// An empty registry.
    pub async fn start() -> Self {
        let (identity, port, folder) = (Identity::new("registry"), Port::reserve(), scratch_dir());
        let file = |name: &str, text: &str| {
            let path = folder.path().join(name);
            std::fs::write(&path, text).expect("write the registry's settings");
            path
        };
        let tls = json!({"certificate": file("tls.crt", &identity.certificate), "key": file("tls.key", &identity.key)});
        let users = file("htpasswd", &format!("{}:{PASSWORD_HASH}\n", Self::USER));
        let config = json!({
            "version": "0.1",
            "log": {"level": "error"},
            "storage": {"filesystem": {"rootdirectory": folder.path().join("data")}},
            "http": {"addr": port.address().to_string(), "secret": "test", "tls": tls},
            "auth": {"htpasswd": {"realm": "test", "path": users}},
        });
        file("config.yaml", &config.to_string());
        file("ca.crt", &identity.ca);
        let registry =
            Self { process: Mutex::default(), earlier_logs: Mutex::default(), ca: identity.ca, port, folder };
        registry.set_down(false);
        registry.wait_up().await;
        registry
    }

    /// For `chart.repository`.
    pub fn url(&self) -> String {
        format!("oci://{}/charts", self.port.address())
    }

    /// The CA of its certificate, as PEM.
    pub fn ca(&self) -> String {
        self.ca.clone()
    }

    /// A Secret for `chart.secretRef`, with its CA and the login.
    pub fn secret(&self, name: &str) -> Value {
        super::secret(name, json!({"ca.crt": self.ca, "username": Self::USER, "password": Self::PASSWORD}))
    }

    /// Pushes a chart, from a folder or a `.tgz`, with the real Helm. Returns the digest that this prints.
    pub async fn publish(&self, chart: &Path) -> String {
        self.wait_up().await;
        let home = scratch_dir();
        let package = package(chart, home.path()).await;
        let mut push = helm(home.path());
        push.arg("push").arg(package).arg(self.url()).arg("--ca-file").arg(self.folder.path().join("ca.crt"));
        let output = run(push.args(["--username", Self::USER, "--password", Self::PASSWORD])).await;
        let printed = output.stderr.clone() + &output.success();
        printed.split_whitespace().rfind(|word| word.starts_with("sha256:")).expect("Helm prints a digest").into()
    }

    /// Kills it, or starts it again with what it had.
    pub fn set_down(&self, is_down: bool) {
        let mut process = self.process.lock();
        if is_down {
            self.earlier_logs.lock().extend(process.take().map(|process| process.logs()));
        } else if process.is_none() {
            let mut serve = Command::new(programs::find("docker-registry"));
            // Version 3 would send traces to a collector.
            serve.env_clear().env("OTEL_TRACES_EXPORTER", "none");
            *process = Some(Process::spawn(serve.arg("serve").arg(self.folder.path().join("config.yaml"))));
        }
    }

    /// How often it was asked for a chart.
    pub fn downloads(&self) -> usize {
        let logs =
            self.earlier_logs.lock().clone() + &self.process.lock().as_ref().map(Process::logs).unwrap_or_default();
        logs.lines().filter(|line| line.contains("\"GET /v2/") && line.contains("/blobs/sha256:")).count()
    }

    async fn wait_up(&self) {
        let check = || self.process.lock().iter().for_each(Process::assert_running);
        wait_listening(check, &self.port).await;
    }
}
