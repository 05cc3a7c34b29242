//! The clusters, proxies and processes of one suite.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use futures::future::join_all;
use serde_json::{Value, json};

use super::plan::Phase;
use super::secrecy::Secrecy;
use super::spans::Spans;
use super::state::{Address, Objects, is_effect, object_path};
use super::{Conformance, IsWrite};
use crate::{Cluster, ControlPlane, Controller, ControllerBuilder, Mark, Proxy, Request, condition};

pub(super) const HUB: &str = "hub";
pub(super) const NS: &str = Conformance::NAMESPACE;

pub(super) struct Site {
    pub(super) proxy: Proxy,
    pub(super) plane: ControlPlane,
}

impl Site {
    pub(super) async fn start() -> Self {
        let plane = ControlPlane::start().await;
        plane.create_namespace(NS).await;
        Self { proxy: Proxy::start(&plane).await, plane }
    }
}

pub(super) type Marks = BTreeMap<String, Mark>;

pub(super) struct World<'a> {
    pub(super) suite: &'a Conformance,
    pub(super) controller: Controller,
    pub(super) companions: Vec<Controller>,
    pub(super) spans: Spans,
    pub(super) sites: BTreeMap<String, Site>,
    pub(super) subjects: Vec<Address>,
    pub(super) given: BTreeSet<Address>,
    pub(super) secrecy: Secrecy,
    /// Every object that anyone has written, and how far the proxies' records have been read for them.
    touched: RefCell<(BTreeSet<Address>, Marks)>,
}

