//! What a running controller says of itself on its Lease, so that an installation can be checked from outside.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::model::{digest::checksum, json::Json, names};

const VERSION: u32 = 1;

/// The value of the annotation `fitout.dev/controller` on a controller's Lease.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Announcement {
    version: u32,
    /// The program's name, without `fitout-`.
    pub name: String,
    /// The version of its SDK.
    pub release: String,
    /// Its `--watch-namespace`. Empty means all.
    pub watch_namespace: String,
    /// Its `--selector`. Empty means all.
    pub selector: String,
    /// The CRDs that it was built with, by name.
    pub crds: BTreeMap<String, CrdFields>,
}

/// Which fields a CRD has, in a few bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CrdFields {
    /// How many there are, at any depth.
    pub count: usize,
    checksum: String,
}

impl Announcement {
    pub(crate) fn new(name: &str, watch_namespace: &str, selector: &str, crds: impl Iterator<Item = Value>) -> Self {
        Self {
            version: VERSION,
            name: name.into(),
            release: env!("CARGO_PKG_VERSION").into(),
            watch_namespace: watch_namespace.into(),
            selector: selector.into(),
            crds: crds.map(|crd| (crd["metadata"]["name"].text().into(), CrdFields::of(&crd))).collect(),
        }
    }

    /// Reads a Lease. `None` if it has no announcement that this release understands.
    pub fn on(lease: &Value) -> Option<Self> {
        let announcement: Self = serde_json::from_str(lease.annotation(names::CONTROLLER)?).ok()?;
        (announcement.version == VERSION).then_some(announcement)
    }
}

impl CrdFields {
    /// The same for a CRD as it was written and as the API server returns it.
    pub fn of(crd: &Value) -> Self {
        fn collect(schema: &Value, path: &str, paths: &mut BTreeSet<String>) {
            for (name, field) in schema["properties"].entries() {
                let path = format!("{path}.{name}");
                collect(field, &path, paths);
                paths.insert(path);
            }
            for inner in ["items", "additionalProperties"].iter().filter_map(|key| schema.get(key)) {
                collect(inner, path, paths);
            }
        }
        let mut paths = BTreeSet::new();
        for version in crd["spec"]["versions"].items() {
            collect(&version["schema"]["openAPIV3Schema"], version["name"].text(), &mut paths);
        }
        Self { count: paths.len(), checksum: checksum(&json!(paths)) }
    }
}
