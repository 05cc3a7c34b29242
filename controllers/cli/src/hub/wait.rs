//! Waits for controllers to finish with objects.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fitout_sdk::{ObjectId, Phase, Reason, Summary, names};
use indicatif::ProgressBar;
use kube::api::ApiResource;
use kube::runtime::watcher;
use serde_json::Value;

use super::{Hub, Mirror, text};
use crate::diagnostic::{Diagnostic, Result};
use crate::terminal;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Ready,
    /// Applied or being applied, healthy or not.
    TakenUp,
    /// Its controller has seen it, whatever came of that.
    Answered,
    Gone,
}

#[derive(Clone)]
pub enum Outcome {
    Reached,
    Suspended,
    /// It is stalled or was deleted, or the wait timed out. With the object as last seen.
    Missed(Diagnostic, Value),
}

/// Objects of one kind in one namespace to wait for.
pub struct Wait<'a> {
    pub hub: &'a Hub,
    pub kind: &'a ApiResource,
    pub goal: Goal,
    pub timeout: Duration,
}

impl Wait<'_> {
    /// Fails unless the object reaches the goal.
    pub async fn one(&self, id: &ObjectId) -> Result<()> {
        match self.all(BTreeSet::from([id.clone()]), |_, _| {}).await?.remove(id) {
            Some(Outcome::Missed(fault, _)) => Err(fault),
            Some(Outcome::Suspended) => Err(suspended(id)),
            _ => Ok(()),
        }
    }

    /// What became of each object. `on_end` hears of each as soon as that is known.
    pub async fn all(
        &self,
        open: BTreeSet<ObjectId>,
        on_end: impl FnMut(&ObjectId, &Outcome),
    ) -> Result<BTreeMap<ObjectId, Outcome>> {
        let bar = terminal::progress(if self.goal == Goal::Gone { "Deleting" } else { "Waiting" }, open.len());
        self.follow(open, &bar, on_end).await
    }

    /// Like [`Wait::all`], on a bar that other waits may share.
    pub async fn follow(
        &self,
        mut open: BTreeSet<ObjectId>,
        bar: &ProgressBar,
        mut on_end: impl FnMut(&ObjectId, &Outcome),
    ) -> Result<BTreeMap<ObjectId, Outcome>> {
        let mut ended = BTreeMap::new();
        let Some(first) = open.first() else { return Ok(ended) };
        let only = if open.len() == 1 { format!("metadata.name={}", first.name()) } else { String::new() };
        let mut mirror = Mirror::new(self.hub, self.kind, first.namespace(), watcher::Config::default().fields(&only));
        let mut end = |id: ObjectId, outcome| {
            bar.suspend(|| on_end(&id, &outcome));
            bar.inc(1);
            ended.insert(id, outcome);
        };
        let following = async {
            while let Some(slowest) = open.first() {
                let state = mirror.objects.get(slowest).map(|object| Summary::of(object).message);
                bar.set_message(terminal::one_line(&state.unwrap_or_default()));
                mirror.changes().await?;
                open.retain(|id| {
                    self.judge(id, mirror.objects.get(id)).map(|outcome| end(id.clone(), outcome)).is_none()
                });
            }
            Ok::<_, Diagnostic>(())
        };
        tokio::time::timeout(self.timeout, following).await.unwrap_or(Ok(()))?;
        for id in open {
            let outcome = self.overdue(&id, &mirror);
            end(id, outcome);
        }
        Ok(ended)
    }

    fn judge(&self, id: &ObjectId, object: Option<&Value>) -> Option<Outcome> {
        let object = match object {
            _ if self.goal == Goal::Gone && !object.is_some_and(is_deleting) => return Some(Outcome::Reached),
            Some(object) => object,
            None => {
                let fault = Diagnostic::error(format!("{id} was deleted meanwhile"), "run the command again");
                return Some(Outcome::Missed(fault, Value::Null));
            }
        };
        let Summary { phase, reason, message, .. } = Summary::of(object);
        match phase {
            _ if self.goal == Goal::Answered => is_answered(object).then_some(Outcome::Reached),
            Phase::Suspended => Some(Outcome::Suspended),
            _ if !is_answered(object) => None,
            Phase::Ready => Some(Outcome::Reached),
            Phase::Stalled => {
                let help = "mend that; its controller then goes on by itself, and `fitout status` shows how";
                let fault = Diagnostic::error(format!("{id} is stalled ({reason}): {message}"), help);
                Some(Outcome::Missed(fault, object.clone()))
            }
            Phase::Reconciling if self.goal == Goal::TakenUp && reason == Reason::PROGRESSING.as_str() => {
                Some(Outcome::Reached)
            }
            // What it is part of is suspended.
            Phase::Reconciling if reason == Reason::SUSPENDED.as_str() => Some(Outcome::Missed(
                Diagnostic::error(format!("{id} waits: {message}"), "resume that"),
                object.clone(),
            )),
            Phase::Reconciling if reason == Reason::FROZEN.as_str() => Some(Outcome::Missed(
                Diagnostic::error(format!("{id} waits: {message}"), "it goes on by itself after `fitout unfreeze`"),
                object.clone(),
            )),
            Phase::Reconciling => None,
        }
    }

    fn overdue(&self, id: &ObjectId, mirror: &Mirror) -> Outcome {
        let object = mirror.objects.get(id).cloned().unwrap_or_default();
        let Summary { reason, message, .. } = Summary::of(&object);
        let (state, help) = match &mirror.fault {
            Some(fault) => (format!("it cannot be watched: {fault}"), "check the cluster with `kubectl version`"),
            None if !is_answered(&object) => {
                ("its controller has not answered".to_owned(), "check that its controller is running, and read its log")
            }
            None => (format!("{message} ({reason})"), "its controller goes on: follow it with `fitout status --watch`"),
        };
        let goal = if self.goal == Goal::Gone { "gone" } else { "ready" };
        let message = format!("{id} is not {goal} after {} s: {state}", self.timeout.as_secs());
        Outcome::Missed(Diagnostic::error(message, help), object)
    }
}

