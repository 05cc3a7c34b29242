//! All that reconciles share, during one term of leadership or one preview.

use std::{sync::Arc, time::Duration};

use kube::runtime::events::Recorder;

use super::{
    events,
    owners::{Lane, OwnerKey, Owners},
    registered::Registered,
    settings::Settings,
};
use crate::{
    apply::engine::Mode,
    client::{gate::LeaderGate, listeners::Listener, server::ApiServer},
    cluster::targets::Targets,
};

/// Has an owner reconciled after a delay. It is all that the runtime hands down.
pub(crate) type Waker = Box<dyn Fn(&OwnerKey, &Lane, Duration, Trigger) + Send + Sync>;

pub(crate) struct Environment {
    pub(crate) kinds: Arc<[Registered]>,
    pub(crate) settings: Arc<Settings>,
    pub(crate) hub: Arc<ApiServer>,
    pub(crate) targets: Targets,
    pub(crate) owners: Owners,
    pub(super) recorder: Recorder,
    wake: Waker,
}

/// What a listener is told of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trigger {
    /// A change of it may change what the owner wants.
    Input,
    AppliedObject,
}

impl Environment {
    pub(crate) fn new(
        kinds: Arc<[Registered]>,
        settings: Arc<Settings>,
        hub: Arc<ApiServer>,
        gate: LeaderGate,
        wake: Waker,
    ) -> Arc<Self> {
        let watch_namespace = (settings.mode == Mode::Apply).then(|| settings.watch_namespace.clone());
        Arc::new(Self {
            targets: Targets::new(hub.clone(), gate, watch_namespace),
            owners: Owners::default(),
            recorder: events::recorder(&hub, &settings.name),
            kinds,
            settings,
            hub,
            wake,
        })
    }

    /// Reconciles an owner again when called.
    pub(super) fn listener(self: &Arc<Self>, key: &OwnerKey, trigger: Trigger) -> Listener {
        let (env, key) = (Arc::downgrade(self), key.clone());
        Arc::new(move || {
            if let Some(env) = env.upgrade()
                && let Some(lane) = env.owners.wake(&key, trigger == Trigger::Input)
            {
                (env.wake)(&key, &lane, env.kinds[key.kind].debounce, trigger);
            }
        })
    }
}
