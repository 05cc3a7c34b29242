//! A Git server and the login for it. Credentials reach Git in private files, never in an argument.

use std::{collections::BTreeMap, fmt, fs, io::Write, os::unix::fs::OpenOptionsExt, path::Path, time::Duration};

use fitout_sdk::{Error, Reason, Result};
use tempfile::TempDir;
use tokio::process::Command;
use url::{Position, Url};

use crate::{
    DENIED, NOT_FOUND, UNREACHABLE,
    login::Login,
    no_scratch,
    process::{self, Limits, Outcome},
    spec::{GitSpec, invalid},
};

pub(super) const MEMORY: u64 = 512 << 20;
const INHERITED: [&str; 7] = ["PATH", "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy"];
/// Nothing of the user's own is used: no configuration, agent, key or list of hosts.
const SSH: &str = concat!(
    r#"ssh -F /dev/null -i "$HOME/identity" -o "UserKnownHostsFile=\"$HOME/known_hosts\"" "#,
    "-o GlobalKnownHostsFile=/dev/null -o StrictHostKeyChecking=yes -o UpdateHostKeys=no -o IdentitiesOnly=yes ",
    "-o IdentityAgent=none -o BatchMode=yes -o ConnectTimeout=10 -o ServerAliveInterval=10",
);

#[derive(Clone)]
pub(crate) struct Remote {
    pub(super) url: String,
    address: Address,
    pub(super) login: Login,
    pub(super) allows_plain: bool,
}

#[derive(Clone)]
pub(crate) struct Address {
    /// As `GIT_ALLOW_PROTOCOL` names it.
    protocol: String,
    host: String,
}

/// Commits by the full name of each branch and tag.
pub(super) type Refs = BTreeMap<String, String>;

/// A bad address is not quoted, since it may hold a password.
pub(crate) fn check_url(spec: &GitSpec) -> Result<Address> {
    let url = match spec.url.split_once(':') {
        Some((host, path)) if !path.starts_with("//") && host.contains('@') => {
            Url::parse(&format!("ssh://{host}/{path}"))
        }
        _ => Url::parse(&spec.url),
    };
    let is_plain = |url: &Url| {
        let has_own_user = url.scheme() == "ssh" || url.username().is_empty();
        let is_option = [url.username(), url.host_str().unwrap_or("-")].iter().any(|part| part.starts_with('-'));
        has_own_user && !is_option && [url.password(), url.query(), url.fragment()] == [None; 3]
    };
    let url = url.ok().filter(is_plain).filter(|_| !spec.url.contains(|c: char| c <= ' ' || c == '\\'));
    match url {
        Some(url) if url.scheme() == "http" && !spec.insecure => {
            Err(invalid("git.url is plain HTTP. Use https, or set git.insecure to true"))
        }
        Some(url) if matches!(url.scheme(), "https" | "http" | "ssh") => {
            Ok(Address { protocol: url.scheme().into(), host: url[Position::BeforeHost..Position::AfterPort].into() })
        }
        _ => Err(invalid(
            "git.url must be https://HOST/PATH, ssh://USER@HOST/PATH or USER@HOST:PATH, with no token or password. \
             A login goes in the Secret that git.secretRef names",
        )),
    }
}

impl Remote {
    pub(crate) fn new(spec: &GitSpec, login: Login) -> Result<Self> {
        let address = check_url(spec)?;
        if address.protocol == "ssh" && (login.ssh_key.is_none() || login.known_hosts.is_none()) {
            return Err(invalid(
                "SSH needs a Secret in git.secretRef, with the private key in identity and the server's public keys \
                 in known_hosts, as `ssh-keyscan` prints them",
            ));
        }
        Ok(Self { url: spec.url.clone(), address, login, allows_plain: spec.insecure })
    }

    /// Equal for those who may share an answer.
    pub(crate) fn scope(&self) -> String {
        format!("{} {} {}", self.login.scope, self.allows_plain, self.url)
    }

    pub(super) async fn list(&self) -> Result<Refs> {
        let (home, mut git) = self.git()?;
        // Version 2 of the protocol would take a second request.
        git.args(["-c", "protocol.version=0", "ls-remote", "--heads", "--tags", "--", &self.url]);
        let listed = self.run(&mut git, Duration::from_secs(30)).await?;
        drop(home);
        let listed = String::from_utf8_lossy(&listed);
        // An annotated tag is followed by its commit, which takes its place.
        let refs = listed.lines().filter_map(|line| line.split_once('\t'));
        Ok(refs.map(|(commit, name)| (name.trim_end_matches("^{}").to_owned(), commit.to_owned())).collect())
    }

