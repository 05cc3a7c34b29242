//! Checks each write against the rules, from what happened in the world and never from the decision's own records.

use std::collections::{BTreeMap, BTreeSet};

use fitout_fleet::decision::{Decision, Revision, Stage};

use super::world::{CANARY, Cluster, DEADLINE_TICKS, Health, Hold, Quality, WAVES, World};

#[derive(Default)]
pub struct Auditor {
    /// By cluster, when its child was changed, for as long as that change has neither ended nor timed out.
    in_flight: BTreeMap<usize, u32>,
    /// The size of each wave at its largest, since a change begun then may still be going on.
    largest: [usize; WAVES.len()],
    attempt: Attempt,
    good: Option<Revision>,
    /// The revisions that count as passed, each with the good one before it.
    passed: BTreeMap<Revision, Option<Revision>>,
    /// The revision that the spec had at the last decision.
    last_spec: Option<Revision>,
    /// Whether the user has asked for an undo since a revision last passed.
    may_pass_freeze: bool,
}

#[derive(Default)]
struct Attempt {
    written: BTreeSet<usize>,
    was_ready: BTreeSet<usize>,
    /// Since when each cluster has been unready at the revision.
    unready: BTreeMap<usize, u32>,
    /// The clusters that the roll-out may have written off.
    suspects: BTreeSet<usize>,
    /// For how many observed ticks each wave has been ready, and whether that has ever covered its soak.
    calm: [Option<u32>; WAVES.len()],
    has_soaked: [bool; WAVES.len()],
    /// Whether any cluster of each wave has had the revision.
    was_updated: [bool; WAVES.len()],
    is_approved: bool,
    is_condemned: bool,
    has_passed: bool,
    /// The clusters that were taken off the revision, and those that got it late. Each until it is ready.
    returning: BTreeSet<usize>,
    catching_up: BTreeSet<usize>,
}

impl Auditor {
    /// The user has edited the revision, or asked for a bad one to be tried again.
    pub fn start_over(&mut self) {
        self.attempt = Attempt::default();
    }

    pub fn approve(&mut self) {
        self.attempt.is_approved = true;
    }

    /// Checks what a decision says: which revision is the good one, and whether a rollback is over.
    pub fn judge(&mut self, world: &World, decision: &Decision) {
        let (revision, good) = (&world.plan.revision, decision.progress.good());
        let was_finished = self.last_spec.replace(revision.clone()) == self.good;
        let previous = self.good.as_ref().and_then(|former| self.passed.get(former)?.clone());
        let is_revert = was_finished && previous.as_ref() == Some(revision) && self.passed.contains_key(revision);
        if let Some(undo) = &world.plan.undo {
            assert_eq!(good, Some(&undo.to), "an undo was not followed");
            self.may_pass_freeze = true;
        }
        if let Some(good) = good.filter(|good| self.good.as_ref() != Some(good)) {
            let former = self.good.replace(good.clone());
            if world.plan.undo.is_some() || is_revert {
                assert!(self.passed.contains_key(good), "{good} was returned to, and does not count as passed");
                self.passed.retain(|passed, _| Some(passed) != former.as_ref());
            } else {
                assert!(good == revision && self.attempt.is_approved, "{good} passed without approval");
                self.check_waves_before(WAVES.len());
                self.passed.insert(good.clone(), former);
                (self.attempt.has_passed, self.may_pass_freeze) = (true, false);
            }
        }
        let is_stopped =
            matches!(decision.stage, Stage::RollingBack | Stage::RolledBack | Stage::RollbackFailed | Stage::Paused);
        assert!(is_stopped || !self.attempt.is_condemned, "{revision} was taken up again unasked");
        if is_stopped {
            (self.attempt.is_condemned, self.attempt.has_passed) = (true, false);
            self.passed.remove(revision);
        }
        if decision.stage == Stage::RolledBack {
            assert!(!world.clusters.iter().any(|cluster| cluster.has(revision)), "RolledBack, and {revision} runs");
            assert!(self.attempt.returning.is_empty(), "RolledBack, and {:?} are not ready", self.attempt.returning);
        }
        let passes_freeze = decision.returns.iter().flatten().any(|back| back.passes_freeze);
        assert!(!passes_freeze || self.may_pass_freeze, "a freeze was passed, and nobody asked for an undo");
    }

