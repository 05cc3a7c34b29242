//! The short version that every kind reports.
//!
//! Each source of it changes only with the spec or with a workload, and so with a status write that is due anyway.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::context::Context;
use crate::{
    api::summary::UNVERSIONED,
    apply::desired::Desired,
    model::{digest::checksum, error::Result, json::Json},
};

const LONGEST: usize = 64;

/// The version that a reconcile works towards, and whether it got there.
#[derive(Default)]
pub(super) struct VersionDraft {
    pub(super) wanted: Option<String>,
    pub(super) is_applied: bool,
}

impl Context {
    /// Names the version that the object should run, in a few characters, such as `1.21.1`.
    ///
    /// It is `status.pendingVersion` until the reconcile succeeds or a [`Component`](crate::Component)'s set is applied
    /// in full, and then `status.appliedVersion`.
    pub fn set_version(&self, version: impl Into<String>) {
        self.draft.lock().version.wanted = Some(version.into());
    }

    /// Sets `status.appliedVersion` of an object that has gone back to another version than the one it should run.
    pub fn set_applied_version(&self, version: &str) {
        let version = json!(self.presentable(version, LONGEST));
        self.draft.lock().status["appliedVersion"] = version;
    }

    /// Gives a component's set a version, unless it has one.
    pub(super) fn name_version(&self, desired: &mut Desired, spec: &Value) {
        let named = desired.version.take().or_else(|| self.draft.lock().version.wanted.clone());
        // A set that waits for an input is not whole.
        let found = || (!desired.is_waiting()).then(|| image_tag(desired).unwrap_or_else(|| of_spec(spec)));
        desired.version = named.or_else(found);
    }

    pub(super) fn conclude_version(&self, outcome: &Result<()>) {
        let VersionDraft { wanted, is_applied } = std::mem::take(&mut self.draft.lock().version);
        let wanted = wanted.or_else(|| outcome.is_ok().then(|| of_spec(&self.object["spec"])));
        let wanted = wanted.map(|version| json!(self.presentable(&version, LONGEST)));
        let status = &mut self.draft.lock().status;
        match wanted {
            Some(wanted) if is_applied || outcome.is_ok() || status["appliedVersion"] == wanted => {
                status["appliedVersion"] = wanted;
                status["pendingVersion"] = Value::Null;
            }
            Some(wanted) => status["pendingVersion"] = wanted,
            None if self.has_new_spec => status["pendingVersion"] = Value::Null,
            None => {}
        }
    }
}

/// The tag that the first containers of all its workloads share. Nothing is taken from what came out of a Secret.
fn image_tag(desired: &Desired) -> Option<String> {
    let mut tags = BTreeSet::new();
    for object in desired.objects() {
        if ["Deployment", "StatefulSet", "DaemonSet"].iter().any(|kind| object.id().is("apps", kind)) {
            let image = object.body["spec"]["template"]["spec"]["containers"][0]["image"].text();
            tags.insert(tag_of(image).filter(|_| !object.sensitive)?);
        }
    }
    tags.pop_first().filter(|_| tags.is_empty())
}

fn tag_of(image: &str) -> Option<String> {
    let (name, digest) = image.split_once('@').unwrap_or((image, ""));
    let tag = name.rsplit('/').next()?.split_once(':').map(|(_, tag)| tag.to_owned());
    tag.or_else(|| digest.split_once(':').map(|(_, digits)| format!("@{digits:.7}")))
}

/// The same on every cluster that has the same spec.
fn of_spec(spec: &Value) -> String {
    let mut spec = spec.clone();
    spec.map_mut().retain(|key, _| !matches!(key.as_str(), "clusterRef" | "suspend"));
    format!("{UNVERSIONED}{:.7}", checksum(&spec))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::object::Object;

    fn workload(image: &str) -> Object {
        let spec = json!({"template": {"spec": {"containers": [{"image": image}]}}});
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec}).into()
    }

    #[test]
    fn a_set_has_the_tag_that_its_workloads_share() {
        let cases: [(&[&str], _); 7] = [
            (&["registry.example:5000/web:1.2"], Some("1.2")),
            (&["registry.example:5000/web"], None),
            (&["web:1.2@sha256:0123456789"], Some("1.2")),
            (&["web@sha256:0123456789"], Some("@0123456")),
            (&["web:1.2", "worker:1.2"], Some("1.2")),
            (&["web:1.2", "cache:7"], None),
            (&[], None),
        ];
        for (images, tag) in cases {
            let mut desired = Desired::default();
            images.iter().for_each(|image| _ = desired.on_target(workload(image)));
            assert_eq!(image_tag(&desired).as_deref(), tag, "{images:?}");
        }
        assert_eq!(image_tag(Desired::default().on_target(workload("web:1.2").sensitive())), None);
    }
}
