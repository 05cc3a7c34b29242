//! Which kinds a cluster serves, asked one API group at a time so that a broken one harms no other.

use std::{collections::HashMap, sync::Arc, time::Duration};

use kube::{core::ApiResource, runtime::watcher::Event};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::{
    call::{Call, escape, optional},
    feed::Observer,
    listeners::Listeners,
    wire::Wire,
};
use crate::{Error, ObjectId, Reason, Result, json::Json, names, object::group_of};

/// A kind at one version.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Resource {
    pub(crate) api: ApiResource,
    pub(crate) namespaced: bool,
    /// Whether its objects can be unhealthy, so that watching their metadata is not enough.
    pub(crate) has_health: bool,
    pub(crate) is_fitout: bool,
}

impl Resource {
    pub(crate) fn known(api_version: &str, kind: &str, plural: &str, namespaced: bool) -> Self {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let api = ApiResource {
            group: group.into(),
            version: version.into(),
            api_version: api_version.into(),
            kind: kind.into(),
            plural: plural.into(),
        };
        Self { api, namespaced, has_health: true, is_fitout: false }
    }

    pub(crate) fn crds() -> Arc<Self> {
        Arc::new(Self::known("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", false))
    }

    pub(crate) fn is_built_in(&self) -> bool {
        is_built_in(&self.api.group)
    }

    pub(crate) fn collection(&self, namespace: &str) -> String {
        let base = base_path(&self.api.api_version);
        if self.namespaced && !namespace.is_empty() {
            format!("{base}/namespaces/{}/{}", escape(namespace), self.api.plural)
        } else {
            format!("{base}/{}", self.api.plural)
        }
    }

    pub(crate) fn path(&self, id: &ObjectId) -> String {
        format!("{}/{}", self.collection(&id.namespace), escape(&id.name))
    }

    pub(crate) fn id(&self, namespace: &str, name: &str) -> ObjectId {
        ObjectId::new(&self.api.api_version, &self.api.kind, namespace, name)
    }
}

fn base_path(api_version: &str) -> String {
    match api_version.split_once('/') {
        Some((group, version)) => format!("/apis/{}/{}", escape(group), escape(version)),
        None => format!("/api/{}", escape(api_version)),
    }
}

fn is_built_in(group: &str) -> bool {
    !group.contains('.') || group.ends_with(".k8s.io")
}

fn is_fitout(resource: &Value) -> bool {
    resource["categories"].items().iter().any(|category| category == names::CATEGORY)
}

type Answers<T> = Mutex<HashMap<String, Arc<OnceCell<Vec<T>>>>>;

/// Only "not found" counts as an answer. Any other error is returned, and not remembered.
#[derive(Default)]
pub(crate) struct Discovery {
    resources: Answers<Arc<Resource>>,
    versions: Answers<String>,
}

impl Discovery {
    pub(crate) fn forget(&self, group: &str) {
        self.resources.lock().retain(|api_version, _| group_of(api_version) != group);
        self.versions.lock().remove(group);
    }

    /// A CRD's group always has a dot.
    fn forget_all_crds(&self) {
        self.resources.lock().retain(|api_version, _| !group_of(api_version).contains('.'));
        self.versions.lock().clear();
    }

    pub(crate) async fn find(&self, wire: &Wire, api_version: &str, kind: &str) -> Result<Option<Arc<Resource>>> {
        let answer = self.resources.lock().entry(api_version.into()).or_default().clone();
        let resources = answer.get_or_try_init(|| async {
            let list = ask(wire, base_path(api_version), api_version).await?;
            let all = list["resources"].items();
            let resources = all.iter().filter(|found| !found["name"].text().contains('/')).map(|found| {
                let plural = found["name"].text();
                let has_status = all.iter().any(|other| other["name"].text().strip_suffix("/status") == Some(plural));
                Arc::new(Resource {
                    has_health: has_status || !is_built_in(group_of(api_version)),
                    is_fitout: is_fitout(found),
                    ..Resource::known(api_version, found["kind"].text(), plural, found["namespaced"] == true)
                })
            });
            Ok::<_, Error>(resources.collect())
        });
        Ok(resources.await?.iter().find(|resource| resource.api.kind == kind).cloned())
    }