    /// Once every tick.
    pub fn watch(&mut self, world: &World, is_observed: bool) {
        let (attempt, revision) = (&mut self.attempt, &world.plan.revision);
        let (mut sizes, mut is_calm) = ([0; WAVES.len()], [true; WAVES.len()]);
        let mut in_flight = BTreeMap::new();
        let unready = world.clusters.iter().filter(|it| it.child.as_ref().is_some_and(|it| it.health != Health::Ready));
        let unready: BTreeMap<_, _> = unready.map(|cluster| (cluster.id, cluster.is_suspended())).collect();
        attempt.returning.retain(|id| unready.contains_key(id));
        attempt.catching_up.retain(|id| unready.get(id) == Some(&false));
        for cluster @ Cluster { id, wave, .. } in &world.clusters {
            sizes[*wave] += 1;
            let health = cluster.child.as_ref().map(|child| child.health);
            let is_excused = cluster.is_away() || cluster.is_suspended();
            let began = self.in_flight.get(id).filter(|began| world.tick < **began + DEADLINE_TICKS);
            in_flight
                .extend(began.filter(|_| health == Some(Health::Unready) && !is_excused).map(|began| (*id, *began)));

            let health = health.filter(|_| cluster.has(revision));
            if health == Some(Health::Ready) {
                attempt.was_ready.insert(*id);
                attempt.unready.remove(id);
            } else if health.is_some() {
                let is_overdue = world.tick >= *attempt.unready.entry(*id).or_insert(world.tick) + DEADLINE_TICKS;
                if is_overdue || health == Some(Health::Stalled) || attempt.was_ready.contains(id) {
                    attempt.suspects.insert(*id);
                }
            }
            let is_awaited = cluster.hold == Hold::Frozen && !cluster.is_suspended();
            is_calm[*wave] &=
                health == Some(Health::Ready) || (is_excused && !is_awaited) || attempt.suspects.contains(id);
            attempt.was_updated[*wave] |= health.is_some();
        }
        self.in_flight = in_flight;
        for (wave, (_, _, soak, ..)) in WAVES.into_iter().enumerate() {
            self.largest[wave] = self.largest[wave].max(sizes[wave]);
            let ticks = attempt.calm[wave].map_or(0, |ticks| ticks + u32::from(is_observed));
            attempt.calm[wave] = is_calm[wave].then_some(ticks);
            attempt.has_soaked[wave] |= is_calm[wave] && ticks >= soak;
        }
    }

    /// Before the children at these positions are written.
    pub fn check(&mut self, world: &World, good: Option<&Revision>, writes: &[(usize, Revision)]) {
        let is_stalled = |cluster: &&Cluster| {
            self.attempt.written.contains(&cluster.id) && cluster.has(&world.plan.revision) && cluster.is_stalled()
        };
        let is_late_failure =
            |cluster: &&Cluster| self.attempt.catching_up.contains(&cluster.id) && cluster.is_stalled();
        let late_failures = world.clusters.iter().filter(is_late_failure).count();
        let stalled = world.clusters.iter().filter(is_stalled).count();
        let mut begun = BTreeSet::new();
        for (at, revision) in writes {
            let cluster = &world.clusters[*at];
            assert!(!cluster.is_suspended(), "a suspended child was written");
            if Some(revision) != good {
                assert!(stalled <= world.plan.max_failures, "{revision} was spread after {stalled} failures");
                self.check_spread(world, cluster, revision);
            } else if cluster.has(&world.plan.revision) {
                self.attempt.returning.insert(cluster.id);
            } else if self.attempt.has_passed && cluster.child.is_some() && !cluster.is_away() {
                assert!(late_failures <= world.plan.max_failures, "catching up went on after {late_failures} failures");
                self.attempt.catching_up.insert(cluster.id);
            }
            if !cluster.is_away() && self.in_flight.insert(cluster.id, world.tick).is_none() {
                begun.insert(cluster.wave);
            }
        }
        for wave in begun {
            let (name, _, _, limit, _) = WAVES[wave];
            let own = world.clusters.iter().filter(|cluster| cluster.wave == wave);
            let count = own.filter(|cluster| self.in_flight.contains_key(&cluster.id)).count();
            assert!(count <= limit.of(self.largest[wave]), "maxParallel was passed: {count} are changing in {name}");
        }
    }

    fn check_spread(&mut self, world: &World, cluster: &Cluster, revision: &Revision) {
        self.check_waves_before(cluster.wave);
        let (attempt, wave) = (&mut self.attempt, &world.plan.waves[cluster.wave]);
        assert_eq!(*revision, world.plan.revision, "a revision that nobody asks for was written");
        assert!(!attempt.is_condemned, "{revision} was spread although it is known to be bad");
        assert!(!cluster.is_away(), "{revision} was sent to a cluster that is down, frozen or suspended");
        assert!(!wave.needs_approval || attempt.is_approved, "{} began without approval", wave.name);
        let may_pass = matches!(world.quality(revision), Quality::Good | Quality::Picky);
        assert!(may_pass || cluster.wave == CANARY, "{revision}, which fails everywhere, got past the canary");
        attempt.written.insert(cluster.id);
    }

    fn check_waves_before(&self, end: usize) {
        for (wave, (name, ..)) in WAVES.iter().enumerate().take(end) {
            assert!(self.attempt.has_soaked[wave], "{name} passed early");
            assert!(self.attempt.was_updated[wave], "{name} passed, and nothing in it was updated");
        }
    }
}
