//! Compares two renderings, with no cluster and no Vault.

use std::collections::{BTreeMap, BTreeSet};

use fitout_region::Rendering;
use fitout_sdk::{Action, Differ, Scrubber};
use fitout_source::local_git as git;

use super::{Comparison, ServiceChange};
use crate::args::Selection;
use crate::diagnostic::{Diagnostic, Result};
use crate::parallel;
use crate::render::Renderer;
use crate::repo::{Loaded, Region, Repository, Service};

/// A service in one of the two repositories.
type Side<'a> = Option<(&'a Repository, &'a Service)>;

pub fn compare(repo: &Repository, region: &Region, selection: &Selection, revision: &str) -> Result<Comparison> {
    let checkout = git::export(repo.root(), revision)?;
    let mut base_faults = Vec::new();
    let base_repo = Repository::exists(&checkout.root).then(|| Repository::open(&checkout.root));
    let base_repo = base_repo.and_then(|opened| opened.map_err(|fault| base_faults.push(fault)).ok());
    let base_region = base_repo.as_ref().and_then(|base| Some((base, base.config.region(Some(&region.name)).ok()?)));
    let mut base = match base_region {
        Some((base, region)) => base.load_present(region, &selection.services, selection.tag.as_deref()),
        None => Loaded::default(),
    };
    base_faults.extend(base.diagnostics.drain(..).filter(Diagnostic::is_error));

    // A named service that this change removes is no misspelling.
    let was_there = |name: &String| base.services.iter().any(|service| service.name == *name);
    let expected: Vec<_> = selection.services.iter().filter(|name| !was_there(name)).cloned().collect();
    repo.check_selection(region, &expected, selection.tag.as_deref())?;
    let Loaded { services, mut diagnostics } = repo.load_present(region, &selection.services, selection.tag.as_deref());

    let mut pairs: BTreeMap<&str, [Side; 2]> = BTreeMap::new();
    for service in &base.services {
        pairs.entry(&service.name).or_default()[0] = base_repo.as_ref().map(|base| (base, service));
    }
    for service in &services {
        pairs.entry(&service.name).or_default()[1] = Some((repo, service));
    }
    // A service that does not load has not left.
    let broken: BTreeSet<_> = diagnostics.iter().filter(|d| d.is_error()).filter_map(|d| d.service.clone()).collect();
    let pairs: Vec<_> = pairs.into_iter().filter(|(name, _)| !broken.contains(*name)).collect();

    let renderer = Renderer::new()?;
    let results = parallel::map(selection.jobs(), "Comparing", &pairs, |(_, sides)| {
        let render = |side: Side| side.map_or(Ok(Default::default()), |(repo, service)| renderer.render(repo, service));
        (!same_input(sides)).then(|| sides.map(render))
    });
    let mut changes = Vec::new();
    for (&(service, _), [old, new]) in pairs.iter().zip(results).filter_map(|(pair, result)| Some((pair, result?))) {
        let old = old.map_err(|fault| base_faults.push(fault.of(service))).unwrap_or_default();
        match new {
            Ok(new) => changes.extend(differences(service, &old, &new)),
            Err(fault) => diagnostics.push(fault.of(service)),
        }
    }
    diagnostics.extend(base_faults.into_iter().map(|fault| in_base(fault, revision)));
    Ok(Comparison { changes, diagnostics })
}

/// The objects that differ, by kind and name. Their secrets are stubs, so there are none to look for.
fn differences(service: &str, old: &Rendering, new: &Rendering) -> Vec<ServiceChange> {
    let mut pairs = BTreeMap::<_, [Option<&serde_json::Value>; 2]>::new();
    for (side, rendering) in [old, new].into_iter().enumerate() {
        rendering.objects.iter().for_each(|object| pairs.entry(&object.id).or_default()[side] = Some(&object.content));
    }
    let changes = pairs.into_iter().map(|(id, [old, new])| {
        let action = match (old, new) {
            (None, _) => Action::Create,
            (_, None) => Action::Delete,
            _ => Action::Update,
        };
        ServiceChange::new(service, action, id.clone(), Differ::new(&Scrubber::default()).diff(old, new))
    });
    changes.filter(|change| !change.diff.is_empty()).collect()
}

/// The same chart with the same values needs no rendering, which also keeps random values out of the diff.
fn same_input(sides: &[Side; 2]) -> bool {
    let [Some((old_repo, old)), Some((new_repo, new))] = sides else { return false };
    old.stubbed.expose() == new.stubbed.expose()
        && matches!((old_repo.chart(old), new_repo.chart(new)), (Ok(a), Ok(b)) if a.chart.digest() == b.chart.digest())
}

/// A fault in the base must not fail the change that mends it.
fn in_base(fault: Diagnostic, base: &str) -> Diagnostic {
    let help = format!("what cannot be rendered at {base} is compared as if it were not there");
    Diagnostic { message: format!("at {base}: {}", fault.message), help, ..fault }.into_warning()
}
