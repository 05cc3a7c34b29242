//! Asks the hub's API server what it would accept, before any cluster is touched.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use fitout_sdk::{Result, checksum};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;

use crate::{child_kind::ChildKind, decision::Revision, naming::Naming, rendering::Rendering, target::Target};

const IN_PARALLEL: usize = 8;
/// No watch tells when a change of a CRD or an admission policy ends a refusal.
const REFUSAL_LASTS: Duration = Duration::from_secs(60);

/// The server's answers so far. Losing them costs only requests.
#[derive(Default)]
pub struct Preflight {
    naming: Option<Naming>,
    refusals: HashMap<String, (Instant, Option<String>)>,
}

impl Preflight {
    /// Turns the rendering of each target whose child the server would refuse into an error.
    ///
    /// Children that differ only in name and cluster share one dry run.
    pub async fn check(&mut self, kind: &ChildKind<'_>, revision: &Revision, targets: &mut [Target]) -> Result<()> {
        let keys: Vec<Option<String>> = targets.iter().map(change_of).collect();
        let mut known = std::mem::take(&mut self.refusals);
        known.retain(|_, (at, refusal)| refusal.is_none() || at.elapsed() < REFUSAL_LASTS);
        let mut trials = HashMap::new();
        for (target, key) in targets.iter().zip(&keys) {
            let (Some(key), Ok(spec)) = (key, &target.spec) else { continue };
            self.refusals.extend(known.remove_entry(key));
            if !self.refusals.contains_key(key) {
                trials.entry(key.clone()).or_insert((target, spec));
            }
        }
        let mut requests = Vec::new();
        for (key, (target, spec)) in trials {
            requests.push(async move {
                let child = kind.child(&target.name, &target.cluster, revision, spec);
                kind.refusal(&child).await.map(|refusal| (key, refusal))
            });
        }
        let mut answers = stream::iter(requests).buffer_unordered(IN_PARALLEL);
        while let Some((key, refusal)) = answers.try_next().await? {
            self.refusals.insert(key, (Instant::now(), refusal));
        }
        drop(answers);
        for (target, key) in targets.iter_mut().zip(keys) {
            if let Some((_, Some(refusal))) = key.and_then(|key| self.refusals.get(&key)) {
                target.spec = Err(refusal.clone());
            }
        }
        Ok(())
    }

    /// Finds the names that the kind accepts by trying some, for its rule may be in a schema, in CEL or in a webhook.
    pub async fn naming(&mut self, kind: &ChildKind<'_>, target: &Target) -> Result<Naming> {
        for spec in target.spec.iter().chain(&target.good_spec) {
            if self.naming.is_none() {
                self.naming = try_names(kind, &target.cluster, spec).await?;
            }
        }
        Ok(self.naming.unwrap_or(Naming::ANY))
    }
}

/// `None` if the spec is refused under any name.
async fn try_names(kind: &ChildKind<'_>, cluster: &str, spec: &Rendering) -> Result<Option<Naming>> {
    let accepts = |name: String| async move {
        kind.refusal(&kind.child(&name, cluster, &Revision::default(), spec)).await.map(|refusal| refusal.is_none())
    };
    let (mut accepted, mut refused) = (Naming::SHORTEST, Naming::ANY.longest + 1);
    if !accepts("x".repeat(accepted)).await? {
        return Ok(None);
    }
    // Most kinds have no rule, so the longest name is tried first.
    let mut length = Naming::ANY.longest;
    while accepted < length {
        if accepts("x".repeat(length)).await? {
            accepted = length;
        } else {
            refused = length;
        }
        length = accepted.midpoint(refused);
    }
    Ok(Some(Naming { longest: accepted, allows_dots: accepts("xxxx.xxxx".into()).await? }))
}

/// Identifies the change that a target's child is due, if any. Where it starts from matters, for immutable fields.
fn change_of(target: &Target) -> Option<String> {
    let spec = target.spec.as_ref().ok().filter(|spec| !target.is_rendered(spec))?;
    Some(checksum(&json!([spec.checksum(), target.child.as_ref().map(|child| &child.checksum)])))
}
