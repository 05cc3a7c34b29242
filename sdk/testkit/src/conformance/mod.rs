//! The suite that shows a controller to lose and leak nothing through crashes, faults and changes of leader.

mod baseline;
mod idle;
mod outages;
mod plan;
mod points;
mod preview;
mod secrecy;
mod spans;
mod state;
mod succession;
mod trials;
mod world;

use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use serde_json::Value;

use self::{baseline::Baseline, plan::Selection, world::World};
use crate::manifests::text;
use crate::{Manifests, Proxy, Request, condition};

/// Takes one example through create, change and delete, first undisturbed and then in many trials, on control planes of
/// its own. Each trial's fault must strike, and the trial must end as the undisturbed run did. Workloads are marked as
/// rolled out as they appear. If the controller has the command `diff`, each phase must do just what that shows.
///
/// ```no_run
/// # async fn example() {
/// use fitout_testkit::{Conformance, json};
///
/// Conformance::of("target/debug/fitout-hello")
///     .example("{apiVersion: example.fitout.dev/v1alpha1, kind: Hello, metadata: {name: a}, spec: {who: world}}")
///     .change("Hello", "a", json!({"spec": {"who": "fleet"}}))
///     .run()
///     .await;
/// # }
/// ```
///
/// It runs a sample of the trials, drawn from the seed in `FITOUT_SEED`; all of them if `FITOUT_EXHAUSTIVE` is set; or
/// those whose name begins with an item of the comma-separated `FITOUT_TRIAL`. A failure prints the command that repeats it.
#[must_use = "it does nothing until it is run"]
pub struct Conformance {
    binary: PathBuf,
    subjects: Vec<Value>,
    changes: Vec<(String, String, Value)>,
    clusters: Vec<String>,
    /// By cluster name.
    given: Vec<(String, Value)>,
    companions: Vec<PathBuf>,
    flags: Vec<(String, String)>,
    variables: Vec<(String, String)>,
    secrets: Vec<String>,
    transient: Vec<String>,
    has_settled: Arc<dyn Fn(&Value) -> bool + Send + Sync>,
    outside: Option<Box<dyn Fn() -> LocalBoxFuture<'static, Value>>>,
    services: Vec<Service>,
    only: Option<String>,
}

/// Tells the requests that change something from the rest.
type IsWrite = fn(&Request) -> bool;

struct Service {
    name: String,
    proxy: Proxy,
    is_write: IsWrite,
}

impl Conformance {
    /// The namespace of the controller and the example. It exists on every cluster.
    pub const NAMESPACE: &str = "fitout-system";

    /// A suite for this controller binary, with a hub and the target `east`.
    pub fn of(binary: impl Into<PathBuf>) -> Self {
        Self {
            binary: binary.into(),
            subjects: Vec::new(),
            changes: Vec::new(),
            clusters: vec!["east".into()],
            given: Vec::new(),
            companions: Vec::new(),
            flags: Vec::new(),
            variables: Vec::new(),
            secrets: Vec::new(),
            transient: Vec::new(),
            has_settled: Arc::new(|object| condition(object, "Ready")["status"] == "True"),
            outside: None,
            services: Vec::new(),
            only: None,
        }
    }

    /// Objects to create, change and delete. Those of built-in kinds are instead [`given`](Self::given) on the hub.
    pub fn example(mut self, manifests: impl Manifests) -> Self {
        let is_custom = |object: &Value| {
            let group = text(object, "/apiVersion").split_once('/').map_or("", |(group, _)| group);
            group.contains('.') && !group.ends_with(".k8s.io")
        };
        let (subjects, inputs): (Vec<_>, Vec<_>) = manifests.objects().into_iter().partition(is_custom);
        self.subjects.extend(subjects);
        self.given("hub", inputs)
    }

    /// The change to make: a merge patch of the spec of one of the example's objects. The best one adds and removes.
    pub fn change(mut self, kind: &str, name: &str, patch: Value) -> Self {
        self.changes.push((kind.into(), name.into(), patch));
        self
    }

    /// The targets to start, in place of `east`. Each has its kubeconfig in the Secret `NAME-kubeconfig`, and is
    /// registered unless the example does that.
    pub fn clusters(mut self, names: &[&str]) -> Self {
        self.clusters = names.iter().map(|name| (*name).to_owned()).collect();
        self
    }

