//! Two undisturbed runs: what every trial is compared with, and the checks that need no disturbance.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Service;
use super::plan::{Phase, Point};
use super::state::{Address, Objects, State, object_path};
use super::world::{LULL, Marks, World};
use crate::Controller;
use crate::manifests::text;

pub(super) struct Baseline {
    phases: Vec<Outcome>,
    pub(super) points: Vec<Point>,
    /// Tells one suite from another.
    pub(super) salt: String,
}

pub(super) struct Outcome {
    pub(super) state: State,
    pub(super) volatile: BTreeSet<(Address, String)>,
    pub(super) deleted: BTreeSet<Address>,
    pub(super) requests: usize,
}

impl Baseline {
    pub(super) fn of(&self, phase: Phase) -> &Outcome {
        &self.phases[phase as usize]
    }

    pub(super) async fn record(world: &mut World<'_>, is_exhaustive: bool) -> Self {
        let before = State::of(&world.objects().await);
        let (mut phases, mut points) = (Vec::new(), Vec::new());
        for phase in Phase::ALL {
            let marks = world.marks();
            world.begin(phase).await;
            let objects = world.settle(phase, LULL, |_| Vec::new()).await;
            world.assert_discreet(&objects).await;
            for (cluster, ..) in world.routes() {
                let writes = world.effects_since(&marks).iter().filter(|(to, _)| to == cluster).count();
                points.extend((0..writes).map(|write| Point { phase, cluster: cluster.into(), write }));
            }
            assert!(
                points.iter().any(|at| at.phase == phase),
                "the phase {phase:?} wrote nothing, so it tests nothing"
            );
            if phase == Phase::Delete {
                assert_only_kept_is_left(&objects, &before);
            }
            let (deleted, requests) = (deletions(world, &marks), world.requests_since(&marks).len());
            phases.push(Outcome { state: State::of(&objects), volatile: BTreeSet::new(), deleted, requests });
        }
        for Service { name, .. } in &world.suite.services {
            assert!(points.iter().any(|at| at.cluster == *name), "no write reached {name} through its proxy");
        }
        world.reset().await;

        // Whatever holds a time in seconds must come out differently.
        let silence = Duration::from_secs(if is_exhaustive { 5 } else { 1 });
        for (phase, first) in Phase::ALL.into_iter().zip(&mut phases) {
            world.begin(phase).await;
            let is_alike = |second: &State| second.differences(&first.state, &second.volatile(&first.state));
            let objects = world.settle(phase, if phase == Phase::Create { silence } else { LULL }, is_alike).await;
            first.volatile = State::of(&objects).volatile(&first.state);
            if phase != Phase::Delete {
                assert_restart_writes_nothing(world, phase).await;
            }
            world.assert_discreet(&objects).await;
        }
        world.reset().await;
        world.spans.wait_for_any().await;
        world.assert_discreet(&Objects::new()).await;
        Self { phases, points, salt: world.subjects.iter().map(|(_, path)| &**path).collect() }
    }
}

/// The objects that the controller has had deleted.
pub(super) fn deletions(world: &World<'_>, since: &Marks) -> BTreeSet<Address> {
    let writes = world.effects_since(since).into_iter();
    let deletes =
        writes.filter(|(_, write)| write.method == "DELETE" && write.status.is_some_and(|status| status < 300));
    let address = |(to, write): (String, crate::Request)| {
        let path = if world.sites.contains_key(&to) { object_path(&write) } else { write.path };
        (to, path)
    };
    deletes.map(address).collect()
}

pub(super) async fn until_all_are_seen_by(controller: &Controller, world: &World<'_>) {
    let subjects = world.subjects.len() as f64;
    controller.wait_metric("fitout_reconciles_total", &[], |done| done >= subjects).await;
}

async fn assert_restart_writes_nothing(world: &mut World<'_>, phase: Phase) {
    let marks = world.marks();
    world.controller.restart().await;
    until_all_are_seen_by(&world.controller, world).await;
    world.settle(phase, LULL, |_| Vec::new()).await;
    let writes = world.effects_since(&marks);
    assert!(writes.is_empty(), "a restart after the phase {phase:?} wrote {writes:#?}");
}

fn assert_only_kept_is_left(objects: &Objects, before: &State) {
    let is_kept = |object: &serde_json::Value| {
        let by_default = matches!(text(object, "/kind"), "Namespace" | "CustomResourceDefinition");
        let annotations = &object["metadata"]["annotations"];
        (by_default || annotations["fitout.dev/keep"] == "true") && annotations["fitout.dev/owner"].is_null()
    };
    let mut left = objects.clone();
    left.retain(|address, object| before.0.contains_key(address) || !is_kept(object));
    let differences = State::of(&left).differences(before, &BTreeSet::new());
    assert!(differences.is_empty(), "after the deletion:\n{}", differences.join("\n"));
}
