//! Runs one round of trials.

use std::time::Duration;

use super::baseline::{Baseline, deletions};
use super::plan::{Phase, Point, Round, Trial};
use super::state::State;
use super::world::{LULL, Marks, World};
use super::{outages, succession};
use crate::wait::Wait;
use crate::{Rule, RuleBuilder, eventually};

#[derive(Default)]
pub(super) struct Tally {
    pub(super) run: usize,
    /// The trials whose phase ended before their fault could strike.
    pub(super) missed: Vec<String>,
}

impl Tally {
    fn count(&mut self, trial: &Trial, was_met: bool) {
        self.run += 1;
        self.missed.extend((!was_met).then(|| trial.to_string()));
    }
}

pub(super) async fn run(world: &mut World<'_>, baseline: &Baseline, round: &Round, tally: &mut Tally) {
    for phase in Phase::ALL {
        let mut marks = world.marks();
        let Some(trial) = round.during(phase) else {
            world.begin(phase).await;
            conclude(world, baseline, phase, &marks, Duration::ZERO).await;
            continue;
        };
        let was_met = match trial {
            Trial::Crash { at, landed } => {
                let was_met = crash(world, at, *landed).await;
                world.controller.restart().await;
                was_met
            }
            Trial::CrashThenDelete(at) => return tally.count(trial, abandon(world, baseline, at).await),
            Trial::Fault { at, status } => {
                let write = nth_write(world, at);
                let fault = match status {
                    Some(status) => write.fail(*status),
                    None => write.lose_answer(),
                };
                provoke(world, phase, vec![fault.clone()], 1).await;
                fault.remove();
                fault.hits() > 0
            }
            Trial::Outage(_, outage) => outages::suffer(world, phase, *outage).await,
            Trial::Leader { frozen } => {
                succession::depose(world, *frozen).await;
                marks = world.marks();
                world.begin(phase).await;
                true
            }
            Trial::Restore => {
                succession::restore(world, baseline).await;
                return tally.count(trial, true);
            }
        };
        tally.count(trial, was_met);
        conclude(world, baseline, phase, &marks, LULL).await;
    }
    world.reset().await;
}

/// The phase must end as the undisturbed one did, with no wanted object deleted and no storm of requests on the way.
async fn conclude(world: &World<'_>, baseline: &Baseline, phase: Phase, marks: &Marks, silence: Duration) {
    let expected = baseline.of(phase);
    let objects = world.settle(phase, silence, |state| state.differences(&expected.state, &expected.volatile)).await;
    let deleted = deletions(world, marks);
    let is_wanted = |it: &&(String, String)| expected.state.0.contains_key(it) || !world.sites.contains_key(&it.0);
    let wanted: Vec<_> = deleted.difference(&expected.deleted).filter(is_wanted).collect();
    assert!(wanted.is_empty(), "in the phase {phase:?} it deleted what is still wanted: {wanted:?}");
    let (sent, bound) =
        (world.requests_since(marks).len(), 10 * (expected.requests + baseline.of(Phase::Create).requests) + 100);
    assert!(sent <= bound, "in the phase {phase:?} it sent {sent} requests, and undisturbed {}", expected.requests);
    world.assert_discreet(&objects).await;
}

fn nth_write<'w>(world: &'w World<'_>, at: &Point) -> RuleBuilder<'w> {
    let (_, proxy, is_write) = world.routes().find(|(name, ..)| *name == at.cluster).expect("points come from routes");
    proxy.when(is_write).after(at.write).times(1)
}

/// Holds the answer to the next write on each route.
pub(super) fn first_writes(world: &World<'_>) -> Vec<Rule> {
    world.routes().map(|(_, proxy, is_write)| proxy.when(is_write).times(1).hold_answer()).collect()
}

/// Begins a phase, and waits until the rules have taken `hits` requests or the phase is over without them.
pub(super) async fn provoke(world: &World<'_>, phase: Phase, rules: Vec<Rule>, hits: usize) -> Vec<Rule> {
    world.begin(phase).await;
    until_hit(world, phase, &rules, hits).await;
    rules
}

pub(super) async fn until_hit(world: &World<'_>, phase: Phase, rules: &[Rule], hits: usize) {
    let mut wait = Wait::new("the fault to be met, or the phase to end");
    loop {
        world.breathe().await;
        if rules.iter().map(Rule::hits).sum::<usize>() >= hits {
            return;
        }
        match world.unsettled(phase, &world.objects().await).first() {
            Some(unsettled) => wait.again(unsettled).await,
            None => return world.breathe().await,
        }
    }
}

/// Says whether the write came.
async fn crash(world: &World<'_>, at: &Point, landed: bool) -> bool {
    let write = nth_write(world, at);
    let held = if landed { write.hold_answer() } else { write.hang() };
    provoke(world, at.phase, vec![held.clone()], 1).await;
    world.controller.kill();
    // Writes sent beside the held one land now, not in the middle of the next process's work.
    world.breathe().await;
    eventually("the dead controller's requests to be answered", async || !world.is_busy()).await;
    // Removing the rule would let a write go that must never land. Having had its one request, it takes no other.
    if landed || held.hits() == 0 {
        held.remove();
    }
    held.hits() > 0
}

/// What was written and never recorded is left over now.
async fn abandon(world: &mut World<'_>, baseline: &Baseline, at: &Point) -> bool {
    let was_met = crash(world, at, true).await;
    world.begin(Phase::Delete).await;
    world.controller.restart().await;
    let objects = world.settle(Phase::Delete, LULL, |_| Vec::new()).await;
    let (mut expected, volatile) = (baseline.of(Phase::Delete).state.clone(), &baseline.of(Phase::Delete).volatile);
    // What is kept may not have been created or changed yet.
    let mut state = State::of(&objects);
    let kept: Vec<_> =
        expected.0.keys().filter(|it| !world.given.contains(it) && world.sites.contains_key(&it.0)).cloned().collect();
    for address in &kept {
        state.0.remove(address);
        expected.0.remove(address);
    }
    let differences = state.differences(&expected, volatile);
    assert!(differences.is_empty(), "after the deletion:\n{}", differences.join("\n"));
    world.assert_discreet(&objects).await;
    world.reset().await;
    was_met
}
