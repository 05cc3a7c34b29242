//! What a controller does once all its apps are in place.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use fitout_testkit::json;
use futures::TryStreamExt;

use super::contender::Contender;
use crate::bench::Bench;
use crate::bench::arena::Arena;
use crate::bench::results::{Metric, Unit};
use crate::bench::workload::{self, NS};
use crate::stage::text;

const AT_REST: Metric = Metric::new("requests a minute at rest", Unit::Count).always_at_most(0.0);
const DRIFT: Metric = Metric::new("drift undone after", Unit::Milliseconds).always_at_most(1_000.0);

const DRIFTS: usize = 20;
const BETWEEN_DRIFTS: Duration = Duration::from_millis(100);
/// A controller that polls may take its whole period, which is up to six minutes, and more when it is behind.
const PATIENCE: Duration = Duration::from_secs(420);

pub async fn rest(bench: &Bench<'_>, contender: Contender, arena: &Arena) -> Result<()> {
    let (before, window) = (arena.requests().await?, Duration::from_secs(bench.args.rest.into()));
    tokio::time::sleep(window).await;
    let sent = arena.requests().await? - before;
    contender.record(bench, AT_REST, (sent.reads + sent.writes - sent.probes) * 60.0 / window.as_secs_f64());
    Ok(())
}

/// Changes each of some ConfigMaps once, because a second change of one would count as a fight and be slowed.
pub async fn drift(bench: &Bench<'_>, contender: Contender, Arena { target, .. }: &Arena) -> Result<()> {
    let [_, wanted, ..] = workload::app(NS, 0);
    let (count, drifted) = (DRIFTS.min(bench.size), RefCell::new(HashMap::new()));
    let mut changes = workload::watch(target, &wanted).await?;
    let drifting = async {
        for name in (0..count).map(|index| workload::name(index * bench.size / count)) {
            drifted.borrow_mut().insert(name.clone(), Instant::now());
            target.patch("ConfigMap", NS, &name, json!({"data": {"level": "drifted"}})).await;
            tokio::time::sleep(BETWEEN_DRIFTS).await;
        }
        Ok(())
    };
    let watching = async {
        let mut undone = 0;
        while undone < count {
            let map = changes.try_next().await?.context("the watch on ConfigMaps ended")?;
            if map["data"] == wanted["data"]
                && let Some(since) = drifted.borrow_mut().remove(&text(&map, "/metadata/name"))
            {
                contender.record(bench, DRIFT, DRIFT.unit.of(since.elapsed()));
                undone += 1;
            }
        }
        anyhow::Ok(())
    };
    let both = tokio::time::timeout(PATIENCE, async { tokio::try_join!(drifting, watching) }).await;
    both.with_context(|| format!("{} did not undo all drift within {PATIENCE:?}", contender.name()))?.map(drop)
}
