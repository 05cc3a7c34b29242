//! What applying a set would change, from server-side dry runs.

use futures::{StreamExt, stream};
use serde_json::{Value, json};

use super::{
    IN_PARALLEL,
    desired::Applied,
    inventory::{Place, Side},
    mark,
    plan::{Item, Plan},
    prune::is_kept,
    tracker::Live,
};
use crate::{
    Change, Context, Error, ObjectId, Reason, Result,
    cluster::{
        call::{Call, optional},
        write::content,
    },
    json::Json,
    names,
    secret::MASK,
};

/// One object that applying would create, change or delete.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The `TargetCluster` that it is on; `None` for the hub.
    pub cluster: Option<String>,
    /// The object.
    pub id: ObjectId,
    /// What would happen to it; `None` if it would be deleted.
    pub change: Option<Change>,
    /// A unified diff of its YAML, with secrets masked.
    pub text: String,
}

pub(super) async fn preview(ctx: &Context, plan: &Plan) -> Result<Applied> {
    let trials: Vec<_> = plan.items.iter().map(|item| try_out(ctx, item)).collect();
    let trials: Vec<_> = stream::iter(trials).buffered(IN_PARALLEL).collect().await;
    let (mut pairs, mut faults) = (Vec::new(), Vec::new());
    for (item, trial) in plan.items.iter().zip(trials) {
        match trial {
            Ok((before, after)) => pairs.push((item.place.clone(), before, after, item.object.sensitive)),
            Err(error) => faults.push(error.about(item.object.title())),
        }
    }
    let is_sensitive = plan.items.is_empty() || plan.items.iter().any(|item| item.object.sensitive);
    for place in plan.stale(ctx, &ctx.inventory()?.unwrap_or_default()) {
        let cluster = ctx.side(place.side).await?;
        let Some(resource) = cluster.any_resource(&place.id).await? else { continue };
        let Some(before) = optional(cluster.call(Call::get(resource.path(&place.id))).await)? else { continue };
        let live = Live::of(&before, &resource, ctx.mark(place.side));
        if live.is_owned_by(ctx.mark(place.side)) && !is_kept(&place.id, &live) && !plan.depends_on(&place) {
            cluster.conceal(&before);
            pairs.push((place, before, Value::Null, is_sensitive));
        }
    }
    // Only now is every secret known, the old ones included.
    for (place, before, after, is_sensitive) in pairs {
        ctx.report(compare(ctx, place, before, after, is_sensitive));
    }
    let problems = plan.problems.iter().filter(|problem| problem.reason() != Reason::PROGRESSING).cloned();
    Ok(Applied { faults, problems: problems.collect(), ..Applied::default() })
}

/// The object now and afterwards; null where there is none.
async fn try_out(ctx: &Context, item: &Item) -> Result<(Value, Value)> {
    let (cluster, object) = (ctx.side(item.place.side).await?, &item.object);
    let Some(resource) = &item.resource else { return Ok((Value::Null, object.body.clone())) };
    let path = resource.path(&item.place.id);
    let Some(before) = optional(cluster.call(Call::get(&path)).await)? else {
        // Its namespace may be part of the same change.
        let trial = optional(cluster.call(Call::apply(path, &object.body).force().dry_run()).await);
        trial.map_err(|error| cluster.explain(error, object.is_sensitive()))?;
        let has_run = ctx.inventory()?.is_some_and(|inventory| inventory.has_run(&item.place, item.rendering));
        return Ok((Value::Null, if has_run { Value::Null } else { object.body.clone() }));
    };
    cluster.conceal(&before);
    match before.annotation(names::OWNER) {
        Some(owner) if owner == ctx.owner_mark() => {}
        Some(_) if item.place.id.is_namespace() => return Ok((Value::Null, Value::Null)),
        Some(owner) => {
            return Err(Error::stalled(Reason::CONFLICT, format!("it belongs to {}", mark::describe(owner))));
        }
        None if ctx.lifecycle().adopt => {}
        None => return Err(Error::stalled(Reason::CONFLICT, "it exists and has no owner mark. Set spec.adopt")),
    }
    if object.has_flag(names::CREATE_ONLY) {
        return Ok((Value::Null, Value::Null));
    }
    match cluster.call(Call::apply(path, &object.body).force().dry_run()).await {
        Ok(after) => Ok((before, after)),
        Err(error) if super::converge::is_immutable(&error) && object.has_flag(names::RECREATE) => {
            Ok((before, object.body.clone()))
        }
        Err(error) => Err(cluster.explain(error, object.is_sensitive())),
    }
}

