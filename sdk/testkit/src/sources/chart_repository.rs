//! An HTTP repository of charts, packed and indexed by the real Helm.

use std::path::Path;
use std::sync::atomic::Ordering;

use serde_json::Value;
use tempfile::TempDir;

use super::web::{Reply, Scheme, Web, WebRequest};
use super::{helm, package};
use crate::{run, scratch_dir};

/// Serves `index.yaml` and charts, until it is dropped.
pub struct ChartRepository {
    web: Web,
    folder: TempDir,
}

impl ChartRepository {
    /// An empty repository, over HTTPS with a CA of its own.
    pub async fn start() -> Self {
        Self::new(Scheme::Https).await
    }

    /// An empty repository, over plain HTTP.
    pub async fn start_plain() -> Self {
        Self::new(Scheme::Http).await
    }

    async fn new(scheme: Scheme) -> Self {
        let folder = scratch_dir();
        let files = folder.path().to_owned();
        std::fs::write(files.join("index.yaml"), "apiVersion: v1\nentries: {}\n").expect("write an index");
        let web = Web::start(scheme, move |request, _| {
            let name = Some(request.path.trim_start_matches('/')).filter(|name| !name.contains('/'));
            name.and_then(|name| std::fs::read(files.join(name)).ok()).map_or(Reply::status(404), Reply::ok)
        });
        Self { web, folder }
    }

    /// For `chart.repository`.
    pub fn url(&self) -> String {
        self.web.url.clone()
    }

    /// The CA of its certificate, as PEM.
    pub fn ca(&self) -> String {
        self.web.ca.clone()
    }

    /// A Secret for `chart.secretRef`, with its CA and any login.
    pub fn secret(&self, name: &str) -> Value {
        self.web.secret(name)
    }

    /// From now on it refuses requests without this login.
    pub fn require_login(&self, user: &str, password: &str) {
        *self.web.state.login.lock() = Some((user.into(), password.into()));
    }

    /// Adds a chart, from a folder or a `.tgz`, and returns the package.
    pub async fn publish(&self, chart: &Path) -> Vec<u8> {
        let home = scratch_dir();
        let package = package(chart, home.path()).await;
        let name = package.file_name().expect("a package has a name");
        std::fs::copy(&package, self.folder.path().join(name)).expect("copy a package");
        run(helm(home.path()).args(["repo", "index"]).arg(self.folder.path())).await.success();
        std::fs::read(package).expect("read a package")
    }

    /// From now on it answers this path so, with or without a login.
    pub fn reply(&self, path: &str, reply: Reply) {
        self.web.state.replies.lock().insert(path.into(), reply);
    }

    /// While it is down, it hangs up on every connection.
    pub fn set_down(&self, is_down: bool) {
        self.web.state.is_down.store(is_down, Ordering::SeqCst);
    }

    /// All that it was asked.
    pub fn requests(&self) -> Vec<WebRequest> {
        self.web.state.requests.lock().clone()
    }

    /// How often it was asked for a chart.
    pub fn downloads(&self) -> usize {
        self.requests().iter().filter(|request| request.path.ends_with(".tgz")).count()
    }
}
