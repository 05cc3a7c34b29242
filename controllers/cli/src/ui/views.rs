//! One screenful of the model, for each of the page's addresses.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::{self, Query};
use fitout_sdk::ObjectId;
use kube::core::SelectorExt;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Site;
use crate::fleet::{ClusterRow, Entry, Fleet, Matrix, Name, Placement, State, parse_selector};

const LONGEST_WAIT: Duration = Duration::from_secs(25);
const ROWS: usize = 50;
const COLUMNS: usize = 12;
/// How many of what waits are shown above the matrix.
const PREVIEWED: usize = 3;
const MEMBERS: usize = 60;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Question {
    view: View,
    /// The edition that the page has. The answer waits for another.
    after: Option<u32>,
    api_version: String,
    kind: String,
    namespace: String,
    name: String,
    q: String,
    state: String,
    page: usize,
    columns: usize,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum View {
    #[default]
    Fleet,
    Waiting,
    Rollouts,
    Objects,
    Cluster,
    Object,
}

pub async fn answer(extract::State(site): extract::State<Arc<Site>>, Query(question): Query<Question>) -> Json<Value> {
    let mut editions = site.edition.subscribe();
    let is_new = async { editions.wait_for(|edition| Some(*edition) != question.after).await.is_ok() };
    let _ = tokio::time::timeout(LONGEST_WAIT, is_new).await;

    let mut model = site.model.lock().await;
    let (matrix, fleet) = (model.matrix(), &model.fleet);
    let waiting = fleet.waiting();
    let content = match question.view {
        View::Fleet => {
            let mut content = question.matrix(&matrix);
            content["waiting"] = json!(waiting[..waiting.len().min(PREVIEWED)]);
            content
        }
        View::Waiting => page(&waiting, question.page, ROWS, |waiting| json!(waiting)),
        View::Rollouts => page(&Vec::from_iter(fleet.rollouts()), question.page, ROWS, |it| describe(it, fleet)),
        View::Objects => question.objects(fleet),
        View::Cluster => question.cluster(&matrix),
        View::Object => question.object(fleet, &matrix),
    };
    Json(json!({
        "edition": *site.edition.borrow(),
        "context": site.context,
        "contextFlag": site.context_flag,
        "loaded": model.is_loaded,
        "faults": BTreeMap::from_iter(fleet.faults.iter().map(|(kind, fault)| (kind, &fault.message))),
        "waiting": waiting.len(),
        "content": content,
    }))
}

impl Question {
    fn matrix(&self, matrix: &Matrix) -> Value {
        // A lone word is a part of a name, although it would be a selector too.
        let selector = self.q.contains(['=', '!', '(']).then(|| parse_selector(&self.q)).transpose();
        let word = self.q.trim().to_lowercase();
        let names_component = !word.is_empty() && matrix.components.iter().any(|name| name.contains(&word));
        let names_cluster = matrix.clusters.iter().any(|row| row.name.contains(&word));
        let is_found = |row: &&ClusterRow| match &selector {
            Ok(Some(selector)) => selector.matches(&row.labels),
            _ if names_cluster => row.name.contains(&word),
            _ => names_component && row.components.iter().any(|it| it.component.contains(&word)),
        };
        let mut rows = Vec::from_iter(matrix.clusters.iter().filter(is_found));
        let states = tally(rows.iter().map(|row| row.worst()));
        rows.retain(|row| self.state.is_empty() || json!(row.worst()) == self.state);
        rows.sort_by_cached_key(|row| row.worst());

        let is_shown = |name: &&String| names_cluster || !names_component || name.contains(&word);
        let used = BTreeSet::from_iter(rows.iter().flat_map(|row| &row.components).map(|it| &it.component));
        let columns = Vec::from_iter(used.into_iter().filter(is_shown));
        let (_, shown) = slice(&columns, self.columns, COLUMNS);
        let row = |row: &&ClusterRow| {
            let cells =
                |name: &&String| Vec::from_iter(row.components.iter().filter(|it| it.component == **name).map(cell));
            let cells = Vec::from_iter(shown.iter().map(cells));
            json!({
                "namespace": row.namespace, "name": row.name, "state": row.state,
                "kubernetesVersion": row.kubernetes_version, "cells": cells,
            })
        };
        json!({
            "rows": page(&rows, self.page, ROWS, row),
            "columns": page(&columns, self.columns, COLUMNS, |name| json!(name)),
            "states": states,
            "error": selector.as_ref().err(),
        })
    }

    fn objects(&self, fleet: &Fleet) -> Value {
        let words = self.q.to_lowercase();
        let is_found = |entry: &&Entry| {
            let text = format!("{}/{} {}", entry.id.kind(), entry.id.name(), entry.id.namespace()).to_lowercase();
            words.split_whitespace().all(|word| text.contains(word))
        };
        let mut entries = Vec::from_iter(fleet.entries().filter(is_found));
        entries.sort_by_key(|entry| entry.state());
        page(&entries, self.page, ROWS, |entry| describe(entry, fleet))
    }

    fn cluster(&self, matrix: &Matrix) -> Value {
        let Some(row) = matrix.clusters.iter().find(|row| row.namespace == self.namespace && row.name == self.name)
        else {
            return Value::Null;
        };
        let mut components = Vec::from_iter(&row.components);
        components.sort_by_key(|placement| placement.state);
        let mut content = json!(row);
        content["components"] = page(&components, self.page, ROWS, |placement| json!(placement));
        content
    }

    fn object(&self, fleet: &Fleet, matrix: &Matrix) -> Value {
        let Some(entry) = fleet.get(&ObjectId::new(&self.api_version, &self.kind, &self.namespace, &self.name)) else {
            return Value::Null;
        };
        let mut waves = BTreeMap::<&str, Vec<(&ClusterRow, &Placement)>>::new();
        let name = Some(Name::from(&entry.id));
        for row in &matrix.clusters {
            for placement in row.components.iter().filter(|placement| placement.rollout == name) {
                waves.entry(placement.wave.as_deref().unwrap_or_default()).or_default().push((row, placement));
            }
        }
        let members = waves.into_iter().map(|(wave, mut members)| {
            members.sort_by_key(|(_, placement)| placement.state);
            let member = |(row, placement): &(&ClusterRow, &Placement)| {
                json!({"namespace": row.namespace, "name": row.name, "cell": cell(placement)})
            };
            (wave, page(&members, 0, MEMBERS, member))
        });
        let mut content = describe(entry, fleet);
        content["members"] = json!(BTreeMap::from_iter(members));
        content
    }
}

fn describe(entry: &Entry, fleet: &Fleet) -> Value {
    let (message, command) = entry.wait().unzip();
    json!({
        "object": Name::from(&entry.id),
        "resourceVersion": entry.resource_version,
        "parent": entry.parent.as_ref().and_then(|parent| fleet.get(parent)).map(|parent| Name::from(&parent.id)),
        "cluster": entry.cluster,
        "state": entry.state(),
        "reason": entry.summary.reason,
        "version": entry.summary.applied_version,
        "message": message,
        "command": command.flatten(),
        "notes": entry.notes,
        "placement": fleet.placement(entry),
        "rollout": entry.rollout,
        "waves": entry.waves,
    })
}

/// Without the messages, which may be long.
fn cell(placement: &Placement) -> Value {
    let Placement { object, state, behind, runs, should_run, version_elsewhere, .. } = placement;
    let next = version_elsewhere.as_ref().filter(|_| *version_elsewhere != runs.short).or(should_run.short.as_ref());
    json!({"object": object, "state": state, "behind": behind, "runs": runs.short, "next": next})
}

fn tally(states: impl Iterator<Item = State>) -> Vec<(State, usize)> {
    let mut counts = BTreeMap::new();
    states.for_each(|state| *counts.entry(state).or_default() += 1);
    counts.into_iter().collect()
}

/// A page past the end is the last, for the list may have shrunk.
fn slice<T>(all: &[T], page: usize, size: usize) -> (usize, &[T]) {
    let page = page.min(all.len().saturating_sub(1) / size);
    (page, &all[page * size..all.len().min((page + 1) * size)])
}

pub fn page<T>(all: &[T], page: usize, size: usize, show: impl Fn(&T) -> Value) -> Value {
    let (page, items) = slice(all, page, size);
    json!({"page": page, "size": size, "total": all.len(), "items": Vec::from_iter(items.iter().map(show))})
}