    /// The kind at the version that the server ranks highest.
    pub(crate) async fn newest(&self, wire: &Wire, group: &str, kind: &str) -> Result<Option<Arc<Resource>>> {
        let answer = self.versions.lock().entry(group.into()).or_default().clone();
        let versions = answer.get_or_try_init(|| async {
            if group.is_empty() {
                return Ok(vec!["v1".to_owned()]);
            }
            let found = ask(wire, format!("/apis/{}", escape(group)), group).await?;
            Ok::<_, Error>(found["versions"].items().iter().map(|each| each["groupVersion"].text().into()).collect())
        });
        for api_version in versions.await? {
            if let Some(resource) = self.find(wire, api_version, kind).await? {
                return Ok(Some(resource));
            }
        }
        Ok(None)
    }
}

async fn ask(wire: &Wire, path: String, api: &str) -> Result<Value> {
    let answer = optional(wire.call(Call::get(path), None).await);
    Ok(answer.map_err(|error| error.about(format_args!("cannot tell what {api} serves")))?.unwrap_or_default())
}

/// Every kind that can be watched and patched, at its preferred version. A broken aggregated API is left out.
pub(crate) async fn all_kinds(wire: &Wire) -> Result<Vec<Resource>> {
    const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
    let mut kinds: Vec<Resource> = Vec::new();
    for root in ["/api", "/apis"] {
        let list = wire.call(Call::get(root).accept(AGGREGATED), None).await?;
        if !list["items"].is_array() {
            return Err(Error::retry(Reason::API_ERROR, "the API server does not offer aggregated discovery"));
        }
        for group in list["items"].items() {
            let (name, first) = (group["metadata"]["name"].text(), kinds.len());
            for version in group["versions"].items().iter().filter(|version| version["freshness"] != "Stale") {
                let api_version = format!("{name}/{}", version["version"].text());
                for found in version["resources"].items() {
                    let can = |verb| found["verbs"].items().iter().any(|offered| offered == verb);
                    let (kind, plural) = (found["responseKind"]["kind"].text(), found["resource"].text());
                    if can("watch") && can("patch") && !kinds[first..].iter().any(|seen| seen.api.kind == kind) {
                        let namespaced = found["scope"] == "Namespaced";
                        let known = Resource::known(api_version.trim_start_matches('/'), kind, plural, namespaced);
                        kinds.push(Resource { is_fitout: is_fitout(found), ..known });
                    }
                }
            }
        }
    }
    Ok(kinds)
}

/// The topic for a change of any CRD. Otherwise the topic is the group.
pub(super) const ANY_GROUP: &str = "*";

/// Forgets what is known of a group when one of its CRDs changes, and wakes whoever asked about it.
pub(crate) struct CrdWatch(pub(super) Arc<Discovery>);

impl Observer for CrdWatch {
    fn observe(&self, event: Event<Value>, listeners: &Arc<Listeners>) {
        /// Discovery trails a CRD by a moment, and by seconds when several API servers share the load.
        const ECHOES: [Duration; 4] =
            [Duration::ZERO, Duration::from_millis(300), Duration::from_secs(1), Duration::from_secs(4)];
        let is_fresh = |crd: &Value| {
            let created = crd["metadata"]["creationTimestamp"].text().parse();
            created.is_ok_and(|created| jiff::Timestamp::now().duration_since(created).as_secs() < 10)
        };
        let crd = match event {
            Event::Apply(crd) | Event::Delete(crd) => crd,
            Event::InitApply(crd) if is_fresh(&crd) => crd,
            Event::InitDone => return self.0.forget_all_crds(),
            Event::Init | Event::InitApply(_) => return,
        };
        let name = crd["metadata"]["name"].text().to_owned();
        let (discovery, listeners) = (self.0.clone(), listeners.clone());
        tokio::spawn(async move {
            let group = name.split_once('.').map_or("", |(_, group)| group);
            for pause in ECHOES {
                tokio::time::sleep(pause).await;
                discovery.forget(group);
                listeners.notify(group);
                listeners.notify(ANY_GROUP);
            }
        });
    }
}
