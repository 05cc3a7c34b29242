//! `helm template`, for no cluster or for one.

use std::path::Path;

use fitout_sdk::{Cluster, Error, Reason, SecretValue};
use serde_json::Value;
use tokio::process::Command;

use crate::{
    capabilities::Capabilities,
    gateway::Gateway,
    output,
    process::{Helm, HelmError, blocking},
};

pub const RENDER_FAILED: Reason = Reason::new("RenderFailed");

/// What a chart sees as `.Release`.
#[derive(Clone, Copy, Debug)]
pub struct Release<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
}

/// What a chart can learn of the cluster that it is rendered for.
#[derive(Clone)]
pub struct Destination {
    pub capabilities: Capabilities,
    /// Where `lookup` reads. With `None` it finds nothing.
    pub lookups: Option<Cluster>,
    pub is_upgrade: bool,
}

/// Both fields may hold secret values.
pub struct Rendered {
    /// For [`documents`](crate::documents), in the order of the templates' names.
    pub output: String,
    /// The contents of the Secrets that the chart looked up.
    pub secrets_read: Vec<SecretValue>,
}

impl Helm {
    /// Renders a chart's folder with Helm's built-in capabilities. It blocks.
    ///
    /// The values travel on standard input, never in a file or an argument.
    pub fn template(&self, chart: &Path, release: Release<'_>, values: &Value) -> Result<String, HelmError> {
        blocking(self.run_template(self.command().arg("template"), chart, release, values))
    }

    /// Renders a chart's folder for a cluster. The output passes through a private temporary folder.
    pub async fn render(
        &self,
        chart: &Path,
        release: Release<'_>,
        values: &Value,
        destination: Destination,
    ) -> Result<Rendered, HelmError> {
        let home = output::private_folder().map_err(|source| self.cannot_run(source))?;
        let gateway = Gateway::open(destination.capabilities, destination.lookups).await;
        let gateway = gateway.map_err(|source| self.cannot_run(source))?;

        let mut command = self.command();
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).env("HOME", home.path());
        command.env("HELM_KUBEAPISERVER", gateway.url()).env("KUBECACHEDIR", "/dev/null").env("GOMAXPROCS", "1");
        command.args(["template", "--dry-run=server", "--disable-openapi-validation"]);
        command.args(destination.is_upgrade.then_some("--is-upgrade"));
        // With a folder to write to, Helm checks no object against the server. That check would be most of its work,
        // and would fail on a custom resource whose CRD comes with the chart.
        let folder = home.path().join("output");
        command.arg("--output-dir").arg(&folder);

        match self.run_template(&mut command, chart, release, values).await {
            Ok(_) => Ok(Rendered { output: output::collect(&folder)?, secrets_read: gateway.secrets_read() }),
            Err(error) => Err(gateway.explain(error)),
        }
    }

    async fn run_template(
        &self,
        command: &mut Command,
        chart: &Path,
        release: Release<'_>,
        values: &Value,
    ) -> Result<String, HelmError> {
        command.args(["--include-crds", "--values=-"]).arg(format!("--namespace={}", release.namespace));
        command.args((!self.checks_schemas).then_some("--skip-schema-validation"));
        command.args(["--", release.name]).arg(chart);
        self.run(command, as_yaml_input(values)).await.map_err(|error| match error {
            HelmError::Failed(message) => HelmError::Failed(message.replace(&format!("{}/", chart.display()), "")),
            other => other,
        })
    }
}

impl HelmError {
    /// As a controller reports it. `remedy` is for a fault in the chart or its values.
    pub fn into_error(self, remedy: &str) -> Error {
        match self {
            Self::Failed(cause) => {
                Error::stalled(RENDER_FAILED, format!("Helm cannot render the chart: {cause}")).remedy(remedy)
            }
            Self::Start { .. } => Error::retry(RENDER_FAILED, self.to_string()).remedy("Install it, or set --helm"),
            Self::Cut(_) => Error::retry(RENDER_FAILED, self.to_string())
                .remedy("Simplify the chart, or raise --helm-timeout or the controller's memory"),
            Self::Lookup(error) => error.about("a lookup of the chart failed"),
        }
    }
}

/// Helm reads JSON with a YAML parser, which refuses or folds some characters that JSON leaves bare.
fn as_yaml_input(values: &Value) -> String {
    let mut input = String::new();
    for character in values.to_string().chars() {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                input.push_str(&format!("\\u{:04x}", u32::from(character)));
            }
            _ => input.push(character),
        }
    }
    input + "\n"
}