fn compare(
    ctx: &Context,
    Place { side, id }: Place,
    before: Value,
    after: Value,
    is_sensitive: bool,
) -> Option<Difference> {
    let (mut before, mut after) = (without_noise(before), without_noise(after));
    let change = match (before.is_null(), after.is_null()) {
        _ if before == after => return None,
        (true, _) => Some(Change::Created),
        (_, true) => None,
        _ => Some(Change::Updated),
    };
    let keys: Vec<String> = before.entries().chain(after.entries()).map(|(key, _)| key.clone()).collect();
    for key in keys.into_iter().collect::<std::collections::BTreeSet<_>>() {
        let hide_all = (is_sensitive && key != "apiVersion" && key != "kind") || (id.is_secret() && key == "data");
        mask(ctx, before.get_mut(&key), after.get_mut(&key), hide_all);
    }
    for object in [&mut before, &mut after].into_iter().filter(|object| !object.is_null()) {
        let meta = object["metadata"].map_mut();
        meta.insert("name".into(), json!(id.name));
        meta.entry("namespace").and_modify(|namespace| *namespace = json!(id.namespace));
    }
    let yaml = |object: &Value| if object.is_null() { String::new() } else { crate::program::yaml(object) };
    // A secret may be a key too.
    let text = ctx.scrub(&similar::TextDiff::from_lines(&yaml(&before), &yaml(&after)).unified_diff().to_string());
    Some(Difference { cluster: ctx.cluster_name().filter(|_| side == Side::Target).map(Into::into), id, change, text })
}

fn without_noise(object: Value) -> Value {
    if object.is_null() {
        return object;
    }
    let mut object = content(object);
    json_patch::merge(&mut object, &mark::removal());
    // It repeats the whole object, secrets and all.
    object["metadata"]["annotations"].map_mut().remove("kubectl.kubernetes.io/last-applied-configuration");
    object["metadata"].map_mut().retain(|_, value| *value != json!({}));
    object
}

/// Masks both versions of a value if either holds a secret, and still shows whether it changed.
fn mask(ctx: &Context, mut before: Option<&mut Value>, mut after: Option<&mut Value>, hide_all: bool) {
    let both = || before.iter().chain(&after).map(|value| &**value);
    let keys: std::collections::BTreeSet<String> = both().flat_map(Json::entries).map(|(key, _)| key.clone()).collect();
    let length = both().map(|value| value.items().len()).max().unwrap_or_default();
    let spelling = |value: &Value| if value.is_number() { value.to_string() } else { value.text().to_owned() };
    let is_secret = hide_all || both().map(spelling).any(|text| ctx.scrub(&text) != text);
    let is_same = before == after;
    for key in keys {
        mask(
            ctx,
            before.as_mut().and_then(|v| v.get_mut(&key)),
            after.as_mut().and_then(|v| v.get_mut(&key)),
            hide_all,
        );
    }
    for at in 0..length {
        mask(ctx, before.as_mut().and_then(|v| v.get_mut(at)), after.as_mut().and_then(|v| v.get_mut(at)), hide_all);
    }
    let is_pair = before.is_some() && after.is_some();
    for (value, when) in [(before, "before"), (after, "after")] {
        if let Some(value) = value.filter(|value| is_secret && !value.is_object() && !value.is_array()) {
            *value = if is_same || !is_pair { MASK.into() } else { format!("{MASK} ({when})").into() };
        }
    }
}
