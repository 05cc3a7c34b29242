//! The thin typed layer: a controller's kind and code, with the types erased.

use std::{sync::Arc, time::Duration};

use futures::future::BoxFuture;
use serde_json::Value;

use crate::{
    Component, Context, Kind, Rbac, Reconciler, Result,
    cluster::{discovery::Resource, read::decode},
    controller::reconcile_component,
    json::Json,
};

pub(crate) struct Registered {
    pub(crate) resource: Arc<Resource>,
    pub(crate) crd: fn() -> Value,
    pub(crate) rbac: Rbac,
    pub(crate) handler: Box<dyn Handler>,
    pub(crate) is_component: bool,
    pub(crate) carries_manifests: bool,
    pub(crate) guards_deletion: bool,
    pub(crate) debounce: Duration,
}

pub(crate) trait Handler: Send + Sync {
    fn reconcile<'a>(&'a self, object: &'a Value, ctx: &'a Context) -> BoxFuture<'a, Result<()>>;
    fn clean_up<'a>(&'a self, object: &'a Value, ctx: &'a Context, is_orphaned: bool) -> BoxFuture<'a, Result<()>>;
}

impl Registered {
    pub(super) fn component<C: Component>(component: C) -> Self {
        let plain = Self::new::<C::Kind>(component.rbac(), Box::new(OfComponent(component)));
        Self { is_component: true, carries_manifests: C::CARRIES_MANIFESTS, ..plain }
    }

    pub(super) fn reconciler<R: Reconciler>(reconciler: R) -> Self {
        let plain = Self::new::<R::Kind>(reconciler.rbac(), Box::new(OfReconciler(reconciler)));
        Self {
            carries_manifests: R::CARRIES_MANIFESTS,
            guards_deletion: R::GUARDS_DELETION,
            debounce: R::DEBOUNCE,
            ..plain
        }
    }

    fn new<K: Kind>(rbac: Rbac, handler: Box<dyn Handler>) -> Self {
        Self {
            resource: Arc::new(Resource::known(&K::api_version(&()), &K::kind(&()), &K::plural(&()), true)),
            crd: crate::crd::<K>,
            rbac,
            handler,
            is_component: false,
            carries_manifests: false,
            guards_deletion: false,
            debounce: Duration::ZERO,
        }
    }
}

/// A status that does not decode must not stall the object: only a reconcile can replace it.
fn typed<K: Kind>(object: &Value) -> Result<K> {
    decode(object).or_else(|_| {
        let mut bare = object.clone();
        bare.map_mut().remove("status");
        decode(&bare)
    })
}

struct OfComponent<C>(C);

impl<C: Component> Handler for OfComponent<C> {
    fn reconcile<'a>(&'a self, object: &'a Value, ctx: &'a Context) -> BoxFuture<'a, Result<()>> {
        Box::pin(async { reconcile_component(&self.0, &typed(object)?, ctx).await })
    }

    fn clean_up<'a>(&'a self, _: &'a Value, _: &'a Context, _: bool) -> BoxFuture<'a, Result<()>> {
        Box::pin(async { Ok(()) })
    }
}

struct OfReconciler<R>(R);

impl<R: Reconciler> Handler for OfReconciler<R> {
    fn reconcile<'a>(&'a self, object: &'a Value, ctx: &'a Context) -> BoxFuture<'a, Result<()>> {
        Box::pin(async { self.0.reconcile(&typed(object)?, ctx).await })
    }

    fn clean_up<'a>(&'a self, object: &'a Value, ctx: &'a Context, is_orphaned: bool) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            match typed(object) {
                Ok(object) if is_orphaned => self.0.orphan(&object, ctx).await,
                Ok(object) => self.0.clean_up(&object, ctx).await,
                Err(_) if is_orphaned => Ok(()),
                Err(error) => Err(error),
            }
        })
    }
}
