//! When each owner is to be reconciled: one reconcile at a time each, however often it is asked for.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};

use super::due::{Due, Priority, Ticket};
use crate::{
    cluster::budget::{Share, Size},
    model::error::Result,
    reconcile::{
        environment::Trigger,
        owners::{Lane, OwnerKey},
        pass::{Cost, Next},
    },
    telemetry::metrics::Workload,
};

/// Connecting to hundreds of clusters in one instant would be the peak of memory. So the backlog opens a lane only while
/// few are at work, or else after a pause, which is all that a hanging cluster can cost the next.
const FEW_LANES: usize = 32;
const BETWEEN_LANES: Duration = Duration::from_millis(100);

pub(crate) struct Queue {
    state: Mutex<State>,
    changed: Notify,
}

struct State {
    slots: HashMap<OwnerKey, Slot>,
    timers: BTreeSet<(Instant, OwnerKey)>,
    due: Due,
    /// What the last reconcile of an owner took, where that was out of the ordinary.
    costs: HashMap<OwnerKey, Cost>,
    /// Objects that were listed, and have not been seen to change.
    backlog: BTreeMap<Lane, Vec<OwnerKey>>,
    next_from_backlog: Option<Instant>,
}

/// An object that is waiting for its time, due, or running.
struct Slot {
    lane: Lane,
    phase: SlotPhase,
    /// False if it waits only for a timer, such as a renewal.
    has_work: bool,
    /// Whether its next reconcile is a repair.
    is_repair: bool,
}

enum SlotPhase {
    Timed(Instant),
    Due,
    Running { priority: Priority, again: Option<Instant> },
}

impl Queue {
    pub(crate) fn new(per_lane: usize, memory: usize) -> Self {
        let (slots, timers, costs, backlog) = Default::default();
        let state = State { slots, timers, due: Due::new(per_lane, memory), costs, backlog, next_from_backlog: None };
        Self { state: Mutex::new(state), changed: Notify::new() }
    }

    /// Has the object reconciled after `delay`, unless that is to happen sooner anyway.
    pub(crate) fn push(&self, key: &OwnerKey, lane: &Lane, delay: Duration, trigger: Trigger) {
        let Some(time) = Instant::now().checked_add(delay) else { return };
        let state = &mut *self.state.lock();
        state.schedule(key, lane, time);
        if let Some(slot) = state.slots.get_mut(key).filter(|slot| trigger == Trigger::AppliedObject && !slot.is_repair)
        {
            slot.is_repair = true;
            if matches!(slot.phase, SlotPhase::Due) {
                state.due.promote(key, &slot.lane, time);
            }
        }
        self.changed.notify_one();
    }

    /// Has the object reconciled once it is its lane's turn. A `push` does not wait for that.
    pub(crate) fn push_backlog(&self, key: OwnerKey, lane: Lane) {
        self.state.lock().backlog.entry(lane).or_default().push(key);
        self.changed.notify_one();
    }

    pub(crate) async fn next(&self) -> (OwnerKey, Share) {
        loop {
            let next_timer = match self.state.lock().start(Instant::now()) {
                Ok(started) => return started,
                Err(next_timer) => next_timer,
            };
            match next_timer {
                Some(time) => drop(tokio::time::timeout_at(time, self.changed.notified()).await),
                None => self.changed.notified().await,
            }
        }
    }

    /// Ends a reconcile, whose share of memory has been dropped.
    pub(crate) fn done(&self, key: &OwnerKey, Next { retry, timer, rest, cost }: Next) {
        let (mut state, now) = (self.state.lock(), Instant::now());
        let Some(Slot { lane, phase: SlotPhase::Running { priority, again }, is_repair, .. }) = state.slots.remove(key)
        else {
            return;
        };
        state.due.running.end(&lane, priority);
        if cost.was_stuck || Size::of(cost.bytes).is_some() {
            state.costs.insert(key.clone(), cost);
        } else {
            state.costs.remove(key);
        }
        let delay = retry.into_iter().chain(timer).min();
        if let Some(time) = again.into_iter().chain(delay.and_then(|delay| now.checked_add(delay))).min() {
            state.schedule(key, &lane, time.max(now + rest));
            state.slots.entry(key.clone()).and_modify(|slot| {
                slot.has_work = again.is_some() || retry.is_some();
                slot.is_repair = is_repair || (cost.was_refused && priority == Priority::Repair);
            });
        }
        self.changed.notify_one();
    }

