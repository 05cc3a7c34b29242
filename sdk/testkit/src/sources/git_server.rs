//! One Git repository, served by the real `git http-backend` and by the real OpenSSH.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::Ordering;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::wait_listening;
use super::web::{Reply, Scheme, Web, WebRequest};
use crate::{Port, Process, programs, run, scratch_dir};

const REPOSITORY: &str = "platform.git";

/// Serves a repository with the branch `main`, until it is dropped.
pub struct GitServer {
    web: Web,
    sshd: tokio::sync::OnceCell<Process>,
    ssh_port: Port,
    folder: TempDir,
}

impl GitServer {
    /// The token that it asks for over HTTP.
    pub const TOKEN: &str = "glpat-t0ken-of-the-test-server";

    /// A repository with no commit, over HTTPS with a CA of its own.
    pub async fn start() -> Self {
        Self::new(Scheme::Https).await
    }

    /// The same over plain HTTP.
    pub async fn start_plain() -> Self {
        Self::new(Scheme::Http).await
    }

    async fn new(scheme: Scheme) -> Self {
        let folder = scratch_dir();
        let root = folder.path().to_owned();
        let web = Web::start(scheme, move |request, body| http_backend(&root, request, body));
        *web.state.login.lock() = Some(("git".into(), Self::TOKEN.into()));
        let server = Self { web, sshd: tokio::sync::OnceCell::new(), ssh_port: Port::reserve(), folder };
        fs::create_dir(server.files()).expect("create a work tree");
        server.git(&["init", "--quiet", "--initial-branch=main", "--template="]).await;
        server.git(&["config", "receive.denyCurrentBranch", "ignore"]).await;
        server
    }

    /// For `git.url`, over HTTP.
    pub fn url(&self) -> String {
        format!("{}/{REPOSITORY}", self.web.url)
    }

    /// A Secret for that, with its CA and the token.
    pub fn secret(&self, name: &str) -> Value {
        self.web.secret(name)
    }

    /// The CA of its certificate, as PEM.
    pub fn ca(&self) -> String {
        self.web.ca.clone()
    }

    /// The repository itself, to push to.
    pub fn folder(&self) -> PathBuf {
        self.folder.path().join(REPOSITORY)
    }

    /// Serves it over SSH too. Returns `git.url`, and a Secret with a key and the known host.
    pub async fn over_ssh(&self, secret: &str) -> (String, Value) {
        self.sshd.get_or_init(|| self.start_sshd()).await;
        let read = |name: &str| fs::read_to_string(self.folder.path().join(name)).expect("read a key");
        let user = run(Command::new("id").arg("-un")).await.success();
        let address = self.ssh_port.address();
        let known_hosts = format!("[{}]:{} {}", address.ip(), address.port(), read("host.pub"));
        let url = format!("ssh://{}@{address}{}", user.trim(), self.folder().display());
        (url, super::secret(secret, json!({"identity": read("user"), "known_hosts": known_hosts})))
    }

    /// The work tree, for changes that [`commit`](Self::commit) is to pick up.
    pub fn files(&self) -> PathBuf {
        self.folder.path().join("files")
    }

    /// Writes these files, commits every change in the work tree, and returns the commit.
    pub async fn commit(&self, files: &[(&str, &str)]) -> String {
        for (name, content) in files {
            let path = self.files().join(name);
            fs::create_dir_all(path.parent().expect("a file has a folder")).expect("create a folder");
            fs::write(path, content).expect("write a file");
        }
        self.git(&["add", "--all"]).await;
        self.git(&["commit", "--quiet", "--allow-empty", "--message=Change"]).await;
        self.git(&["rev-parse", "HEAD"]).await
    }

