//! For the command: reads other revisions and repositories with the user's own Git settings and logins.
//!
//! The user's index and files are never touched.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

/// What went wrong, and what to do about it.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct GitError {
    pub message: String,
    pub help: String,
}

type Result<T> = std::result::Result<T, GitError>;

impl GitError {
    fn new(message: impl Into<String>, help: &str) -> Self {
        Self { message: message.into(), help: help.into() }
    }
}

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

fn output(command: &mut Command) -> Result<Output> {
    command.output().map_err(|e| GitError::new(format!("cannot run git: {e}"), "put `git` on PATH"))
}

fn run(command: &mut Command, failure: &str, help: &str) -> Result<String> {
    conclude(&output(command)?, failure, help)
}

fn conclude(output: &Output, failure: &str, help: &str) -> Result<String> {
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned());
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    let cause = stderr.lines().next().map(|line| format!(": {}", line.trim_start_matches("fatal: ")));
    Err(GitError::new(format!("{failure}{}", cause.unwrap_or_default()), help))
}

/// What Git says of the checkout at `dir`. `None` is its answer "no": exit code 1, with no complaint.
fn ask(dir: &Path, args: &[&str]) -> Result<Option<String>> {
    let output = output(git(dir).arg("--no-optional-locks").args(args))?;
    if output.status.code() == Some(1) && output.stderr.is_empty() {
        return Ok(None);
    }
    let help = if String::from_utf8_lossy(&output.stderr).contains("safe.directory") {
        "if you trust its owner, run `git config --global --add safe.directory` with that folder"
    } else {
        "see what `git status` and `git fsck` say"
    };
    conclude(&output, "Git cannot read the checkout", help).map(Some)
}

fn read(dir: &Path, args: &[&str]) -> Result<String> {
    ask(dir, args)?.ok_or_else(|| GitError::new(format!("`git {}` failed", args[0]), "see what `git fsck` says"))
}

pub(super) fn private_folder() -> std::io::Result<TempDir> {
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    tempfile::Builder::new().prefix("fitout-git-").permissions(private).tempdir()
}

fn scratch() -> Result<TempDir> {
    private_folder().map_err(|error| {
        GitError::new(format!("cannot create a temporary folder: {error}"), "set TMPDIR to a writable folder")
    })
}

/// What is checked out in a folder.
pub struct Head {
    pub commit: String,
    pub time: i64,
    /// `None` in a shallow clone.
    pub root_commit: Option<String>,
    /// The folder, from the top of the repository.
    pub path: String,
    pub is_dirty: bool,
}

/// `None` if the folder has no Git, no commit, or none of `inputs` under Git. Fails if part of `inputs` is left out.
pub fn head(root: &Path, inputs: &[&str]) -> Result<Option<Head>> {
    if !root.ancestors().any(|folder| folder.join(".git").symlink_metadata().is_ok()) {
        return Ok(None);
    }
    let Some(commit) = ask(root, &["rev-parse", "--verify", "--quiet", "HEAD"])? else { return Ok(None) };
    if read(root, &[&["ls-tree", "HEAD", "--"], inputs].concat())?.is_empty() {
        return Ok(None);
    }
    check_whole(root, inputs)?;
    let time = read(root, &["log", "-1", "--no-show-signature", "--format=%ct", "HEAD", "--"])?;
    let root_commit = match read(root, &["rev-parse", "--is-shallow-repository"])?.as_str() {
        "true" => None,
        _ => Some(read(root, &["rev-list", "--max-parents=0", "--first-parent", "HEAD", "--"])?),
    };
    let path = format!("/{}", read(root, &["rev-parse", "--show-prefix"])?.trim_end_matches('/'));
    Ok(Some(Head {
        commit,
        time: time.parse().unwrap_or_default(),
        root_commit,
        path,
        is_dirty: is_dirty(root, inputs)?,
    }))
}

/// A service that is not checked out looks like one that was removed.
fn check_whole(dir: &Path, paths: &[&str]) -> Result<()> {
    const SUBMODULE: &str = "160000";
    for entry in read(dir, &[&["ls-files", "-z", "-t", "--stage", "--"], paths].concat())?.split_terminator('\0') {
        let (facts, name) = entry.split_once('\t').unwrap_or_default();
        let path = dir.join(name);
        match facts.split(' ').collect::<Vec<_>>()[..] {
            ["S", ..] if path.symlink_metadata().is_err() => {
                let message = format!("the checkout is sparse, and lacks {name}");
                return Err(GitError::new(message, "run `git sparse-checkout disable`"));
            }
            [_, SUBMODULE, commit, _] => {
                if !path.join(".git").exists() || !is_ancestor(&path, commit, "HEAD")? {
                    let message = format!("the submodule {name} is not checked out at {commit:.12}");
                    return Err(GitError::new(message, "run `git submodule update --init --recursive`"));
                }
                check_whole(&path, &[])?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// A link may lead to any tracked file. Other files count only among `inputs`, since pipelines leave logs and caches.
fn is_dirty(root: &Path, inputs: &[&str]) -> Result<bool> {
    let status =
        |args: &[&str]| read(root, &[&["status", "--porcelain", "-z", "--ignore-submodules=none"], args].concat());
    let is_litter = |entry: &str| entry.starts_with("!!") && entry.contains("/.");
    let untracked = status(&[&["--untracked-files=normal", "--ignored=matching", "--"], inputs].concat())?;
    Ok(!untracked.split_terminator('\0').all(is_litter) || !status(&["--untracked-files=no", "--", "."])?.is_empty())
}

/// Whether `later` is `earlier` or has it in its history. False if this clone lacks either.
pub fn is_ancestor(root: &Path, earlier: &str, later: &str) -> Result<bool> {
    for commit in [earlier, later] {
        if ask(root, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{commit}^{{commit}}")])?
            .is_none()
        {
            return Ok(false);
        }
    }
    Ok(ask(root, &["merge-base", "--is-ancestor", "--end-of-options", earlier, later])?.is_some())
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
