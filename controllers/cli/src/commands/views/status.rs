//! `status`.

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Duration;

use fitout_sdk::{ObjectId, Phase};
use serde::Serialize;
use serde_json::json;

use crate::args::{Format, Status};
use crate::commands::steer::kind_named;
use crate::diagnostic::Result;
use crate::fleet::{Entry, Feed, Filter, Fleet, Wave};
use crate::hub::Hub;
use crate::terminal::{self, BOLD, CYAN, GREEN, RED, YELLOW, one_line, paint};

/// Changes that come within this time are printed together.
const PACE: Duration = Duration::from_millis(20);
const HEADINGS: [&str; 7] = ["NAMESPACE", "NAME", "CLUSTER", "VERSION", "STATE", "REASON", "MESSAGE"];

#[derive(Clone, PartialEq, Serialize)]
struct Row {
    kind: String,
    namespace: String,
    name: String,
    cluster: Option<String>,
    version: Option<String>,
    ready: bool,
    state: &'static str,
    reason: String,
    message: String,
    /// What it should run instead, and what its roll-out waits for.
    #[serde(skip_serializing_if = "Option::is_none")]
    behind: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    waves: Vec<Wave>,
}

pub async fn run(args: &Status) -> Result<ExitCode> {
    let (hub, namespace) = (Hub::connect(args.scope.context.as_deref()).await?, args.scope.namespace.as_deref());
    let mut kinds = hub.kinds().await?;
    let only = args.kind.as_ref().map(|word| kind_named(word, &kinds).cloned()).transpose()?;
    kinds.retain(|kind| only.as_ref().is_none_or(|only| only == kind) || Fleet::is_context(kind));
    let mut fleet = Fleet::load(&hub, &kinds, namespace).await;
    // A selector that is matched without the clusters' labels would leave objects out in silence.
    let asked = if only.is_some() && args.narrowing.selector.is_none() { only.as_slice() } else { &kinds };
    if !super::report_faults(&fleet, asked) {
        return Ok(ExitCode::FAILURE);
    }
    let filter = super::filter(&fleet, only.clone(), &args.narrowing)?;
    let mut rows = rows(&fleet, &filter);
    let has_versions = rows.values().any(|row| row.version.is_some());
    let mut table = Table { format: args.output, widths: [0; 6], has_headings: false, has_versions };
    match (args.by.map(|_| fleet.matrix(&filter)), args.output) {
        (Some(matrix), Format::Json) => terminal::print_json(&json!(matrix))?,
        (None, Format::Json) if !args.watch => terminal::print_json(&json!(Vec::from_iter(rows.values())))?,
        _ if kinds.is_empty() => terminal::note("This cluster serves no fitout kind"),
        (Some(matrix), _) if matrix.clusters.is_empty() => terminal::note("No clusters"),
        (Some(matrix), _) => terminal::print_painted(&super::matrix::text(&matrix))?,
        (None, _) if rows.is_empty() => terminal::note("No fitout objects"),
        (None, _) => table.print(&Vec::from_iter(rows.values().cloned()))?,
    }
    if !args.watch {
        return Ok(ExitCode::SUCCESS);
    }
    let mut feed = Feed::start(&hub, namespace, only, &mut fleet).await?;
    loop {
        let batch = feed.next(PACE).await;
        feed.apply(batch, &mut fleet).await?;
        let mut before = std::mem::replace(&mut rows, self::rows(&fleet, &filter));
        let changed = rows.iter().filter(|(id, row)| before.remove(*id).as_ref() != Some(*row));
        let mut changed = Vec::from_iter(changed.map(|(_, row)| row.clone()));
        changed.extend(before.into_iter().filter(|(id, _)| fleet.get(id).is_none()).map(|(_, row)| row.deleted()));
        table.print(&changed)?;
    }
}

fn rows(fleet: &Fleet, filter: &Filter) -> BTreeMap<ObjectId, Row> {
    let admitted = fleet.entries().filter(|entry| filter.admits(entry, fleet.cluster_of(entry)));
    admitted.map(|entry| (entry.id.clone(), Row::of(entry, fleet))).collect()
}

