//! `spec.dependsOn`.

use std::collections::{BTreeSet, VecDeque};

use fitout_sdk::{Context, Error, LocalRef, ObjectId, Phase, Reason, Result, Summary};

use crate::api::ManagedResource;

/// Waits for the dependencies. Those of an unready one are followed too, to tell a wait from a cycle.
pub async fn require_ready(dependencies: &[LocalRef], ctx: &Context) -> Result<()> {
    if ctx.is_preview() {
        return Ok(());
    }
    let own = ctx.id();
    let mut paths: VecDeque<Vec<String>> = dependencies.iter().map(|direct| vec![direct.name.clone()]).collect();
    let (mut seen, mut waits) = (BTreeSet::new(), Vec::new());
    while let Some(path) = paths.pop_front() {
        let Some(name) = path.last().filter(|name| seen.insert(String::clone(name))) else { continue };
        if name == own.name() {
            let message = format!("spec.dependsOn is a cycle: {name} → {}. Remove one link", path.join(" → "));
            return Err(Error::stalled(Reason::INVALID_SPEC, message));
        }
        let id = ObjectId::of::<ManagedResource>(own.namespace(), name);
        let dependency = ctx.hub().get_json(&id).await?;
        let state = match dependency.as_ref().map(Summary::of) {
            Some(summary) if summary.phase == Phase::Ready => continue,
            Some(summary) => format!("is not ready ({})", summary.reason),
            None => "does not exist".into(),
        };
        if path.len() == 1 {
            waits.push(Error::waiting(Reason::DEPENDENCY_NOT_READY, format!("it depends on {id}, which {state}")));
        }
        let further = dependency.as_ref().and_then(|dependency| dependency["spec"]["dependsOn"].as_array());
        for next in further.into_iter().flatten().filter_map(|next| next["name"].as_str()) {
            paths.push_back([&path[..], &[next.into()]].concat());
        }
    }
    Error::gravest(waits).map_or(Ok(()), Err)
}
