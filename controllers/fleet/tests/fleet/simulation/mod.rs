//! The decision, run against a seeded world. `FITOUT_SIMULATION_SEEDS=200` runs more of them.

mod auditor;
mod world;

use std::collections::BTreeSet;

use auditor::Auditor;
use fitout_fleet::{
    decision::{Fleet, Progress, Revision, Stage, Step, decide},
    report::Report,
};
use fitout_sdk::ObjectId;
use jiff::Timestamp;
use world::{Quality, TICK, World};

const SEEDS: u64 = 8;
const TICKS_OF_TROUBLE: u32 = 320;
/// Several times what an undisturbed roll-out takes.
const PATIENCE: u32 = 400;
/// What is left of 64 KiB beside the inventory of 1,000 children, whose size a test on a real hub checks.
const OWN_STATUS: usize = 5 << 10;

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
        (0..TICKS_OF_TROUBLE).for_each(|_| run.troubled_tick());
        run.until_the_end();
        run.world.edit(Quality::Good);
        run.auditor.start_over();
        run.until_the_end();
        assert_eq!(run.stage, Stage::Complete);
        seen.extend(run.seen);
    }
    let wanted =
        ["AwaitingApproval", "Soaking", "Complete", "RolledBack", "Paused", "crash", "retry", "edit in flight"];
    assert!(wanted.iter().all(|what| seen.contains(*what)), "the runs went through only {seen:?}");
}

struct Run {
    world: World,
    auditor: Auditor,
    /// What the controller has stored.
    progress: Progress,
    good: Option<Revision>,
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
            good: None,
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
            self.has_news |= self.world.approve();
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

    fn meddle(&mut self) {
        let world = &mut self.world;
        let is_stopped = matches!(self.stage, Stage::RollingBack | Stage::RolledBack | Stage::Paused);
        let is_idle = is_stopped || self.stage == Stage::Complete;
        if is_stopped && world.chance(25) {
            world.plan.retry = Some(world.tick.to_string());
            self.seen.insert("retry".into());
        } else if world.chance(if is_idle { 10 } else { 70 }) {
            match self.good.clone().filter(|good| *good != world.plan.revision && world.chance(8)) {
                Some(good) => world.set_revision(good),
                None => {
                    let quality = Quality::ALL.get(world.rng.usize(..8)).copied();
                    world.edit(quality.unwrap_or(Quality::Good));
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
            self.has_news |= matches!(self.stage, Stage::AwaitingApproval(_)) && self.world.approve();
            self.tick(false);
        }
        let all_have = |revision: &Revision| self.world.clusters.iter().all(|cluster| cluster.has(revision));
        match self.stage {
            Stage::Complete => assert!(all_have(&self.world.plan.revision)),
            Stage::RolledBack => assert!(self.good.as_ref().is_some_and(all_have)),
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
        let fleet = Fleet { now, was_watched: self.has_looked, good: self.good.clone(), members: self.world.members() };
        let decision = decide(&self.world.plan, &fleet, &self.progress);
        let name = format!("{:?}", decision.stage).split('(').next().unwrap().to_owned();
        if self.seen.insert(name) || self.world.tick.is_multiple_of(10) {
            let id = ObjectId::new("fitout.dev/v1alpha1", "FleetRollout", "fitout-system", "app");
            let report = Report { id: &id, plan: &self.world.plan, fleet: &fleet, decision: &decision };
            // Two conditions carry the message.
            let message = report.outcome().err().map(|error| error.to_string());
            let size = serde_json::json!([report.overview(), report.notes(), message, message]).to_string().len();
            assert!(size < OWN_STATUS, "status has {size} bytes of its own");
        }

        if decision.good != self.good && may_crash && self.world.chance(2) {
            // Between storing the one and the other.
            self.good = decision.good;
            return self.crash();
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
        if matches!(decision.stage, Stage::RollingBack | Stage::RolledBack | Stage::Paused) {
            self.auditor.condemn();
        }
        self.auditor.check(&self.world, decision.good.as_ref(), &writes);
        writes.iter().for_each(|(at, revision)| self.world.write(*at, revision));
        (self.progress, self.good) = (decision.progress, decision.good);
        (self.stage, self.wake, self.has_news, self.has_looked) =
            (decision.stage, decision.wake, !writes.is_empty(), true);
        if crashes {
            self.crash();
        }
    }
}