impl Row {
    fn of(entry: &Entry, fleet: &Fleet) -> Self {
        let Entry { id, summary, .. } = entry;
        let state = match summary.phase {
            Phase::Ready => "Ready",
            Phase::Reconciling => "Reconciling",
            Phase::Stalled => "Stalled",
            Phase::Suspended => "Suspended",
        };
        let placement = fleet.placement(entry);
        let behind = placement.as_ref().filter(|it| it.behind).and_then(|it| {
            let cause = it.waits_for.as_ref().filter(|_| summary.phase == Phase::Ready);
            Some(format!("should run {}{}", it.goal()?, cause.map_or(String::new(), |it| format!("; {it}"))))
        });
        Self {
            kind: id.kind().into(),
            namespace: id.namespace().into(),
            name: id.name().into(),
            cluster: entry.cluster.clone(),
            version: placement.map_or_else(|| summary.applied_version.clone(), |placement| placement.runs.short),
            ready: summary.phase == Phase::Ready,
            reason: summary.reason.clone(),
            message: summary.message.clone(),
            notes: entry.notes.clone(),
            waves: entry.waves.clone(),
            state,
            behind,
        }
    }

    fn deleted(self) -> Self {
        let (reason, message, notes, waves) = Default::default();
        Self { ready: false, state: "Deleted", behind: None, reason, message, notes, waves, ..self }
    }

    fn cells(&self) -> [String; 7] {
        let name = format!("{}/{}", self.kind, self.name);
        let [cluster, version] = [&self.cluster, &self.version].map(|text| text.as_deref().unwrap_or("-"));
        let message = if self.ready { "" } else { &self.message };
        [&self.namespace, &name, cluster, version, self.state, &self.reason, message].map(one_line)
    }

    /// The lines below its own.
    fn details(&self) -> impl Iterator<Item = String> {
        let behind = self.behind.iter().map(|text| format!("{}: {}", paint(YELLOW, "behind"), one_line(text)));
        let notes = self.notes.iter().map(|note| format!("note: {}", one_line(note)));
        self.waves.iter().map(wave_line).chain(behind).chain(notes)
    }
}

/// Its columns only grow, so that later lines stay under their headings where they can.
struct Table {
    format: Format,
    widths: [usize; 6],
    has_headings: bool,
    has_versions: bool,
}

impl Table {
    fn print(&mut self, rows: &[Row]) -> Result<()> {
        if self.format == Format::Json {
            return terminal::print(&rows.iter().map(|row| format!("{}\n", json!(row))).collect::<String>());
        }
        let headings = HEADINGS.map(str::to_owned);
        for cells in rows.iter().map(Row::cells).chain([headings.clone()]) {
            self.widths.iter_mut().zip(cells).for_each(|(width, cell)| *width = cell.chars().count().max(*width));
        }
        if !self.has_versions && rows.iter().any(|row| row.version.is_some()) {
            (self.has_versions, self.has_headings) = (true, false);
        }
        let mut text = String::new();
        if !rows.is_empty() && !std::mem::replace(&mut self.has_headings, true) {
            text += &format!("{}\n", paint(BOLD, &self.line(headings)));
        }
        for row in rows {
            text += &format!("{}\n", self.line(row.cells()));
            text.extend(row.details().map(|line| format!("{:indent$}{line}\n", "", indent = self.widths[0] + 4)));
        }
        terminal::print_painted(&text)
    }

    fn line(&self, cells: [String; 7]) -> String {
        let columns = HEADINGS.into_iter().zip(&cells).zip(self.widths.into_iter().chain([0]));
        let padded = columns.filter_map(|((heading, cell), width)| {
            let padded = format!("{cell:width$}");
            Some(match (heading, cell.as_str()) {
                ("VERSION", _) if !self.has_versions => return None,
                ("STATE", "Ready") => paint(GREEN, &padded),
                ("STATE", "Reconciling") => paint(YELLOW, &padded),
                ("STATE", "Stalled") => paint(RED, &padded),
                ("STATE", "Suspended") => paint(CYAN, &padded),
                _ => padded,
            })
        });
        padded.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    }
}

fn wave_line(Wave { name, state, total, updated, ready, failed }: &Wave) -> String {
    let failures = if *failed == 0 { String::new() } else { format!(", {}", paint(RED, &format!("{failed} failed"))) };
    let (name, state) = (one_line(name), one_line(state));
    format!("wave {name}: {state}, {updated}/{total} updated, {ready}/{total} ready{failures}")
}
