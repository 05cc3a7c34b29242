//! Runs `helm` within limits on time, memory and output. It is killed when its future is dropped.

use std::{
    io,
    path::PathBuf,
    process::{ExitStatus, Stdio},
    thread,
    time::Duration,
};

use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::{Child, Command},
};

const DEADLINE: Duration = Duration::from_secs(120);
/// The limit on a set of manifests.
pub(crate) const MAX_OUTPUT: u64 = 32 << 20;
const MAX_ERRORS: u64 = 1 << 20;

/// Why Helm gave no output. The message may quote values: mask it before it is shown.
#[derive(Debug, thiserror::Error)]
pub enum HelmError {
    #[error("cannot run {}: {source}", program.display())]
    Start { program: PathBuf, source: io::Error },
    #[error("{0}")]
    Failed(String),
    /// It was ended from outside, so another try may succeed.
    #[error("Helm did not finish: {0}")]
    Cut(String),
    /// A `lookup` failed, and the rendering with it.
    #[error("a lookup of the chart failed: {0}")]
    Lookup(fitout_sdk::Error),
}

impl HelmError {
    pub(crate) fn too_much_output() -> Self {
        Self::Failed(format!("the output is larger than {} MiB", MAX_OUTPUT >> 20))
    }
}

/// The `helm` program.
#[derive(Clone, Debug)]
pub struct Helm {
    program: PathBuf,
    deadline: Duration,
    memory_mib: Option<u64>,
    pub(crate) checks_schemas: bool,
}

impl Default for Helm {
    /// The `helm` on `PATH`.
    fn default() -> Self {
        Self::at("helm")
    }
}

impl Helm {
    pub fn at(program: impl Into<PathBuf>) -> Self {
        Self { program: program.into(), deadline: DEADLINE, memory_mib: None, checks_schemas: true }
    }

    /// A call that takes longer is killed.
    #[must_use]
    pub fn deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// On Linux, a call that takes more fails.
    #[must_use]
    pub fn memory(self, mib: u64) -> Self {
        Self { memory_mib: Some(mib), ..self }
    }

    /// For charts from others that were not [confined](crate::confine): Helm follows a `$ref` to any URL or file.
    #[must_use]
    pub fn without_schemas(self) -> Self {
        Self { checks_schemas: false, ..self }
    }

    /// Helm's version, with its commit and the Kubernetes version that charts are told. It blocks.
    pub fn version(&self) -> Result<String, HelmError> {
        blocking(self.run(self.command().arg("version"), String::new()))
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        // The caller's settings must not change a rendering, and Helm has no use for the caller's token.
        for (name, _) in std::env::vars_os() {
            if name.to_str().is_some_and(|name| name.starts_with("HELM_") || name == "VAULT_TOKEN") {
                command.env_remove(name);
            }
        }
        command
    }

    pub(crate) async fn run(&self, command: &mut Command, input: String) -> Result<String, HelmError> {
        // Helm lives for a few milliseconds: collecting its garbage less often is time saved.
        command.env("GOGC", "400").env("KUBECONFIG", "/dev/null");
        command.envs(self.memory_mib.map(|mib| ("GOMEMLIMIT", format!("{}MiB", mib / 3))));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let mut child = command.spawn().map_err(|source| self.cannot_run(source))?;
        // Helm reads its values before it opens the chart, so the limits are in time.
        self.limit(&child).map_err(|source| self.cannot_run(source))?;
        let ended = tokio::time::timeout(self.deadline, self.communicate(&mut child, input)).await;
        let _ = child.kill().await;
        ended.map_err(|_| HelmError::Cut(format!("it was killed after {} s", self.deadline.as_secs())))?
    }

    pub(crate) fn cannot_run(&self, source: io::Error) -> HelmError {
        HelmError::Start { program: self.program.clone(), source }
    }

    async fn communicate(&self, child: &mut Child, input: String) -> Result<String, HelmError> {
        let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let feed = async {
            // A failed write means that Helm has exited, and its status says why.
            if let Some(mut stdin) = stdin {
                let _ = stdin.write_all(input.as_bytes()).await;
            }
            Ok(())
        };
        let output = async {
            let output = read_up_to(stdout, MAX_OUTPUT + 1).await;
            if output.len() as u64 > MAX_OUTPUT { Err(HelmError::too_much_output()) } else { Ok(output) }
        };
        let ((), output, errors) = tokio::try_join!(feed, output, async { Ok(read_up_to(stderr, MAX_ERRORS).await) })?;
        let status = child.wait().await.map_err(|source| self.cannot_run(source))?;
        if !status.success() {
            return Err(self.failure(status, &String::from_utf8_lossy(&errors)));
        }
        String::from_utf8(output).map_err(|_| HelmError::Failed("the output is not UTF-8".into()))
    }

    fn failure(&self, status: ExitStatus, stderr: &str) -> HelmError {
        /// Go's collector does not check every allocation of its own, and then dies of SIGSEGV.
        const OUT_OF_MEMORY: [&str; 4] =
            ["out of memory", "cannot allocate memory", "pthread_create failed", "SIGSEGV: "];
        // Helm's own errors end it with 1.
        let has_crashed = status.code() != Some(1);
        if let Some(mib) = self.memory_mib.filter(|_| has_crashed && OUT_OF_MEMORY.iter().any(|it| stderr.contains(it)))
        {
            return HelmError::Failed(format!("it needs more memory than --helm-memory ({mib} MiB)"));
        }
        if status.code().is_none() {
            return HelmError::Cut(status.to_string());
        }
        let message = stderr.split_once("Error: ").map_or(stderr, |(_, message)| message);
        let message = message.split("\nUse --debug").next().unwrap_or(message).trim();
        HelmError::Failed(if message.is_empty() { status.to_string() } else { message.to_owned() })
    }

    #[cfg(target_os = "linux")]
    fn limit(&self, child: &Child) -> io::Result<()> {
        use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
        let Some(mib) = self.memory_mib else { return Ok(()) };
        let Some(pid) = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) else { return Ok(()) };
        // The limit on processor time ends a Helm that has outlived a killed controller.
        let seconds = 2 * self.deadline.as_secs() + 1;
        for (resource, most) in [(Resource::Data, mib << 20), (Resource::Cpu, seconds), (Resource::Fsize, MAX_OUTPUT)] {
            let most = Some(getrlimit(resource).maximum.map_or(most, |inherited| inherited.min(most)));
            prlimit(Some(pid), resource, Rlimit { current: most, maximum: most })?;
        }
        Ok(())
    }

    #[cfg(not(target_os = "linux"))]
    fn limit(&self, _: &Child) -> io::Result<()> {
        Ok(())
    }
}

/// Waits for a call of Helm, on any thread.
pub fn blocking<T: Send>(call: impl Future<Output = Result<T, HelmError>> + Send) -> Result<T, HelmError> {
    let on_own_runtime = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.map_err(|error| HelmError::Cut(error.to_string()))?.block_on(call)
    };
    thread::scope(|scope| scope.spawn(on_own_runtime).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// A pipe that breaks ends early, and the exit status tells of that.
async fn read_up_to(pipe: Option<impl AsyncRead + Unpin>, limit: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        let _ = pipe.take(limit).read_to_end(&mut bytes).await;
    }
    bytes
}