    /// Runs Git on the served repository itself.
    pub async fn git(&self, args: &[&str]) -> String {
        let mut git = git(self.folder.path());
        git.env("GIT_DIR", self.folder()).env("GIT_WORK_TREE", self.files());
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "core.compression=0"]);
        run(git.current_dir(self.files()).args(args)).await.success().trim().into()
    }

    /// From now on it answers this HTTP path so, with or without a login.
    pub fn reply(&self, path: &str, reply: Reply) {
        self.web.state.replies.lock().insert(path.into(), reply);
    }

    /// While it is down, it hangs up on every HTTP connection, and on every command over SSH.
    pub fn set_down(&self, is_down: bool) {
        self.web.state.is_down.store(is_down, Ordering::SeqCst);
        fs::write(self.folder.path().join("down"), if is_down { "yes" } else { "" }).expect("write a file");
    }

    /// All that it was asked over HTTP.
    pub fn requests(&self) -> Vec<WebRequest> {
        self.web.state.requests.lock().clone()
    }

    /// How many of those began a fetch. Only a fetch speaks version 2 of the protocol.
    pub fn fetches(&self) -> usize {
        let begins_fetch =
            |request: &&WebRequest| request.method == "GET" && request.headers.contains_key("git-protocol");
        self.requests().iter().filter(begins_fetch).count()
    }

    async fn start_sshd(&self) -> Process {
        let folder = self.folder.path();
        for key in ["host", "user"] {
            let mut keygen = Command::new(programs::find("ssh-keygen"));
            run(keygen.args(["-q", "-t", "ed25519", "-N", "", "-C", "", "-f"]).arg(folder.join(key))).await.success();
        }
        let (at, git) = (folder.display(), programs::find("git"));
        let config = format!(
            "ListenAddress {}\nHostKey {at}/host\nAuthorizedKeysFile {at}/user.pub\nPidFile none\nStrictModes no\n\
             UsePAM no\nAuthenticationMethods publickey\nDisableForwarding yes\nPermitTTY no\nPermitUserRC no\n\
             AcceptEnv GIT_PROTOCOL\nForceCommand test ! -s {at}/down && exec {} shell -c \"$SSH_ORIGINAL_COMMAND\"\n",
            self.ssh_port.address(),
            git.display(),
        );
        fs::write(folder.join("sshd_config"), config).expect("write sshd's settings");
        // Only root's sshd needs this folder, and only root can make it.
        _ = fs::create_dir_all("/run/sshd");
        let usual = Some(PathBuf::from("/usr/sbin/sshd")).filter(|path| path.exists());
        let mut sshd = Command::new(usual.unwrap_or_else(|| programs::find("sshd")));
        let sshd = Process::spawn(sshd.args(["-D", "-e", "-f"]).arg(folder.join("sshd_config")));
        wait_listening(|| sshd.assert_running(), &self.ssh_port).await;
        sshd
    }
}

fn git(home: &Path) -> Command {
    let mut git = Command::new(programs::find("git"));
    git.env_clear().env("PATH", programs::search_path()).env("HOME", home).env("GIT_CONFIG_NOSYSTEM", "1");
    git
}

fn http_backend(root: &Path, request: &WebRequest, body: &[u8]) -> Reply {
    let mut backend = git(root);
    backend
        .args(["-c", "pack.compression=0", "http-backend"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    backend.env("GIT_PROJECT_ROOT", root).env("GIT_HTTP_EXPORT_ALL", "1").env("REQUEST_METHOD", &request.method);
    backend.env("PATH_INFO", &request.path).env("QUERY_STRING", &request.query);
    let passed = [
        ("content-type", "CONTENT_TYPE"),
        ("content-encoding", "HTTP_CONTENT_ENCODING"),
        ("git-protocol", "GIT_PROTOCOL"),
    ];
    backend.envs(passed.iter().filter_map(|(header, variable)| Some((variable, request.headers.get(*header)?))));
    let mut backend = backend.spawn().expect("start git http-backend");
    _ = backend.stdin.take().expect("a pipe").write_all(body);
    let mut output = backend.wait_with_output().expect("wait for git http-backend").stdout;
    let end = output.windows(4).position(|bytes| bytes == b"\r\n\r\n").expect("CGI headers");
    let reply = Reply::ok(output.split_off(end + 4));
    let head = String::from_utf8_lossy(&output);
    head.lines().filter_map(|line| line.split_once(": ")).fold(reply, |reply, (name, value)| reply.header(name, value))
}