    /// Git with this login, which is on disk while the folder lives.
    pub(super) fn git(&self) -> Result<(TempDir, Command)> {
        let home = super::local::private_folder().map_err(no_scratch)?;
        let mut git = process::command("git", home.path())?;
        git.envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        git.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_TERMINAL_PROMPT", "0");
        git.env("GIT_CEILING_DIRECTORIES", home.path().parent().unwrap_or(home.path()));
        git.env("GIT_ALLOW_PROTOCOL", &self.address.protocol);
        git.env("GIT_SSH_COMMAND", SSH).env("GIT_SSH_VARIANT", "ssh");
        match &self.login.ca {
            Some(_) => git.env("GIT_SSL_CAINFO", home.path().join("ca.crt")),
            None => git.envs(std::env::var_os("SSL_CERT_FILE").map(|roots| ("GIT_SSL_CAINFO", roots))),
        };
        let files = [
            (".gitconfig", &Some(self.config())),
            ("ca.crt", &self.login.ca),
            ("identity", &self.login.ssh_key),
            ("known_hosts", &self.login.known_hosts),
        ];
        for (name, text) in files.iter().filter_map(|(name, text)| Some((name, text.as_ref()?))) {
            write_private(&home.path().join(name), text).map_err(no_scratch)?;
        }
        Ok((home, git))
    }

    fn config(&self) -> String {
        let mut config = "[core]\nhooksPath = /dev/null\n[gc]\nauto = 0\n[maintenance]\nauto = false\n\
                          [fetch]\nunpackLimit = 1\n[pack]\nthreads = 1\n[http]\nlowSpeedLimit = 1\nlowSpeedTime = 30\n"
            .to_owned();
        if let Some(credentials) = self.login.for_own(&self.address.host) {
            // Git would send the header wherever a redirect leads.
            let header = credentials.header().replace('\\', "\\\\").replace('"', "\\\"");
            config += &format!("followRedirects = false\nextraHeader = \"Authorization: {header}\"\n");
        }
        config
    }

    pub(super) async fn run(&self, git: &mut Command, time: Duration) -> Result<Vec<u8>> {
        let error = match process::run(git, &Limits { time, memory: MEMORY }).await? {
            Outcome::Output(output) => return Ok(output),
            Outcome::Failed(complaint) => self.explain(&complaint),
            Outcome::TooMuchOutput => {
                Error::stalled(Reason::LIMIT_EXCEEDED, "its list of refs or files is over 32 MiB")
            }
            Outcome::TimedOut => {
                Error::retry(UNREACHABLE, format!("Git has not finished in {} s. Check the server", time.as_secs()))
            }
        };
        Err(error.about(self))
    }

    fn explain(&self, complaint: &str) -> Error {
        let lines = complaint.lines().map(|line| line.trim().trim_start_matches("fatal: "));
        let is_cause = |line: &&str| line.contains(char::is_alphabetic) && !line.starts_with("Could not read from");
        let cause =
            lines.take_while(|line| !line.starts_with("Please make sure")).find(is_cause).unwrap_or("Git failed");
        let cause = format!("{:.300}", cause.rsplit_once("/': ").map_or(cause, |(_, cause)| cause));
        let says = |signs: &[&str]| signs.iter().any(|sign| complaint.to_ascii_lowercase().contains(sign));
        if says(&["host key verification failed"]) {
            Error::stalled(DENIED, "the server's host key is not in known_hosts")
                .remedy("Find out why, and only then add what `ssh-keyscan` prints to the Secret")
        } else if says(&["permission denied ("]) {
            Error::stalled(DENIED, "the server refuses the SSH key")
                .remedy("Give a private key with no passphrase, and let its public key read the repository")
        } else if says(&["could not read username", "authentication failed", "error: 401", "error: 403"]) {
            Error::stalled(DENIED, "the server refuses the login").remedy(self.login.advice(&self.address.host))
        } else if says(&["error: 30"]) {
            Error::stalled(DENIED, "the server redirects, and a login follows no redirect")
                .remedy("Give the final address in git.url; it often ends in .git")
        } else if says(&["not found", "not appear to be a git repo", "couldn't find remote ref", "not our ref"]) {
            Error::stalled(NOT_FOUND, cause).remedy("Check git.url and the ref, and that the login may read them")
        } else if says(&["no space left"]) {
            no_scratch(std::io::ErrorKind::StorageFull.into())
        } else if says(&["out of memory"]) {
            Error::stalled(Reason::LIMIT_EXCEEDED, "Git needs more than 512 MiB for it. Move large files out")
        } else if says(&["certificate"]) {
            Error::retry(UNREACHABLE, cause)
                .remedy("Put the CA that signed its certificate in the key ca.crt of the Secret that secretRef names")
        } else {
            Error::retry(UNREACHABLE, cause).remedy("Check the address, and that the server is up")
        }
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.url)
    }
}

/// ssh refuses a key that others can read, or that lacks its last line end.
fn write_private(path: &Path, text: &str) -> std::io::Result<()> {
    writeln!(fs::OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)?, "{text}")
}
