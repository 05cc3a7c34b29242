//! `check`: compares what the running controllers say of themselves with the hub's CRDs and objects.

use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;
use std::time::Duration;

use fitout_sdk::{Announcement, CrdFields, ObjectId, names};
use jiff::Timestamp;
use kube::api::{ApiResource, ListParams};
use serde::Serialize;
use serde_json::{Value, json};

use crate::args::{Check, Format};
use crate::diagnostic::{Diagnostic, Result, abridge};
use crate::hub::{Hub, text};
use crate::terminal::{self, count, one_line};

/// A leader renews its Lease every 3 s, and others take over after 15.
const FRESH_SECONDS: i64 = 15;
const TWO_RENEWALS: Duration = Duration::from_secs(7);
const NAMED: usize = 5;

#[derive(PartialEq, Serialize)]
struct Controller {
    /// That of its Lease.
    namespace: String,
    #[serde(flatten)]
    announcement: Announcement,
}

#[derive(Serialize)]
struct Finding {
    severity: Severity,
    problem: Problem,
    /// The name of the CRD.
    crd: String,
    /// `NAMESPACE/NAME` of each object that it is about.
    objects: Vec<String>,
    message: String,
    help: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Copy, Serialize)]
enum Problem {
    NoController,
    NoShard,
    SeveralShards,
    MissingCrd,
    OldCrd,
    OldController,
}

