//! A selected cluster, with its child and what the roll-out renders for it.

use std::sync::Arc;

use fitout_sdk::names;

use crate::{api::RENDERING, blueprint::Labels, child::LiveChild, decision::Revision, rendering::Rendering};

pub struct Target {
    pub cluster: String,
    pub labels: Labels,
    pub wave: usize,
    pub is_reachable: bool,
    /// Then it does not count as reachable either.
    pub is_suspended: bool,
    pub is_frozen: bool,
    /// The name that its child has, or will have.
    pub name: String,
    pub child: Option<Arc<LiveChild>>,
    /// What the spec's revision renders for it, or why that is no valid child.
    pub spec: Result<Rendering, String>,
    /// What the last good revision renders for it.
    pub good_spec: Option<Rendering>,
}

impl Target {
    /// Whether its child was last written with this spec.
    pub fn is_rendered(&self, spec: &Rendering) -> bool {
        self.annotation(RENDERING) == Some(spec.checksum())
    }

    /// The revision that its child names.
    pub fn revision(&self) -> Revision {
        Revision(self.annotation(names::REVISION).unwrap_or_default().into())
    }

    /// An annotation of its child.
    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.child.as_ref()?.annotation(key)
    }

    pub fn can_be_rendered(&self) -> bool {
        self.spec.is_ok() || self.good_spec.is_some()
    }
}
