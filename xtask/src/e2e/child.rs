//! Running programs that start others, so that a task that is dropped leaves none of them behind.

use std::process::{ExitStatus, Output, Stdio};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::Command;

/// What it printed. If it fails, the error has the command and what it complained of.
pub async fn output(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8_lossy(&bytes(command).await?).trim().to_owned())
}

pub async fn bytes(command: &mut Command) -> Result<Vec<u8>> {
    let Output { status, stdout, stderr } = finish(command.stdout(Stdio::piped()).stderr(Stdio::piped())).await?;
    ensure!(status.success(), "`{}` failed ({status}): {}", shown(command), String::from_utf8_lossy(&stderr).trim());
    Ok(stdout)
}

/// Like [`output`], for one whose complaints and progress the user should see as they come.
pub async fn output_aloud(command: &mut Command) -> Result<String> {
    let Output { status, stdout, .. } = finish(command.stdout(Stdio::piped())).await?;
    ensure!(status.success(), "`{}` failed ({status})", shown(command));
    Ok(String::from_utf8_lossy(&stdout).into_owned())
}

/// Runs it with our own output, or whichever it was given.
pub async fn status(command: &mut Command) -> Result<ExitStatus> {
    Ok(finish(command).await?.status)
}

async fn finish(command: &mut Command) -> Result<Output> {
    let child = command.stdin(Stdio::null()).process_group(0).spawn();
    let child = child.with_context(|| format!("cannot run {}", command.as_std().get_program().display()))?;
    let mut group = Group(child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)));
    let output = child.wait_with_output().await?;
    // Its id is free for another process now.
    group.0 = None;
    Ok(output)
}

struct Group(Option<Pid>);

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(leader) = self.0 {
            // It fails only if all of them have ended.
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

fn shown(command: &Command) -> String {
    let command = command.as_std();
    let words = [command.get_program()].into_iter().chain(command.get_args());
    Vec::from_iter(words.map(|word| word.to_string_lossy())).join(" ")
}
