//! `fitout-managed-resource` in an arena.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fitout_testkit::{Controller, TIMEOUT, condition};

use super::Bench;
use super::arena::Arena;
use super::workload::{self, NS, Signs};
use crate::stage::text;

pub const BINARY: &str = "fitout-managed-resource";

/// With no nodes, waiting for pods is as far as an app gets.
const WAITING: &str = "waiting for pods";

pub const SIGNS: Signs = Signs {
    line: WAITING,
    api_version: "fitout.dev/v1alpha1",
    plural: "managedresources",
    is_applied: |resource| text(condition(resource, "Ready"), "/message").contains(WAITING),
};

/// The controller with its RBAC in place, stopped.
pub async fn prepare(bench: &Bench<'_>, arena: &Arena) -> Result<Controller> {
    let builder = Controller::builder(bench.binaries.path(BINARY)?, &arena.hub, NS);
    let builder = bench.args.fitout_arg.iter().fold(builder, |builder, arg| builder.arg(arg));
    let controller = builder.without_flag("--watch-namespace").without_waiting().start().await;
    controller.wait_ready().await;
    controller.terminate().await;
    Ok(controller)
}

/// Like [`prepare`], with the target registered and `apps` apps for it on the hub.
pub async fn prepare_apps(bench: &Bench<'_>, arena: &Arena, apps: usize) -> Result<Controller> {
    let controller = prepare(bench, arena).await?;
    controller.register_target("east", &arena.target).await;
    workload::apply_all(&arena.hub, (0..apps).map(|number| workload::resource(NS, number, "east"))).await?;
    Ok(controller)
}

/// Starts the controller, and returns once it has applied `apps` apps.
pub async fn converge(controller: &mut Controller, arena: &Arena, apps: usize) -> Result<()> {
    controller.restart().await;
    SIGNS.wait(&arena.hub, controller.process(), apps).await
}

/// Times a new process from its start until it is ready and has been over `objects` objects.
pub async fn restart(controller: &mut Controller, objects: usize) -> Result<Duration> {
    controller.terminate().await;
    let began = Instant::now();
    controller.restart().await;
    controller.wait_ready().await;
    // It logs nothing of an object that is as it should be. Its metrics grow with the objects, so looks are rare.
    let pause = Duration::from_micros(50) * u32::try_from(objects.max(200))?;
    while controller.metric("fitout_reconciles_total", &[]).await.unwrap_or_default() < objects as f64 {
        ensure!(began.elapsed() < TIMEOUT, "the restarted controller has not checked {objects} objects in {TIMEOUT:?}");
        tokio::time::sleep(pause).await;
    }
    Ok(began.elapsed())
}
