//! Keeps a reconcile from writing on behalf of an object that has changed or gone since the cache saw it.

use std::sync::Arc;

use serde_json::Value;
use tokio::sync::OnceCell;

use crate::{
    client::{
        request::optional,
        resource::{Detail, Resource},
        transport::Transport,
    },
    model::{
        error::{Error, Result},
        object::ObjectId,
    },
};

/// Checked before the first write, and again before deleting or restoring an object.
///
/// What is created for a deleted owner would be left behind for good.
pub(crate) struct GenerationCheck {
    hub: Arc<Transport>,
    resource: Arc<Resource>,
    id: ObjectId,
    spec: [Value; 2],
    verdict: OnceCell<Result<()>>,
}

impl GenerationCheck {
    pub(crate) fn new(hub: Arc<Transport>, resource: Arc<Resource>, owner: &Value) -> Self {
        Self { hub, resource, id: ObjectId::in_json(owner), spec: spec_of(owner), verdict: OnceCell::new() }
    }

    /// Takes an answer of the server about the owner as proof, which saves asking.
    pub(crate) fn witness(&self, owner: &Value) {
        if spec_of(owner) == self.spec {
            let _ = self.verdict.set(Ok(()));
        }
    }

    pub(crate) async fn check_once(&self) -> Result<()> {
        self.verdict.get_or_init(|| self.check()).await.clone()
    }

    /// Asks the server now.
    pub(crate) async fn check(&self) -> Result<()> {
        let owner =
            optional(self.hub.call(self.resource.get(&self.id, Detail::Metadata)?, None).await)?.unwrap_or_default();
        if spec_of(&owner) == self.spec { Ok(()) } else { Err(Error::superseded()) }
    }
}

/// Deleting an object with a finalizer raises its generation too.
pub(crate) fn spec_of(owner: &Value) -> [Value; 2] {
    ["uid", "generation"].map(|field| owner["metadata"][field].clone())
}