impl<'a> World<'a> {
    pub(super) async fn start(suite: &'a Conformance) -> Self {
        let names = suite.clusters.iter().cloned().chain([HUB.into()]);
        let sites: BTreeMap<_, _> =
            join_all(names.map(|name| async { (name, Site::start().await) })).await.into_iter().collect();
        let (hub, spans) = (&sites[HUB], Spans::receive());
        let controller = Self::builder(suite, &hub.plane, &spans).via(&hub.proxy).start().await;
        let companions =
            join_all(suite.companions.iter().map(|binary| Controller::start(binary, &hub.plane, NS))).await;

        let (mut secrets, mut inputs) = (suite.secrets.clone(), Vec::new());
        for name in &suite.clusters {
            let Site { plane, proxy } = &sites[name];
            let kubeconfig =
                if companions.is_empty() { controller.kubeconfig_for(plane).await } else { plane.kubeconfig() };
            let secret = format!("{name}-kubeconfig");
            let data = json!({"value": kubeconfig.via(proxy).to_string()});
            inputs
                .push(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": secret}, "stringData": data}));
            if !suite.subjects.iter().any(|it| it["kind"] == "TargetCluster" && it["metadata"]["name"] == **name) {
                let spec = json!({"kubeconfigSecretRef": {"name": secret}});
                inputs.push(json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "TargetCluster", "metadata": {"name": name}, "spec": spec}));
            }
            secrets.push(kubeconfig.token);
        }
        let mut given = BTreeSet::new();
        for (cluster, object) in
            inputs.iter().map(|input| (HUB, input)).chain(suite.given.iter().map(|(on, it)| (&**on, it)))
        {
            let plane = &sites.get(cluster).unwrap_or_else(|| panic!("the suite has no cluster {cluster}")).plane;
            given.insert((cluster.to_owned(), plane.path_of(NS, &plane.apply(NS, object).await).await));
        }
        let mut subjects = Vec::new();
        for subject in &suite.subjects {
            subjects.push((HUB.to_owned(), hub.plane.path_of(NS, subject).await));
        }
        let touched = RefCell::new((given.iter().chain(&subjects).cloned().collect(), Marks::new()));
        let secrecy = Secrecy::new(&secrets);
        let world = Self { suite, controller, companions, spans, sites, subjects, given, secrecy, touched };
        world.touched.borrow_mut().1 = world.marks();
        world.secrecy.read_from(world.marks());
        world
    }

    pub(super) fn builder(suite: &Conformance, hub: &Cluster, spans: &Spans) -> ControllerBuilder {
        let builder = Controller::builder(&suite.binary, hub, NS).env("OTEL_EXPORTER_OTLP_ENDPOINT", &spans.endpoint);
        // By default spans wait five seconds, and would die with the process.
        let builder = builder.env("OTEL_BSP_SCHEDULE_DELAY", 200);
        // The change set of an apply is logged at this level.
        let builder = builder.flag("--log-level", "debug");
        let builder = suite.flags.iter().fold(builder, |builder, (flag, value)| builder.flag(flag, value));
        suite.variables.iter().fold(builder, |builder, (name, value)| builder.env(name, value))
    }

    pub(super) fn hub(&self) -> &Cluster {
        &self.sites[HUB].plane
    }

    pub(super) fn is_subject(&self, cluster: &str, path: &str) -> bool {
        self.subjects.iter().any(|subject| subject.0 == cluster && subject.1 == path)
    }

    pub(super) fn is_transient(&self, path: &str) -> bool {
        self.suite.transient.iter().any(|name| path.ends_with(name))
    }

    pub(super) fn move_hub(&mut self, new: Site) {
        self.touched.get_mut().1.insert(HUB.into(), new.proxy.mark());
        self.sites.insert(HUB.into(), new);
        self.secrecy.read_from(self.marks());
    }

    /// The way to each cluster and service, with its name and what counts as a write there.
    pub(super) fn routes(&self) -> impl Iterator<Item = (&str, &Proxy, IsWrite)> {
        let clusters = self.sites.iter().map(|(name, site)| (&**name, &site.proxy, is_effect as IsWrite));
        clusters.chain(self.suite.services.iter().map(|it| (&*it.name, &it.proxy, it.is_write)))
    }

    pub(super) fn marks(&self) -> Marks {
        self.routes().map(|(name, proxy, _)| (name.to_owned(), proxy.mark())).collect()
    }

    /// Each with the name of its cluster or service.
    pub(super) fn requests_since(&self, marks: &Marks) -> Vec<(String, Request)> {
        self.select_since(marks, |_, _| true)
    }

    pub(super) fn effects_since(&self, marks: &Marks) -> Vec<(String, Request)> {
        self.select_since(marks, |request, is_write| is_write(request))
    }

    fn select_since(&self, marks: &Marks, select: fn(&Request, IsWrite) -> bool) -> Vec<(String, Request)> {
        let mut found = Vec::new();
        for (name, proxy, is_write) in self.routes() {
            let requests = proxy.requests_since(marks[name]).into_iter().filter(|it| select(it, is_write));
            found.extend(requests.map(|request| (name.to_owned(), request)));
        }
        found
    }

    pub(super) fn is_busy(&self) -> bool {
        self.routes().any(|(_, proxy, _)| proxy.is_busy())
    }

    /// Paces a polling loop: waits for a gap in the requests, or a second at most, since reading every object is costly.
    pub(super) async fn breathe(&self) {
        let began = Instant::now();
        loop {
            let marks = self.marks();
            tokio::time::sleep(Duration::from_millis(25)).await;
            if (self.marks() == marks && !self.is_busy()) || began.elapsed() > Duration::from_secs(1) {
                return;
            }
        }
    }

    /// The example's objects, as the user has them in a phase.
    pub(super) fn example(&self, phase: Phase) -> Vec<Value> {
        let mut example = self.suite.subjects.clone();
        for (kind, name, patch) in self.suite.changes.iter().filter(|_| phase != Phase::Create) {
            let changed = example.iter_mut().filter(|it| it["kind"] == **kind && it["metadata"]["name"] == **name);
            changed.for_each(|subject| json_patch::merge(subject, patch));
        }
        example
    }

    /// Does the user's part of a phase.
    pub(super) async fn begin(&self, phase: Phase) {
        for (subject, (_, path)) in self.example(phase).into_iter().zip(&self.subjects) {
            match phase {
                Phase::Create | Phase::Change => drop(self.hub().apply(NS, subject).await),
                Phase::Delete => self.hub().remove_path(path).await,
            }
        }
    }

    /// Every object that anyone has written.
    pub(super) fn touched(&self) -> BTreeSet<Address> {
        let (touched, read) = &mut *self.touched.borrow_mut();
        let since = std::mem::replace(read, self.marks());
        let writes = self.effects_since(&since).into_iter().filter(|(to, _)| self.sites.contains_key(to));
        touched.extend(writes.map(|(cluster, write)| (cluster, object_path(&write))));
        touched.clone()
    }

    /// Every touched object that exists. Looking also plays the part of the missing workload controllers.
    pub(super) async fn objects(&self) -> Objects {
        let read = |address: Address| async move {
            let plane = &self.sites[&address.0].plane;
            let object = plane.read_path(&address.1).await?;
            plane.finish_rollout(&address.1, &object).await;
            Some((address, object))
        };
        let mut objects: Objects = join_all(self.touched().into_iter().map(read)).await.into_iter().flatten().collect();
        if let Some(read) = &self.suite.outside {
            objects.insert(("the outside".into(), "what is observed".into()), read().await);
        }
        objects
    }

    /// Why the example has not reached the end of a phase, going by its conditions alone.
    pub(super) fn unsettled(&self, phase: Phase, objects: &Objects) -> Vec<String> {
        let has_settled = |object: &Value| {
            let is_current = condition(object, "Ready")["observedGeneration"] == object["metadata"]["generation"];
            phase != Phase::Delete && is_current && (self.suite.has_settled)(object)
        };
        let present = self.subjects.iter().filter_map(|address| Some((&address.1, objects.get(address)?)));
        let unsettled = present.filter(|(_, object)| !has_settled(object));
        unsettled.map(|(path, object)| format!("{path} says {}", condition(object, "Ready"))).collect()
    }

    /// Removes what a deletion keeps, so that the next run starts as the first did.
    pub(super) async fn reset(&self) {
        for address in self.objects().await.into_keys().filter(|address| !self.given.contains(address)) {
            if let Some(site) = self.sites.get(&address.0) {
                site.plane.purge_path(&address.1).await;
            }
        }
    }
}
