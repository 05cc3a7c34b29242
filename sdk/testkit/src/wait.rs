//! Waiting for a condition.

use std::fmt::{Debug, Display};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// How long any wait lasts before it fails. Only a failing test pays it, so it allows for a badly overloaded machine.
pub const TIMEOUT: Duration = Duration::from_secs(90);

static LONGER: OnceLock<Duration> = OnceLock::new();

/// Has this process's waits, and the programs that it [`run`](crate::run)s, last `timeout` instead of [`TIMEOUT`]: real
/// pods take longer. Only the first call counts.
pub fn use_timeout(timeout: Duration) {
    LONGER.get_or_init(|| timeout);
}

pub(crate) fn timeout() -> Duration {
    LONGER.get().copied().unwrap_or(TIMEOUT)
}

/// What a check given to [`eventually`] may return: `bool`, `Option<T>`, or `Result<T, E>` to have `E` shown on failure.
pub trait Outcome {
    /// What the wait returns.
    type Value;

    /// The value, or what was seen instead.
    fn into_result(self) -> Result<Self::Value, String>;
}

impl Outcome for bool {
    type Value = ();

    fn into_result(self) -> Result<(), String> {
        self.then_some(()).ok_or_else(|| "false".into())
    }
}

impl<T> Outcome for Option<T> {
    type Value = T;

    fn into_result(self) -> Result<T, String> {
        self.ok_or_else(|| "None".into())
    }
}

impl<T, E: Debug> Outcome for Result<T, E> {
    type Value = T;

    fn into_result(self) -> Result<T, String> {
        self.map_err(|seen| format!("{seen:#?}"))
    }
}

/// Repeats `check` until it succeeds. After [`TIMEOUT`], panics with `what` and the last outcome.
///
/// ```no_run
/// # async fn example(hub: &fitout_testkit::Cluster, ns: &str) {
/// fitout_testkit::eventually("three ConfigMaps", async || {
///     let names = hub.names("ConfigMap", ns).await;
///     if names.len() == 3 { Ok(()) } else { Err(names) }
/// })
/// .await;
/// # }
/// ```
pub async fn eventually<O: Outcome>(what: &str, mut check: impl AsyncFnMut() -> O) -> O::Value {
    let mut wait = Wait::new(what);
    loop {
        match check().await.into_result() {
            Ok(value) => return value,
            Err(seen) => wait.again(seen).await,
        }
    }
}

/// The pace and deadline of a polling loop. Unlike an async closure, it leaves the enclosing future provably `Send`.
pub(crate) struct Wait {
    what: String,
    started: Instant,
    pause: Duration,
}

impl Wait {
    pub(crate) fn new(what: impl Into<String>) -> Self {
        Self { what: what.into(), started: Instant::now(), pause: Duration::from_millis(10) }
    }

    pub(crate) async fn again(&mut self, seen: impl Display) {
        assert!(self.started.elapsed() < timeout(), "waited {:?} for {}. Last seen: {seen}", timeout(), self.what);
        tokio::time::sleep(self.pause).await;
        self.pause = (self.pause * 3 / 2).min(Duration::from_millis(250));
    }
}
