//! What Git runs in order to fetch.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::BIN;

/// Each one's place in an image, and its file.
pub fn helpers(git: &Path) -> Result<Vec<(String, PathBuf)>> {
    let output = Command::new(git).arg("--exec-path").env_clear().output().context("cannot run git")?;
    ensure!(output.status.success(), "`git --exec-path` failed");
    let own = PathBuf::from(String::from_utf8_lossy(&output.stdout).trim());
    let ssh = which::which("ssh").context("cannot find ssh. Install OpenSSH's client")?;
    // Git looks for its helpers on PATH too, and starts ssh through a shell.
    let mut helpers = vec![(format!("{BIN}/ssh"), ssh), ("/bin/sh".into(), "/bin/sh".into())];
    helpers.extend(["git-remote-https", "git-remote-http"].map(|name| (format!("{BIN}/{name}"), own.join(name))));
    Ok(helpers)
}
