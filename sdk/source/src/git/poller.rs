//! Asks each repository for its refs once an interval, and wakes only the objects whose ref has moved.

use std::{collections::HashMap, sync::Arc, time::Duration};

use fitout_sdk::{Context, Error, Result, Signal};
use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};

use super::remote::{Refs, Remote};
use crate::{NOT_FOUND, some_of, spec::Reference};

/// By [`Remote::scope`].
#[derive(Default)]
pub(crate) struct Pollers(Mutex<HashMap<String, Arc<Poller>>>);

struct Poller {
    remote: Remote,
    state: Mutex<State>,
    /// Held during a request.
    asking: tokio::sync::Mutex<()>,
    has_new_follower: Notify,
}

#[derive(Default)]
struct State {
    /// With the time at which it came.
    answer: Option<(Instant, Result<Refs>)>,
    followers: HashMap<(Reference, Duration), Followers>,
    is_running: bool,
}

struct Followers {
    signal: Signal,
    /// When the ref last moved, or they began to follow it.
    since: Instant,
}

/// Where a ref was at the last poll.
pub(crate) struct Tip {
    pub(crate) commit: String,
    /// A fetch goes by the ref's name, so one from before this time may have brought another commit.
    pub(crate) since: Option<Instant>,
}

impl Pollers {
    /// It waits for the server only the first time, or if the user asks for that.
    pub(crate) async fn tip(
        &self,
        ctx: &Context,
        remote: &Remote,
        reference: &Reference,
        interval: Duration,
    ) -> Result<Tip> {
        if let Reference::Commit(commit) = reference {
            return Ok(Tip { commit: commit.clone(), since: None });
        }
        let poller = self.of(remote);
        poller.follow(ctx, reference, interval);
        let mut not_before = ctx.is_forced().then(Instant::now);
        loop {
            if not_before.is_none()
                && let State { answer: Some((_, refs)), followers, .. } = &*poller.state.lock()
            {
                let since = followers.get(&(reference.clone(), interval)).map(|followers| followers.since);
                return Ok(Tip { commit: look_up(remote, refs, reference)?, since });
            }
            poller.ask(|answered| not_before.is_some_and(|earliest| answered < earliest)).await;
            not_before = None;
        }
    }

    /// Polls at once, for one who has reason to doubt the last answer.
    pub(crate) async fn poll(&self, remote: &Remote) {
        let now = Instant::now();
        self.of(remote).ask(|answered| answered < now).await;
    }

    fn of(&self, remote: &Remote) -> Arc<Poller> {
        let mut pollers = self.0.lock();
        pollers.retain(|_, poller| Arc::strong_count(poller) > 1 || poller.state.lock().answer.is_some());
        let new = || {
            let (state, asking, has_new_follower) = Default::default();
            Arc::new(Poller { remote: remote.clone(), state, asking, has_new_follower })
        };
        pollers.entry(remote.scope()).or_insert_with(new).clone()
    }
}

impl Poller {
    fn follow(self: &Arc<Self>, ctx: &Context, reference: &Reference, interval: Duration) {
        let mut state = self.state.lock();
        let new = || Followers { signal: Signal::default(), since: Instant::now() };
        let signal = &state.followers.entry((reference.clone(), interval)).or_insert_with(new).signal;
        let was_followed = signal.is_followed();
        ctx.follow(signal);
        // A preview follows nothing.
        if was_followed || !signal.is_followed() {
            return;
        }
        if std::mem::replace(&mut state.is_running, true) {
            self.has_new_follower.notify_one();
        } else {
            tokio::spawn(self.clone().run());
        }
    }

    async fn run(self: Arc<Self>) {
        while let Some(interval) = self.shortest_interval() {
            let answered = self.ask(|answered| answered.elapsed() >= interval).await;
            tokio::select! {
                () = tokio::time::sleep_until(answered + interval) => {}
                () = self.has_new_follower.notified() => {}
            }
        }
    }

    /// With no follower left, the polling ends.
    fn shortest_interval(&self) -> Option<Duration> {
        let mut state = self.state.lock();
        state.followers.retain(|_, followers| followers.signal.is_followed());
        let shortest = state.followers.keys().map(|(_, interval)| *interval).min();
        if shortest.is_none() {
            *state = State::default();
        }
        shortest
    }

    /// Asks the server, unless there is an answer that is not stale. Returns the time of the answer.
    async fn ask(&self, is_stale: impl Fn(Instant) -> bool) -> Instant {
        let _asking = self.asking.lock().await;
        let answered = self.state.lock().answer.as_ref().map(|(answered, _)| *answered);
        if let Some(answered) = answered.filter(|answered| !is_stale(*answered)) {
            return answered;
        }
        let (refs, now) = (self.remote.list().await, Instant::now());
        let mut state = self.state.lock();
        // The text of an error may hold a time, which is no news.
        let outcome = |refs, reference| look_up(&self.remote, refs, reference).map_err(|error| error.reason());
        let (State { answer, followers, .. }, mut moved) = (&mut *state, Vec::new());
        for ((reference, _), followers) in followers {
            if answer.as_ref().is_some_and(|(_, before)| outcome(before, reference) != outcome(&refs, reference)) {
                followers.since = now;
                moved.push(followers.signal.clone());
            }
        }
        state.answer = Some((now, refs));
        drop(state);
        moved.iter().for_each(Signal::raise);
        now
    }
}

fn look_up(remote: &Remote, refs: &Result<Refs>, reference: &Reference) -> Result<String> {
    let refs = refs.as_ref().map_err(Error::clone)?;
    let (kind, prefix, name) = match reference {
        Reference::Branch(name) => ("branch", "refs/heads/", name),
        Reference::Tag(name) => ("tag", "refs/tags/", name),
        Reference::Commit(commit) => return Ok(commit.clone()),
    };
    refs.get(&reference.full_name()).cloned().ok_or_else(|| {
        let others = some_of(&Vec::from_iter(refs.keys().filter_map(|other| other.strip_prefix(prefix))));
        let message = format!("{remote} has no {kind} {name} (it has: {others}). Push it, or correct git.{kind}");
        Error::stalled(NOT_FOUND, message)
    })
}
