//! Deleting an owner: why it goes, and so what becomes of all that it applied.

use k8s_openapi::api::core::v1::Namespace;
use serde_json::Value;

use super::context::Context;
use crate::{
    api::shared::DeletionPolicy,
    client::{
        request::optional,
        resource::{Detail, Resource},
    },
    model::{
        error::{Error, Result},
        json::Json,
        names,
        object::ObjectId,
        reason::Reason,
    },
};

/// What becomes of the things that a deleted owner made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Disposal {
    Delete,
    /// They lose their mark.
    Orphan,
    /// They lose their mark, but an owner of the same name takes them back.
    Keep,
    /// They are not touched, so an owner that is restored resumes.
    Abandon,
}

impl Context {
    /// Holds the deletion of what this object applied until the user confirms it. The message begins with `because`.
    ///
    /// Call it from [`Reconciler::clean_up`](crate::Reconciler::clean_up).
    pub fn confirm_deletion(&self, because: impl Into<String>) {
        self.draft.lock().doubts.push(because.into());
    }

    /// What the object itself asks for.
    pub(crate) fn disposal(&self) -> Disposal {
        match self.lifecycle().deletion_policy {
            DeletionPolicy::Orphan => Disposal::Orphan,
            DeletionPolicy::Delete if self.annotation(names::KEEP_APPLIED).is_some_and(|keep| keep != "false") => {
                Disposal::Keep
            }
            DeletionPolicy::Delete => Disposal::Delete,
        }
    }

    pub(super) async fn finalize(&self, object: &Value) -> Result<()> {
        let lost = if self.disposal() == Disposal::Delete { self.lost_with().await? } else { None };
        if let Some(cause) = lost {
            self.kind().handler.clean_up(object, self, Disposal::Abandon).await?;
            let left =
                self.inventory().ok().flatten().unwrap_or_default().records.into_keys().map(|key| key.id.to_string());
            tracing::warn!(
                cluster = self.cluster_name(),
                left = left.collect::<Vec<_>>().join(", "),
                "orphaned: {cause} is being deleted, so all that it applied stays",
            );
        } else if self.is_suspended(true) {
            let message = "spec.suspend holds its deletion. Unset it to delete what it applied, or set spec.deletionPolicy to Orphan";
            return Err(Error::waiting(Reason::SUSPENDED, message));
        } else {
            self.dispose(object).await.map_err(|error| self.with_way_out(error))?;
            if self.kind().rbac.holds_content && self.disposal() == Disposal::Delete {
                self.hold_only(&[]).await?;
            }
        }
        self.set_finalizer(false).await?;
        tracing::info!("deleted");
        Ok(())
    }

    async fn dispose(&self, object: &Value) -> Result<()> {
        self.kind().handler.clean_up(object, self, self.disposal()).await?;
        self.delete_applied(object).await
    }

    /// The part of the hub that takes this object along, if any. Losing that is no wish to remove anything.
    async fn lost_with(&self) -> Result<Option<&'static str>> {
        let id = ObjectId::of::<Namespace>("", self.id().namespace());
        let request = Resource::cluster_scoped::<Namespace>().get(&id, Detail::Metadata)?;
        if optional(self.env.hub.transport.call(request, None).await)?.is_none_or(|namespace| namespace.is_deleting()) {
            return Ok(Some("its namespace"));
        }
        let api = &self.kind().resource.api;
        Ok(self.hub().is_crd_deleted(&format!("{}.{}", api.plural, api.group)).await?.then_some("its CRD"))
    }

    fn with_way_out(&self, error: Error) -> Error {
        const STUCK: [Reason; 5] = [
            Reason::FORBIDDEN,
            Reason::CLUSTER_NOT_FOUND,
            Reason::SECRET_NOT_FOUND,
            Reason::CLUSTER_UNREACHABLE,
            Reason::CLUSTER_CHANGED,
        ];
        if STUCK.contains(&error.reason()) && self.disposal() != Disposal::Orphan {
            return error
                .remedy("To finish the deletion and leave things as they are, set spec.deletionPolicy to Orphan");
        }
        error
    }
}
