//! The other Addons that follow the same repository. A file that has left one folder may have moved to theirs.
//!
//! An Addon claims an object only once it has rendered it. Until then, which for a roll-out's child may be days, only
//! its folder tells what it will want.

use fitout_sdk::{ContentId, Context, Object, ObjectId, Phase, Projection, Reason, Result, Summary, names};
use fitout_source::{GitSpec, Package, Source, Sources};
use serde::Deserialize;
use serde_json::Value;

use crate::api::Addon;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Neighbours;

#[derive(Clone, PartialEq)]
struct Neighbour {
    id: ObjectId,
    git: GitSpec,
    cluster: Option<String>,
    /// Empty for a resolver, which does not know it.
    target_namespace: String,
    /// The roll-out that made it.
    owner: Option<String>,
    is_resolver: bool,
    pinned: Option<ContentId>,
    applied_version: Option<String>,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Ready,
    /// It has claimed what it wants, and waits for that.
    InConflict,
    Other,
}

impl Projection for Neighbours {
    type Kept = Option<Neighbour>;

    fn project(&self, addon: &Value) -> Option<Neighbour> {
        let (metadata, spec, summary) = (&addon["metadata"], &addon["spec"], Summary::of(addon));
        let annotations = &metadata["annotations"];
        let neighbour = Neighbour {
            id: ObjectId::in_json(addon),
            git: GitSpec::deserialize(&spec["git"]).ok()?,
            target_namespace: spec["targetNamespace"].as_str().unwrap_or_default().into(),
            owner: annotations[names::OWNER].as_str().and_then(rollout_in),
            is_resolver: annotations[names::RESOLVE_ONLY] == "true",
            pinned: ContentId::deserialize(&spec["pinned"]["content"]).ok(),
            state: match summary.phase {
                Phase::Ready => State::Ready,
                _ if summary.reason == Reason::CONFLICT.as_str() => State::InConflict,
                _ => State::Other,
            },
            cluster: summary.cluster,
            applied_version: summary.applied_version,
        };
        metadata["deletionTimestamp"].is_null().then_some(neighbour)
    }
}

/// The name in an owner mark, if that is a roll-out's.
fn rollout_in(mark: &str) -> Option<String> {
    let (rest, name) = mark.rsplit_once('/')?;
    let (rest, _namespace) = rest.rsplit_once('/')?;
    rest.ends_with("/FleetRollout").then(|| name.into())
}

/// What is in the inventory, and is neither among the `wanted` nor the Addon's own state.
pub async fn leaving(wanted: &[ObjectId], namespace: &str, ctx: &Context) -> Result<Vec<ObjectId>> {
    let mut applied = ctx.applied().await?;
    let (state, own_namespace) = (ctx.state_name(""), ctx.id().namespace());
    applied.retain(|live| !(live.namespace() == own_namespace && live.name().starts_with(&state)));
    applied.retain(|live| !wanted.iter().any(|written| is_written_as(live, written, namespace)));
    Ok(applied)
}

/// Reasons to think that a neighbour will want one of the objects that are `leaving`.
///
/// It leaves the content of their folders held.
pub async fn doubts(addon: &Addon, leaving: &[ObjectId], sources: &Sources, ctx: &Context) -> Result<Vec<String>> {
    let Some(git) = &addon.spec.source.git else { return Ok(Vec::new()) };
    let mut doubts = Vec::new();
    for neighbour in find(addon, git.clone(), ctx).await? {
        let who = match neighbour.owner.as_ref() {
            Some(rollout) => format!("FleetRollout {rollout}"),
            None => neighbour.id.to_string(),
        };
        match neighbour.may_want(leaving, git, sources, ctx).await {
            Ok(None) => {}
            Ok(Some(what)) => doubts.push(format!("{who} has yet to take up its folder here, which {what}")),
            Err(error) => doubts.push(format!(
                "the folder of {who} cannot be read ({}), and may have the same objects",
                error.reason()
            )),
        }
    }
    Ok(doubts)
}

