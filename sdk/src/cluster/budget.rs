//! The memory that all reconciles may take together.
//!
//! A reconcile never waits for memory while it holds some. One that finds its share too small ends, and the queue
//! starts it again when there is room for what it has turned out to need.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

/// Work that needs less is not counted, and never waits for memory.
const SMALL: usize = 256 << 10;
const MEDIUM: usize = 4 << 20;

/// Medium and large work have a part of the budget each, so that a run of large sets holds up no ordinary one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Size {
    Medium,
    Large,
}

impl Size {
    pub(crate) fn of(bytes: usize) -> Option<Self> {
        match bytes {
            0..SMALL => None,
            SMALL..MEDIUM => Some(Self::Medium),
            _ => Some(Self::Large),
        }
    }
}

pub(crate) struct Budget(Mutex<[Part; 2]>);

#[derive(Default)]
struct Part {
    limit: usize,
    taken: usize,
    by_cluster: HashMap<Arc<str>, usize>,
    /// Work waits in the queue for room, and none may pass it.
    has_queue: bool,
}

/// Why work cannot start yet.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Shortage {
    /// Its cluster has half of the budget. That is all that one which hangs can keep from the others.
    OfCluster,
    OfAll,
}

impl Part {
    /// Work that is larger than the whole budget runs alone.
    fn check(&self, cluster: &str, bytes: usize) -> Result<(), Shortage> {
        if self.by_cluster.get(cluster).is_some_and(|taken| taken + bytes > self.limit / 2) {
            return Err(Shortage::OfCluster);
        }
        if self.taken > 0 && self.taken + bytes > self.limit { Err(Shortage::OfAll) } else { Ok(()) }
    }

    fn take(&mut self, cluster: &Arc<str>, bytes: usize) {
        self.taken += bytes;
        *self.by_cluster.entry(cluster.clone()).or_default() += bytes;
    }

    fn give_back(&mut self, cluster: &Arc<str>, bytes: usize) {
        self.taken -= bytes;
        if let Some(taken) = self.by_cluster.remove(cluster).filter(|taken| *taken > bytes) {
            self.by_cluster.insert(cluster.clone(), taken - bytes);
        }
    }
}

impl Budget {
    pub(crate) fn new(bytes: usize) -> Arc<Self> {
        Arc::new(Self(Mutex::new([bytes / 4, bytes / 4 * 3].map(|limit| Part { limit, ..Part::default() }))))
    }

    pub(crate) fn admit(self: &Arc<Self>, cluster: &Arc<str>, bytes: usize) -> Result<Share, Shortage> {
        if let Some(size) = Size::of(bytes) {
            let part = &mut self.0.lock()[size as usize];
            part.check(cluster, bytes)?;
            part.take(cluster, bytes);
        }
        let need = Mutex::new(Need { granted: bytes, ..Need::default() });
        Ok(Share { budget: self.clone(), cluster: cluster.clone(), need, refused: CancellationToken::new() })
    }

    pub(crate) fn set_has_queue(&self, size: Size, has_queue: bool) {
        self.0.lock()[size as usize].has_queue = has_queue;
    }

    pub(crate) fn is_unused(&self) -> bool {
        self.0.lock().iter().all(|part| part.taken == 0)
    }

    fn grow(&self, cluster: &Arc<str>, from: usize, to: usize) -> bool {
        let (before, Some(size)) = (Size::of(from), Size::of(to)) else { return true };
        let mut parts = self.0.lock();
        let part = &mut parts[size as usize];
        let fits = if before == Some(size) {
            // Starting over wastes work, so what has begun may go a quarter over.
            part.taken == from || part.taken - from + to <= part.limit + part.limit / 4
        } else {
            !part.has_queue && part.check(cluster, to).is_ok()
        };
        if fits {
            part.take(cluster, to);
            before.iter().for_each(|size| parts[*size as usize].give_back(cluster, from));
        }
        fits
    }
}

/// One reconcile's part of the budget, until it is dropped.
pub(crate) struct Share {
    budget: Arc<Budget>,
    cluster: Arc<str>,
    need: Mutex<Need>,
    refused: CancellationToken,
}

#[derive(Default)]
struct Need {
    granted: usize,
    /// By path. They are held to the end of the reconcile.
    inputs: HashMap<String, usize>,
    /// The largest estimate for the objects, from their text or from themselves.
    objects: usize,
}

impl Need {
    fn total(&self) -> usize {
        self.inputs.values().sum::<usize>() + self.objects
    }
}

impl Share {
    /// Whether there is room for an input.
    pub(crate) fn fits_input(&self, path: &str, bytes: usize) -> bool {
        self.fits(|need| _ = need.inputs.insert(path.into(), bytes))
    }

    pub(crate) fn fits_objects(&self, bytes: usize) -> bool {
        /// No estimate is of use beyond this, and none overflows a sum.
        const MOST: usize = 1 << 30;
        self.fits(|need| need.objects = need.objects.max(bytes.min(MOST)))
    }

    fn fits(&self, add: impl FnOnce(&mut Need)) -> bool {
        let need = &mut *self.need.lock();
        add(need);
        let total = need.total();
        if total > need.granted && !self.budget.grow(&self.cluster, need.granted, total) {
            self.refused.cancel();
            return false;
        }
        need.granted = need.granted.max(total);
        true
    }

    pub(crate) fn is_refused(&self) -> bool {
        self.refused.is_cancelled()
    }

    pub(crate) async fn refused(&self) {
        self.refused.cancelled().await;
    }

    /// What to admit the next reconcile of the same owner with.
    pub(crate) fn needed(&self) -> usize {
        self.need.lock().total()
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let granted = self.need.get_mut().granted;
        if let Some(size) = Size::of(granted) {
            self.budget.0.lock()[size as usize].give_back(&self.cluster, granted);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    #[test]
    fn work_past_the_budget_runs_alone_and_holds_up_no_smaller() {
        let (budget, [east, west]) = (Budget::new(128 * MIB), ["east", "west"].map(Arc::<str>::from));
        let huge = budget.admit(&east, 500 * MIB).unwrap();
        assert_eq!(budget.admit(&west, 10 * MIB).err(), Some(Shortage::OfAll));
        let medium = budget.admit(&west, MIB).unwrap();
        assert!(!medium.fits_objects(10 * MIB) && medium.is_refused());
        assert_eq!(medium.needed(), 10 * MIB);
        drop((huge, medium));
        assert!(budget.is_unused());
    }

    #[test]
    fn one_cluster_takes_half_at_most() {
        let (budget, [east, west]) = (Budget::new(128 * MIB), ["east", "west"].map(Arc::<str>::from));
        let _first = budget.admit(&east, 40 * MIB).unwrap();
        assert_eq!(budget.admit(&east, 40 * MIB).err(), Some(Shortage::OfCluster));
        assert!(budget.admit(&west, 40 * MIB).is_ok());
    }
}
