//! Large content, such as charts and renderings, stored once for each namespace in Secrets on the hub.
//!
//! Holders and collectors may be different processes, and take no lock. A holder records its hold and then looks at
//! the parts, taking any collector's mark off. A collector marks the parts, then looks for holds, and deletes with a
//! `resourceVersion` precondition. So either the collector sees the hold, or the holder sees the mark or the gap.

mod holds;
mod parts;

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;

use self::{holds::Holds, parts::Parts};
use super::context::Context;
use crate::{
    client::resource::Resource,
    cluster::handle::Cluster,
    model::{
        content::ContentId,
        error::{Error, Result},
        object::ObjectId,
        reason::Reason,
    },
};

/// What previews would have stored, by namespace.
#[derive(Default)]
struct Unstored(Mutex<HashMap<(String, ContentId), Vec<u8>>>);

/// The Secrets of the owner's namespace, as the controller: `spec.serviceAccountName` need not have rights to them.
struct Secrets {
    hub: Cluster,
    resource: Arc<Resource>,
    namespace: String,
}

impl Secrets {
    fn id(&self, name: &str) -> ObjectId {
        self.resource.id(&self.namespace, name)
    }
}

impl Context {
    /// The most bytes that [`store_content`](Self::store_content) takes.
    pub const MAX_CONTENT: usize = 64 << 20;

    /// Stores bytes by their digest, unless the namespace has them already, and holds them for this object.
    ///
    /// They stay until every holder has dropped them with [`hold_only`](Self::hold_only), or has been deleted. The
    /// controller needs [`Rbac::hold_content`](crate::Rbac::hold_content). `diff` keeps them in memory.
    pub async fn store_content(&self, content: &[u8]) -> Result<ContentId> {
        if content.len() > Self::MAX_CONTENT {
            let (size, limit) = (content.len().div_ceil(1 << 20), Self::MAX_CONTENT >> 20);
            let message = format!("{size} MiB would be stored on the hub, and the limit is {limit} MiB. Split it up");
            return Err(Error::stalled(Reason::LIMIT_EXCEEDED, message));
        }
        let id = ContentId::of(content);
        if self.is_preview() {
            self.unstored().0.lock().insert((self.id().namespace().into(), id.clone()), content.to_vec());
            return Ok(id);
        }
        let secrets = self.secrets();
        self.holds(&secrets).await?.add(id.short()).await?;
        Parts::of(&secrets, id.short()).complete(content).await?;
        Ok(id)
    }

    /// Holds content that was stored before, by any object of the namespace. `false` if it is not there.
    pub async fn hold_content(&self, id: &ContentId) -> Result<bool> {
        let secrets = self.secrets();
        let parts = Parts::of(&secrets, id.short());
        if self.is_preview() {
            let is_in_memory = self.unstored().0.lock().contains_key(&(self.id().namespace().into(), id.clone()));
            return Ok(is_in_memory || parts.are_whole().await?);
        }
        self.holds(&secrets).await?.add(id.short()).await?;
        parts.claim_all().await
    }

    /// Stored content, checked against its digest. `None` if it is not there. It is not watched, since it cannot change.
    pub async fn load_content(&self, id: &ContentId) -> Result<Option<Vec<u8>>> {
        let in_memory = self.unstored().0.lock().get(&(self.id().namespace().into(), id.clone())).cloned();
        match in_memory {
            Some(content) => Ok(Some(content)),
            None => Parts::of(&self.secrets(), id.short()).read(id).await,
        }
    }

    /// Holds exactly these, and deletes whatever this object was the last to hold.
    ///
    /// Call it after storing the state that names them, and in every reconcile: it finishes what a crash cut short.
    pub async fn hold_only(&self, ids: &[ContentId]) -> Result<()> {
        if self.is_preview() {
            return Ok(());
        }
        let secrets = self.secrets();
        let mut holds = self.holds(&secrets).await?;
        let wanted: Vec<&str> = ids.iter().map(ContentId::short).collect();
        for short in &wanted {
            if holds.add(short).await? {
                Parts::of(&secrets, short).claim_all().await?;
            }
        }
        let released = holds.release_all_but(&wanted).await?;
        for short in &released {
            collect(&secrets, short).await?;
        }
        holds.forget(&released).await
    }

    async fn holds<'a>(&self, secrets: &'a Secrets) -> Result<Holds<'a>> {
        Holds::read(secrets, &format!("{}holds", self.state_prefix())).await
    }

    fn secrets(&self) -> Secrets {
        Secrets {
            hub: Cluster { user: None, ..self.hub() },
            resource: Resource::namespaced::<k8s_openapi::api::core::v1::Secret>(),
            namespace: self.id().namespace().into(),
        }
    }

    fn unstored(&self) -> Arc<Unstored> {
        self.env.hub.attachment()
    }
}

async fn collect(secrets: &Secrets, short: &str) -> Result<()> {
    // All but the last of many holders stop here, without a write.
    if holds::is_held(secrets, short).await? {
        return Ok(());
    }
    let parts = Parts::of(secrets, short);
    let marked = parts.mark().await?;
    if holds::is_held(secrets, short).await? {
        return Ok(());
    }
    parts.delete(&marked).await
}
