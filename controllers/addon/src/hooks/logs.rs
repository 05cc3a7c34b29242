//! The end of a failed hook's log.

use fitout_sdk::{Cluster, ObjectId, Result};
use k8s_openapi::api::core::v1::Pod;
use kube::api::{Api, ListParams, LogParams};

const LINES: i64 = 10;
const MOST_BYTES: i64 = 64 << 10;
const LONGEST_LINE: usize = 300;

/// A sentence to add to the cause. It is empty if there is no log, and never fails: the hook's failure is the news.
pub async fn tail(target: &Cluster, hook: &ObjectId) -> String {
    match read(target, hook).await {
        Ok(Some(log)) if !log.trim().is_empty() => {
            // Cutting a line could leave part of a secret, which the scrubber would not know.
            let lines = log.trim().lines().map(|line| if line.len() > LONGEST_LINE { "(a long line)" } else { line });
            format!(". Its log ends: {}", Vec::from_iter(lines).join("\n"))
        }
        Ok(_) => String::new(),
        Err(error) => format!(". Its log cannot be read: {error}"),
    }
}

async fn read(target: &Cluster, hook: &ObjectId) -> Result<Option<String>> {
    let pods = Api::<Pod>::namespaced(target.client(), hook.namespace());
    let selection = match hook.kind() {
        "Job" => ListParams::default().labels(&format!("batch.kubernetes.io/job-name={}", hook.name())),
        _ => ListParams::default().fields(&format!("metadata.name={}", hook.name())),
    };
    let newest = pods.list(&selection).await?.into_iter().max_by_key(|pod| pod.metadata.creation_timestamp.clone());
    let Some(pod) = newest else { return Ok(None) };
    let params = LogParams {
        container: culprit(&pod),
        tail_lines: Some(LINES),
        limit_bytes: Some(MOST_BYTES),
        ..LogParams::default()
    };
    Ok(Some(pods.logs(pod.metadata.name.as_deref().unwrap_or_default(), &params).await?))
}

/// The container that ended with an error, or else the first.
fn culprit(pod: &Pod) -> Option<String> {
    let statuses = pod.status.iter().flat_map(|it| it.init_container_statuses.iter().chain(&it.container_statuses));
    let failed = statuses.flatten().find(|container| {
        let states = container.state.iter().chain(&container.last_state);
        states.filter_map(|state| state.terminated.as_ref()).any(|end| end.exit_code != 0)
    });
    failed.map(|container| container.name.clone()).or_else(|| Some(pod.spec.as_ref()?.containers.first()?.name.clone()))
}
