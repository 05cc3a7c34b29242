//! A repository in a temporary folder, and the command to run on it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

pub const LABELS: &str = "{app.kubernetes.io/name: {{ .Values.name }} }";

pub struct Repo {
    home: TempDir,
}

pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Repo {
    /// What `fitout init` writes.
    pub fn starter() -> Self {
        let repo = Self { home: tempfile::tempdir().unwrap() };
        repo.run("init").exits(0);
        repo
    }

    /// The same, without a service.
    pub fn empty() -> Self {
        let repo = Self::starter();
        fs::remove_dir_all(repo.path("services/hello")).unwrap();
        repo
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.home.path().join("repo").join(path)
    }

    /// A path beside the repository.
    pub fn outside(&self, path: &str) -> PathBuf {
        self.home.path().join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn replace(&self, path: &str, from: &str, to: &str) {
        assert!(self.read(path).contains(from), "{from} in {path}");
        self.write(path, self.read(path).replace(from, to));
    }

    /// A rolling service, with `more` from line 4 of its manifest.
    pub fn service(&self, name: &str, more: &str) {
        let manifest = format!("name: {name}\nmetadata: {{team: platform}}\nregions: [dev]\n{more}");
        self.write(&format!("services/{name}/manifest.yml"), manifest);
    }

    pub fn chart(&self, name: &str, template: &str) {
        self.write(&format!("charts/{name}/Chart.yaml"), format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n"));
        self.write(&format!("charts/{name}/templates/all.yaml"), template);
    }

    fn isolated(&self, program: &str) -> Command {
        let own = env::var_os("FITOUT_TEST_BIN").map(PathBuf::from);
        let path = env::join_paths(own.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
        let mut command = Command::new(program);
        command.env_clear().env("PATH", path).env("HOME", self.home.path());
        command.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_ALLOW_PROTOCOL", "file");
        command
    }

    pub fn command(&self, args: &str) -> Command {
        let mut command = self.isolated(env!("CARGO_BIN_EXE_fitout"));
        command.arg("-C").arg(self.path("")).args(args.split_whitespace());
        command
    }

    pub fn run(&self, args: &str) -> Run {
        Run::of(&mut self.command(args))
    }

    pub fn values(&self, service: &str) -> Value {
        self.run(&format!("values -o json {service}")).exits(0).json()
    }

    /// The one rendered object with that kind and name.
    pub fn object(&self, kind: &str, name: &str) -> Value {
        let list = self.run("template -o json").exits(0).json();
        let mut items = list["items"].as_array().unwrap().iter();
        items.find(|item| item["kind"] == kind && item["metadata"]["name"] == name).expect("the object").clone()
    }

    pub fn git(&self, dir: &Path, args: &str) -> String {
        let mut git = self.isolated("git");
        git.current_dir(dir).args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        Run::of(git.args(args.split_whitespace())).exits(0).out
    }

    /// Commits all that is in `dir` to `main`.
    pub fn commit(&self, dir: &Path) {
        for args in ["init -q -b main", "add -A", "commit -q -m change"] {
            self.git(dir, args);
        }
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }

    /// Like [`Run::of`], and leaves the test's other tasks running.
    pub async fn of_async(command: &mut Command) -> Self {
        let output = fitout_testkit::run(command).await;
        Self { code: output.status.code().unwrap(), out: output.stdout, err: output.stderr }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.out, self.err);
        self
    }

    /// Asserts that standard error holds each of `texts`.
    #[track_caller]
    pub fn says(self, texts: &[&str]) -> Self {
        for text in texts {
            assert!(self.err.contains(text), "{text:?} is not in:\n{}", self.err);
        }
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

/// A chart's template for one ConfigMap.
pub fn config_map(name: &str, more_metadata: &str, value: &str) -> String {
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n  labels: {LABELS}\n  {more_metadata}\ndata:\n  key: {value}\n"
    )
}
