//! Which object to reconcile next: one at a time each, fairly between clusters, and within the caps.

use std::{
    collections::{BTreeSet, HashMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};

use super::store::Key;

/// Names the cluster that an object's work goes to.
pub(crate) type Lane = Arc<str>;

/// All lanes together get this many times the cap of one.
const LANES_AT_FULL_SPEED: usize = 4;

pub(crate) struct Queue {
    per_lane: usize,
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    slots: HashMap<Key, Slot>,
    timers: BTreeSet<(Instant, Key)>,
    /// Lanes with work that is due, the longest waiting first.
    due: VecDeque<(Lane, VecDeque<Key>)>,
    running: HashMap<Lane, usize>,
    total_running: usize,
}

/// An object that is waiting for its time, due, or running.
struct Slot {
    lane: Lane,
    phase: Phase,
}

enum Phase {
    Timed(Instant),
    Due,
    Running { again: Option<Instant> },
}

impl Queue {
    pub(crate) fn new(per_lane: usize) -> Self {
        Self { per_lane, state: Mutex::default(), changed: Notify::new() }
    }

    /// Has the object reconciled after `delay`, unless that is to happen sooner anyway.
    pub(crate) fn push(&self, key: &Key, lane: &Lane, delay: Duration) {
        let Some(time) = Instant::now().checked_add(delay) else { return };
        self.state.lock().schedule(key, lane, time);
        self.changed.notify_one();
    }

    pub(crate) async fn next(&self) -> Key {
        loop {
            let next_timer = match self.state.lock().start(self.per_lane) {
                Ok(key) => return key,
                Err(next_timer) => next_timer,
            };
            match next_timer {
                Some(time) => drop(tokio::time::timeout_at(time, self.changed.notified()).await),
                None => self.changed.notified().await,
            }
        }
    }

    /// Ends a reconcile. The next is after `delay` or on a change, but in any case not before `rest` is over.
    pub(crate) fn done(&self, key: &Key, delay: Option<Duration>, rest: Duration) {
        let (mut state, now) = (self.state.lock(), Instant::now());
        let Some(Slot { lane, phase: Phase::Running { again } }) = state.slots.remove(key) else { return };
        state.total_running -= 1;
        let running = state.running.remove(&lane).unwrap_or_default();
        if running > 1 {
            state.running.insert(lane.clone(), running - 1);
        }
        if let Some(time) = again.into_iter().chain(delay.and_then(|delay| now.checked_add(delay))).min() {
            state.schedule(key, &lane, time.max(now + rest));
        }
        self.changed.notify_one();
    }

    pub(crate) fn depth(&self) -> usize {
        self.state.lock().due.iter().map(|(_, keys)| keys.len()).sum()
    }
}

impl State {
    fn schedule(&mut self, key: &Key, lane: &Lane, time: Instant) {
        match self.slots.get_mut(key).map(|slot| &mut slot.phase) {
            Some(Phase::Due) => return,
            Some(Phase::Running { again }) => return *again = Some(again.map_or(time, |earlier| earlier.min(time))),
            Some(Phase::Timed(earlier)) if *earlier <= time => return,
            Some(Phase::Timed(later)) => drop(self.timers.remove(&(*later, key.clone()))),
            None => {}
        }
        self.slots.insert(key.clone(), Slot { lane: lane.clone(), phase: Phase::Timed(time) });
        self.timers.insert((time, key.clone()));
    }

    /// The next object that may run, or else the time of the next timer.
    fn start(&mut self, per_lane: usize) -> Result<Key, Option<Instant>> {
        let now = Instant::now();
        while self.timers.first().is_some_and(|(time, _)| *time <= now)
            && let Some((_, key)) = self.timers.pop_first()
            && let Some(slot) = self.slots.get_mut(&key)
        {
            slot.phase = Phase::Due;
            match self.due.iter_mut().find(|(lane, _)| *lane == slot.lane) {
                Some((_, keys)) => keys.push_back(key),
                None => self.due.push_back((slot.lane.clone(), VecDeque::from([key]))),
            }
        }
        // An idle lane may always start one, so that hanging clusters can never shut a healthy one out.
        let has_room = |lane: &Lane| match self.running.get(lane) {
            None => true,
            Some(running) => *running < per_lane && self.total_running < per_lane * LANES_AT_FULL_SPEED,
        };
        let next_timer = self.timers.first().map(|(time, _)| *time);
        let turn = self.due.iter().position(|(lane, _)| has_room(lane));
        let (lane, mut keys) = turn.and_then(|turn| self.due.remove(turn)).ok_or(next_timer)?;
        let key = keys.pop_front().ok_or(next_timer)?;
        *self.running.entry(lane.clone()).or_default() += 1;
        self.total_running += 1;
        self.slots.insert(key.clone(), Slot { lane: lane.clone(), phase: Phase::Running { again: None } });
        if !keys.is_empty() {
            self.due.push_back((lane, keys));
        }
        Ok(key)
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    fn key(name: impl ToString) -> Key {
        Key { kind: 0, namespace: "n".into(), name: name.to_string().into() }
    }

    fn start_all(queue: &Queue) -> Vec<Key> {
        std::iter::from_fn(|| queue.next().now_or_never()).collect()
    }

    #[tokio::test]
    async fn full_lanes_do_not_shut_out_an_idle_one() {
        let queue = Queue::new(2);
        for n in 0..60 {
            queue.push(&key(n), &format!("hanging-{}", n % 6).into(), Duration::ZERO);
        }
        assert_eq!(start_all(&queue).len(), 2 * LANES_AT_FULL_SPEED);
        queue.push(&key("healthy"), &"healthy".into(), Duration::ZERO);
        assert_eq!(start_all(&queue), [key("healthy")]);
    }

    #[tokio::test]
    async fn changes_during_a_reconcile_fold_into_one_more() {
        let (queue, lane) = (Queue::new(2), Lane::from(""));
        queue.push(&key("a"), &lane, Duration::ZERO);
        assert_eq!(start_all(&queue), [key("a")]);
        (0..3).for_each(|_| queue.push(&key("a"), &lane, Duration::ZERO));
        assert_eq!(start_all(&queue), []);
        queue.done(&key("a"), Some(Duration::from_secs(3_600)), Duration::ZERO);
        assert_eq!(start_all(&queue), [key("a")]);
        queue.done(&key("a"), None, Duration::ZERO);
        assert_eq!(start_all(&queue), []);
    }
}
