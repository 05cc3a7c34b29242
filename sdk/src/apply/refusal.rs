//! Why an object is not written, in words for its owner's status.

use k8s_openapi::api::core::v1::Namespace;

use super::{
    cache::LiveObject,
    decide::Refusal,
    execute::{Execution, Knowledge},
};
use crate::{
    api::{inventory::Record, mark},
    model::{error::Error, names, object::ObjectId, reason::Reason},
};

impl Execution<'_> {
    pub(super) fn refuse(&self, refusal: Refusal, live: &LiveObject, known: &Knowledge) -> Error {
        if !live.is_owned_by(&self.client.mark) {
            self.set_record(Record::Wanted);
        }
        match (refusal, &known.immutable) {
            (Refusal::ForeignIsDeleting, _) => {
                Error::retry(Reason::CONFLICT, "another object of this name is being deleted")
            }
            (Refusal::Foreign, _) => {
                let owner = mark::describe(live.state.owner.as_deref().unwrap_or_default());
                Error::stalled(
                    Reason::CONFLICT,
                    format!("it belongs to {owner}. To move it here, remove it there; or choose another name"),
                )
            }
            (Refusal::OtherHub, _) => {
                let resume = self
                    .engine
                    .owner
                    .annotate(names::HUB_ID, live.state.hub_id.map(|id| id.to_string()).unwrap_or_default());
                let message = format!(
                    "another hub with the same name applied it. Give this hub its own --hub-name. \
                     If that hub is gone and this one replaces it, run: {resume}"
                );
                Error::stalled(Reason::CONFLICT, message)
            }
            (Refusal::Unmarked, _) => {
                let kept =
                    live.state.kept_by.as_deref().map(|owner| format!(" It was kept by {}.", mark::describe(owner)));
                let is_child = self.engine.owner.directions.is_child;
                let field = if is_child { "spec.template.spec.adopt in the FleetRollout" } else { "spec.adopt" };
                let message =
                    format!("it exists and has no owner mark.{} Set {field} to take it over", kept.unwrap_or_default());
                Error::stalled(Reason::CONFLICT, message)
            }
            (Refusal::Immutable, Some(answer)) => self.explain(answer.clone()).remedy(format_args!(
                "Undo the change, or let it be deleted, with any data in it, and created again with the \
                 annotation {}: \"true\" in its manifest",
                names::RECREATE
            )),
            (Refusal::ImmutableAndKept, Some(answer)) => {
                self.explain(answer.clone()).remedy("It is kept, so it is not recreated. Undo the change")
            }
            (Refusal::Immutable | Refusal::ImmutableAndKept, None) => {
                Error::stalled(Reason::REJECTED, "an immutable field changed. Undo the change")
            }
        }
    }

    /// The server's answer, without the secrets that it may quote.
    pub(super) fn explain(&self, answer: Error) -> Error {
        self.client.cluster.explain(answer, self.item.object.is_sensitive())
    }

    /// What to report for a create that was answered with "not found". A missing namespace is watched for.
    pub(super) async fn not_found(&self, answer: Error) -> Error {
        let (cluster, namespace) = (&self.client.cluster, &self.id().namespace);
        let details = answer.answer().and_then(|answer| answer.details.as_ref());
        if details.is_none_or(|details| details.kind != "namespaces") {
            cluster.server.discovery.forget(self.id().group());
            return self.explain(answer);
        }
        let message = format!("the namespace {namespace} does not exist. Create it, or add it to the set");
        match cluster.get_json(&ObjectId::of::<Namespace>("", namespace)).await {
            Ok(None) => Error::waiting(Reason::DEPENDENCY_NOT_READY, message),
            // It has come meanwhile, or may not be watched.
            _ => Error::retry(Reason::DEPENDENCY_NOT_READY, message),
        }
    }
}

/// Who holds which of our fields, if that is why an apply was refused.
pub(super) fn conflicts(error: &Error) -> Option<String> {
    const SHOWN: usize = 3;
    let causes = error.answer()?.details.as_ref()?.causes.iter().filter(|cause| cause.reason == "FieldManagerConflict");
    let described = causes.take(SHOWN).map(|cause| {
        format!("the field manager \"{}\" changed {}", cause.message.split('"').nth(1).unwrap_or_default(), cause.field)
    });
    described.reduce(|all, next| format!("{all}, {next}"))
}
