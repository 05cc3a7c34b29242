//! Turns at starting a control plane, shared by all of a user's test processes.

use std::fs::{File, TryLockError};
use std::time::Duration;

/// One of as many turns as there are cores, held until it is dropped.
///
/// Starting takes seconds of CPU, so a dozen control planes that start together on two cores would all miss their deadline.
pub(crate) struct Turn {
    _lock: File,
}

impl Turn {
    /// Needs no deadline, since each holder has one.
    pub(crate) async fn take() -> Self {
        let (cores, user) = (std::thread::available_parallelism().map_or(1, usize::from), rustix::process::getuid());
        loop {
            for number in 0..cores {
                let path = std::env::temp_dir().join(format!("fitout-turn-{}-{number}", user.as_raw()));
                let file = File::options().create(true).append(true).open(&path);
                let file = file.unwrap_or_else(|error| panic!("cannot open {}: {error}. Set TMPDIR", path.display()));
                match file.try_lock() {
                    Ok(()) => return Self { _lock: file },
                    Err(TryLockError::WouldBlock) => {}
                    Err(error) => panic!("cannot lock {}: {error}. Set TMPDIR", path.display()),
                }
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn there_is_one_turn_for_each_core() {
        let mut held = Vec::new();
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            held.push(Turn::take().await);
        }
        assert!(Turn::take().now_or_never().is_none());
        held.pop();
        Turn::take().await;
    }
}
