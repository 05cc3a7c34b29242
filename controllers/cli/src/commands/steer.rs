//! `suspend`, `resume` and `reconcile`.

use std::process::ExitCode;

use fitout_sdk::{ObjectId, Phase, Summary, names};
use kube::api::ApiResource;
use serde_json::{Value, json};

use crate::args::{AwaitedSubject, Subject};
use crate::diagnostic::{Diagnostic, Result, suggest};
use crate::hub::wait::{self, Goal, Wait};
use crate::hub::{self, Hub};
use crate::terminal;

pub struct Found {
    pub hub: Hub,
    pub kind: ApiResource,
    pub id: ObjectId,
    pub object: Value,
}

pub async fn suspend(subject: &Subject) -> Result<ExitCode> {
    let Found { hub, kind, id, .. } = find(subject).await?;
    hub.patch(&kind, &id, json!({"spec": {"suspend": true}})).await?;
    terminal::done("Suspended", &id.to_string())
}

pub async fn resume(args: &AwaitedSubject) -> Result<ExitCode> {
    let found = find(&args.subject).await?;
    // The request also has a stalled object that was never suspended reconciled again.
    let annotations = json!({names::RECONCILE: hub::reconcile_token()});
    let patch = json!({"metadata": {"annotations": annotations}, "spec": {"suspend": null}});
    found.hub.patch(&found.kind, &found.id, patch).await?;
    let concluded = conclude(&found, args, "Resumed").await;
    if concluded.is_err() {
        // The error tells what state it is in, but not that the command has taken effect.
        terminal::done("Resumed", &found.id.to_string())?;
    }
    concluded
}

pub async fn reconcile(args: &AwaitedSubject) -> Result<ExitCode> {
    let found = find(&args.subject).await?;
    if Summary::of(&found.object).phase == Phase::Suspended {
        return Err(wait::suspended(&found.id));
    }
    found.hub.request_reconcile(&found.kind, &found.id).await?;
    conclude(&found, args, if args.patience.no_wait { "Requested" } else { "Reconciled" }).await
}

async fn conclude(Found { hub, kind, id, object }: &Found, args: &AwaitedSubject, verb: &str) -> Result<ExitCode> {
    if args.patience.no_wait {
        return terminal::done(verb, &id.to_string());
    }
    let (goal, state) = if wait::is_deleting(object) { (Goal::Gone, "gone") } else { (Goal::Ready, "ready") };
    Wait { hub, kind, goal, timeout: args.patience.timeout }.one(id).await?;
    terminal::done(verb, &format!("{id}, which is {state}"))
}

pub async fn find(Subject { object: (word, name), scope }: &Subject) -> Result<Found> {
    let hub = Hub::connect(scope.context.as_deref()).await?;
    let kind = kind_named(word, &hub.kinds().await?)?.clone();
    let (_, objects) = hub.list_widely(&kind, scope.namespace.as_deref()).await?;
    let named: Vec<_> = objects.iter().filter(|object| object["metadata"]["name"] == **name).collect();
    match named.as_slice() {
        [object] => Ok(Found { id: ObjectId::in_json(object), object: Value::clone(object), hub, kind }),
        [] => {
            let known = objects.iter().map(|object| hub::text(&object["metadata"]["name"]));
            Err(Diagnostic::error(format!("there is no {} `{name}`", kind.kind), suggest(name, &kind.plural, known)))
        }
        several => {
            let namespaces = several.iter().map(|object| hub::text(&object["metadata"]["namespace"]));
            let help = format!("choose one with `-n`; {}", suggest("", "namespaces", namespaces));
            Err(Diagnostic::error(format!("several namespaces have a {} `{name}`", kind.kind), help))
        }
    }
}

/// The kind that `word` names as kubectl would take it: singular or plural, in any case, with or without its group.
pub fn kind_named<'a>(word: &str, kinds: &'a [ApiResource]) -> Result<&'a ApiResource> {
    let (name, group) = word.split_once('.').map_or((word, None), |(name, group)| (name, Some(group)));
    let is_named = |kind: &&ApiResource| {
        (name.eq_ignore_ascii_case(&kind.kind) || name.eq_ignore_ascii_case(&kind.plural))
            && group.is_none_or(|group| group == kind.group)
    };
    match kinds.iter().filter(is_named).collect::<Vec<_>>().as_slice() {
        [kind] => Ok(kind),
        [] => {
            let help = suggest(name, "fitout kinds", kinds.iter().map(|kind| kind.kind.as_str()));
            Err(Diagnostic::error(format!("this cluster has no fitout kind `{word}`"), help))
        }
        [first, ..] => {
            let help = format!("add the group, as in `{name}.{}`", first.group);
            Err(Diagnostic::error(format!("several groups have a kind `{word}`"), help))
        }
    }
}
