//! The decision, run against a seeded world. `FITOUT_SIMULATION_SEEDS=200` runs more of them.

mod auditor;
mod world;

use std::collections::BTreeSet;

use auditor::Auditor;
use fitout_fleet::{
    Outcome, Overview,
    decision::{Fleet, Progress, Revision, Stage, Step, Undo, decide},
    report::Report,
};
use fitout_sdk::ObjectId;
use jiff::Timestamp;
use world::{Hold, Quality, TICK, World};

const SEEDS: u64 = 8;
const TICKS_OF_TROUBLE: u32 = 320;
/// Each ends with a revision that passes, so that later trouble has a history to return to.
const ROUNDS: u32 = 2;
/// Several times what an undisturbed roll-out takes.
const PATIENCE: u32 = 400;
/// What is left of 70 KiB beside the inventory of 1,000 children, whose size a test on a real hub checks.
const OWN_STATUS: usize = 10 << 10;

#[test]
fn a_thousand_clusters_keep_to_the_rules_whatever_happens() {
    let seeds = std::env::var("FITOUT_SIMULATION_SEEDS").map_or(SEEDS, |count| count.parse().unwrap());
    let mut seen = BTreeSet::new();
    for seed in 0..seeds {
        println!("seed {seed}");
        let mut run = Run::new(seed);
        if seed % 2 == 0 {
            run.until_the_end();
        }
        for _ in 0..ROUNDS {
            (0..TICKS_OF_TROUBLE / ROUNDS).for_each(|_| run.troubled_tick());
            run.until_the_end();
            run.world.edit(Quality::Good, &run.progress);
            run.auditor.start_over();
            run.until_the_end();
            assert_eq!(run.stage, Stage::Complete);
        }
        seen.extend(run.seen);
    }
    let stages =
        ["AwaitingApproval", "Soaking", "Frozen", "Unproven", "Complete", "RolledBack", "RollbackFailed", "Paused"];
    let deeds =
        ["crash", "retry", "edit in flight", "edit of an input", "earlier spec", "undo", "undo of a finished one"];
    let wanted = [&stages[..], &deeds].concat();
    assert!(wanted.iter().all(|what| seen.contains(*what)), "the runs went through only {seen:?}");
}

struct Run {
    world: World,
    auditor: Auditor,
    /// What the controller has stored.
    progress: Progress,
    /// What it has last reported.
    status: Overview,
    has_stopped_catching_up: bool,
    /// The controller is down until this tick, and has not looked since it came up.
    down_until: u32,
    has_looked: bool,
    /// It decides only when something has changed, or at the time that it asked for.
    has_news: bool,
    wake: Option<Timestamp>,
    stage: Stage,
    seen: BTreeSet<String>,
}

impl Run {
    fn new(seed: u64) -> Self {
        Self {
            world: World::new(seed),
            auditor: Auditor::default(),
            progress: Progress::default(),
            status: Overview::default(),
            has_stopped_catching_up: false,
            down_until: 0,
            has_looked: false,
            has_news: true,
            wake: None,
            stage: Stage::NoClusters,
            seen: BTreeSet::new(),
        }
    }

    fn troubled_tick(&mut self) {
        self.has_news |= self.world.mishap();
        if self.world.chance(8) {
            self.approve();
        }
        if self.world.chance(50) {
            self.crash();
        }
        self.tick(true);
        // Only what the controller gets to see is an edit.
        if self.has_looked {
            self.meddle();
        }
    }

    fn approve(&mut self) {
        self.world.approve();
        self.auditor.approve();
        self.has_news = true;
    }

    /// Chooses from the history, as a user does.
    fn undo(&mut self) {
        let (world, revision) = (&mut self.world, self.status.revision.clone().unwrap_or_default());
        let passed = self.status.history.iter().filter(|it| it.outcome == Outcome::Passed && it.revision != revision);
        let Some(to) = world.rng.choice(Vec::from_iter(passed)) else { return };
        world.plan.undo = Some(Undo { from: Some(Revision(revision)), to: Revision(to.revision.clone()) });
        // An undo comes with an incident, and so with a freeze.
        world.clusters.iter_mut().step_by(40).for_each(|cluster| cluster.hold = Hold::Frozen);
        self.seen.insert(if self.stage == Stage::Complete { "undo of a finished one" } else { "undo" }.into());
        self.has_news = true;
        self.tick(false);
    }

    fn meddle(&mut self) {
        let world = &mut self.world;
        assert_eq!(world.revision_without_input(&self.progress), world.plan.revision, "a deleted input is no change");
        let is_stopped =
            matches!(self.stage, Stage::RollingBack | Stage::RolledBack | Stage::RollbackFailed | Stage::Paused);
        let is_idle = is_stopped || self.stage == Stage::Complete;
        if world.chance(if self.stage == Stage::Complete { 15 } else { 120 }) {
            return self.undo();
        } else if is_stopped && world.chance(25) {
            world.plan.retry = Some(world.tick.to_string());
            self.seen.insert("retry".into());
        } else if world.chance(if is_idle { 10 } else { 70 }) {
            let earlier = self.status.history.iter().map(|entry| Revision(entry.revision.clone()));
            let earlier = Vec::from_iter(earlier.filter(|revision| *revision != world.plan.revision).take(3));
            match world.rng.choice(earlier).filter(|_| world.chance(3)) {
                Some(earlier) => {
                    world.set_spec(world.specs[&earlier].clone(), &self.progress);
                    self.seen.insert("earlier spec".into());
                }
                None => {
                    let quality = Quality::ALL.get(world.rng.usize(..8)).copied();
                    self.seen.insert(world.edit(quality.unwrap_or(Quality::Good), &self.progress).into());
                }
            }
            self.seen.extend((!is_idle).then(|| "edit in flight".into()));
        } else {
            return;
        }
        self.auditor.start_over();
        (self.has_news, self.stage) = (true, Stage::NoClusters);
        self.tick(false);
    }

