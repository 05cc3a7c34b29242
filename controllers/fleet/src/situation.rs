//! All that a decision goes by, read from the hub. A reconcile and a preview both start here.

use std::{collections::BTreeMap, sync::Arc};

use fitout_sdk::{Context, Error, Reason, Result, names};

use crate::{
    api::FleetRollout,
    blueprint::{Blueprint, Source},
    catalog::Catalog,
    child_kind::ChildKind,
    copies::{Digests, copy_of},
    decision::{Member, Revision, RolloutPlan},
    members::{MemberReader, Revisions},
    message::first_few,
    pinning::{Findings, Pinner},
    plan::{Selection, plan},
    preflight::Preflight,
    references::Input,
    rendering::{self, Renderer},
    requests,
    state::{self, Stored},
    succession,
    survey::{Survey, Surveyor, is_in_conflict},
    target::Target,
};

/// Answers that are worth keeping from one reconcile to the next. Losing them costs only requests.
#[derive(Default)]
pub struct Answers {
    preflight: Preflight,
    pub digests: Digests,
}

pub struct Situation<'a> {
    pub kind: ChildKind<'a>,
    pub blueprint: Arc<Blueprint>,
    pub stored: Stored,
    /// The stored one, with the spec's revision and any pins that were lacking.
    pub catalog: Catalog,
    pub revisions: Revisions,
    pub survey: Survey,
    pub findings: Findings,
    /// By the name of each copy, the name of its input.
    pub originals: BTreeMap<String, String>,
    pub plan: RolloutPlan,
    awaits_handover: bool,
}

impl<'a> Situation<'a> {
    pub async fn observe(rollout: &FleetRollout, ctx: &'a Context, answers: &mut Answers) -> Result<Self> {
        let (blueprint, selection) = (Arc::new(Blueprint::new(Source::of(&rollout.spec))?), Selection::of(rollout)?);
        state::check_size(&blueprint.source)?;
        let kind = ChildKind::find(ctx, &rollout.spec.template).await?;
        let stored = Stored::load(ctx, &blueprint).await?;
        let (progress, mut catalog) = (&stored.attempt.progress, stored.catalog.clone());
        let may_adopt = rollout.spec.lifecycle.adopt;
        let surveyor = Surveyor { ctx, kind: &kind, selection: &selection, blueprint: &blueprint, may_adopt };
        let mut survey = surveyor.survey().await?;

        let mut pinner = Pinner::new(ctx, &kind, &mut answers.digests);
        let needs = rendering::needs(survey.targets.iter().flat_map(|target| &target.spec));
        let found = pinner.look(needs, &catalog).await?;
        let wanted = catalog.identify(&blueprint.digest, found, progress);
        if pinner.findings.is_resolving && wanted != progress.revision && !ctx.is_preview() {
            let message = format!("the controller of {} is reading the template's source", rollout.spec.template.kind);
            return Err(Error::waiting(Reason::PROGRESSING, message));
        }
        let good = progress.good_for(&wanted, requests::undo(rollout).as_ref()).cloned();
        if let Some((good, entry)) = good.as_ref().and_then(|good| Some((good, catalog.get(good)?))) {
            let is_other = entry.template != blueprint.digest;
            let loaded = if is_other { stored.template(ctx, &entry.template).await?.map(Arc::new) } else { None };
            loaded.iter().for_each(|template| survey.follow_labels_of(template.clone(), selection.clone()));
            if let Some(template) = if is_other { loaded.as_ref() } else { Some(&blueprint) } {
                render_good(&mut survey.targets, (good, template), &kind, &mut pinner, &mut catalog).await?;
            }
        }
        let pins = catalog.get(&wanted).map(|entry| entry.pins.clone()).unwrap_or_default();
        pinner.pin_all(survey.targets.iter_mut().map(|target| &mut target.spec), &pins);
        let findings = pinner.findings;
        surveyor.name_children(&mut survey, &mut answers.preflight).await?;

        // A rollback would withdraw the claim, and the other roll-out would delete what it was to hand over. With no
        // good revision to return to, waiting loses nothing either.
        let sibling = format!("{} {}/", rollout.spec.template.kind, ctx.id().namespace());
        let summaries = survey.targets.iter().filter_map(|target| Some(&target.child.as_ref()?.summary));
        let may_wait =
            summaries.filter(|it| is_in_conflict(it)).any(|it| good.is_none() || it.message.contains(&sibling));
        let awaits_handover = may_wait && !succession::peers(rollout, ctx).await?.is_empty();
        let plan = plan(rollout, &wanted, survey.targets.iter().map(|target| target.wave));
        if !progress.holds_bad(&plan) {
            answers.preflight.check(&kind, &wanted, &mut survey.targets).await?;
        }
        let (originals, revisions) = (originals(ctx, &catalog, &wanted), Revisions { wanted, good });
        Ok(Self { kind, blueprint, stored, catalog, revisions, survey, findings, originals, plan, awaits_handover })
    }