/// Follows one object until `judge` has an answer. It is given `None` once the object is gone.
pub async fn until<T>(
    hub: &Hub,
    kind: &ApiResource,
    id: &ObjectId,
    timeout: Duration,
    mut judge: impl FnMut(Option<&Value>) -> Option<Result<T>>,
) -> Result<T> {
    let only = watcher::Config::default().fields(&format!("metadata.name={}", id.name()));
    let mut mirror = Mirror::new(hub, kind, id.namespace(), only);
    let following = async {
        loop {
            mirror.changes().await?;
            if let Some(answer) = judge(mirror.objects.get(id)) {
                return answer;
            }
        }
    };
    tokio::time::timeout(timeout, following).await.unwrap_or_else(|_| {
        let state = mirror.objects.get(id).map(|object| Summary::of(object).message).unwrap_or_default();
        let message = format!("{id} has not finished with the request after {} s: {state}", timeout.as_secs());
        let help =
            "the request stands: check that its controller is running, and follow it with `fitout status --watch`";
        Err(Diagnostic::error(message, help))
    })
}

pub fn is_deleting(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

/// Whether the controller has observed this generation, and the last request for a reconcile.
fn is_answered(object: &Value) -> bool {
    let (meta, status) = (&object["metadata"], &object["status"]);
    status["observedGeneration"].is_number()
        && status["observedGeneration"] == meta["generation"]
        && text(&meta["annotations"][names::RECONCILE]) == text(&status["lastHandledReconcile"])
}

pub fn suspended(id: &ObjectId) -> Diagnostic {
    let help = format!("run `fitout resume -n {} {}/{}`", id.namespace(), id.kind(), id.name());
    Diagnostic::error(format!("{id} is suspended, so it stays as it is"), help)
}
