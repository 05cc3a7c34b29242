//! Requests, which are handed in as annotations. An approval or an undo is taken off once the decision on it is stored.

use fitout_sdk::{Context, Error, ObjectId, Reason, Result, names};
use kube::{
    Api, ResourceExt,
    api::{Patch, PatchParams},
};
use serde_json::{Value, json};

use crate::{
    api::{APPROVE, FleetRollout, UNDO},
    decision::{Decision, Progress, Revision, RolloutPlan, Stage, Undo},
    message::{command, shorten},
};

const APPROVED: Reason = Reason::new("Approved");
const APPROVAL_IGNORED: Reason = Reason::new("ApprovalIgnored");
pub const UNDONE: Reason = Reason::new("Undone");
const UNDO_REFUSED: Reason = Reason::new("UndoRefused");

pub fn approvals(rollout: &FleetRollout) -> impl Iterator<Item = &str> {
    items(rollout.annotations().get(APPROVE))
}

pub fn undo(rollout: &FleetRollout) -> Option<Undo> {
    let (asked, revision) = (rollout.annotations().get(UNDO)?, |name: &str| Revision(name.trim().into()));
    Some(match asked.split_once("..") {
        Some((from, to)) => Undo { from: Some(revision(from)), to: revision(to) },
        None => Undo { from: None, to: revision(asked) },
    })
}

fn items(list: Option<&String>) -> impl Iterator<Item = &str> {
    list.into_iter().flat_map(|list| list.split(',')).map(str::trim).filter(|item| !item.is_empty())
}

/// Says what became of each request, and removes those that are spent, so that none can count for a later attempt.
pub async fn answer(
    ctx: &Context,
    rollout: &FleetRollout,
    plan: &RolloutPlan,
    before: &Progress,
    decision: &Decision,
) -> Result<()> {
    let mut spent = Vec::new();
    if decision.stage != Stage::NoClusters {
        spent.extend(approvals(rollout).filter(|approval| answer_approval(ctx, approval, plan, decision)));
    }
    if let Some(undo) = &plan.undo {
        let has_clusters = (decision.stage != Stage::NoClusters).then_some(()).ok_or("no cluster is selected".into());
        match has_clusters.and(before.check_undo(&plan.revision, undo)) {
            Ok(()) => ctx.event(UNDONE, format!("revision {} is undone to {}", plan.revision, undo.to)),
            Err(why) => ctx.event(UNDO_REFUSED, format!("nothing is undone: {why}")),
        }
    }
    if spent.is_empty() && plan.undo.is_none() {
        return Ok(());
    }
    remove(ctx, &spent, rollout.annotations().get(UNDO)).await
}

/// Returns whether it is spent.
fn answer_approval(ctx: &Context, approval: &str, plan: &RolloutPlan, decision: &Decision) -> bool {
    const LONGEST: usize = 80;
    let (wave, named) = approval.split_once('@').unwrap_or((approval, ""));
    let (named, revision) = (Revision(named.into()), &plan.revision);
    let note = |fault: String| ctx.note(format!("{APPROVE}: {} {fault}", shorten(approval, LONGEST)));
    if !plan.waves.iter().any(|known| known.name == wave) {
        let waves = Vec::from_iter(plan.waves.iter().map(|wave| wave.name.as_str())).join(", ");
        note(format!("approves nothing, because there is no such wave. Write WAVE@{revision}, with one of: {waves}"));
        return false;
    }
    if named == Revision::default() {
        let command = command("approve", ctx.id());
        note(format!(
            "approves nothing, because it names no revision. Write {wave}@{revision}, or run: {command} {wave}"
        ));
        return false;
    }
    if decision.progress.history.find(&named).is_none() {
        note(format!("waits for that revision. The spec is at {revision}"));
        return false;
    }
    if named == *revision && decision.approved.iter().any(|taken| taken == wave) {
        ctx.event(APPROVED, format!("wave {wave} is approved for revision {revision}"));
    } else if named != *revision || !decision.progress.approved.contains(wave) {
        ctx.event(APPROVAL_IGNORED, format!("{approval} is dropped: that revision is not being rolled out"));
    }
    true
}

/// A request that has come in meanwhile stays.
async fn remove(ctx: &Context, approvals: &[&str], undo: Option<&String>) -> Result<()> {
    const RETRIES: usize = 5;
    let (api, name) = (Api::<FleetRollout>::namespaced(ctx.hub().client(), ctx.id().namespace()), ctx.id().name());
    let params = PatchParams { field_manager: Some(names::FIELD_MANAGER.into()), ..PatchParams::default() };
    let mut retries = 0..RETRIES;
    loop {
        let live = api.get_metadata(name).await?;
        let left = Vec::from_iter(items(live.annotations().get(APPROVE)).filter(|one| !approvals.contains(one)));
        let annotations = json!({
            APPROVE: (!left.is_empty()).then(|| left.join(",")),
            UNDO: live.annotations().get(UNDO).filter(|now| Some(*now) != undo),
        });
        let patch = json!({"metadata": {"resourceVersion": live.resource_version(), "annotations": annotations}});
        match api.patch_metadata(name, &params, &Patch::Merge(patch)).await.map_err(Error::from) {
            Err(error) if error.code() == Some(409) && retries.next().is_some() => {}
            patched => return patched.map(drop).map_err(|error| error.about("cannot remove a spent annotation")),
        }
    }
}

/// Passes a request on to a child or a resolver, as `fitout reconcile` would.
pub async fn request_reconcile(ctx: &Context, id: &ObjectId, request: &str) -> Result<()> {
    let ask = |object: &mut Option<Value>| {
        object.iter_mut().for_each(|object| object["metadata"]["annotations"][names::RECONCILE] = request.into());
        Ok(())
    };
    ctx.hub().modify(id, ask).await.map(drop)
}
