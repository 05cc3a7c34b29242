//! `freeze` and `unfreeze`.

use std::process::ExitCode;

use fitout_sdk::{ObjectId, TargetCluster};
use kube::api::ApiResource;
use serde_json::{Value, json};

use crate::args::{Clusters, FreezeClusters};
use crate::diagnostic::{Diagnostic, Result, suggest};
use crate::hub::Hub;
use crate::terminal;

pub async fn freeze(FreezeClusters { clusters, reason, until }: &FreezeClusters) -> Result<ExitCode> {
    let until = until.map(|until| format!("{until:.0}"));
    set(clusters, json!({"reason": reason, "until": until}), "Frozen").await
}

pub async fn unfreeze(clusters: &Clusters) -> Result<ExitCode> {
    set(clusters, Value::Null, "Unfrozen").await
}

/// One that fails does not keep the others from being frozen.
async fn set(clusters: &Clusters, freeze: Value, verb: &str) -> Result<ExitCode> {
    let (hub, kind) = (Hub::connect(clusters.context.as_deref()).await?, ApiResource::erase::<TargetCluster>(&()));
    let mut faults = Vec::new();
    for cluster in select(&hub, &kind, clusters).await? {
        let id = ObjectId::in_json(&cluster);
        let written = async {
            if freeze.is_null() && cluster["spec"]["freeze"].is_null() {
                return terminal::done("Unchanged", &format!("{id} was not frozen"));
            }
            hub.patch(&kind, &id, json!({"spec": {"freeze": freeze}})).await?;
            let stored = hub.cluster.get_json(&id).await?.unwrap_or_default();
            // A CRD that does not know the field drops it in silence.
            if stored["spec"]["freeze"].is_null() && !freeze.is_null() {
                let help = "upgrade the CRDs and every controller, and run the command again";
                return Err(Diagnostic::error(format!("{id} is not frozen: the hub dropped spec.freeze"), help));
            }
            terminal::done(verb, &id.to_string())
        };
        faults.extend(written.await.err());
    }
    Ok(super::conclude(&faults))
}

async fn select(hub: &Hub, kind: &ApiResource, clusters: &Clusters) -> Result<Vec<Value>> {
    let Clusters { names, selector, namespace, .. } = clusters;
    let selector = selector.as_deref().unwrap_or_default();
    let mut listed = hub.cluster.list_json(&kind.api_version, &kind.kind, namespace, selector).await?;
    let ids = Vec::from_iter(listed.iter().map(ObjectId::in_json));
    if let Some(unknown) = names.iter().find(|name| ids.iter().all(|id| id.name() != *name)) {
        let help = suggest(unknown, "clusters", ids.iter().map(ObjectId::name));
        return Err(Diagnostic::error(format!("{namespace} has no TargetCluster `{unknown}`"), help));
    }
    listed.retain(|cluster| names.is_empty() || names.iter().any(|name| cluster["metadata"]["name"] == *name));
    if listed.is_empty() {
        let help = "`fitout cluster list` shows their namespaces and labels";
        return Err(Diagnostic::error(format!("no TargetCluster in {namespace} matches"), help));
    }
    Ok(listed)
}
