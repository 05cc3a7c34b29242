//! What the demo and the benchmarks work on: a hub, two targets, and the real binaries.

mod arrivals;
mod page;
mod report;

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Context, Result};
use fitout_testkit::{Cluster, ControlPlane, Controller, ControllerBuilder, Manifests, Value};

pub use page::Page;
pub use report::{guarded, heading, progress, say, table};

use crate::cargo::{self, Binaries};
use crate::programs::{self, pins, pins::Program};

/// The controllers' own namespace on the hub, where the examples go.
pub const NAMESPACE: &str = "fitout-system";

/// Gets the programs of a control plane, and `more`, for the testkit to find, and returns them all.
pub async fn obtain_programs(more: impl IntoIterator<Item = Program>) -> Result<Vec<Program>> {
    let mut wanted = vec![pins::ETCD, pins::KUBE_APISERVER, pins::KUBE_CONTROLLER_MANAGER];
    wanted.extend(more);
    wanted.sort_by_key(|program| program.name);
    wanted.dedup_by_key(|program| program.name);
    fitout_testkit::programs::use_folder(programs::obtain(&wanted).await?);
    Ok(wanted)
}

/// The objects in `controllers/CONTROLLER/examples/FILE`.
pub fn example(controller: &str, file: &str) -> Result<Vec<Value>> {
    let path = cargo::root().join(example_path(controller, file));
    Ok(std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?.objects())
}

fn example_path(controller: &str, file: &str) -> String {
    format!("controllers/{controller}/examples/{file}")
}

/// The string at a JSON pointer, or an empty one.
pub fn text(value: &Value, pointer: &str) -> String {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned()
}

/// Three real control planes without nodes. All that runs on them stops on drop.
pub struct Stage {
    controllers: RefCell<BTreeMap<String, Rc<Controller>>>,
    held: RefCell<Vec<Box<dyn Any>>>,
    pub binaries: Binaries,
    /// Whether controllers take their Lease, which is where `fitout check` looks for them.
    pub elects: bool,
    /// Only the hub has a controller manager.
    pub hub: ControlPlane,
    pub east: ControlPlane,
    pub west: ControlPlane,
}

impl Stage {
    pub async fn start(binaries: Binaries) -> Self {
        let starts = async {
            tokio::join!(ControlPlane::start_with_controller_manager(), ControlPlane::start(), ControlPlane::start())
        };
        let (hub, east, west) = progress("Starting three control planes: hub, east and west", starts).await;
        hub.create_namespace(NAMESPACE).await;
        Self { controllers: RefCell::default(), held: RefCell::default(), binaries, elects: false, hub, east, west }
    }

    pub fn clusters(&self) -> [(&'static str, &Cluster); 3] {
        [("hub", &self.hub), ("east", &self.east), ("west", &self.west)]
    }

    /// Runs `fitout-NAME` on the hub, under its own RBAC, unless it runs already.
    pub async fn controller(&self, name: &str) -> Result<Rc<Controller>> {
        self.controller_with(name, |builder| builder).await
    }

    /// Like [`controller`](Self::controller), with further flags or variables.
    pub async fn controller_with(
        &self,
        name: &str,
        configure: impl FnOnce(ControllerBuilder) -> ControllerBuilder,
    ) -> Result<Rc<Controller>> {
        if let Some(running) = self.controllers.borrow().get(name) {
            return Ok(running.clone());
        }
        let binary = format!("fitout-{name}");
        let builder = Controller::builder(self.binaries.path(&binary)?, &self.hub, NAMESPACE);
        let starting = configure(builder.without_flag("--watch-namespace").flag("--leader-elect", self.elects)).start();
        let controller = Rc::new(progress(&format!("Starting {binary}"), starting).await);
        self.controllers.borrow_mut().insert(name.into(), controller.clone());
        Ok(controller)
    }

    /// Applies an [`example`] to the hub, and says so.
    pub async fn apply_example(&self, controller: &str, file: &str) -> Result<()> {
        say(format_args!("Applying {}", example_path(controller, file)));
        let applied = self.hub.try_apply(NAMESPACE, example(controller, file)?).await;
        applied.map(drop).with_context(|| format!("the hub refused {}", example_path(controller, file)))
    }

    /// Keeps a process, a server or a folder for as long as the stage stands.
    pub fn hold(&self, thing: impl Any) {
        self.held.borrow_mut().push(Box::new(thing));
    }

    /// Prints the end of each controller's log, to explain a failure.
    pub fn print_logs(&self) {
        const LINES: usize = 10;
        for (name, controller) in &*self.controllers.borrow() {
            let logs = controller.logs();
            let lines: Vec<&str> = logs.lines().collect();
            eprintln!(
                "--- the log of fitout-{name} ends ---\n{}",
                lines[lines.len().saturating_sub(LINES)..].join("\n")
            );
        }
    }
}
