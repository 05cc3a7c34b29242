//! Reads the order of a roll-out from its spec and annotations.

use fitout_sdk::{Result, checksum};
use kube::{
    ResourceExt,
    core::{Selector, SelectorExt},
};
use serde_json::json;

use crate::{
    api::{self, FleetRollout, LAST_WAVE, RETRY},
    blueprint::{Labels, selector},
    decision::{Revision, RolloutPlan, Wave},
    requests,
};

/// Which clusters are in the fleet, and in which wave.
#[derive(Clone)]
pub struct Selection {
    fleet: Selector,
    waves: Vec<Selector>,
}

impl Selection {
    pub fn of(FleetRollout { spec, .. }: &FleetRollout) -> Result<Self> {
        let waves = spec.waves.iter().enumerate().map(|(index, wave)| {
            selector(&format!("spec.waves[{index}]"), &wave.cluster_selector.clone().unwrap_or_default())
        });
        Ok(Self { fleet: selector("spec", &spec.cluster_selector)?, waves: waves.collect::<Result<_>>()? })
    }

    /// `None` for a cluster that is not in the fleet.
    pub fn wave(&self, labels: &Labels) -> Option<usize> {
        let wave = || self.waves.iter().position(|wave| wave.matches(labels)).unwrap_or(self.waves.len());
        self.fleet.matches(labels).then(wave)
    }
}

/// `waves_in_use` says whether any cluster is left over for a last wave that the spec does not name.
pub fn plan(rollout: &FleetRollout, revision: &Revision, mut waves_in_use: impl Iterator<Item = usize>) -> RolloutPlan {
    let (spec, annotations) = (&rollout.spec, rollout.annotations());
    let rest = api::Wave { name: LAST_WAVE.into(), ..api::Wave::default() };
    let rest = waves_in_use.any(|wave| wave == spec.waves.len()).then_some(&rest);
    let waves = spec.waves.iter().chain(rest).map(|wave| Wave {
        name: wave.name.clone(),
        soak: wave.soak.0,
        max_parallel: wave.max_parallel,
        needs_approval: wave.approval,
    });
    let waves = Vec::from_iter(waves);
    let is_approved = |wave: &&Wave| requests::approvals(rollout).any(|one| one == format!("{}@{revision}", wave.name));
    RolloutPlan {
        revision: revision.clone(),
        // Suspending a failed roll-out, or asking for its rollback, is no wish to try it again.
        fingerprint: checksum(&json!([spec.cluster_selector, spec.waves, spec.progress_deadline, spec.max_failures])),
        retry: annotations.get(RETRY).cloned(),
        approvals: waves.iter().filter(is_approved).map(|wave| wave.name.clone()).collect(),
        undo: requests::undo(rollout),
        waves,
        deadline: spec.progress_deadline.0,
        max_failures: spec.max_failures as usize,
        on_failure: spec.on_failure,
    }
}