    fn crash(&mut self) {
        self.progress = serde_json::from_str(&serde_json::to_string(&self.progress).unwrap()).unwrap();
        self.down_until = self.world.tick + self.world.rng.u32(1..20);
        (self.has_looked, self.has_news) = (false, true);
        self.seen.insert("crash".into());
    }

    /// With no more trouble, the roll-out must come to rest, with every cluster where its stage says.
    fn until_the_end(&mut self) {
        let give_up = self.world.tick + PATIENCE;
        self.has_news = self.world.heal();
        while self.has_news || self.wake.is_some() || matches!(self.stage, Stage::AwaitingApproval(_)) {
            assert!(self.world.tick < give_up, "it never ends: {:?}", self.stage);
            if matches!(self.stage, Stage::AwaitingApproval(_)) {
                self.approve();
            }
            self.tick(false);
        }
        let all_have = |revision: &Revision| self.world.clusters.iter().all(|cluster| cluster.has(revision));
        let good = self.progress.good();
        let is_picky = good.is_some_and(|good| self.world.quality(good) == Quality::Picky);
        match self.stage {
            Stage::Complete | Stage::RolledBack if self.has_stopped_catching_up => assert!(is_picky),
            Stage::Complete => assert!(all_have(&self.world.plan.revision)),
            Stage::RolledBack => assert!(good.is_some_and(all_have)),
            Stage::RollbackFailed => assert!(is_picky),
            stage => assert_eq!(stage, Stage::Paused),
        }
    }

    fn tick(&mut self, may_crash: bool) {
        self.has_news |= self.world.pass_time();
        self.auditor.watch(&self.world, self.has_looked);
        let now = Timestamp::UNIX_EPOCH + TICK * self.world.tick as i32;
        if self.world.tick >= self.down_until && (self.has_news || self.wake.is_some_and(|wake| now >= wake)) {
            self.reconcile(now, may_crash);
        }
    }

    fn reconcile(&mut self, now: Timestamp, may_crash: bool) {
        let fleet = Fleet { now, was_watched: self.has_looked, members: self.world.members() };
        let decision = decide(&self.world.plan, &fleet, &self.progress);
        let name = format!("{:?}", decision.stage).split('(').next().unwrap().to_owned();
        let id = ObjectId::new("fitout.dev/v1alpha1", "FleetRollout", "fitout-system", "app");
        let report = Report { id: &id, plan: &self.world.plan, fleet: &fleet, decision: &decision };
        self.status = report.overview();
        if self.seen.insert(name) || self.world.tick.is_multiple_of(10) {
            // Two conditions carry the message.
            let message = report.outcome().err().map(|error| error.to_string());
            let size = serde_json::json!([self.status, report.notes(), message, message]).to_string().len();
            assert!(size < OWN_STATUS, "status has {size} bytes of its own");
        }

        let moves = decision.steps.iter().enumerate().filter_map(|(at, step)| match step {
            Step::Move(revision) => Some((at, revision.clone())),
            Step::Leave | Step::Maintain(_) => None,
        });
        let mut writes: Vec<_> = moves.collect();
        let crashes = may_crash && !writes.is_empty() && self.world.chance(25);
        if crashes {
            writes.truncate(self.world.rng.usize(..writes.len()));
        }
        self.auditor.judge(&self.world, &decision);
        self.auditor.check(&self.world, decision.progress.good(), &writes);
        writes.iter().for_each(|(at, revision)| self.world.write(*at, revision));
        let mut has_news = !writes.is_empty();
        for (cluster, back) in self.world.clusters.iter_mut().zip(&decision.returns) {
            let is_written = decision.progress.good().is_some_and(|good| cluster.has(good)) && !cluster.is_suspended();
            if let Some(child) = cluster.child.as_mut().filter(|_| is_written) {
                let passes_freeze = back.as_ref().is_some_and(|back| back.passes_freeze);
                has_news |= std::mem::replace(&mut child.passes_freeze, passes_freeze) != passes_freeze;
            }
        }
        // A crash may leave the annotations of a request that has been taken.
        if !crashes {
            (self.world.plan.approvals, self.world.plan.undo) = (Vec::new(), None);
        }
        (self.progress, self.has_stopped_catching_up) = (decision.progress, decision.has_stopped_catching_up);
        (self.stage, self.wake, self.has_news, self.has_looked) = (decision.stage, decision.wake, has_news, true);
        if crashes {
            self.crash();
        }
    }
}
