//! Renders a service's chart.

use fitout_helm::{Capabilities, Destination, Helm, HelmError, Release, blocking};
use fitout_source::ChartDir;

use crate::values::Values;

impl Values {
    /// Renders `chart` with these values, and with a cluster's capabilities or else Helm's own. It blocks.
    ///
    /// An error has secret values masked. The output holds them: read it with [`Rendering::parse`](crate::Rendering::parse).
    pub fn render(
        &self,
        helm: &Helm,
        chart: &ChartDir,
        release: Release<'_>,
        capabilities: Option<&Capabilities>,
    ) -> Result<String, HelmError> {
        let output = match capabilities.cloned() {
            None => helm.template(chart.path(), release, self.expose()),
            Some(capabilities) => {
                let destination = Destination { capabilities, lookups: None, is_upgrade: false };
                blocking(helm.render(chart.path(), release, self.expose(), destination)).map(|rendered| rendered.output)
            }
        };
        output.map_err(|error| match error {
            HelmError::Failed(message) => HelmError::Failed(self.scrubber().scrub(&message)),
            other => other,
        })
    }
}
