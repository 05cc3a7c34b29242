//! A thousand clusters, their children, and all that can happen to them.

use std::collections::BTreeMap;

use fastrand::Rng;
use fitout_fleet::{
    OnFailure, Parallelism,
    catalog::{Catalog, Pins},
    decision::{Child, ChildState, Member, Progress, Revision, RolloutPlan, Wave},
};
use jiff::SignedDuration;

/// Time goes in steps of this length.
pub const TICK: SignedDuration = SignedDuration::from_secs(30);
pub const DEADLINE_TICKS: u32 = 8;
pub const CANARY: usize = 0;
/// Name, clusters at the start, ticks of soak, parallelism, and whether it needs approval.
pub const WAVES: [(&str, usize, u32, Parallelism, bool); 4] = [
    ("canary", 10, 8, Parallelism::Percent(25), false),
    ("europe", 290, 4, Parallelism::Percent(25), true),
    ("asia", 200, 2, Parallelism::Clusters(60), false),
    ("rest", 500, 0, Parallelism::Percent(20), false),
];

/// What a revision does to a cluster.
#[derive(Clone, Copy, PartialEq)]
pub enum Quality {
    Good,
    Stalls,
    Hangs,
    /// Ready at first, but not for as long as the canary soaks.
    Lapses,
    /// Stalls on a few clusters of the later waves.
    Picky,
}

impl Quality {
    pub const ALL: [Self; 5] = [Self::Good, Self::Stalls, Self::Hangs, Self::Lapses, Self::Picky];
}

/// What the user has on the hub: a template, and the content of the Secret that it names.
#[derive(Clone, PartialEq)]
pub struct Spec {
    pub template: String,
    pub input: String,
    pub quality: Quality,
}

/// What a `TargetCluster` forbids.
#[derive(Clone, Copy, PartialEq)]
pub enum Hold {
    None,
    Frozen,
    Suspended,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Health {
    Ready,
    Unready,
    Stalled,
}

pub struct Cluster {
    pub id: usize,
    pub wave: usize,
    pub is_reachable: bool,
    pub hold: Hold,
    pub child: Option<Workload>,
}

pub struct Workload {
    pub revision: Revision,
    pub is_suspended: bool,
    pub passes_freeze: bool,
    pub health: Health,
    /// The tick of the last change of health.
    pub since: u32,
    /// The tick from which it shows what its revision does.
    due: u32,
}

pub struct World {
    pub rng: Rng,
    pub tick: u32,
    pub plan: RolloutPlan,
    pub clusters: Vec<Cluster>,
    pub specs: BTreeMap<Revision, Spec>,
    catalog: Catalog,
    next_id: usize,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let waves = WAVES.map(|(name, _, soak, max_parallel, asks)| Wave {
            name: name.into(),
            soak: TICK * soak as i32,
            max_parallel,
            needs_approval: asks,
        });
        let plan = RolloutPlan {
            revision: Revision::default(),
            fingerprint: String::new(),
            retry: None,
            approvals: Vec::new(),
            undo: None,
            waves: waves.into(),
            deadline: TICK * DEADLINE_TICKS as i32,
            max_failures: [0, 2, 5][seed as usize % 3],
            on_failure: if seed % 4 == 3 { OnFailure::Pause } else { OnFailure::Rollback },
        };
        let mut places: Vec<_> = (0..WAVES.len()).flat_map(|wave| vec![wave; WAVES[wave].1]).collect();
        rng.shuffle(&mut places);
        let (clusters, specs, catalog) = Default::default();
        let mut world = Self { rng, tick: 0, plan, clusters, specs, catalog, next_id: 0 };
        world.set_spec(
            Spec { template: "first".into(), input: "first".into(), quality: Quality::Good },
            &Progress::default(),
        );
        places.into_iter().for_each(|wave| world.join(wave));
        world
    }

    pub fn chance(&mut self, one_in: u32) -> bool {
        self.rng.u32(..one_in) == 0
    }

    pub fn quality(&self, revision: &Revision) -> Quality {
        self.specs[revision].quality
    }

    /// Finds the revision as the controller does.
    pub fn set_spec(&mut self, spec: Spec, progress: &Progress) {
        self.catalog.retain(&self.plan.revision, progress);
        let pins = Pins { inputs: [("Secret manifests".into(), spec.input.clone())].into(), ..Pins::default() };
        self.plan.revision = self.catalog.identify(&spec.template, pins, progress);
        self.plan.approvals.clear();
        let known = self.specs.entry(self.plan.revision.clone()).or_insert_with(|| spec.clone());
        assert!(*known == spec, "two specs have the revision {}", self.plan.revision);
    }

