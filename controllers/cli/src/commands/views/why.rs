//! `why`.

use std::process::ExitCode;

use serde_json::json;

use super::painted;
use crate::args::{Format, Why};
use crate::diagnostic::{Diagnostic, Result, suggest};
use crate::fleet::{ClusterRow, Filter, Fleet, Placement};
use crate::hub::Hub;
use crate::terminal::{self, BOLD, one_line, paint};

pub async fn run(Why { cluster: name, scope, output }: &Why) -> Result<ExitCode> {
    let hub = Hub::connect(scope.context.as_deref()).await?;
    let kinds = hub.kinds().await?;
    let fleet = Fleet::load(&hub, &kinds, scope.namespace.as_deref()).await;
    if !super::report_faults(&fleet, &kinds) {
        return Ok(ExitCode::FAILURE);
    }
    super::require_cluster(&fleet, name)?;
    let mut rows = fleet.matrix(&Filter { clusters: vec![name.clone()], ..Filter::default() }).clusters;
    // A TargetCluster may be called hub too.
    if rows.len() > 1 {
        rows.retain(|row| !row.namespace.is_empty());
    }
    for row in &mut rows {
        let commands = row.components.iter_mut().map(|placement| &mut placement.command).chain([&mut row.command]);
        commands.flatten().for_each(|command| *command += &scope.context_flag());
    }
    match (&rows[..], output) {
        ([row], Format::Json) => terminal::print_json(&json!(row))?,
        ([row], Format::Text) => terminal::print_painted(&text(row))?,
        ([], _) => return Err(Diagnostic::error("nothing runs on the hub itself", "name a TargetCluster")),
        (several, _) => {
            let namespaces = several.iter().map(|row| row.namespace.as_str());
            let help = format!("choose one with `-n`; {}", suggest("", "namespaces", namespaces));
            return Err(Diagnostic::error(format!("several namespaces have a cluster `{name}`"), help));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn text(row: &ClusterRow) -> String {
    let mut text = format!("{}: {}\n", paint(BOLD, &one_line(&row.name)), painted(row.state));
    text += &field("kubernetes", &row.kubernetes_version);
    text += &field("because", &row.message);
    text += &field("command", &row.command);
    text += &field("note", &row.notes);
    text.extend(row.components.iter().map(component));
    if row.components.is_empty() {
        text += "\nNo component is on it, and no roll-out selects it.\n";
    }
    text
}

fn component(it: &Placement) -> String {
    let object = it.object.iter().map(|object| format!("{}/{}", object.kind, object.name));
    let about = Vec::from_iter(object.chain(it.wave.iter().map(|wave| format!("wave {wave}")))).join(", ");
    let unknown = if it.object.is_none() { "nothing" } else { "unknown: no version is on record as applied" };
    let runs = it.runs.describe().unwrap_or_else(|| unknown.into());
    [
        format!("\n{}: {} ({})\n", paint(BOLD, &one_line(&it.component)), painted(it.state), one_line(&about)),
        field("runs", [&runs]),
        field("should run", &it.goal()),
        field("waits for", &it.waits_for),
        field("command", &it.command),
        field("note", &it.notes),
    ]
    .concat()
}

fn field<'a>(label: &str, values: impl IntoIterator<Item = &'a String>) -> String {
    values.into_iter().map(|value| format!("  {label:12}{}\n", one_line(value))).collect()
}
