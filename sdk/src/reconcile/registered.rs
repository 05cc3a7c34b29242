//! The thin typed layer: a controller's kind and code, with the types erased.

use std::{sync::Arc, time::Duration};

use futures::future::BoxFuture;
use serde_json::Value;
use tokio::sync::Semaphore;
use tracing::Instrument;

use super::{
    context::Context,
    finalize::Disposal,
    traits::{Component, Reconciler},
};
use crate::{
    api::crd::{self, Kind, holds_objects},
    apply::{deletion::Departure, desired::Desired},
    client::resource::Resource,
    cluster::read::decode,
    model::{
        error::{Error, Result},
        json::Json,
        nesting,
        rbac::Rbac,
    },
};

pub(crate) struct Registered {
    pub(crate) resource: Arc<Resource>,
    pub(crate) crd: fn() -> Value,
    pub(crate) rbac: Rbac,
    pub(crate) handler: Box<dyn Handler>,
    pub(crate) has_preview: bool,
    pub(crate) carries_manifests: bool,
    pub(crate) guards_deletion: bool,
    pub(crate) defaults: u32,
    pub(crate) debounce: Duration,
    /// Its deletion undoes nothing but what the inventory holds, so the finalizer can wait until that is stored.
    pub(crate) has_only_inventory: bool,
}

pub(crate) trait Handler: Send + Sync {
    fn reconcile<'a>(&'a self, object: &'a Value, ctx: &'a Context) -> BoxFuture<'a, Result<()>>;
    fn clean_up<'a>(&'a self, object: &'a Value, ctx: &'a Context, disposal: Disposal) -> BoxFuture<'a, Result<()>>;
    fn before_deletion<'a>(
        &'a self,
        object: &'a Value,
        ctx: &'a Context,
        departure: Departure,
    ) -> BoxFuture<'a, Result<Desired>>;
    fn after_deletion<'a>(&'a self, _object: &'a Value, _ctx: &'a Context) -> BoxFuture<'a, Result<()>> {
        Box::pin(async { Ok(()) })
    }
}

impl Registered {
    pub(crate) fn component<C: Component>(component: C) -> Self {
        let plain = Self::new::<C::Kind>(component.rbac(), Box::new(OfComponent(Arc::new(component))));
        let carries_manifests = C::CARRIES_MANIFESTS || plain.carries_manifests || holds_objects(&(plain.crd)());
        let has_only_inventory = !plain.rbac.holds_content;
        Self { has_preview: true, carries_manifests, has_only_inventory, defaults: C::DEFAULTS, ..plain }
    }

    pub(crate) fn reconciler<R: Reconciler>(reconciler: R) -> Self {
        let plain = Self::new::<R::Kind>(reconciler.rbac(), Box::new(OfReconciler(reconciler)));
        Self {
            carries_manifests: R::CARRIES_MANIFESTS || plain.carries_manifests,
            has_preview: R::HAS_PREVIEW,
            guards_deletion: R::GUARDS_DELETION,
            debounce: R::DEBOUNCE,
            defaults: R::DEFAULTS,
            ..plain
        }
    }

    fn new<K: Kind>(rbac: Rbac, handler: Box<dyn Handler>) -> Self {
        Self {
            resource: Resource::namespaced::<K>(),
            crd: crd::crd::<K>,
            defaults: 0,
            carries_manifests: rbac.may_write_anything(),
            rbac,
            handler,
            has_preview: false,

            guards_deletion: false,
            debounce: Duration::ZERO,
            has_only_inventory: false,
        }
    }
}

/// A status that does not decode must not stall the object: only a reconcile can replace it.
fn typed<K: Kind>(object: &Value) -> Result<K> {
    nesting::require_whole(object)?;
    decode(object).or_else(|_| {
        let mut bare = object.clone();
        bare.map_mut().remove("status");
        decode(&bare)
    })
}

struct OfComponent<C>(Arc<C>);

impl<C: Component> Handler for OfComponent<C> {
    fn reconcile<'a>(&'a self, object: &'a Value, ctx: &'a Context) -> BoxFuture<'a, Result<()>> {
        Box::pin(async {
            let (last_applied, edit_waits) = ctx.as_last_applied(object).unzip();
            let in_force = last_applied.as_ref().unwrap_or(object);
            let (component, object) = (self.0.clone(), typed(in_force)?);
            let inputs = component.gather(&object, ctx).instrument(tracing::info_span!("gather")).await?;
            let mut desired = render(Box::new(move || component.render(&object, inputs))).await?;
            ctx.name_version(&mut desired, &in_force["spec"]);
            let applied = ctx.apply(desired).await?;
            ctx.remember_spec(&applied);
            Error::gravest(edit_waits.into_iter().chain(applied.ready().err())).map_or(Ok(()), Err)
        })
    }

    fn clean_up<'a>(&'a self, _: &'a Value, _: &'a Context, _: Disposal) -> BoxFuture<'a, Result<()>> {
        Box::pin(async { Ok(()) })
    }

    fn before_deletion<'a>(
        &'a self,
        object: &'a Value,
        ctx: &'a Context,
        _: Departure,
    ) -> BoxFuture<'a, Result<Desired>> {
        Box::pin(async {
            match typed(object) {
                Ok(object) => self.0.before_deletion(&object, ctx).await,
                // Deletion needs no input, so a spec that cannot be read does not hold it up.
                Err(_) => Ok(Desired::default()),
            }
        })
    }
}

/// Renders away from the runtime's threads, which renew the lease and answer the probes.
async fn render(work: Box<dyn FnOnce() -> Result<Desired> + Send>) -> Result<Desired> {
    /// The turn ends with the reconcile, so a render that never returns does not keep it.
    static TURNS: Semaphore = Semaphore::const_new(4);
    /// Each thread costs memory, so renders go one at a time unless one is slow.
    static ALONE: Semaphore = Semaphore::const_new(1);
    let _turn = TURNS.acquire().await;
    let _alone = tokio::time::timeout(Duration::from_millis(100), ALONE.acquire()).await;
    let span = tracing::info_span!("render");
    tokio::task::spawn_blocking(move || span.in_scope(work)).await.unwrap_or_else(|_| Err(Error::panicked()))
}

struct OfReconciler<R>(R);

impl<R: Reconciler> Handler for OfReconciler<R> {
    fn reconcile<'a>(&'a self, object: &'a Value, ctx: &'a Context) -> BoxFuture<'a, Result<()>> {
        Box::pin(async { self.0.reconcile(&typed(object)?, ctx).await })
    }

    fn clean_up<'a>(&'a self, object: &'a Value, ctx: &'a Context, disposal: Disposal) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            match (typed(object), disposal) {
                (Ok(object), Disposal::Delete) => self.0.clean_up(&object, ctx).await,
                (Ok(object), Disposal::Orphan) => self.0.orphan(&object, ctx).await,
                (Ok(object), Disposal::Keep | Disposal::Abandon) => self.0.abandon(&object, ctx).await,
                (Err(error), Disposal::Delete) => Err(error),
                (Err(_), _) => Ok(()),
            }
        })
    }

    fn before_deletion<'a>(
        &'a self,
        object: &'a Value,
        ctx: &'a Context,
        departure: Departure,
    ) -> BoxFuture<'a, Result<Desired>> {
        Box::pin(async move {
            self.0.before_removal(&typed(object)?, ctx, departure).await?;
            Ok(Desired::default())
        })
    }

    fn after_deletion<'a>(&'a self, object: &'a Value, ctx: &'a Context) -> BoxFuture<'a, Result<()>> {
        Box::pin(async { self.0.after_removal(&typed(object)?, ctx).await })
    }
}
