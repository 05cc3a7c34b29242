//! `managed-resource` under the loads of a real fleet: large sets, busy or hanging servers, slow links and churn.

pub mod churn;
pub mod kinds;
pub mod large;
pub mod throttled;
pub mod webhook;

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fitout_testkit::{Controller, TIMEOUT, Value, json};

use super::workload::NS;

const SUBJECT: &str = "fitout";
const KIND: &str = "ManagedResource";

/// A ManagedResource whose objects go to `namespace` on `cluster`.
fn resource(name: &str, cluster: &str, namespace: &str, mut spec: Value) -> Value {
    (spec["clusterRef"], spec["targetNamespace"]) = (json!({"name": cluster}), json!(namespace));
    json!({"apiVersion": "fitout.dev/v1alpha1", "kind": KIND, "metadata": {"namespace": NS, "name": name}, "spec": spec})
}

fn config_map(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"level": "info"}})
}

async fn ready_reconciles(controller: &Controller) -> f64 {
    controller.metric("fitout_reconciles_total", &[("result", "ready")]).await.unwrap_or_default()
}

/// Waits until `goal` reconciles of this process have ended ready and none is left, for as long as they keep coming.
async fn until_ready(controller: &Controller, goal: f64) -> Result<()> {
    controller.wait_ready().await;
    let (mut done, mut progressed) = (0.0, Instant::now());
    loop {
        let (metrics, now) = (controller.metrics().await, ready_reconciles(controller).await);
        let is_zero = |gauge: &&str| fitout_testkit::sample(&metrics, gauge, &[]) == Some(0.0);
        if now >= goal && ["fitout_queue_depth", "fitout_reconciles_running"].iter().all(is_zero) {
            return Ok(());
        }
        if now > done {
            (done, progressed) = (now, Instant::now());
        }
        ensure!(progressed.elapsed() < 3 * TIMEOUT, "stuck at {done} of {goal} reconciles:\n{}", controller.logs());
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}