    /// Objects that are on `hub` or on a target throughout, and must be left as they were. A Secret's `stringData`
    /// counts as [`secret`](Self::secret).
    pub fn given(mut self, cluster: &str, manifests: impl Manifests) -> Self {
        for object in manifests.objects() {
            let values = object["stringData"].as_object().into_iter().flat_map(|data| data.values());
            self.secrets.extend(values.filter_map(Value::as_str).map(|value| value.trim().to_owned()));
            self.given.push((cluster.into(), object));
        }
        self
    }

    /// Another controller that runs undisturbed, such as that of the example's children.
    pub fn beside(mut self, binary: impl Into<PathBuf>) -> Self {
        self.companions.push(binary.into());
        self
    }

    /// A further flag of `run`.
    pub fn flag(mut self, flag: &str, value: impl ToString) -> Self {
        self.flags.push((flag.into(), value.to_string()));
        self
    }

    /// An environment variable for the controller.
    pub fn env(mut self, name: &str, value: impl ToString) -> Self {
        self.variables.push((name.into(), value.to_string()));
        self
    }

    /// A value that must appear in no log, Event, status, metric or span. The targets' tokens are such already.
    pub fn secret(mut self, value: impl ToString) -> Self {
        self.secrets.push(value.to_string());
        self
    }

    /// The name of an object that the controller creates and deletes again within a phase, outside any change set.
    pub fn transient(mut self, name: &str) -> Self {
        self.transient.push(format!("/{name}"));
        self
    }

    /// How to tell that an object of the example has come as far as it can without nodes, if it never turns `Ready`.
    pub fn settles_when(mut self, check: impl Fn(&Value) -> bool + Send + Sync + 'static) -> Self {
        self.has_settled = Arc::new(check);
        self
    }

    /// Reads what the controller keeps outside Kubernetes, to be compared like the rest.
    pub fn observe<F: Future<Output = Value> + 'static>(mut self, read: impl Fn() -> F + 'static) -> Self {
        self.outside = Some(Box::new(move || read().boxed_local()));
        self
    }

    /// An outside HTTP service, which the example reaches at the [`url`](Proxy::url) of a [`Proxy::for_service`]. Its
    /// writes are counted and disturbed as a cluster's are. `is_write` is [`Request::is_write`], unless some POST, such
    /// as a login, changes nothing. Add [`observe`](Self::observe) to compare what the service holds.
    pub fn service(mut self, name: &str, proxy: Proxy, is_write: fn(&Request) -> bool) -> Self {
        self.services.push(Service { name: name.into(), proxy, is_write });
        self
    }

    /// Runs all the trials whose name begins with an item of this comma-separated list, and no others, whatever the environment says.
    pub fn only(mut self, trials: &str) -> Self {
        self.only = Some(trials.into());
        self
    }

    /// Runs the suite, and panics at the first failure.
    pub async fn run(self) {
        assert!(!self.subjects.is_empty() && !self.changes.is_empty(), "the suite needs an example and a change");
        for (kind, name, _) in &self.changes {
            let is_changed = |it: &Value| it["kind"] == **kind && it["metadata"]["name"] == **name;
            assert!(self.subjects.iter().any(is_changed), "the example has no {kind} {name} to change");
        }
        let selection = Selection::new(self.only.clone());
        let mut world = World::start(&self).await;
        let baseline = attributed(&selection, "undisturbed", Baseline::record(&mut world)).await;
        for round in selection.draw(&baseline) {
            let (name, began) = (round.to_string(), std::time::Instant::now());
            attributed(&selection, &name, trials::run(&mut world, &baseline, &round)).await;
            println!("passed {name} in {:.1?}", began.elapsed());
        }
        println!("passed with seed {}", selection.seed);
    }
}

async fn attributed<T>(selection: &Selection, trial: &str, work: impl Future<Output = T>) -> T {
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|cause| {
        let cause = cause.downcast_ref::<String>().map(String::as_str).or(cause.downcast_ref::<&str>().copied());
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        panic!(
            "the trial {trial} failed: {}\nRepeat it with: FITOUT_SEED={} FITOUT_TRIAL={trial} cargo xtask test {test}",
            cause.unwrap_or("see above"),
            selection.seed
        )
    })
}
