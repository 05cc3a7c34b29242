//! `cluster list`.

use std::collections::BTreeMap;
use std::process::ExitCode;

use fitout_sdk::{Freeze, ObjectId, Phase, Reason, Summary, TargetCluster};
use kube::api::ApiResource;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::args::{Format, ListClusters};
use crate::diagnostic::Result;
use crate::hub::Hub;
use crate::terminal;

const HEADINGS: [&str; 6] = ["NAMESPACE", "NAME", "VERSION", "REACHABLE", "REASON", "LABELS"];

#[derive(Serialize)]
struct Row {
    namespace: String,
    name: String,
    version: Option<String>,
    reachable: Option<bool>,
    reason: String,
    freeze: Option<Freeze>,
    labels: BTreeMap<String, String>,
}

pub async fn list(ListClusters { selector, scope, output }: &ListClusters) -> Result<ExitCode> {
    let (hub, kind) = (Hub::connect(scope.context.as_deref()).await?, ApiResource::erase::<TargetCluster>(&()));
    let (namespace, mut clusters) = hub.list_widely(&kind, scope.namespace.as_deref()).await?;
    if !selector.is_empty() {
        clusters = hub.cluster.list_json(&kind.api_version, &kind.kind, &namespace, selector).await?;
    }
    let rows = Vec::from_iter(clusters.iter().map(Row::of));
    match output {
        Format::Json => terminal::print_json(&json!(rows))?,
        Format::Text if rows.is_empty() => terminal::note("No clusters"),
        Format::Text => terminal::print(&table(&rows))?,
    }
    Ok(ExitCode::SUCCESS)
}

impl Row {
    fn of(cluster: &Value) -> Self {
        let (id, summary) = (ObjectId::in_json(cluster), Summary::of(cluster));
        let freeze = Freeze::deserialize(&cluster["spec"]["freeze"]).ok().filter(Freeze::is_active);
        Self {
            namespace: id.namespace().into(),
            name: id.name().into(),
            version: cluster["status"]["kubernetesVersion"].as_str().map(Into::into),
            reachable: cluster["status"]["reachable"].as_bool(),
            reason: if freeze.is_some() && summary.phase == Phase::Ready {
                Reason::FROZEN.to_string()
            } else {
                summary.reason
            },
            freeze,
            labels: BTreeMap::deserialize(&cluster["metadata"]["labels"]).unwrap_or_default(),
        }
    }

    fn cells(&self) -> [String; 6] {
        let labels = Vec::from_iter(self.labels.iter().map(|(key, value)| format!("{key}={value}"))).join(",");
        let reachable = self.reachable.map_or("-", |is_reachable| if is_reachable { "yes" } else { "no" });
        [&*self.namespace, &self.name, self.version.as_deref().unwrap_or("-"), reachable, &self.reason, &labels]
            .map(terminal::one_line)
    }
}

fn table(rows: &[Row]) -> String {
    terminal::table(HEADINGS, rows.iter().map(Row::cells))
}
