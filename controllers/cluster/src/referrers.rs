//! The objects, of any fitout kind, whose `clusterRef` names a cluster.

use std::time::Duration;

use fitout_sdk::{Cache, Context, Error, ObjectId, Projection, Reason, Result, ServedKind, Summary, names};
use futures::future::try_join_all;
use serde_json::Value;

/// Clusters that are deleted within this long of each other share one list of each kind.
const TOGETHER: Duration = Duration::from_millis(500);

#[derive(Clone, PartialEq, Eq, Hash)]
struct ClusterRefs;

#[derive(PartialEq)]
struct ClusterRef {
    of: ObjectId,
    to: Option<String>,
}

impl Projection for ClusterRefs {
    type Kept = ClusterRef;

    fn project(&self, object: &Value) -> ClusterRef {
        ClusterRef { of: ObjectId::in_json(object), to: Summary::of(object).cluster }
    }
}

/// Those of one cluster, which is woken when one comes or goes.
pub struct Referrers {
    cluster: Option<String>,
    kinds: Vec<(ServedKind, Cache<ClusterRefs>)>,
}

impl Referrers {
    pub async fn watch(ctx: &Context) -> Result<Self> {
        let (hub, cluster, mut kinds) = (ctx.hub(), Some(ctx.id().name().to_owned()), Vec::new());
        for kind in hub.fitout_kinds().await? {
            let opened = hub.cache(ClusterRefs, &kind.api_version, &kind.kind, ctx.id().namespace()).await;
            let (cache, own) = (opened.map_err(|error| with_remedy(error, &kind))?, cluster.clone());
            cache.wake_on(move |reference| (reference.to == own).then_some(()));
            kinds.push((kind, cache));
        }
        Ok(Self { cluster, kinds })
    }

    /// As the watches have them, which is enough to go on waiting. That there is none is for the server to say.
    pub async fn some(&self) -> Result<Vec<ObjectId>> {
        let mut referrers = Vec::new();
        for (_, cache) in &self.kinds {
            let found = cache.list(|reference| reference.to == self.cluster).await?;
            referrers.extend(found.iter().map(|reference| reference.of.clone()));
        }
        if referrers.is_empty() { self.all().await } else { Ok(referrers) }
    }

    /// As the server has them now.
    pub async fn all(&self) -> Result<Vec<ObjectId>> {
        let mut lists = Vec::new();
        for (kind, cache) in &self.kinds {
            lists.push(async move {
                let all = cache.confirmed_after(TOGETHER, "").await.map_err(|error| with_remedy(error, kind))?;
                let found = all.iter().filter(|reference| reference.to == self.cluster);
                Ok::<_, Error>(Vec::from_iter(found.map(|reference| reference.of.clone())))
            });
        }
        Ok(try_join_all(lists).await?.concat())
    }
}

fn with_remedy(error: Error, kind: &ServedKind) -> Error {
    match error.reason() {
        Reason::FORBIDDEN => {
            error.remedy(format_args!("Let fitout-cluster list, watch, get and patch {}", kind.plural))
        }
        _ => error,
    }
}

/// Lets an object be deleted without its cluster. Its spec stays the user's.
pub async fn free(ctx: &Context, referrer: &ObjectId) -> Result<()> {
    let annotate = |object: &mut Option<Value>| {
        if let Some(object) = object {
            object["metadata"]["annotations"][names::CLUSTER_ORPHANED] = "true".into();
        }
        Ok(())
    };
    ctx.hub().modify(referrer, annotate).await.map(drop)
}
