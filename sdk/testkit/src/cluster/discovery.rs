//! From a kind's name to its URL.

use serde_json::Value;

use super::{ApiError, Cluster};
use crate::manifests::{items, text};
use crate::wait::Wait;

const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

#[derive(Clone)]
pub(super) struct Resource {
    group: String,
    version: String,
    kind: String,
    plural: String,
    pub(super) namespaced: bool,
}

impl Resource {
    /// `name` is `Kind`, `Kind.group` or `Kind.group/version`; the core group's name is empty.
    fn is_called(&self, name: &str) -> bool {
        let (name, version) = name.split_once('/').unwrap_or((name, &self.version));
        let (kind, group) = name.split_once('.').unwrap_or((name, &self.group));
        kind == self.kind && group == self.group && version == self.version
    }

    /// With an empty `ns`, the collection across all namespaces.
    pub(super) fn collection(&self, ns: &str) -> String {
        let Self { group, version, plural, .. } = self;
        let root = if group.is_empty() { format!("/api/{version}") } else { format!("/apis/{group}/{version}") };
        if self.namespaced && !ns.is_empty() {
            format!("{root}/namespaces/{ns}/{plural}")
        } else {
            format!("{root}/{plural}")
        }
    }
}

/// The name under which [`Cluster::resource`] finds exactly this object's kind and version.
pub(super) fn full_kind(object: &Value) -> String {
    let (kind, api_version) = (text(object, "/kind"), text(object, "/apiVersion"));
    assert!(!kind.is_empty() && !api_version.is_empty(), "an object lacks its kind or apiVersion: {object:#}");
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    format!("{kind}.{group}/{version}")
}

impl Cluster {
    /// Whether the cluster serves `kind` now.
    pub async fn serves(&self, kind: &str) -> bool {
        self.discover(kind).await.unwrap_or_else(|error| panic!("discovery failed: {error}")).is_some()
    }

    pub(super) async fn resource(&self, kind: &str) -> Resource {
        let cached = self.connection.resources.lock().iter().find(|resource| resource.is_called(kind)).cloned();
        match cached {
            Some(resource) => resource,
            None => self.wait_served(kind).await,
        }
    }

    pub(super) async fn wait_served(&self, kind: &str) -> Resource {
        let mut wait = Wait::new(format!("the kind {kind} to be served"));
        loop {
            match self.discover(kind).await {
                Ok(Some(resource)) => return resource,
                Ok(None) => wait.again("no such kind. Is it spelt as in a manifest, and its CRD installed?").await,
                Err(error) => wait.again(error).await,
            }
        }
    }

    /// The core group comes first, and each group's preferred version, so the first match is the one that kubectl takes.
    async fn discover(&self, kind: &str) -> Result<Option<Resource>, ApiError> {
        let mut resources = Vec::new();
        for path in ["/api", "/apis"] {
            let body = self.send(http::Request::get(path).header("accept", AGGREGATED), Vec::new()).await?;
            let groups: Value = serde_json::from_str(&body).expect("discovery is JSON");
            for group in items(&groups, "/items") {
                for version in items(group, "/versions") {
                    resources.extend(items(version, "/resources").iter().map(|resource| Resource {
                        group: text(group, "/metadata/name").into(),
                        version: text(version, "/version").into(),
                        kind: text(resource, "/responseKind/kind").into(),
                        plural: text(resource, "/resource").into(),
                        namespaced: resource["scope"] == "Namespaced",
                    }));
                }
            }
        }
        let found = resources.iter().find(|resource| resource.is_called(kind)).cloned();
        *self.connection.resources.lock() = resources;
        Ok(found)
    }
}
