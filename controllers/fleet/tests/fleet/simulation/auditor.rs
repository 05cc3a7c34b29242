//! Checks each write against the rules, from what happened in the world and never from the decision's own records.

use std::collections::{BTreeMap, BTreeSet};

use fitout_fleet::decision::Revision;

use super::world::{CANARY, Cluster, DEADLINE_TICKS, Health, Quality, WAVES, World};

#[derive(Default)]
pub struct Auditor {
    /// By cluster, when its child was changed, for as long as that change has neither ended nor timed out.
    in_flight: BTreeMap<usize, u32>,
    /// The size of each wave at its largest, since a change begun then may still be going on.
    largest: [usize; WAVES.len()],
    attempt: Attempt,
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
    is_condemned: bool,
}

impl Auditor {
    /// The user has edited the revision, or asked for a bad one to be tried again.
    pub fn start_over(&mut self) {
        self.attempt = Attempt::default();
    }

    /// The roll-out has said that the revision is bad.
    pub fn condemn(&mut self) {
        self.attempt.is_condemned = true;
    }

    /// Once every tick.
    pub fn watch(&mut self, world: &World, is_observed: bool) {
        let (attempt, revision) = (&mut self.attempt, &world.plan.revision);
        let (mut sizes, mut is_calm) = ([0; WAVES.len()], [true; WAVES.len()]);
        let mut in_flight = BTreeMap::new();
        for cluster @ Cluster { id, wave, .. } in &world.clusters {
            sizes[*wave] += 1;
            let health = cluster.child.as_ref().map(|child| child.health);
            let is_excused = !cluster.is_reachable || cluster.is_suspended();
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
            is_calm[*wave] &= health == Some(Health::Ready) || is_excused || attempt.suspects.contains(id);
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
            self.attempt.written.contains(&cluster.id)
                && cluster.has(&world.plan.revision)
                && cluster.child.as_ref().is_some_and(|child| child.health == Health::Stalled && !child.is_suspended)
        };
        let stalled = world.clusters.iter().filter(is_stalled).count();
        let mut begun = BTreeSet::new();
        for (at, revision) in writes {
            let cluster = &world.clusters[*at];
            assert!(!cluster.is_suspended(), "a suspended child was written");
            if Some(revision) != good {
                assert!(stalled <= world.plan.max_failures, "{revision} was spread after {stalled} failures");
                self.check_spread(world, cluster, revision);
            }
            if cluster.is_reachable && self.in_flight.insert(cluster.id, world.tick).is_none() {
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
        let (attempt, wave) = (&mut self.attempt, &world.plan.waves[cluster.wave]);
        assert_eq!(*revision, world.plan.revision, "a revision that nobody asks for was written");
        assert!(!attempt.is_condemned, "{revision} was spread although it is known to be bad");
        assert!(cluster.is_reachable, "{revision} was sent to a cluster that is down");
        assert!(wave.may_begin, "{} began without approval", wave.name);
        assert!(attempt.has_soaked[..cluster.wave].iter().all(|has| *has), "{} began early", wave.name);
        let may_pass = matches!(Quality::of(revision), Quality::Good | Quality::Picky);
        assert!(may_pass || cluster.wave == CANARY, "{revision}, which fails everywhere, got past the canary");
        attempt.written.insert(cluster.id);
    }
}