    /// For an owner that is gone. Work that is waiting stays, since it may be that of a new one with the same name.
    pub(crate) fn forget(&self, key: &OwnerKey) {
        let mut state = self.state.lock();
        state.costs.remove(key);
        if let Some(&Slot { phase: SlotPhase::Timed(time), has_work: false, .. }) = state.slots.get(key) {
            state.slots.remove(key);
            state.timers.remove(&(time, key.clone()));
        }
    }

    /// Whether any reconcile that counts against the budget runs, or waits for it.
    pub(crate) fn has_sized_work(&self) -> bool {
        self.state.lock().due.has_sized_work()
    }

    pub(crate) fn workload(&self) -> Workload {
        let state = self.state.lock();
        let is_scheduled = |slot: &&Slot| slot.has_work && matches!(slot.phase, SlotPhase::Timed(_));
        Workload {
            due: state.due.count() + state.backlog.values().map(Vec::len).sum::<usize>(),
            running: state.due.running.total(),
            scheduled: state.slots.values().filter(is_scheduled).count(),
        }
    }
}

impl State {
    fn schedule(&mut self, key: &OwnerKey, lane: &Lane, time: Instant) {
        self.slots.entry(key.clone()).and_modify(|slot| slot.has_work = true);
        match self.slots.get_mut(key).map(|slot| &mut slot.phase) {
            Some(SlotPhase::Due) => return,
            Some(SlotPhase::Running { again, .. }) => {
                return *again = Some(again.map_or(time, |earlier| earlier.min(time)));
            }
            Some(SlotPhase::Timed(earlier)) if *earlier <= time => return,
            Some(SlotPhase::Timed(later)) => drop(self.timers.remove(&(*later, key.clone()))),
            None => {}
        }
        let is_repair = self.slots.get(key).is_some_and(|slot| slot.is_repair);
        let slot = Slot { lane: lane.clone(), phase: SlotPhase::Timed(time), has_work: true, is_repair };
        self.slots.insert(key.clone(), slot);
        self.timers.insert((time, key.clone()));
    }

    fn open_a_lane(&mut self, now: Instant) {
        let is_time = self.due.running.lanes() < FEW_LANES || self.next_from_backlog.is_none_or(|time| time <= now);
        if is_time && let Some((lane, keys)) = self.backlog.pop_first() {
            keys.iter().for_each(|key| self.schedule(key, &lane, now));
            self.next_from_backlog = Some(now + BETWEEN_LANES);
        }
    }