    pub fn members(&self) -> Vec<Member> {
        let Self { revisions, originals, awaits_handover, .. } = self;
        let reader = MemberReader { revisions, originals, awaits_handover: *awaits_handover };
        self.survey.targets.iter().map(|target| reader.member(target)).collect()
    }

    /// What the decision does not know of.
    pub fn notes(&self) -> Vec<String> {
        let labels = Vec::from_iter(self.survey.targets.iter().map(|target| &target.labels));
        let pins = self.catalog.get(&self.revisions.wanted).map(|entry| &entry.pins);
        let is_copied = |key: &&String| pins.is_some_and(|pins| pins.inputs.contains_key(*key));
        let deleted = self.findings.missing.iter().filter(is_copied).cloned();
        let lists = [
            ("overrides that select no cluster", first_few(self.blueprint.idle_overrides(&labels), ", ")),
            ("not taken back", first_few(self.survey.targets.iter().filter_map(left_by_rollback), "; ")),
            ("deleted, so that only the revision's copy is left", first_few(deleted, ", ")),
        ];
        lists.into_iter().filter(|(_, list)| !list.is_empty()).map(|(what, list)| format!("{what}: {list}")).collect()
    }
}

/// What a child notes that its rollback had to leave, such as a CRD.
fn left_by_rollback(target: &Target) -> Option<String> {
    target.annotation(names::ROLLBACK)?;
    let left = &target.child.as_ref()?.not_rolled_back;
    (!left.is_empty()).then(|| format!("{} on {}", left.join(", "), target.cluster))
}

/// Gives each target its spec at the good revision. What only a newer cluster refers to is pinned as it is now.
async fn render_good(
    targets: &mut [Target],
    (good, template): (&Revision, &Arc<Blueprint>),
    kind: &ChildKind<'_>,
    pinner: &mut Pinner<'_>,
    catalog: &mut Catalog,
) -> Result<()> {
    let mut renderer = Renderer::new(template, &kind.references);
    let mut specs = Vec::from_iter(targets.iter().map(|target| renderer.render(&target.cluster, &target.labels)));
    let mut needs = rendering::needs(specs.iter().flatten());
    if let Some(entry) = catalog.get(good) {
        needs.inputs.retain(|input| !entry.pins.inputs.contains_key(&input.key()));
        needs.sources.retain(|key, _| !entry.pins.sources.contains_key(key));
    }
    let found = pinner.look(needs, catalog).await?;
    if let Some(pins) = catalog.pins_mut(good) {
        pins.add_missing(found);
        pinner.pin_all(&mut specs, pins);
    }
    for (target, spec) in targets.iter_mut().zip(specs) {
        target.good_spec = spec.ok();
    }
    Ok(())
}

/// Where equal content has had several names, that in the wanted revision counts.
fn originals(ctx: &Context, catalog: &Catalog, wanted: &Revision) -> BTreeMap<String, String> {
    let pinned = catalog.entries().chain(catalog.get(wanted)).flat_map(|entry| &entry.pins.inputs);
    let inputs = pinned.filter_map(|(key, digest)| Some((Input::from_key(key)?, digest)));
    inputs.map(|(input, digest)| (copy_of(ctx, &input, digest).name, input.name)).collect()
}
