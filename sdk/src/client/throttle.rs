//! How many requests one cluster gets at once, after it has answered 429.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::Instant,
};

use crate::model::backoff;

const UNLIMITED: usize = Semaphore::MAX_PERMITS;
/// A server that takes this many at once needs no limit.
const RECOVERED: usize = 64;
const FORGOTTEN_AFTER: Duration = Duration::from_secs(30);
const LONGEST_STRIDE: u32 = 256;
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// A request that takes longer gives up its place, so that a hanging webhook cannot hold the only one.
const LONGEST_TURN: Duration = Duration::from_secs(1);

/// Among a request's extensions, it lets the request pass the others that wait.
#[derive(Clone, Copy)]
pub(super) struct Unthrottled;

/// A refusal cuts the limit to what is still in flight. Answers raise it again, more slowly after each failed try.
pub(crate) struct Throttle {
    places: Semaphore,
    state: Mutex<State>,
}

struct State {
    limit: usize,
    /// How many answers raise the limit by one, and how many have come.
    stride: u32,
    answers: u32,
    has_risen: bool,
    /// Refusals in a row of the only request in flight.
    lone_refusals: u32,
    last_refusal: Option<Instant>,
}

impl Default for Throttle {
    fn default() -> Self {
        let state =
            State { limit: UNLIMITED, stride: 1, answers: 0, has_risen: false, lone_refusals: 0, last_refusal: None };
        Self { places: Semaphore::new(UNLIMITED), state: Mutex::new(state) }
    }
}

impl Throttle {
    /// Sends a request once there is a place for it.
    pub(super) async fn run<T>(&self, request: impl Future<Output = T>, is_refusal: impl Fn(&T) -> bool) -> T {
        let mut place = self.places.acquire().await.ok();
        let mut request = std::pin::pin!(request);
        let answer = match tokio::time::timeout(LONGEST_TURN, &mut request).await {
            Ok(answer) => answer,
            Err(_) => {
                place = None;
                request.await
            }
        };
        if !is_refusal(&answer) {
            self.raise();
        } else if let Some(pause) = self.cut(&mut place) {
            tokio::time::sleep(pause).await;
        }
        answer
    }

    pub(super) fn note_refusal(&self) {
        self.state.lock().last_refusal = Some(Instant::now());
    }

    pub(crate) fn has_refused_since(&self, time: Instant) -> bool {
        self.state.lock().last_refusal.is_some_and(|refusal| refusal >= time)
    }

    /// Returns how long the request is to keep its place, if that is the last one.
    fn cut(&self, place: &mut Option<SemaphorePermit<'_>>) -> Option<Duration> {
        let state = &mut *self.state.lock();
        if std::mem::take(&mut state.has_risen) {
            state.stride = (state.stride * 4).min(LONGEST_STRIDE);
        }
        state.answers = 0;
        state.limit -= self.places.forget_permits(state.limit - 1);
        if state.limit > 1 {
            place.take()?.forget();
            state.limit -= 1;
            return None;
        }
        state.lone_refusals = state.lone_refusals.saturating_add(1);
        Some(backoff::delay(state.lone_refusals, SHORTEST_PAUSE, LONGEST_PAUSE))
    }

    fn raise(&self) {
        let state = &mut *self.state.lock();
        if state.limit == UNLIMITED {
            return;
        }
        (state.answers, state.lone_refusals) = (state.answers + 1, 0);
        if state.limit >= RECOVERED && state.answers as usize >= state.limit
            || state.last_refusal.is_none_or(|refusal| refusal.elapsed() > FORGOTTEN_AFTER)
        {
            self.places.add_permits(UNLIMITED - state.limit);
            (state.limit, state.stride, state.has_risen) = (UNLIMITED, 1, false);
        } else if state.limit < RECOVERED && state.answers >= state.stride {
            self.places.add_permits(1);
            (state.limit, state.answers, state.has_risen) = (state.limit + 1, 0, true);
        }
    }
}
