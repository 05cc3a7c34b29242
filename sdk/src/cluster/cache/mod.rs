//! Reading many objects from a watch that keeps a little of each, and waking only for what concerns the reader.

mod confirm;
mod store;

use std::{hash::Hash, sync::Arc, time::Duration};

use serde_json::Value;

use self::{
    confirm::Confirmations,
    store::{Interest, Store},
};
use super::{
    handle::Cluster,
    read_log::{Seen, SeenList},
};
use crate::{
    client::{
        resource::Detail,
        shared_watch::{SharedWatch, WatchQuery},
    },
    model::{
        digest::Digest,
        error::{Error, Result},
        object::ObjectId,
        while_used::WhileUsed,
    },
};

/// What a [`Cache`] keeps of each object. Readers with equal projections share one watch.
pub trait Projection: Clone + Eq + Hash + Send + Sync + 'static {
    /// It is held for every object of the kind in the namespace, so keep it small.
    type Kept: PartialEq + Send + Sync + 'static;

    /// Whether [`project`](Self::project) reads nothing but `apiVersion`, `kind` and `metadata`.
    const ONLY_METADATA: bool = false;

    /// Reads an object as the API server returned it.
    fn project(&self, object: &Value) -> Self::Kept;
}

/// The objects of one kind in one namespace, as a [`Projection`] keeps them. It comes from [`Cluster::cache`].
///
/// A watch may lag, so whatever must not happen on an old view goes by [`confirmed`](Self::confirmed).
///
/// ```no_run
/// use fitout_sdk::{Context, Phase, Projection, Result, Summary};
///
/// #[derive(Clone, PartialEq, Eq, Hash)]
/// struct Phases;
///
/// impl Projection for Phases {
///     type Kept = Phase;
///
///     fn project(&self, object: &serde_json::Value) -> Phase {
///         Summary::of(object).phase
///     }
/// }
///
/// async fn stalled(ctx: &Context) -> Result<usize> {
///     let addons = ctx.hub().cache(Phases, "fitout.dev/v1alpha1", "Addon", ctx.id().namespace()).await?;
///     addons.wake_on(|phase| (*phase == Phase::Stalled).then_some(()));
///     Ok(addons.list(|phase| *phase == Phase::Stalled).await?.len())
/// }
/// ```
pub struct Cache<P: Projection> {
    cluster: Cluster,
    projection: P,
    all: ObjectId,
    /// `None` where each read goes to the server: in a preview, and for an account other than the controller's.
    shared: Option<Arc<Shared<P>>>,
    /// How many changes the watch had brought when this was opened.
    changes: u64,
}

/// What the readers of one cache share.
struct Shared<P: Projection> {
    watch: Arc<SharedWatch<Store<P>>>,
    confirmations: Confirmations<P::Kept>,
}

type Running<P> = WhileUsed<(WatchQuery, P), Shared<P>>;

impl Cluster {
    /// Opens a cache, which lasts as long as an object's latest reconcile has opened it. The kind must be served.
    pub async fn cache<P: Projection>(
        &self,
        projection: P,
        api_version: &str,
        kind: &str,
        namespace: &str,
    ) -> Result<Cache<P>> {
        let all = ObjectId::new(api_version, kind, namespace, "*");
        self.check_reach(&all)?;
        let mut cache = Cache { cluster: self.clone(), projection: projection.clone(), all, shared: None, changes: 0 };
        let Some(listener) = self.reads.listener.clone().filter(|_| self.user.is_none()) else { return Ok(cache) };
        let resource = self.require_resource(&cache.all).await.map_err(|error| error.about(&cache.all))?;
        let detail = if P::ONLY_METADATA { Detail::Metadata } else { Detail::Whole };
        let query = WatchQuery { namespace: namespace.into(), detail, ..WatchQuery::metadata(resource) };
        let start = || Shared {
            watch: Arc::new(self.server.watch(query.clone(), Store::new(query.clone(), projection.clone()))),
            confirmations: Confirmations::default(),
        };
        let shared = self.server.attachment::<Running<P>>().get_or_start((query.clone(), projection.clone()), start);
        let watch = &shared.watch;
        // No object has this topic: it is told only of a watch that fails, recovers or lists again.
        self.reads.subscriptions.lock().push(watch.listeners.listen("".into(), listener, shared.clone()));
        watch.synced().await.map_err(|error| error.about(&cache.all))?;
        cache.changes = watch.observer.changes();
        cache.shared = Some(shared);
        Ok(cache)
    }
}

