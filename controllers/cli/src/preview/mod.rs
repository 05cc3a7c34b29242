//! Previews fitout objects against the fleet, with the controllers' own code.
//!
//! The files give **subjects**. Each subject is a roll-out's children or one object, and so some **jobs**: one owner on
//! one cluster. The jobs of a kind are previewed together, and the report groups what they found.

mod applied;
mod format;
mod jobs;
mod outline;
mod report;
mod subjects;

use std::collections::BTreeSet;

use fitout_sdk::TargetCluster;
use futures::{StreamExt, stream};
use kube::ResourceExt;

pub use self::format::{markdown, summary, text};
pub use self::report::Report;
use self::subjects::Selection;
use crate::diagnostic::{Diagnostic, Result, suggest};
use crate::hub::Hub;
use crate::manifests::Found;

const AT_ONCE: usize = 8;

pub struct Options<'a> {
    /// For objects that name none.
    pub namespace: &'a str,
    /// Empty means all.
    pub clusters: &'a [String],
    /// For the controllers.
    pub flags: Vec<String>,
}

/// `None` if the files hold nothing that fitout reads.
pub async fn run(hub: &Hub, found: Found, options: &Options<'_>) -> Result<Option<Report>> {
    let Some(selection) = subjects::select(hub, found, options.namespace, &options.flags).await? else {
        return Ok(None);
    };
    let Selection { subjects, mut stand_ins, diagnostics } = selection;
    let namespaces = subjects.iter().map(|subject| subject.id.namespace()).chain([options.namespace]);
    check_clusters(hub, namespaces.collect(), options.clusters).await?;

    let fleet = &fitout_fleet::program().preview(hub.config.clone(), &options.flags, stand_ins.clone()).await?;
    let plans = subjects.into_iter().map(|subject| jobs::plan(hub, fleet, subject));
    let mut plans: Vec<_> = stream::iter(plans).buffered(AT_ONCE).collect().await;
    if !options.clusters.is_empty() {
        plans.retain_mut(|plan| plan.narrow(options.clusters));
    }
    stand_ins.extend(plans.iter_mut().flat_map(|plan| std::mem::take(&mut plan.stand_ins)));
    jobs::run(hub, &options.flags, &stand_ins, &mut plans).await?;
    Ok(Some(Report::of(plans, diagnostics)))
}

/// A misspelt name would select nothing, which looks like no change.
async fn check_clusters(hub: &Hub, namespaces: BTreeSet<&str>, wanted: &[String]) -> Result<()> {
    if wanted.is_empty() {
        return Ok(());
    }
    let mut known = BTreeSet::new();
    for namespace in namespaces {
        match hub.cluster.list::<TargetCluster>(namespace, "").await {
            Err(error) if error.code() == Some(403) => {}
            listed => known.extend(listed?.iter().map(ResourceExt::name_any)),
        }
    }
    match wanted.iter().find(|name| !known.contains(*name)) {
        Some(name) => {
            let help = suggest(name, "clusters", known.iter().map(String::as_str));
            Err(Diagnostic::error(format!("there is no TargetCluster `{name}` beside these objects"), help))
        }
        None => Ok(()),
    }
}
