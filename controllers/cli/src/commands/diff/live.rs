//! Compares the repository with what is running, by the controller's own code and server-side dry runs.

use std::collections::BTreeSet;

use fitout_region::{RegionSpec, RenderedId, ServiceSpec, stored_chart};
use fitout_sdk::{Action, ChangeSetEntry, Lifecycle, Object, ObjectId, Reason, SecretKeyRef, SecretValue, Summary};
use fitout_vault::Auth;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Comparison, ServiceChange};
use crate::args::{Diff, Selection};
use crate::diagnostic::{Diagnostic, Result};
use crate::hub::{self, text};
use crate::plan::{self, Plan, Wanted};
use crate::repo::{Region, Repository};
use crate::source::{Overrides, Record, Source};
use crate::vault;

/// The Secret that stands in for the controller's login. It exists only in this process.
const CREDENTIALS: &str = "fitout-diff-vault";

pub async fn compare(repo: &Repository, region: &Region, selection: &Selection, args: &Diff) -> Result<Comparison> {
    crate::address::check_tls(region)?;
    let hub = hub::region::connect(repo, region, args.context.as_deref()).await?;
    let id = ObjectId::of::<fitout_region::Region>(hub::region::namespace(region), &region.name);
    let live = hub.cluster.get_json(&id).await?.unwrap_or_default();
    let mut diagnostics = Vec::new();
    let services = plan::sound_services(repo, selection, &mut diagnostics)?;
    let plan = Plan::make(&hub, repo, region, &services, selection, args.adopt, &mut diagnostics).await?;
    diagnostics.extend(plan.hold.as_ref().and_then(|hold| hold.beyond(0)).map(Diagnostic::into_warning));
    let applied = Record::of_region(&live)?;
    let checked =
        Source::inspect(repo).and_then(|source| source.check(&id.to_string(), &applied, Overrides::default()));
    diagnostics.extend(checked.err().map(Diagnostic::into_warning));

    let hub_name = live["status"]["hubName"].as_str().map(|name| format!("--hub-name={name}"));
    let programs = args.allow_kubeconfig_exec.iter().map(|program| format!("--allow-kubeconfig-exec={program}"));
    let flags = Vec::from_iter(programs.chain(hub_name));
    let preview = &fitout_region::program().preview(hub.config.clone(), &flags, inputs(region, &id, &plan)?).await?;

    let (mut departing, mut work) = (plan.departing.clone(), Vec::new());
    for wanted in &plan.wanted {
        // A renamed service is shown as a change of the one whose objects it takes over.
        let former = departing.iter().position(|former| inherits(wanted, former)).map(|at| departing.remove(at));
        let mut manifest = former.or_else(|| wanted.live.clone()).unwrap_or_else(|| hub::blank(&wanted.id));
        wanted.write_into(&mut manifest);
        work.push(manifest);
    }

    let mut to_preview = |manifests: Vec<Value>| {
        let mut objects = Vec::new();
        for mut manifest in manifests {
            if manifest["spec"]["suspend"] == true {
                let warning = hub::wait::suspended(&ObjectId::in_json(&manifest)).into_warning();
                diagnostics.push(warning.of(text(&manifest["spec"]["service"])));
                continue;
            }
            // The preview runs with the caller's rights, which need not include impersonation.
            manifest["spec"].as_object_mut().map(|spec| spec.remove("serviceAccountName"));
            objects.push(Object::from(manifest));
        }
        objects
    };
    let (applied, deleted) = (to_preview(work), to_preview(departing));
    let mut changes = Vec::new();
    for (manifest, set) in applied.iter().chain(&deleted).zip(preview.of_all(&applied, &deleted).await) {
        let service = text(&manifest.json()["spec"]["service"]);
        // A take-over that changes nothing is what `--adopt` is run to confirm.
        let differs =
            |entry: &ChangeSetEntry| entry.is_visible() && !(entry.action == Action::Adopt && entry.diff.is_empty());
        changes.extend(set.entries.into_iter().filter(differs).map(|entry| change(service, entry)));
        diagnostics.extend(set.error.map(|error| match error.reason() {
            Reason::PRUNE_HELD => Diagnostic::from(error).into_warning().of(service),
            _ => Diagnostic::from(error).of(service),
        }));
    }
    changes.sort_by(|a, b| (&a.service, &a.cluster, &a.object).cmp(&(&b.service, &b.cluster, &b.object)));
    Ok(Comparison { changes, diagnostics })
}

/// What stands in for objects on the hub: the Region with the caller's token, and the charts.
fn inputs(region: &Region, id: &ObjectId, plan: &Plan) -> Result<Vec<Object>> {
    let reference = || Some(SecretKeyRef { name: CREDENTIALS.into(), key: None });
    let mut spec = RegionSpec {
        vault: region.vault.spec(),
        repository: None,
        revision: None,
        failed_services: Vec::new(),
        lifecycle: Lifecycle::default(),
    };
    spec.vault.auth = Auth { token_secret_ref: reference(), kubernetes: None };
    let mut secret = hub::blank(&ObjectId::new("v1", "Secret", id.namespace(), CREDENTIALS));
    let running = plan.wanted.iter().filter_map(|wanted| ServiceSpec::deserialize(&wanted.live.as_ref()?["spec"]).ok());
    let mut sources = running.chain(plan.wanted.iter().map(|wanted| wanted.spec.source.clone()));
    if sources.any(|source| !source.vault_keys().is_empty()) {
        secret["data"]["token"] = json!(vault::token(region, "compare services that have secrets")?);
    }
    if let Some(ca) = vault::ca()? {
        secret["data"]["ca.crt"] = json!(SecretValue::new(ca));
        spec.vault.ca_secret_ref = reference();
    }
    let mut stand_in = hub::blank(id);
    stand_in["spec"] = json!(spec);
    let charts = plan.charts().map(|chart| {
        let stored = stored_chart::write(id.namespace(), id.name(), chart);
        stored.map_err(|error| Diagnostic::error(error.to_string(), "remove the files that the chart does not need"))
    });
    charts.chain([Ok(secret), Ok(stand_in)]).map(|object| object.map(Object::from)).collect()
}

fn inherits(wanted: &Wanted, former: &Value) -> bool {
    if wanted.live.is_some() || json!(wanted.spec.shared.cluster_ref) != former["spec"]["clusterRef"] {
        return false;
    }
    let held = Summary::inventory(former).unwrap_or_default();
    let held: BTreeSet<_> = held.iter().map(|id| (id.kind(), id.name())).collect();
    wanted.sound.rendering.objects.iter().any(|object| held.contains(&(&*object.id.kind, &*object.id.name)))
}

fn change(service: &str, ChangeSetEntry { action, cluster, id, reason, diff, .. }: ChangeSetEntry) -> ServiceChange {
    ServiceChange { cluster, reason, ..ServiceChange::new(service, action, RenderedId::of(&id, ""), diff) }
}
