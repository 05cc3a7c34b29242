//! Child processes and temporary folders that cannot outlive the test process.

use std::fs::{self, File};
use std::io::{self, PipeWriter};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::LazyLock;

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::wait::{Wait, timeout};

/// Destructors do not run for statics, nor after a signal, but the kernel closes a pipe whatever happens. A shell waits
/// for that, then kills the process group that all children join and removes the folder that holds all files.
struct Janitor {
    group: i32,
    folder: PathBuf,
    _lifeline: PipeWriter,
}

const SWEEP: &str = r#"
trap '' HUP INT TERM
read -r _
kill -s KILL -- "-$1"
rm -rf "$2" || { sleep 1; rm -rf "$2"; }
"#;

static JANITOR: LazyLock<Janitor> = LazyLock::new(|| Janitor::start().expect("start the clean-up process"));

impl Janitor {
    fn start() -> io::Result<Self> {
        let (end, lifeline) = io::pipe()?;
        // Each in a group of its own, out of reach of the terminal's Ctrl-C.
        let shell = |script: &str| -> io::Result<Command> {
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", script, "fitout-testkit"]).process_group(0);
            shell.stdin(end.try_clone()?).stdout(Stdio::null()).stderr(Stdio::null());
            Ok(shell)
        };
        // A group can be joined only while it has a member, and the sweeper must not be in the group that it kills.
        let group = shell("read -r _")?.spawn()?.id().cast_signed();
        let folder = tempfile::Builder::new().prefix("fitout-test-").tempdir()?;
        fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        shell(SWEEP)?.arg(group.to_string()).arg(folder.path()).spawn()?;
        Ok(Self { group, folder: folder.keep(), _lifeline: lifeline })
    }
}

/// A new private folder, removed on drop or when the test process ends.
pub fn scratch_dir() -> TempDir {
    tempfile::Builder::new().prefix("").tempdir_in(&JANITOR.folder).expect("create a temporary folder")
}

/// A running program, killed on drop or when the test process ends. The end of its log is printed if the test panics.
#[derive(Debug)]
pub struct Process {
    name: String,
    child: Mutex<Child>,
    folder: TempDir,
    log_matters: bool,
}

impl Process {
    /// Starts `command`, with its standard output and error going to one log.
    pub fn spawn(command: &mut Command) -> Self {
        let name = command.get_program().display().to_string();
        let folder = scratch_dir();
        let log = File::create(folder.path().join("log")).expect("create a log file");
        command.stdin(Stdio::null()).stdout(log.try_clone().expect("share the log file")).stderr(log);
        let child = command.process_group(JANITOR.group).spawn();
        let child = child.unwrap_or_else(|error| panic!("cannot start {name}: {error}"));
        Self { name, child: Mutex::new(child), folder, log_matters: true }
    }

    /// Its process id.
    pub fn pid(&self) -> u32 {
        self.child.lock().id()
    }

    /// All that it has printed.
    pub fn logs(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.path().join("log")).unwrap_or_default()).into_owned()
    }

    /// How it ended, or `None` while it runs.
    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.child.lock().try_wait().expect("ask after a child")
    }

    /// Panics if it has ended.
    pub fn assert_running(&self) {
        if let Some(status) = self.exit_status() {
            panic!("{} has ended ({status})", self.name);
        }
    }

    /// Waits for it to end by itself.
    pub async fn wait_exit(&self) -> ExitStatus {
        let mut wait = Wait::new(format!("{} to exit", self.name));
        loop {
            match self.exit_status() {
                Some(status) => return status,
                None => wait.again("it still runs").await,
            }
        }
    }

    /// Sends SIGTERM and waits for it to end.
    pub async fn terminate(&self) -> ExitStatus {
        self.signal(Signal::TERM);
        self.wait_exit().await
    }

    /// Sends SIGKILL and waits for it to end.
    pub fn kill(&self) {
        self.signal(Signal::KILL);
        self.child.lock().wait().expect("wait for a killed child");
    }

    /// Freezes it with SIGSTOP.
    pub fn pause(&self) {
        self.signal(Signal::STOP);
    }

    /// Undoes [`pause`](Self::pause).
    pub fn resume(&self) {
        self.signal(Signal::CONT);
    }

    fn signal(&self, signal: Signal) {
        let mut child = self.child.lock();
        // Once reaped, its id may be another process's.
        if matches!(child.try_wait(), Ok(None)) {
            kill_process(Pid::from_child(&child), signal).expect("signal a child");
        }
    }

    /// Drops it without printing its log.
    pub(crate) fn discard(mut self) {
        self.log_matters = false;
    }

    pub(crate) fn log_tail(&self, count: usize) -> String {
        let logs = self.logs();
        let lines: Vec<_> = logs.lines().collect();
        let tail = &lines[lines.len().saturating_sub(count)..];
        format!("--- {}: last {} of {} lines ---\n{}", self.name, tail.len(), lines.len(), tail.join("\n"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if self.log_matters && std::thread::panicking() {
            eprintln!("{}", self.log_tail(60));
        }
    }
}

/// What a finished program left.
#[derive(Debug)]
pub struct Output {
    /// How it ended.
    pub status: ExitStatus,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Output {
    /// Its standard output. Panics if it failed.
    #[track_caller]
    pub fn success(self) -> String {
        assert!(self.status.success(), "the program failed ({}):\n{}{}", self.status, self.stdout, self.stderr);
        self.stdout
    }
}

/// Runs a program to its end. Takes the command's contents, so that it can be built in the call.
pub async fn run(command: &mut Command) -> Output {
    let shown = format!("{command:?}");
    let mut command = tokio::process::Command::from(std::mem::replace(command, Command::new("")));
    let output = command.process_group(JANITOR.group).stdin(Stdio::null()).kill_on_drop(true).output();
    let output = tokio::time::timeout(timeout(), output)
        .await
        .unwrap_or_else(|_| panic!("{shown} did not end within {:?}", timeout()))
        .unwrap_or_else(|error| panic!("cannot run {shown}: {error}"));
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Output { status: output.status, stdout: text(&output.stdout), stderr: text(&output.stderr) }
}
