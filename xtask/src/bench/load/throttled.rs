//! A target whose priority level has three seats, and refuses what does not fit.

use std::time::Instant;

use anyhow::{Result, ensure};
use fitout_testkit::{Cluster, condition, json, scratch_dir};

use super::{SUBJECT, config_map, resource, until_ready};
use crate::bench::arena::Arena;
use crate::bench::results::{Metric, Unit};
use crate::bench::workload::{self, NS};
use crate::bench::{Bench, Benchmark, fitout};
use crate::programs::pins::KUBECTL;

pub const BENCHMARK: Benchmark = Benchmark {
    name: "throttled",
    title: "sets of 50 objects, under a priority level that rejects",
    binaries: Some(&[fitout::BINARY]),
    programs: &[KUBECTL],
    size: Some((20, "sets")),
    rounds: 1,
    run: |bench| Box::pin(bench.each_round(trial)),
};

const TIME: Metric = Metric::new("time", Unit::Seconds);
const OVER_KUBECTL: Metric = Metric::new("time over kubectl's", Unit::Ratio).median_at_most(3.0);
const REFUSALS: Metric = Metric::new("requests refused", Unit::Count);
const OBJECTS: usize = 50;

async fn trial(bench: &Bench<'_>) -> Result<()> {
    let arena = &Arena::with_target_flags(bench, &["--enable-priority-and-fairness=true"]).await?;
    let mut controller = fitout::prepare(bench, arena).await?;
    controller.register_target("east", &arena.target).await;
    let set = |set| Vec::from_iter((0..OBJECTS).map(|number| config_map(&format!("map-{set}-{number}"))));
    let owner = |number| resource(&workload::name(number), "east", NS, json!({"objects": set(number)}));
    workload::apply_all(&arena.hub, (0..bench.size).map(owner)).await?;
    let (folder, (_, account)) = (scratch_dir(), arena.accounts().await);
    let (file, items) = (folder.path().join("all.json"), Vec::from_iter((0..bench.size).flat_map(set)));
    std::fs::write(&file, json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string())?;
    limit_service_accounts(&arena.target).await;
    arena.settle(None).await?;

    let began = Instant::now();
    account.kubectl(&["apply", "--server-side", "-n", "default", "-f", &file.to_string_lossy()]).await;
    let kubectl = began.elapsed();
    let began = Instant::now();
    controller.restart().await;
    until_ready(&controller, bench.size as f64).await?;
    let time = began.elapsed();

    let applied = arena.target.names("ConfigMap", NS).await.len();
    ensure!(applied == items.len(), "{applied} of {} objects were applied", items.len());
    let refusals = controller.metric("fitout_api_requests_total", &[("code", "429")]).await.unwrap_or_default();
    ensure!(refusals > 0.0, "the server refused nothing, so this measured nothing");
    bench.record_time("kubectl", TIME, kubectl);
    bench.record_time(SUBJECT, TIME, time);
    bench.record(SUBJECT, OVER_KUBECTL, time.div_duration_f64(kubectl));
    bench.record(SUBJECT, REFUSALS, refusals);
    Ok(())
}

/// One share, of 246, comes to three of the server's 600 seats.
async fn limit_service_accounts(target: &Cluster) {
    let object = |kind: &str, spec| json!({"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": kind, "metadata": {"name": "tight"}, "spec": spec});
    let limited =
        json!({"nominalConcurrencyShares": 1, "borrowingLimitPercent": 0, "limitResponse": {"type": "Reject"}});
    let rule = json!({
        "subjects": [{"kind": "Group", "group": {"name": "system:serviceaccounts"}}],
        "resourceRules": [{"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"], "clusterScope": true, "namespaces": ["*"]}],
        "nonResourceRules": [{"verbs": ["*"], "nonResourceURLs": ["*"]}],
    });
    let schema = json!({"priorityLevelConfiguration": {"name": "tight"}, "matchingPrecedence": 500, "rules": [rule]});
    target.apply("", object("PriorityLevelConfiguration", json!({"type": "Limited", "limited": limited}))).await;
    target.apply("", object("FlowSchema", schema)).await;
    target.wait_for("FlowSchema", "", "tight", |schema| condition(schema, "Dangling")["status"] == "False").await;
}
