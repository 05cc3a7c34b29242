//! Reads other revisions and other repositories, with the real `git`. The user's index and files are never touched.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use fitout_region::Revision;
use tempfile::TempDir;

use crate::diagnostic::{Diagnostic, Result};

/// Files from Git in a temporary folder, removed on drop.
pub struct Checkout {
    _dir: TempDir,
    pub root: PathBuf,
}

fn git(dir: &Path) -> Command {
    let mut command = Command::new("git");
    // Inside a Git hook these name the user's repository, whichever folder a command runs in.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(name);
    }
    command.arg("-C").arg(dir).env("GIT_TERMINAL_PROMPT", "0").stdin(Stdio::null());
    command
}

fn run(command: &mut Command, failure: &str, help: &str) -> Result<String> {
    let output =
        command.output().map_err(|e| Diagnostic::error(format!("cannot run git: {e}"), "put `git` on PATH"))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned());
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    let cause = stderr.lines().next().map(|line| format!(": {}", line.trim_start_matches("fatal: ")));
    Err(Diagnostic::error(format!("{failure}{}", cause.unwrap_or_default()), help))
}

fn scratch() -> Result<TempDir> {
    tempfile::Builder::new().prefix("fitout-git-").tempdir().map_err(|error| {
        Diagnostic::error(format!("cannot create a temporary folder: {error}"), "set TMPDIR to a writable folder")
    })
}

/// The commit that is checked out, if `root` is in a Git repository that has one.
pub fn head(root: &Path) -> Option<Revision> {
    let head = run(git(root).args(["log", "-1", "--no-show-signature", "--format=%H %ct"]), "", "").ok()?;
    let (commit, time) = head.split_once(' ')?;
    Some(Revision { commit: commit.to_owned(), time: time.parse().ok()? })
}

/// By history where that tells, and otherwise, as in a shallow clone, by the time of each commit.
pub fn is_older(root: &Path, ours: &Revision, theirs: &Revision) -> bool {
    let precedes = |a: &Revision, b: &Revision| {
        run(git(root).args(["merge-base", "--is-ancestor", "--end-of-options", &a.commit, &b.commit]), "", "").is_ok()
    };
    !precedes(theirs, ours) && (precedes(ours, theirs) || ours.time < theirs.time)
}

/// The folder `root` as it was at `revision`. Its copy is missing if it did not exist then.
pub fn export(root: &Path, revision: &str) -> Result<Checkout> {
    let locate = |flag| run(git(root).args(["rev-parse", flag]), "--base needs a Git repository", "commit the files");
    let (top, prefix) = (PathBuf::from(locate("--show-toplevel")?), locate("--show-prefix")?);
    let commit = run(
        git(root).args(["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")]),
        &format!("there is no Git revision `{revision}`"),
        "name a branch, tag or commit; a pipeline's shallow clone needs `git fetch origin BRANCH` and `origin/BRANCH`",
    )?;
    let dir = scratch()?;
    let files = dir.path().join("files");
    let (failure, help) = (format!("cannot read the files at `{revision}`"), "check the repository with `git fsck`");
    let tree = format!("{commit}:{prefix}");
    if run(git(&top).args(["rev-parse", "--verify", "--quiet", &tree]), &failure, help).is_ok() {
        // Unlike `git archive`, a private index also gives files that are marked `export-ignore`.
        let index = dir.path().join("index");
        let indexed = |args: &[&str]| run(git(&top).env("GIT_INDEX_FILE", &index).args(args), &failure, help);
        indexed(&["read-tree", &tree])?;
        indexed(&["checkout-index", "--all", &format!("--prefix={}/", files.display())])?;
    }
    Ok(Checkout { _dir: dir, root: files })
}

/// The repository at `url`, as of the branch, tag or commit `reference`.
pub fn fetch(url: &str, reference: &str) -> Result<Checkout> {
    let dir = scratch()?;
    let (failure, help) = (format!("cannot fetch `{reference}` from {url}"), "check the URL, the ref and your access");
    run(git(dir.path()).args(["init", "--quiet", "--template="]), &failure, help)?;
    run(git(dir.path()).args(["fetch", "--quiet", "--depth=1", "--no-tags", "--", url, reference]), &failure, help)?;
    run(git(dir.path()).args(["checkout", "--quiet", "FETCH_HEAD"]), &failure, help)?;
    Ok(Checkout { root: dir.path().to_owned(), _dir: dir })
}