    /// The next object that may run, or else the time of the next timer.
    fn start(&mut self, now: Instant) -> Result<(OwnerKey, Share), Option<Instant>> {
        self.open_a_lane(now);
        while self.timers.first().is_some_and(|(time, _)| *time <= now)
            && let Some((since, key)) = self.timers.pop_first()
            && let Some(slot) = self.slots.get_mut(&key)
        {
            slot.phase = SlotPhase::Due;
            let Cost { bytes, was_stuck, .. } = self.costs.get(&key).copied().unwrap_or_default();
            let priority = match (was_stuck, slot.is_repair) {
                (true, _) => Priority::Stuck,
                (false, true) => Priority::Repair,
                (false, false) => Priority::Normal,
            };
            self.due.add(Ticket { key, lane: slot.lane.clone(), priority, bytes, since });
        }
        let Some((Ticket { key, lane, priority, .. }, share)) = self.due.start(now) else {
            let next_lane = self.next_from_backlog.filter(|_| !self.backlog.is_empty());
            let next_timer = self.timers.first().map(|(time, _)| *time);
            return Err([next_timer, next_lane, self.due.next_spare(now)].into_iter().flatten().min());
        };
        let phase = SlotPhase::Running { priority, again: None };
        self.slots.insert(key.clone(), Slot { lane, phase, has_work: true, is_repair: false });
        Ok((key, share))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::due::{LANES_AT_FULL_SPEED, REPAIR_WAITS};

    const MEMORY: usize = 128 << 20;

    fn key(name: impl ToString) -> OwnerKey {
        OwnerKey { kind: 0, namespace: "n".into(), name: name.to_string().into() }
    }

    fn push(queue: &Queue, name: impl ToString, lane: impl ToString) {
        queue.push(&key(name), &lane.to_string().into(), Duration::ZERO, Trigger::Input);
    }

    fn start_at(queue: &Queue, time: Instant) -> (Vec<OwnerKey>, Vec<Share>) {
        std::iter::from_fn(|| queue.state.lock().start(time).ok()).unzip()
    }

    fn start_all(queue: &Queue) -> Vec<OwnerKey> {
        start_at(queue, Instant::now()).0
    }

    fn retry_with(cost: Cost) -> Next {
        Next { retry: Some(Duration::ZERO), cost, ..Next::default() }
    }

    #[test]
    fn full_lanes_do_not_shut_out_an_idle_one() {
        let queue = Queue::new(2, MEMORY);
        (0..60).for_each(|n| push(&queue, n, n % 6));
        assert_eq!(start_all(&queue).len(), 2 * LANES_AT_FULL_SPEED);
        push(&queue, "healthy", "healthy");
        assert_eq!(start_all(&queue), [key("healthy")]);
    }

    #[test]
    fn the_backlog_opens_lanes_as_others_end_or_time_passes_and_holds_up_no_change() {
        let (queue, now) = (Queue::new(2, MEMORY), Instant::now());
        (0..100).for_each(|n| queue.push_backlog(key(n), format!("{n:03}").into()));
        let start_at = |time| start_at(&queue, time).0;
        assert_eq!(start_at(now).len(), FEW_LANES);
        queue.done(&key(0), Next::default());
        assert_eq!(start_at(now), [key(FEW_LANES)]);
        queue.state.lock().schedule(&key(99), &"099".into(), now);
        assert_eq!(start_at(now), [key(99)]);
        assert_eq!(start_at(now + BETWEEN_LANES), [key(FEW_LANES + 1)]);
    }

    #[test]
    fn changes_during_a_reconcile_fold_into_one_more() {
        let queue = Queue::new(2, MEMORY);
        push(&queue, "a", "");
        assert_eq!(start_all(&queue), [key("a")]);
        (0..3).for_each(|_| push(&queue, "a", ""));
        assert_eq!(start_all(&queue), []);
        queue.done(&key("a"), Next { timer: Some(Duration::from_secs(3_600)), ..Next::default() });
        assert_eq!(start_all(&queue), [key("a")]);
        queue.done(&key("a"), Next::default());
        assert_eq!(start_all(&queue), []);
    }

    #[test]
    fn a_repair_gets_a_spare_worker_even_if_it_was_waiting_already() {
        let queue = Queue::new(2, MEMORY);
        (0..9).for_each(|n| push(&queue, n, ""));
        assert_eq!(start_all(&queue), [key(0), key(1)]);
        queue.push(&key(8), &"".into(), Duration::ZERO, Trigger::AppliedObject);
        assert_eq!(start_at(&queue, Instant::now() + REPAIR_WAITS).0, [key(8)]);
    }

    #[test]
    fn owners_that_were_stuck_leave_half_of_the_workers() {
        let queue = Queue::new(4, MEMORY);
        (0..4).for_each(|n| push(&queue, n, ""));
        let stuck = Cost { was_stuck: true, ..Cost::default() };
        start_all(&queue).iter().for_each(|key| queue.done(key, retry_with(stuck)));
        assert_eq!(start_all(&queue).len(), 2);
        push(&queue, "other", "");
        assert_eq!(start_all(&queue), [key("other")]);
    }

    #[test]
    fn idle_lanes_start_only_as_much_as_the_budget_holds() {
        let queue = Queue::new(16, MEMORY);
        (0..600).for_each(|n| push(&queue, n, n));
        let large = Cost { bytes: 12 << 20, ..Cost::default() };
        start_all(&queue).iter().for_each(|key| queue.done(key, retry_with(large)));
        let (keys, mut shares) = start_at(&queue, Instant::now());
        assert_eq!(keys.len(), 8);
        push(&queue, "small", 599);
        assert_eq!(start_all(&queue), [key("small")]);
        shares.remove(0);
        queue.done(&keys[0], Next::default());
        assert_eq!(start_at(&queue, Instant::now()).0.len(), 1);
    }
}
