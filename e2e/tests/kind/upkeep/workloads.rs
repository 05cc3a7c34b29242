//! Running pods of the controllers that keep any, to see whether they are left alone.

use fitout_e2e::{Place, Release, Repository, StandIn, Vault, settings};
use fitout_testkit::{Value, json};

use crate::lab::{EAST, Lab};
use crate::objects::{deployment, event, gateway};
use crate::site::{Site, is_ready, name};

/// Each object on the hub, and the workload that it keeps.
const KEPT: [(&str, &str, &str, &str); 4] = [
    ("ManagedResource", "web", "Deployment", "web"),
    ("ServiceManifest", "dev-hello", "Deployment", "hello"),
    ("ActiveGate", "main", "StatefulSet", "main-activegate"),
    ("EventLogger", "events", "Deployment", "events"),
];

struct Running {
    site: &'static Site,
    workload: Value,
    pod: Value,
}

pub struct Workloads<'a> {
    lab: &'a Lab,
    pub repository: Repository,
    running: Vec<Running>,
    _servers: (Vault, StandIn),
}

impl<'a> Workloads<'a> {
    pub async fn start(lab: &'a Lab, release: Release) -> Self {
        let (Lab { hub, target, ns, .. }, image, east) = (lab, settings::stand_in_image(), json!({"name": EAST}));
        let (vault, tenant) = tokio::join!(Vault::start(&Place::Network), StandIn::tenant(&Place::Network));
        let mut fields = gateway(&image);
        fields["clusterRef"] = east.clone();
        hub.apply(ns, tenant.active_gate(hub, ns, fields).await).await;
        let set = json!({"clusterRef": east, "targetNamespace": ns, "objects": [deployment("web", &image)]});
        lab.apply("ManagedResource", "web", set).await;
        lab.apply("EventLogger", "events", json!({"clusterRef": east, "namespaces": [ns]})).await;
        vault.put_secret(Repository::SECRET, "open sesame").await;
        let repository = Repository::create_by(release, hub, ns, &vault, json!({"clusterRefs": [EAST]})).await;
        repository.fitout(&["apply"]).await;

        let mut running = Vec::new();
        for (owner_kind, owner, kind, name) in KEPT {
            hub.wait_ready(owner_kind, ns, owner).await;
            let site = if owner_kind == "EventLogger" { hub } else { target };
            let pod = site.wait_pod(kind, ns, name, is_ready).await;
            running.push(Running { site, workload: site.wait_exists(kind, ns, name).await, pod });
        }
        Self { lab, repository, running, _servers: (vault, tenant) }
    }

    /// Waits until the controllers that now lead have been through every object, and found it ready.
    pub async fn reconcile(&self) {
        for (kind, name, ..) in KEPT {
            self.lab.reconcile(kind, name).await;
            self.lab.hub.wait_ready(kind, self.lab.ns, name).await;
        }
    }

    /// No workload was changed, no pod was replaced or restarted, and the agent still logs.
    pub async fn assert_undisturbed(&self) {
        let Lab { hub, target, ns, .. } = self.lab;
        for (Running { site, workload, pod }, (.., kind, _)) in self.running.iter().zip(KEPT) {
            let now = site.get(kind, ns, name(workload)).await.unwrap_or_default();
            assert_eq!(now["spec"], workload["spec"]);
            assert_eq!(now["metadata"]["generation"], workload["metadata"]["generation"], "{kind} {}", name(workload));
            site.assert_undisturbed(pod).await;
        }
        let reason = format!("StillHere{}", fastrand::u32(..));
        target.create(ns, event(ns, &reason)).await;
        hub.wait_log(&hub.wait_pod("Deployment", ns, "events", is_ready).await, &reason).await;
    }
}
