//! The owners that are due, and which of them may start: fairly between clusters, and within the caps and the budget.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use tokio::time::Instant;

use crate::{
    cluster::budget::{Budget, Share, Shortage, Size},
    reconcile::owners::{Lane, OwnerKey},
};

/// All lanes together get this many times the cap of one.
pub(super) const LANES_AT_FULL_SPEED: usize = 4;
/// A repair that has waited this long for a worker gets a spare one.
pub(super) const REPAIR_WAITS: Duration = Duration::from_millis(250);

/// In the order in which they go within a lane.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Priority {
    /// Something that it has applied has changed.
    Repair,
    Normal,
    /// Its last reconcile failed slowly, as behind a webhook that hangs. These get half of the workers.
    Stuck,
}

pub(super) struct Ticket {
    pub(super) key: OwnerKey,
    pub(super) lane: Lane,
    pub(super) priority: Priority,
    /// The memory that it is expected to take.
    pub(super) bytes: usize,
    pub(super) since: Instant,
}

pub(super) struct Due {
    /// The lanes, the longest waiting first, each with its tickets by priority.
    lanes: VecDeque<(Lane, [VecDeque<Ticket>; 3])>,
    /// By size, the tickets that have had their turn in their lane and need memory.
    sized: [VecDeque<Ticket>; 2],
    pub(super) running: Running,
    budget: Arc<Budget>,
}

pub(super) struct Running {
    per_lane: usize,
    lanes: HashMap<Lane, Count>,
    all: Count,
}

#[derive(Clone, Copy, Default)]
struct Count {
    total: usize,
    stuck: usize,
}

impl Running {
    pub(super) fn lanes(&self) -> usize {
        self.lanes.len()
    }

    pub(super) fn total(&self) -> usize {
        self.all.total
    }

    fn has_room(&self, ticket: &Ticket, now: Instant) -> bool {
        // An idle lane may always start one, so that hanging clusters can never shut a healthy one out.
        let Some(lane) = self.lanes.get(&ticket.lane) else { return true };
        let fits = |count: &Count, cap: usize| match ticket.priority {
            Priority::Repair if now >= ticket.since + REPAIR_WAITS => count.total < cap.saturating_mul(2),
            Priority::Repair | Priority::Normal => count.total < cap,
            Priority::Stuck => count.total < cap && count.stuck < cap.div_ceil(2),
        };
        fits(lane, self.per_lane) && fits(&self.all, self.per_lane.saturating_mul(LANES_AT_FULL_SPEED))
    }

    fn begin(&mut self, ticket: &Ticket) {
        for count in [self.lanes.entry(ticket.lane.clone()).or_default(), &mut self.all] {
            count.total += 1;
            count.stuck += usize::from(ticket.priority == Priority::Stuck);
        }
    }

    pub(super) fn end(&mut self, lane: &Lane, priority: Priority) {
        for count in self.lanes.get_mut(lane).into_iter().chain([&mut self.all]) {
            count.total -= 1;
            count.stuck -= usize::from(priority == Priority::Stuck);
        }
        if self.lanes.get(lane).is_some_and(|count| count.total == 0) {
            self.lanes.remove(lane);
        }
    }
}

impl Due {
    pub(super) fn new(per_lane: usize, memory: usize) -> Self {
        let running = Running { per_lane, lanes: HashMap::new(), all: Count::default() };
        Self { lanes: VecDeque::new(), sized: Default::default(), running, budget: Budget::new(memory) }
    }

    pub(super) fn count(&self) -> usize {
        self.lanes.iter().flat_map(|(_, tickets)| tickets).chain(&self.sized).map(VecDeque::len).sum()
    }

    pub(super) fn has_sized_work(&self) -> bool {
        !self.budget.is_unused() || self.sized.iter().any(|tickets| !tickets.is_empty())
    }

