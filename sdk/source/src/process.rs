//! Runs Git or kustomize on what is not trusted: within limits, and never outliving the caller.

use std::{path::Path, process::Stdio, time::Duration};

use fitout_sdk::{Error, Reason, Result};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::Command,
};

const MAX_OUTPUT: u64 = 32 << 20;
const MAX_COMPLAINT: u64 = 64 << 10;

pub(crate) struct Limits {
    pub(crate) time: Duration,
    pub(crate) memory: u64,
}

pub(crate) enum Outcome {
    Output(Vec<u8>),
    /// With its standard error.
    Failed(String),
    TooMuchOutput,
    TimedOut,
}

/// Git leaves its helpers running when it is killed alone.
struct Group(Option<Pid>);

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(leader) = self.0 {
            _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

/// The program on `PATH`, with none of our environment.
pub(crate) fn command(program: &str, home: &Path) -> Result<Command> {
    let missing = |_| Error::stalled(Reason::INTERNAL_ERROR, format!("{program} is not on PATH. Install it"));
    let mut command = Command::new(which::which(program).map_err(missing)?);
    command.env_clear().env("HOME", home).env("TMPDIR", home).env("LC_ALL", "C").current_dir(home);
    Ok(command)
}

pub(crate) async fn run(command: &mut Command, limits: &Limits) -> Result<Outcome> {
    let program = command.as_std().get_program().display().to_string();
    let broken = |error| Error::retry(Reason::INTERNAL_ERROR, format!("cannot run {program}: {error}"));
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).kill_on_drop(true);
    let mut child = command.spawn().map_err(broken)?;
    let mut group = Group(child.id().and_then(|id| Pid::from_raw(id.cast_signed())));
    #[cfg(target_os = "linux")]
    if group.0.is_some() {
        use rustix::process::{Resource, Rlimit, prlimit};
        _ = prlimit(group.0, Resource::Data, Rlimit { current: Some(limits.memory), maximum: Some(limits.memory) });
    }
    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    let finished = async {
        let (output, complaint) = match tokio::try_join!(output(stdout), complaint(stderr)) {
            Err(error) if error.kind() == std::io::ErrorKind::FileTooLarge => return Ok(Outcome::TooMuchOutput),
            both => both?,
        };
        let status = child.wait().await?;
        // Once it is reaped, its id may be another process's.
        group.0 = None;
        Ok(if status.success() { Outcome::Output(output) } else { Outcome::Failed(complaint) })
    };
    tokio::time::timeout(limits.time, finished).await.unwrap_or(Ok(Outcome::TimedOut)).map_err(broken)
}

async fn output(pipe: Option<impl AsyncRead + Unpin>) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        pipe.take(MAX_OUTPUT + 1).read_to_end(&mut bytes).await?;
    }
    if bytes.len() as u64 > MAX_OUTPUT { Err(std::io::ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
}

async fn complaint(pipe: Option<impl AsyncRead + Unpin>) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    if let Some(mut pipe) = pipe {
        (&mut pipe).take(MAX_COMPLAINT).read_to_end(&mut bytes).await?;
        tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await?;
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
