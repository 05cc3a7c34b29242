//! Runs the real `helm template`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::{ChartDir, Values};

/// Why Helm gave no output. Secret values are already masked.
#[derive(Debug, thiserror::Error)]
pub enum HelmError {
    #[error("cannot run {}: {source}", program.display())]
    Start { program: PathBuf, source: io::Error },
    #[error("{0}")]
    Failed(String),
}

/// What a chart sees as `.Release`.
#[derive(Clone, Copy, Debug)]
pub struct Release<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
}

/// The `helm` program. Its calls block.
#[derive(Clone, Debug)]
pub struct Helm {
    program: PathBuf,
}

impl Default for Helm {
    /// The `helm` on `PATH`.
    fn default() -> Self {
        Self::at("helm")
    }
}

impl Helm {
    pub fn at(program: impl Into<PathBuf>) -> Self {
        Self { program: program.into() }
    }

    /// Helm's version, with its commit and the Kubernetes version that charts are told.
    pub fn version(&self) -> Result<String, HelmError> {
        self.run(self.command().arg("version"), "")
    }

    /// Renders `chart`. The values travel on standard input, never in a file or an argument.
    ///
    /// The output holds secret values: read it with [`Rendering::parse`](crate::Rendering::parse).
    pub fn template(&self, chart: &ChartDir, release: Release<'_>, values: &Values) -> Result<String, HelmError> {
        let mut command = self.command();
        command.args(["template", "--include-crds", "--values=-"]).arg(format!("--namespace={}", release.namespace));
        command.args(["--", release.name]).arg(chart.path());
        self.run(&mut command, &as_yaml_input(values)).map_err(|error| match error {
            HelmError::Failed(message) => {
                let message = message.replace(&format!("{}/", chart.path().display()), "");
                HelmError::Failed(values.scrubber().scrub(&message))
            }
            other => other,
        })
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        // The caller's settings must not change a rendering, and Helm has no use for the caller's token.
        for (name, _) in std::env::vars_os() {
            if name.to_str().is_some_and(|name| name.starts_with("HELM_") || name == "VAULT_TOKEN") {
                command.env_remove(name);
            }
        }
        // Helm lives for a few milliseconds: collecting its garbage less often is time saved.
        command.env("GOGC", "400").env("KUBECONFIG", "/dev/null");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, command: &mut Command, input: &str) -> Result<String, HelmError> {
        let start = |source| HelmError::Start { program: self.program.clone(), source };
        let mut child = command.spawn().map_err(start)?;
        let stdin = child.stdin.take();
        let output = std::thread::scope(|scope| {
            // A failed write means that Helm has exited, and its status says why.
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
            child.wait_with_output()
        })
        .map_err(start)?;
        if output.status.success() {
            return String::from_utf8(output.stdout).map_err(|_| HelmError::Failed("the output is not UTF-8".into()));
        }
        let stderr = String::from_utf8_lossy(&output.stderr);
        let message = stderr.split_once("Error: ").map_or(&*stderr, |(_, message)| message);
        let message = message.split("\nUse --debug").next().unwrap_or(message).trim();
        Err(HelmError::Failed(if message.is_empty() { output.status.to_string() } else { message.to_owned() }))
    }
}

/// Helm reads JSON with a YAML parser, which refuses or folds some characters that JSON leaves bare.
fn as_yaml_input(values: &Values) -> String {
    let mut input = String::new();
    for character in values.expose().to_string().chars() {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                input.push_str(&format!("\\u{:04x}", u32::from(character)));
            }
            _ => input.push(character),
        }
    }
    input + "\n"
}