/// Those on the same cluster, and the resolvers of new roll-outs that may be on their way there.
async fn find(addon: &Addon, git: GitSpec, ctx: &Context) -> Result<Vec<Neighbour>> {
    let (own, cluster) = (ctx.id().clone(), addon.spec.shared.cluster_ref.as_ref().map(|it| it.name.clone()));
    let owner = addon.metadata.annotations.as_ref().and_then(|all| rollout_in(all.get(names::OWNER)?));
    let addons = ctx.hub().cache(Neighbours, own.api_version(), own.kind(), own.namespace()).await?;
    let relevant = move |other: &Option<Neighbour>| {
        let other = other.as_ref()?;
        let is_near = if other.is_resolver { cluster.is_some() } else { other.cluster == cluster };
        let is_another = other.id != own && other.git != git && (owner.is_none() || other.owner != owner);
        (is_near && is_another && repository(&other.git) == repository(&git)).then(|| other.clone())
    };
    let listed = addons.list(|other| relevant(other).is_some()).await?;
    addons.wake_on(relevant);

    let listed = listed.iter().filter_map(|other| Option::clone(other));
    let (resolvers, mut found): (Vec<_>, Vec<_>) = listed.partition(|other| other.is_resolver);
    for resolver in resolvers {
        let is_here = found.iter().any(|other| !other.is_resolver && other.owner == resolver.owner);
        let Some(name) = resolver.owner.as_ref().filter(|_| !is_here) else { continue };
        let id = ObjectId::new(ctx.id().api_version(), "FleetRollout", ctx.id().namespace(), name);
        if ctx.hub().get_json(&id).await?.is_some_and(|rollout| rollout["status"]["goodRevision"].is_null()) {
            found.push(resolver);
        }
    }
    Ok(found)
}

fn repository(git: &GitSpec) -> &str {
    git.url.trim_end_matches('/').trim_end_matches(".git")
}

impl Neighbour {
    /// What its folder has now that it has not claimed, as the end of a sentence.
    async fn may_want(
        &self,
        leaving: &[ObjectId],
        own: &GitSpec,
        sources: &Sources,
        ctx: &Context,
    ) -> Result<Option<String>> {
        // With its own login it is polled apart, and may not have seen the commit.
        let GitSpec { url, secret_ref, insecure, .. } = own.clone();
        let source =
            Source { git: Some(GitSpec { url, secret_ref, insecure, ..self.git.clone() }), ..Source::default() };
        let latest = sources.fetch(ctx, &source, None).await?;
        let is_behind = match &self.pinned {
            _ if self.is_resolver => true,
            Some(pinned) => *pinned != latest.content,
            None => self.state != State::InConflict && self.applied_version.as_ref() != Some(&latest.version),
        };
        if !is_behind && self.state != State::Other {
            return Ok(None);
        }
        Ok(match sources.open(ctx, &source, &latest).await? {
            Package::Chart(_) => is_behind.then(|| "is a chart that may have the same objects".into()),
            Package::Manifests(manifests) => {
                let written = Vec::from_iter(manifests.into_objects().iter().map(Object::id));
                let is_there = |live: &&ObjectId| {
                    let namespace = if self.is_resolver { live.namespace() } else { &self.target_namespace };
                    written.iter().any(|written| is_written_as(live, written, namespace))
                };
                leaving.iter().find(is_there).map(|id| format!("has {id}"))
            }
        })
    }
}

/// Whether a manifest stands for an applied object. One that names no namespace goes to `default_namespace`.
fn is_written_as(applied: &ObjectId, written: &ObjectId, default_namespace: &str) -> bool {
    let namespace = if written.namespace().is_empty() { default_namespace } else { written.namespace() };
    applied.name() == written.name()
        && applied.kind() == written.kind()
        && applied.group() == written.group()
        && (applied.namespace().is_empty() || applied.namespace() == namespace)
}
