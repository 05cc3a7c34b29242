//! A handle on a cluster that speaks JSON.

mod access;
mod discovery;
mod objects;
mod paths;
mod waits;
mod workloads;

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use parking_lot::Mutex;
use tempfile::TempDir;

use crate::{Kubeconfig, Output, TIMEOUT, background, programs, run, scratch_dir};
pub use waits::condition;

/// A cluster, as one user sees it. It is cheap to clone and works from any runtime.
///
/// Methods address an object by kind, namespace and name. Write the kind as `"Deployment"`, or as `"Deployment.apps"`
/// where two groups have it. For a cluster-scoped kind the namespace is ignored. A kind that is not served yet is waited
/// for. Methods panic when the API server refuses; those named `try_` return its answer.
#[derive(Clone)]
pub struct Cluster {
    connection: Arc<Connection>,
    manager: String,
}

struct Connection {
    kubeconfig: Kubeconfig,
    kubeconfig_path: PathBuf,
    client: kube::Client,
    resources: Mutex<Vec<discovery::Resource>>,
    folder: TempDir,
}

/// A request that failed.
#[derive(Clone, Debug)]
pub struct ApiError {
    /// The HTTP status, or 0 if no answer came.
    pub code: u16,
    /// What the API server said.
    pub message: String,
}

impl fmt::Display for ApiError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", self.message, self.code)
    }
}

impl std::error::Error for ApiError {}

impl Cluster {
    /// A handle with the rights of `kubeconfig`.
    pub fn connect(kubeconfig: Kubeconfig) -> Self {
        let folder = scratch_dir();
        let kubeconfig_path = folder.path().join("kubeconfig");
        std::fs::write(&kubeconfig_path, kubeconfig.to_string()).expect("write a kubeconfig");
        let client = background::enter(|| kubeconfig.client());
        let connection = Connection { kubeconfig, kubeconfig_path, client, resources: Mutex::default(), folder };
        Self { connection: Arc::new(connection), manager: "testkit".into() }
    }

    /// A handle that writes as another field manager. The default is `testkit`.
    #[must_use]
    pub fn as_manager(&self, manager: &str) -> Self {
        Self { connection: self.connection.clone(), manager: manager.into() }
    }

    /// This handle's credentials.
    pub fn kubeconfig(&self) -> Kubeconfig {
        self.connection.kubeconfig.clone()
    }

    /// A file that holds this handle's credentials.
    pub fn kubeconfig_path(&self) -> &Path {
        &self.connection.kubeconfig_path
    }

    /// A new typed client, for use within the calling test.
    pub fn client(&self) -> kube::Client {
        self.connection.kubeconfig.client()
    }

    /// A command aimed at this cluster, for [`run`] or [`Process::spawn`](crate::Process::spawn).
    ///
    /// Of the test's environment it gets only the way to the test programs, so a developer's settings change nothing.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().env("PATH", programs::search_path()).env("KUBECONFIG", self.kubeconfig_path());
        command.env("HOME", self.connection.folder.path()).env("TMPDIR", self.connection.folder.path());
        for name in ["RUST_BACKTRACE", "RUST_LOG", "LLVM_PROFILE_FILE"] {
            command.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        command
    }

    /// Runs the real kubectl and returns what it printed.
    pub async fn kubectl(&self, args: &[&str]) -> String {
        self.try_kubectl(args).await.success()
    }

    /// Runs the real kubectl, which may fail.
    pub async fn try_kubectl(&self, args: &[&str]) -> Output {
        run(self.command(programs::find("kubectl")).args(args)).await
    }

    /// The body of any path, such as `/version`.
    pub async fn get_path(&self, path: &str) -> Result<String, ApiError> {
        self.send(http::Request::get(path), Vec::new()).await
    }

    async fn send(&self, request: http::request::Builder, body: Vec<u8>) -> Result<String, ApiError> {
        let request = request.body(body).expect("names and selectors fit in a URL");
        let client = self.connection.client.clone();
        match background::run(async move { tokio::time::timeout(TIMEOUT, client.request_text(request)).await }).await {
            Ok(Ok(body)) => Ok(body),
            Ok(Err(kube::Error::Api(status))) => Err(ApiError { code: status.code, message: status.message }),
            Ok(Err(error)) => Err(ApiError { code: 0, message: format!("{error:?}") }),
            Err(_) => Err(ApiError { code: 0, message: format!("no answer within {TIMEOUT:?}") }),
        }
    }
}
