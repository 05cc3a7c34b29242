//! A runtime that outlives every test's own.
//!
//! A connection dies with the runtime that opened it, so whatever tests share lives here. So do servers, which then
//! keep answering while a test blocks its thread.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(2).thread_name("testkit").enable_all().build().expect("start a runtime")
});

pub(crate) fn spawn<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> JoinHandle<T> {
    RUNTIME.spawn(work)
}

/// Runs `work` here. If it panics, so does the caller.
pub(crate) async fn run<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> T {
    spawn(work).await.unwrap_or_else(|error| panic!("{error}"))
}

/// Makes something that belongs to this runtime.
pub(crate) fn enter<T>(make: impl FnOnce() -> T) -> T {
    let _guard = RUNTIME.enter();
    make()
}
