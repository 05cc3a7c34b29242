//! Remembers that an applied object was unhealthy, until its owner's status has said so.
//!
//! A reconcile may wait for memory, a worker or a retry, and then find the object healthy again. A roll-out's soak
//! must learn of the lapse all the same. An object that stays healthy has no entry, unless a check of its own judges it.

use std::collections::HashMap;

use serde_json::Value;

use crate::model::{
    health::Health,
    json::{Json, is_later},
};

/// For one kind on one cluster. Versions that come beyond this are not kept, and so never judged.
const MOST_VERSION_BYTES: usize = 4 << 20;

/// By the keys of the cache that holds this.
#[derive(Default)]
pub(super) struct Lapses {
    untold: HashMap<String, Lapse>,
    checked: HashMap<String, Checked>,
    version_bytes: usize,
}

struct Lapse {
    /// The version that began it. Empty if every version still to be judged is later.
    since: Box<str>,
    why: String,
}

/// An object that only its owner can judge, because the check is part of the set.
#[derive(Default)]
struct Checked {
    /// The latest resource version that the owner has judged.
    judged: Box<str>,
    /// The later ones, each with its JSON.
    versions: Vec<(Box<str>, Box<[u8]>)>,
}

impl Lapses {
    /// Takes in a change of the health that the cache judges itself.
    pub(super) fn compare(&mut self, key: &str, before: &Health, now: &Health, resource_version: &str) {
        if let (Health::Healthy, Health::Progressing(why) | Health::Failed(why)) = (before, now)
            && !self.checked.contains_key(key)
        {
            self.untold.insert(key.into(), Lapse { since: resource_version.into(), why: why.clone() });
        }
    }

    /// Keeps a version from the watch, if the object has a check of its own.
    pub(super) fn keep_version(&mut self, key: &str, object: &Value) {
        let resource_version = object["metadata"]["resourceVersion"].text();
        let Some(checked) = self.checked.get_mut(key).filter(|it| is_later(resource_version, &it.judged)) else {
            return;
        };
        let json = object.to_string().into_bytes();
        if self.version_bytes + json.len() <= MOST_VERSION_BYTES {
            self.version_bytes += json.len();
            checked.versions.push((resource_version.into(), json.into()));
        }
    }

    /// The versions between the last that the owner's check has judged and `current`. Later ones are kept from now on.
    pub(super) fn take_versions(&mut self, key: &str, current: &str) -> Vec<Box<[u8]>> {
        if !self.checked.contains_key(key) {
            self.forget(key, None);
        }
        let checked = self.checked.entry(key.into()).or_default();
        checked.judged = current.into();
        let versions = std::mem::take(&mut checked.versions).into_iter();
        let (later, due): (Vec<_>, Vec<_>) = versions.partition(|(version, _)| is_later(version, current));
        checked.versions = later;
        self.version_bytes -= size(&due);
        due.into_iter().filter(|(version, _)| **version != *current).map(|(_, json)| json).collect()
    }

    /// Takes in why a check has found the object unhealthy.
    pub(super) fn add(&mut self, key: &str, why: String) {
        if self.checked.contains_key(key) {
            self.untold.insert(key.into(), Lapse { since: Box::default(), why });
        }
    }

    pub(super) fn stop_keeping_versions(&mut self, key: &str) {
        self.version_bytes -= self.checked.remove(key).map_or(0, |checked| size(&checked.versions));
    }

    /// Why the object was unhealthy, if its owner has still to tell.
    pub(super) fn untold(&self, key: &str) -> Option<String> {
        self.untold.get(key).map(|lapse| lapse.why.clone())
    }

    /// With `healthy_at`, only a lapse that began before that resource version.
    pub(super) fn forget(&mut self, key: &str, healthy_at: Option<&str>) {
        if self.untold.get(key).is_some_and(|lapse| healthy_at.is_none_or(|version| is_later(version, &lapse.since))) {
            self.untold.remove(key);
            if self.untold.is_empty() {
                self.untold = HashMap::new();
            }
        }
    }

    /// The object is gone, or is another owner's.
    pub(super) fn remove(&mut self, key: &str) {
        self.forget(key, None);
        self.stop_keeping_versions(key);
    }

    /// After a restore of etcd, a new list has lower resource versions than those seen before it.
    pub(super) fn forget_resource_versions(&mut self) {
        self.untold.values_mut().for_each(|lapse| lapse.since = Box::default());
        for checked in self.checked.values_mut() {
            checked.judged = Box::default();
            checked.versions.iter_mut().for_each(|(version, _)| *version = Box::default());
        }
    }
}

fn size(versions: &[(Box<str>, Box<[u8]>)]) -> usize {
    versions.iter().map(|(_, json)| json.len()).sum()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn unready() -> Health {
        Health::Progressing("no pods".into())
    }

    #[test]
    fn a_look_from_before_a_lapse_does_not_end_it() {
        let mut lapses = Lapses::default();
        lapses.compare("it", &unready(), &Health::Healthy, "8");
        assert_eq!(lapses.untold("it"), None);
        lapses.compare("it", &Health::Healthy, &unready(), "9");
        lapses.forget("it", Some("8"));
        assert_eq!(lapses.untold("it").as_deref(), Some("no pods"));
        lapses.forget("it", Some("10"));
        assert_eq!(lapses.untold.capacity(), 0);

        lapses.compare("it", &Health::Healthy, &unready(), "11");
        lapses.forget_resource_versions();
        lapses.forget("it", Some("2"));
        assert_eq!(lapses.untold("it"), None);
    }

    #[test]
    fn a_check_gets_each_version_that_it_missed_once_and_within_a_limit() {
        let version = |number: &str, bytes| json!({"metadata": {"resourceVersion": number}, "x": "x".repeat(bytes)});
        let mut lapses = Lapses::default();
        lapses.keep_version("it", &version("1", 0));
        assert!(lapses.take_versions("it", "3").is_empty());
        lapses.compare("it", &Health::Healthy, &unready(), "4");
        assert_eq!(lapses.untold("it"), None, "only the check counts");

        for (number, bytes) in [("2", 0), ("4", 0), ("5", MOST_VERSION_BYTES), ("6", 0), ("7", 0)] {
            lapses.keep_version("it", &version(number, bytes));
        }
        let only = |number| vec![Box::<[u8]>::from(version(number, 0).to_string().as_bytes())];
        assert_eq!(lapses.take_versions("it", "6"), only("4"));
        assert_eq!(lapses.take_versions("it", "8"), only("7"));
        assert_eq!(lapses.version_bytes, 0);
    }
}
