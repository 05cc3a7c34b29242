//! Requests that start no watch: for what is looked at once, and for another program that reads through a controller.

use bytes::Bytes;
use kube::api::PostParams;
use serde_json::{Value, json};

use super::{
    handle::{Cluster, namespace_in},
    read::Listing,
    write::FIELD_MANAGER,
};
use crate::{
    client::{
        request::{get_path, optional},
        resource::Detail,
    },
    model::{
        error::{Error, Result},
        object::{Object, ObjectId},
    },
};

impl Cluster {
    /// The longest answer that [`get_raw`](Self::get_raw) takes.
    pub const MAX_RAW: usize = 32 << 20;

    /// The kind and metadata of an object, if it exists and its kind is served. It is not watched.
    pub async fn peek(&self, id: &ObjectId) -> Result<Option<Value>> {
        self.check_reach(id)?;
        let Some(resource) = self.resource(id).await? else { return Ok(None) };
        let found = optional(self.call(resource.get(id, Detail::Metadata)?).await).map_err(|error| error.about(id))?;
        Ok(found.map(|found| json!({"apiVersion": id.api_version, "kind": id.kind, "metadata": found["metadata"]})))
    }

    /// Like [`list_json`](Self::list_json), but nothing is watched.
    pub async fn list_once(
        &self,
        api_version: &str,
        kind: &str,
        namespace: &str,
        selector: &str,
    ) -> Result<Vec<Value>> {
        self.list_all(&ObjectId::new(api_version, kind, namespace, "*"), selector, Listing::Once).await
    }

    /// The answer to a GET of a path, or `None` for "not found". Objects are subject to the trust rules, and discovery
    /// is not.
    pub async fn get_raw(&self, path: &str, accept: &'static str) -> Result<Option<Bytes>> {
        let segments: Vec<&str> = path.split('/').skip(1).collect();
        let is_discovery = matches!(segments[..], ["version" | "api" | "apis"] | ["api", _] | ["apis", _, _]);
        if !is_discovery {
            self.check_namespace(namespace_in(path)).map_err(|error| error.about(path))?;
        }
        optional(
            self.server.transport.fetch_at_most(Self::MAX_RAW, get_path(path, accept)?, self.user.as_deref()).await,
        )
    }

    /// Creates an object with no owner mark. If it exists, the error has the reconcile start over.
    pub async fn create(&self, object: impl Into<Object>) -> Result<()> {
        let mut object = object.into();
        object.normalize()?;
        let id = object.id();
        self.check_reach(&id)?;
        self.conceal(&object.body);
        let resource = self.require_resource(&id).await.map_err(|error| error.about(&id))?;
        let params = PostParams { dry_run: false, field_manager: Some(FIELD_MANAGER.into()) };
        match self.call(resource.create(&id.namespace, &params, &object.body)?).await {
            Err(error) if error.code() == Some(409) => Err(Error::superseded().about(&id)),
            created => created.map(drop).map_err(|error| self.explain(error, object.is_sensitive()).about(&id)),
        }
    }
}
