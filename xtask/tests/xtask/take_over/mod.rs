//! Today's controllers take over from each release's without a write to a target. `tests/released/README.md` has the method.

mod record;
mod site;
mod snapshot;

use std::path::{Path, PathBuf};

use fitout_testkit::{Controller, Request, Value, condition, eventually, items, json, programs, sample, text};
use futures::future::join_all;

use self::site::{NS, Site};
use self::snapshot::Snapshot;
use crate::workspace::{controllers, root};

/// Each reconcile writes the message of `Ready`, so this one going shows that an object has had one.
const NOT_RECONCILED: &str = "not reconciled yet";

fn releases() -> PathBuf {
    root().join("xtask/tests/released")
}

#[tokio::test]
async fn an_upgrade_writes_nothing_to_what_a_release_left_converged() {
    if let Some(binaries) = std::env::var_os("FITOUT_RECORD_RELEASE") {
        record::record(Path::new(&binaries)).await;
    }
    let mut folders = Vec::from_iter(releases().read_dir().unwrap().map(|entry| entry.unwrap().path()));
    folders.retain(|path| path.is_dir());
    assert!(!folders.is_empty(), "no release is recorded");
    for folder in folders {
        take_over(&folder).await;
    }
}

async fn take_over(release: &Path) {
    let binaries = programs::workspace_binary("fitout-cluster").parent().unwrap().to_owned();
    let site = Site::start(&binaries).await;
    let mut snapshot = Snapshot::read(release);
    let recorded = Vec::from_iter(snapshot.hub.iter().filter(|object| is_fitout(object)).cloned());
    for object in snapshot.hub.iter_mut().filter(|object| is_fitout(object)) {
        let ready = items(object, "/status/conditions").iter().position(|it| it["type"] == "Ready").unwrap();
        object["status"]["conditions"][ready]["message"] = json!(NOT_RECONCILED);
    }
    snapshot.load(&site).await;

    let running = site.start_controllers(controllers()).await;
    for before in &recorded {
        let (kind, name) = (text(before, "/kind"), text(before, "/metadata/name"));
        let is_reconciled = |object: &Value| condition(object, "Ready")["message"] != NOT_RECONCILED;
        site.hub.wait_for(kind, NS, name, is_reconciled).await;
    }
    eventually("every controller to be idle", async || {
        let metrics = join_all(running.iter().map(Controller::metrics)).await.concat();
        let work = ["fitout_queue_depth", "fitout_reconciles_running", "fitout_reconciles_scheduled"];
        let work = work.map(|name| (name, sample(&metrics, name, &[]).unwrap()));
        if work.iter().all(|(_, count)| *count == 0.0) { Ok(()) } else { Err(work) }
    })
    .await;

    // An owner is annotated with what a restore must not lose. That its spec stays is checked below.
    let is_report = |request: &Request| {
        let is_of_owner = request.path.starts_with("/apis/fitout.dev/") && request.method == "PATCH";
        is_of_owner || request.path.contains("/events")
    };
    let mut writes = [site.to_target.requests(), site.to_vault.requests()].concat();
    writes.extend(site.to_hub.requests().into_iter().filter(|request| !is_report(request)));
    writes.retain(Request::is_write);
    assert!(writes.is_empty(), "after {}: {writes:#?}", release.display());
    assert_eq!(site.tenant.minted(), Vec::<String>::new());
    for before in &recorded {
        let (kind, name) = (text(before, "/kind"), text(before, "/metadata/name"));
        let after = site.hub.get(kind, NS, name).await.unwrap();
        let [was, is] = [before, &after].map(|object| condition(object, "Ready"));
        assert_eq!(is["reason"], was["reason"], "{kind} {name}: {is}");
        assert_eq!(after["metadata"]["generation"], 1, "the spec of {kind} {name} was changed");
    }

    // Applying again may complete the owner mark, and that is not drift.
    for resource in recorded.iter().filter(|object| object["kind"] == "ManagedResource") {
        let name = text(resource, "/metadata/name");
        let again = json!({"metadata": {"annotations": {"fitout.dev/reconcile": "again"}}});
        site.hub.patch("ManagedResource", NS, name, again).await;
        site.hub.wait_for("ManagedResource", NS, name, |it| it["status"]["lastHandledReconcile"] == "again").await;
    }
    assert!(site.to_target.requests().iter().any(Request::is_write), "nothing was applied again");
    let metrics = join_all(running.iter().map(Controller::metrics)).await.concat();
    assert_eq!(sample(&metrics, "fitout_drift_undone_total", &[]).unwrap_or_default(), 0.0);
}

fn is_fitout(object: &Value) -> bool {
    text(object, "/apiVersion").starts_with("fitout.dev/")
}