    /// Changes the template or its input, and returns which.
    pub fn edit(&mut self, quality: Quality, progress: &Progress) -> &'static str {
        let mut spec = Spec { quality, ..self.specs[&self.plan.revision].clone() };
        let (part, what) = match self.rng.bool() {
            true => (&mut spec.template, "edit of the template"),
            false => (&mut spec.input, "edit of an input"),
        };
        *part = format!("edit {}", self.specs.len());
        self.set_spec(spec, progress);
        what
    }

    /// The revision that the spec is while its input is deleted.
    pub fn revision_without_input(&mut self, progress: &Progress) -> Revision {
        self.catalog.identify(&self.specs[&self.plan.revision].template, Pins::default(), progress)
    }

    pub fn approve(&mut self) {
        let asking = self.plan.waves.iter().filter(|wave| wave.needs_approval);
        self.plan.approvals = asking.map(|wave| wave.name.clone()).collect();
    }

    fn join(&mut self, wave: usize) {
        self.clusters.push(Cluster { id: self.next_id, wave, is_reachable: true, hold: Hold::None, child: None });
        self.next_id += 1;
    }

    /// Perhaps has one thing happen to one cluster, and returns whether it did.
    pub fn mishap(&mut self) -> bool {
        let (at, tick) = (self.rng.usize(..self.clusters.len()), self.tick);
        // Left to chance, hardly anything would ever happen in the canary wave.
        let wave = self.rng.usize(..WAVES.len());
        let cluster = &mut self.clusters[at];
        match (self.rng.u32(..120), &mut cluster.child) {
            (0..8, _) => self.join(wave),
            (8..16, _) => drop(self.clusters.remove(at)),
            (16..24, _) => cluster.is_reachable = false,
            (24..28, Some(child)) => child.is_suspended = true,
            (28..32, child @ Some(_)) => *child = None,
            (32, Some(child)) => (child.health, child.since, child.due) = (Health::Unready, tick, tick + 3),
            (33..38, _) => return self.heal(),
            (38..40, _) => cluster.hold = Hold::Frozen,
            (40..43, _) => cluster.hold = Hold::Suspended,
            (43, _) => {
                let children = self.clusters.iter_mut().filter(|it| it.wave == wave).flat_map(|it| &mut it.child);
                children.for_each(|child| child.is_suspended = true);
            }
            _ => return false,
        }
        true
    }

    /// Brings every cluster back and resumes every child.
    pub fn heal(&mut self) -> bool {
        for cluster in &mut self.clusters {
            (cluster.is_reachable, cluster.hold) = (true, Hold::None);
            cluster.child.iter_mut().for_each(|child| child.is_suspended = false);
        }
        true
    }

    pub fn write(&mut self, at: usize, revision: &Revision) {
        let due = self.tick + self.rng.u32(1..=3);
        let child = Workload {
            revision: revision.clone(),
            is_suspended: false,
            passes_freeze: false,
            health: Health::Unready,
            since: self.tick,
            due,
        };
        self.clusters[at].child = Some(child);
    }

    /// Lets a tick pass, and returns whether any child's conditions changed.
    pub fn pass_time(&mut self) -> bool {
        self.tick += 1;
        let mut has_changed = false;
        for cluster in &mut self.clusters {
            let is_held = cluster.is_held();
            let Cluster { id, wave, is_reachable, child, .. } = cluster;
            let Some(child) = child.as_mut().filter(|child| !child.is_suspended) else { continue };
            if is_held && self.tick <= child.due {
                child.due = self.tick + 1;
            }
            let health = match self.specs[&child.revision].quality {
                _ if !*is_reachable || self.tick < child.due => Health::Unready,
                Quality::Stalls => Health::Stalled,
                Quality::Picky if *wave != CANARY && *id % 50 == 0 => Health::Stalled,
                Quality::Hangs => Health::Unready,
                Quality::Lapses if self.tick > child.due + 4 => Health::Unready,
                _ => Health::Ready,
            };
            if health != child.health {
                (child.health, child.since, has_changed) = (health, self.tick, true);
            }
        }
        has_changed
    }

    pub fn members(&self) -> Vec<Member> {
        let message = || "a message as long as the survey lets one be. ".repeat(9);
        let child = |child: &Workload, is_held: bool| Child {
            revision: child.revision.clone(),
            is_outdated: false,
            state: match child.health {
                _ if child.is_suspended => ChildState::Suspended,
                Health::Ready => ChildState::Ready(child.since.to_string()),
                _ if is_held => ChildState::Held,
                Health::Unready => ChildState::Unready(message()),
                Health::Stalled => ChildState::Stalled(message()),
            },
        };
        let member = |cluster: &Cluster| Member {
            name: format!("{}.production.example.com", cluster.id),
            wave: cluster.wave,
            is_reachable: cluster.is_reachable && cluster.hold != Hold::Suspended,
            is_frozen: cluster.hold == Hold::Frozen,
            fault: None,
            fits_good: true,
            child: cluster.child.as_ref().map(|it| child(it, cluster.is_held())),
        };
        self.clusters.iter().map(member).collect()
    }
}

impl Cluster {
    pub fn has(&self, revision: &Revision) -> bool {
        self.child.as_ref().is_some_and(|child| child.revision == *revision)
    }

    /// Whether a change of its child has to wait.
    pub fn is_held(&self) -> bool {
        let passes_freeze = self.child.as_ref().is_some_and(|child| child.passes_freeze);
        self.hold == Hold::Suspended || (self.hold == Hold::Frozen && !passes_freeze)
    }

    /// Whether it is down, frozen or suspended.
    pub fn is_away(&self) -> bool {
        !self.is_reachable || self.hold != Hold::None
    }

    pub fn is_stalled(&self) -> bool {
        self.child.as_ref().is_some_and(|child| child.health == Health::Stalled && !child.is_suspended)
            && !self.is_away()
    }

    pub fn is_suspended(&self) -> bool {
        self.child.as_ref().is_some_and(|child| child.is_suspended)
    }
}
