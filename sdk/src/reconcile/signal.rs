//! Wakes owners for a change that no watch would see.

use std::sync::Arc;

use super::context::Context;
use crate::client::listeners::Listeners;

/// For a controller that polls something outside Kubernetes once for many objects, which then rest until it changes.
#[derive(Clone, Default)]
pub struct Signal(Arc<Listeners>);

impl Signal {
    /// Reconciles every object that follows it.
    pub fn raise(&self) {
        self.0.notify_all();
    }

    /// Whether any object does. One stops when it is deleted, or has been reconciled without following it again.
    pub fn is_followed(&self) -> bool {
        !self.0.is_empty()
    }
}

impl Context {
    /// Reconciles this object again whenever the signal is raised. Call it before reading what the signal is about.
    pub fn follow(&self, signal: &Signal) {
        let Some(listener) = self.reads.listener.clone() else { return };
        self.reads.subscriptions.lock().push(signal.0.listen("".into(), listener, Arc::new(())));
    }
}
