//! Whatever waits for a person, with each cause once.

use std::collections::BTreeMap;

use fitout_sdk::{Attention, Need};
use serde::Serialize;

use super::{Entry, Fleet, Name};

#[derive(Serialize)]
pub struct Waiting {
    pub object: Name,
    /// The words that follow its name.
    pub what: String,
    #[serde(flatten)]
    pub attention: Attention,
    /// How many more objects of the same roll-out or region wait for the same reason.
    pub others: usize,
}

impl Fleet {
    pub fn waiting(&self) -> Vec<Waiting> {
        let need = |entry: &Entry| entry.attention.as_ref().map(|attention| attention.need);
        let mut groups = BTreeMap::<_, Waiting>::new();
        for (entry, attention) in self.entries().filter_map(|entry| Some((entry, entry.attention.as_ref()?))) {
            let is_lost = attention.need == Need::ClusterLost;
            if is_lost && !entry.is_cluster() && self.cluster_of(entry).and_then(need) == Some(Need::ClusterLost) {
                continue;
            }
            // Each held deletion has to be confirmed by itself.
            let family = entry.parent.as_ref().filter(|_| attention.need == Need::Stalled);
            let first = || Waiting {
                object: (&entry.id).into(),
                what: if is_lost && entry.is_cluster() { "is out of reach".into() } else { attention.need.to_string() },
                attention: attention.clone(),
                others: 0,
            };
            let key = (attention.need, family.is_some(), family.unwrap_or(&entry.id), &attention.reason);
            groups.entry(key).and_modify(|group| group.others += 1).or_insert_with(first);
        }
        groups.into_values().collect()
    }
}
