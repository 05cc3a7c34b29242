//! Wakes owners for a change that no watch would see.

use std::sync::Arc;

use super::context::Context;
use crate::client::listeners::Listeners;

/// For a controller that polls something outside Kubernetes once for many objects, which then rest until it changes.
#[derive(Clone, Default)]
pub struct Signal {
    listeners: Arc<Listeners>,
    /// Each subscription holds a reference.
    followers: Arc<Arc<()>>,
}

impl Signal {
    /// Reconciles every object that follows it.
    pub fn raise(&self) {
        self.listeners.notify_all();
    }

    /// Whether any object does. One stops when it is deleted, or has been reconciled without following it again.
    pub fn is_followed(&self) -> bool {
        Arc::strong_count(&*self.followers) > 1
    }
}

impl Context {
    /// Reconciles this object again whenever the signal is raised. Call it before reading what the signal is about.
    pub fn follow(&self, signal: &Signal) {
        let Some(listener) = self.reads.listener.clone() else { return };
        let follower = Arc::<()>::clone(&signal.followers);
        self.reads.subscriptions.lock().push(signal.listeners.listen("".into(), listener, follower));
    }
}