pub async fn run(args: &Check) -> Result<ExitCode> {
    let hub = Hub::connect(args.context.as_deref()).await?;
    let (kinds, controllers) = (hub.kinds().await?, controllers(&hub).await?);
    if kinds.is_empty() && controllers.is_empty() {
        let help = "install the fitout chart, or choose the hub with `--context`";
        return Err(Diagnostic::error("this cluster serves no fitout kind", help));
    }
    let mut findings = Vec::new();
    for controller in &controllers {
        for (name, fields) in &controller.announcement.crds {
            findings.extend(check_crd(&hub, controller, name, fields).await?);
        }
    }
    for kind in &kinds {
        findings.extend(check_shards(&hub, kind, &controllers).await?);
    }
    let is_ok = findings.iter().all(|finding| finding.severity != Severity::Error);
    if args.output == Format::Json {
        terminal::print_json(&json!({"ok": is_ok, "controllers": controllers, "findings": findings}))?;
    } else {
        terminal::print(&controllers.iter().map(|it| one_line(&it.describe()) + "\n").collect::<String>())?;
        terminal::report(&Vec::from_iter(findings.iter().map(Finding::diagnostic)));
        if is_ok {
            terminal::done(
                "Checked",
                &format!("{} and {}", count(kinds.len(), "kind"), count(controllers.len(), "controller")),
            )?;
        }
    }
    Ok(if is_ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Those that hold a Lease now.
async fn controllers(hub: &Hub) -> Result<Vec<Controller>> {
    let held = async || {
        let mut leases = hub.cluster.list_json("coordination.k8s.io/v1", "Lease", "", names::CONTROLLER).await?;
        leases.retain(|lease| !text(&lease["spec"]["holderIdentity"]).is_empty());
        Ok::<_, Diagnostic>(leases)
    };
    let is_fresh = |lease: &Value| {
        let renewed = text(&lease["spec"]["renewTime"]).parse::<Timestamp>();
        renewed.is_ok_and(|renewed| Timestamp::now().duration_since(renewed).as_secs().abs() < FRESH_SECONDS)
    };
    let mut leases = held().await?;
    if !leases.iter().all(is_fresh) {
        // This machine's clock may be wrong, so a Lease that looks old is given the time to be renewed.
        tokio::time::sleep(TWO_RENEWALS).await;
        let before = std::mem::replace(&mut leases, held().await?);
        leases.retain(|lease| !before.contains(lease));
    }
    let mut controllers = Vec::new();
    for (lease, announcement) in leases.iter().filter_map(|lease| Some((lease, Announcement::on(lease)?))) {
        // One process may hold two.
        let controller = Controller { namespace: ObjectId::in_json(lease).namespace().into(), announcement };
        if !controllers.contains(&controller) {
            controllers.push(controller);
        }
    }
    Ok(controllers)
}

async fn check_crd(hub: &Hub, controller: &Controller, name: &str, built: &CrdFields) -> Result<Option<Finding>> {
    let id = ObjectId::new("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", name);
    let program = format!("fitout-{}", controller.announcement.name);
    let (severity, problem, message) = match hub.cluster.get_json(&id).await?.as_ref().map(CrdFields::of) {
        Some(live) if live == *built => return Ok(None),
        None => (Severity::Error, Problem::MissingCrd, "is missing, and is needed by"),
        Some(live) if live.count > built.count => {
            (Severity::Warning, Problem::OldController, "has fields that are ignored by")
        }
        Some(_) => {
            (Severity::Error, Problem::OldCrd, "is older than its controller, and the hub drops the newer fields of")
        }
    };
    let help = match problem {
        Problem::OldController => "upgrade that controller".into(),
        _ => {
            format!("upgrade its chart with crds.install on, or run: {program} crds | kubectl apply --server-side -f -")
        }
    };
    let message = format!("the CRD {name} {message} {}", controller.describe());
    Ok(Some(Finding { severity, problem, crd: name.into(), objects: Vec::new(), message, help }))
}

async fn check_shards(hub: &Hub, kind: &ApiResource, controllers: &[Controller]) -> Result<Vec<Finding>> {
    let crd = format!("{}.{}", kind.plural, kind.group);
    let shards = Vec::from_iter(controllers.iter().filter(|it| it.announcement.crds.contains_key(&crd)));
    let mut takers = BTreeMap::from_iter(list(hub, kind, "", "").await?.into_iter().map(|name| (name, Vec::new())));
    for shard in &shards {
        for name in list(hub, kind, &shard.announcement.watch_namespace, &shard.announcement.selector).await? {
            takers.entry(name).and_modify(|takers| takers.push(shard.describe()));
        }
    }
    // An object that was deleted between two lists is in no shard either.
    let remaining = BTreeSet::from_iter(list(hub, kind, "", "").await?);
    let mut groups = BTreeMap::<Vec<String>, Vec<String>>::new();
    for (name, takers) in takers.into_iter().filter(|(name, takers)| takers.len() != 1 && remaining.contains(name)) {
        groups.entry(takers).or_default().push(name);
    }
    if shards.is_empty() {
        groups.entry(Vec::new()).or_default();
    }
    let finding = |(takers, objects): (Vec<String>, Vec<String>)| {
        let (kind, named) = (&kind.kind, abridge(&Vec::from_iter(objects.iter().map(String::as_str)), NAMED));
        let (problem, message, help) = if shards.is_empty() {
            let loss = if objects.is_empty() { String::new() } else { format!(", so nothing reconciles {named}") };
            let help = "install its chart, or see why its pod does not run. \
                        A controller of release 0.1.0, or with --leader-elect=false, cannot be seen";
            (Problem::NoController, format!("no controller runs for {kind}{loss}"), help)
        } else if takers.is_empty() {
            let all = Vec::from_iter(shards.iter().map(|shard| shard.describe())).join("; ");
            let help = "label the object for a shard, or widen a shard's --selector or --watch-namespace";
            (Problem::NoShard, format!("no shard takes {kind} {named}. The shards are: {all}"), help)
        } else {
            let help = "narrow their --selector or --watch-namespace, so that each object has one";
            (Problem::SeveralShards, format!("several shards take {kind} {named}: {}", takers.join("; ")), help)
        };
        let severity = if objects.is_empty() { Severity::Warning } else { Severity::Error };
        Finding { severity, problem, crd: crd.clone(), objects, message, help: help.into() }
    };
    Ok(groups.into_iter().map(finding).collect())
}

/// The API server evaluates a shard's selector, as it does for the shard.
async fn list(hub: &Hub, kind: &ApiResource, namespace: &str, selector: &str) -> Result<Vec<String>> {
    let listed = hub.api(kind, namespace).list_metadata(&ListParams::default().labels(selector)).await;
    let listed = listed.map_err(|error| fitout_sdk::Error::from(error).about(&kind.kind))?;
    let names = listed.into_iter().map(|it| [it.metadata.namespace, it.metadata.name].map(Option::unwrap_or_default));
    Ok(names.map(|parts| parts.join("/")).collect())
}

impl Controller {
    fn describe(&self) -> String {
        let Announcement { name, release, watch_namespace, selector, .. } = &self.announcement;
        let flags = [("--watch-namespace", watch_namespace), ("--selector", selector)];
        let flags = flags.iter().filter(|(_, value)| !value.is_empty()).map(|(flag, value)| format!(" {flag}={value}"));
        format!("fitout-{name} {release} in {}{}", self.namespace, flags.collect::<String>())
    }
}

impl Finding {
    fn diagnostic(&self) -> Diagnostic {
        let diagnostic = Diagnostic::error(&self.message, &self.help);
        if self.severity == Severity::Error { diagnostic } else { diagnostic.into_warning() }
    }
}
