//! What the other clusters of a roll-out mean for one that it has not come to.

use std::collections::BTreeMap;

use fitout_sdk::{ObjectId, Summary};

use super::{Entry, Fleet};

/// How many frozen clusters one command names.
const NAMED: usize = 20;

#[derive(Default)]
pub struct Peers {
    /// What the wanted revision has come to on the clusters that have it, if they agree.
    pub version: Option<String>,
    /// The command that ends the freezes that hold up a wave.
    pub unfreeze: Option<String>,
}

impl Fleet {
    pub(super) fn peers(&self, rollout: Option<&Entry>) -> Option<&Peers> {
        self.peers.get_or_init(|| self.find_peers()).get(&rollout?.id)
    }

    fn find_peers(&self) -> BTreeMap<ObjectId, Peers> {
        let mut versions = BTreeMap::<&ObjectId, Option<&String>>::new();
        for child in self.entries().filter(|entry| entry.component.is_some() && entry.is_observed) {
            let Some(parent) = self.rollout_of(child) else { continue };
            let version = child.summary.pending_version.as_ref().or(child.summary.applied_version.as_ref());
            if version.is_some() && parent.rollout.as_ref().is_some_and(|it| it.wanted_revision == child.revision) {
                versions.entry(&parent.id).or_insert(version).take_if(|agreed| Some(*agreed) != version);
            }
        }
        let peers = |rollout: &Entry| Peers {
            version: versions.get(&rollout.id).copied().flatten().filter(|it| !Summary::is_checksum(it)).cloned(),
            unfreeze: self.unfreeze(rollout),
        };
        self.rollouts().map(|rollout| (rollout.id.clone(), peers(rollout))).collect()
    }

    fn unfreeze(&self, entry: &Entry) -> Option<String> {
        let (rollout, namespace) = (entry.rollout.as_ref()?, entry.id.namespace());
        let wave = entry.waves.iter().find(|wave| wave.state == "Frozen")?;
        let frozen = self.entries().filter(|it| it.active_freeze().is_some() && it.id.namespace() == namespace);
        let of_wave = frozen.filter(|cluster| rollout.wave_of(&cluster.labels) == Some(&wave.name));
        let names = Vec::from_iter(of_wave.take(NAMED).map(|cluster| cluster.id.name()));
        (!names.is_empty()).then(|| format!("fitout unfreeze {} -n {namespace}", names.join(" ")))
    }
}