impl<P: Projection> Cache<P> {
    /// Reconciles again when `concern` gives something else for an object than before. One that is absent gives `None`.
    ///
    /// Lists wake nobody by themselves. This may come after a list: no change since the cache was opened is missed.
    pub fn wake_on<C: PartialEq>(&self, concern: impl Fn(&P::Kept) -> Option<C> + Send + Sync + 'static) {
        let (Some(watch), Some(listener)) = (self.watch(), &self.cluster.reads.listener) else { return };
        let wake = listener.clone();
        let interest: Arc<Interest<P::Kept>> = Arc::new(move |before, after| {
            if before.and_then(&concern) != after.and_then(&concern) {
                wake();
            }
        });
        watch.observer.add(&interest);
        let subscription = watch.listeners.listen("".into(), listener.clone(), Arc::new(interest));
        self.cluster.reads.subscriptions.lock().push(subscription);
        if watch.observer.changes() != self.changes {
            listener();
        }
    }

    /// The wanted objects as the watch last told of them, by name. It sends no request.
    pub async fn list(&self, is_wanted: impl Fn(&P::Kept) -> bool) -> Result<Vec<Arc<P::Kept>>> {
        match self.watch() {
            Some(watch) => Ok(watch.observer.list(is_wanted)),
            None => Ok(self.ask("").await?.into_iter().filter(|kept| is_wanted(kept)).collect()),
        }
    }

    /// One object as the watch last told of it. The server is asked only if the watch has none, and before a prune.
    ///
    /// A change in what is kept of it reconciles again.
    pub async fn get(&self, name: &str) -> Result<Option<Arc<P::Kept>>> {
        let (all, reads) = (&self.all, &self.cluster.reads);
        let id = ObjectId::new(all.api_version(), all.kind(), all.namespace(), name);
        if let (Some(watch), Some(listener)) = (self.watch(), &reads.listener) {
            reads.subscriptions.lock().push(watch.listen(name, listener.clone()));
            if let Some(entry) = watch.observer.get(name) {
                let request = watch.observer.query.resource.get(&id, Detail::Metadata)?;
                let state = Digest::fold([entry.state]);
                reads.seen.lock().push(Seen { server: self.cluster.server.clone(), user: None, request, state });
                return Ok(Some(entry.kept));
            }
        }
        let object =
            if P::ONLY_METADATA { self.cluster.get_metadata(&id).await? } else { self.cluster.get_json(&id).await? };
        Ok(object.map(|object| Arc::new(self.projection.project(&store::typed(object, all.api_version(), all.kind())))))
    }

    /// The objects that match a label selector, as the server has them now, by name. They are checked again before a prune.
    ///
    /// It lists their metadata, and reads those that the watch has at another resource version.
    pub async fn confirmed(&self, selector: &str) -> Result<Vec<Arc<P::Kept>>> {
        self.confirmed_after(Duration::ZERO, selector).await
    }

    /// Like [`confirmed`](Self::confirmed), but first waits, so that reconciles which come together share one list.
    pub async fn confirmed_after(&self, pause: Duration, selector: &str) -> Result<Vec<Arc<P::Kept>>> {
        let Some(shared) = &self.shared else { return self.ask(selector).await };
        let (store, server) = (&*shared.watch.observer, &self.cluster.server);
        let confirmed = shared.confirmations.join(store, &server.transport, selector, pause).await;
        let confirmed = confirmed.map_err(|error: Error| error.about(&self.all))?;
        let list = SeenList { server: server.clone(), query: store.metadata_query(selector), state: confirmed.state };
        self.cluster.reads.seen_lists.lock().push(list);
        Ok(confirmed.objects.clone())
    }

    fn watch(&self) -> Option<&Arc<SharedWatch<Store<P>>>> {
        self.shared.as_ref().map(|shared| &shared.watch)
    }

    async fn ask(&self, selector: &str) -> Result<Vec<Arc<P::Kept>>> {
        let all = &self.all;
        let objects = self.cluster.list_json(all.api_version(), all.kind(), all.namespace(), selector).await?;
        Ok(objects.into_iter().map(|object| Arc::new(self.projection.project(&object))).collect())
    }
}