    pub(super) fn add(&mut self, ticket: Ticket) {
        let position = self.lanes.iter().position(|(lane, _)| *lane == ticket.lane).unwrap_or_else(|| {
            self.lanes.push_back((ticket.lane.clone(), Default::default()));
            self.lanes.len() - 1
        });
        self.lanes[position].1[ticket.priority as usize].push_back(ticket);
    }

    /// Makes a repair of an owner that is due for another reason.
    pub(super) fn promote(&mut self, key: &OwnerKey, lane: &Lane, now: Instant) {
        let in_lane = self.lanes.iter_mut().find(|(other, _)| other == lane);
        let in_lane = in_lane.map(|(_, tickets)| &mut tickets[Priority::Normal as usize]);
        let found = in_lane.into_iter().chain(&mut self.sized).find_map(|tickets| {
            let position = tickets.iter().position(|it| it.key == *key && it.priority == Priority::Normal)?;
            tickets.remove(position)
        });
        if let Some(ticket) = found {
            self.add(Ticket { priority: Priority::Repair, since: now, ..ticket });
        }
    }

    /// When the next repair gets a spare worker.
    pub(super) fn next_spare(&self, now: Instant) -> Option<Instant> {
        let in_lanes = self.lanes.iter().filter_map(|(_, tickets)| tickets[Priority::Repair as usize].front());
        let sized = self.sized.iter().flat_map(|all| all.iter().take_while(|it| it.priority == Priority::Repair));
        in_lanes.chain(sized).map(|ticket| ticket.since + REPAIR_WAITS).filter(|time| *time > now).min()
    }

    pub(super) fn start(&mut self, now: Instant) -> Option<(Ticket, Share)> {
        let started = self.start_sized(now).or_else(|| self.start_small(now)).or_else(|| self.start_sized(now))?;
        self.running.begin(&started.0);
        Some(started)
    }

    /// Tickets that need memory move on to wait for that.
    fn start_small(&mut self, now: Instant) -> Option<(Ticket, Share)> {
        loop {
            let may_start =
                |tickets: &VecDeque<Ticket>| tickets.front().is_some_and(|it| self.running.has_room(it, now));
            let mut lanes = self.lanes.iter().enumerate();
            let (turn, priority) = lanes.find_map(|(turn, (_, all))| Some((turn, all.iter().position(may_start)?)))?;
            let (lane, mut tickets) = self.lanes.remove(turn)?;
            let ticket = tickets[priority].pop_front()?;
            if tickets.iter().any(|tickets| !tickets.is_empty()) {
                self.lanes.push_back((lane, tickets));
            }
            let Some(size) = Size::of(ticket.bytes) else {
                let share = self.budget.admit(&ticket.lane, ticket.bytes).ok()?;
                return Some((ticket, share));
            };
            let waiting = &mut self.sized[size as usize];
            let position = waiting.partition_point(|other| other.priority as usize <= priority);
            waiting.insert(position, ticket);
        }
    }

    /// None passes one that waits for the budget as a whole or for that of its own cluster, or the largest would never start.
    fn start_sized(&mut self, now: Instant) -> Option<(Ticket, Share)> {
        [Size::Medium, Size::Large].into_iter().find_map(|size| {
            let waiting = &mut self.sized[size as usize];
            let mut with_room = waiting.iter().enumerate().filter(|(_, ticket)| self.running.has_room(ticket, now));
            let mut full = std::collections::HashSet::new();
            let first = with_room.find_map(|(position, ticket)| {
                if full.contains(&ticket.lane) {
                    return None;
                }
                match self.budget.admit(&ticket.lane, ticket.bytes) {
                    Err(Shortage::OfCluster) => {
                        full.insert(ticket.lane.clone());
                        None
                    }
                    share => Some((position, share)),
                }
            });
            self.budget.set_has_queue(size, matches!(first, Some((_, Err(_)))));
            let (position, share) = first?;
            let share = share.ok()?;
            Some((waiting.remove(position)?, share))
        })
    }
}
