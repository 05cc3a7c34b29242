//! The two traits that a controller implements.

use std::time::Duration;

use tracing::Instrument;

use crate::{Context, Desired, Kind, Rbac, Result};

/// Keeps a set of objects applied. Most controllers are this: they gather inputs and list objects.
///
/// The SDK applies, prunes, undoes drift, judges health, writes status and cleans up.
/// `docs/write-your-own-controller.md` has a whole example.
pub trait Component: Send + Sync + 'static {
    /// The kind that it is for.
    type Kind: Kind;
    /// What `gather` finds for `render`.
    type Inputs: Send;

    /// Whether users put arbitrary manifests in it. Then the hub is read and written as `spec.serviceAccountName`,
    /// which objects for the hub must set outside the admin namespaces.
    const CARRIES_MANIFESTS: bool = false;

    /// What it needs, plus what it grants.
    fn rbac(&self) -> Rbac;

    /// Reads what the objects depend on. After an error, nothing is applied or pruned.
    fn gather(&self, object: &Self::Kind, ctx: &Context) -> impl Future<Output = Result<Self::Inputs>> + Send;

    /// Lists the objects wanted. The same arguments must give the same objects.
    fn render(&self, object: &Self::Kind, inputs: Self::Inputs) -> Result<Desired>;
}

/// Reconciles and cleans up one object, for work that is more than a set of objects.
///
/// The SDK supplies the finalizer, conditions, Events, backoff, a deadline and recovery from a panic.
///
/// ```
/// use fitout_sdk::{Context, Rbac, Reconciler, Result, TargetCluster};
///
/// struct Greeter;
///
/// impl Reconciler for Greeter {
///     type Kind = TargetCluster;
///
///     fn rbac(&self) -> Rbac {
///         Rbac::default()
///     }
///
///     async fn reconcile(&self, _: &TargetCluster, ctx: &Context) -> Result<()> {
///         ctx.note(format!("hello, {}", ctx.id()));
///         Ok(())
///     }
/// }
/// ```
pub trait Reconciler: Send + Sync + 'static {
    /// The kind that it is for.
    type Kind: Kind;

    /// See [`Component::CARRIES_MANIFESTS`].
    const CARRIES_MANIFESTS: bool = false;
    /// Whether deleting an object that has applied more than 10 others needs confirmation.
    const GUARDS_DELETION: bool = false;
    /// How long to wait after an input changes, so that a burst of changes makes one reconcile.
    const DEBOUNCE: Duration = Duration::ZERO;

    /// What it needs, plus what it grants.
    fn rbac(&self) -> Rbac;

    /// Brings the world in line with the object. `Ok` makes it `Ready`.
    fn reconcile(&self, object: &Self::Kind, ctx: &Context) -> impl Future<Output = Result<()>> + Send;

    /// Undoes `reconcile`, for a deleted object. Only `Ok` lets the object go: to wait, return
    /// [`Error::waiting`](crate::Error::waiting). What [`Context::apply`] applied is removed afterwards.
    fn clean_up(&self, _object: &Self::Kind, _ctx: &Context) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Takes the place of `clean_up` when `spec.deletionPolicy` is `Orphan`.
    fn orphan(&self, _object: &Self::Kind, _ctx: &Context) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }
}

pub(crate) async fn reconcile_component<C: Component>(component: &C, object: &C::Kind, ctx: &Context) -> Result<()> {
    let inputs = component.gather(object, ctx).instrument(tracing::info_span!("gather")).await?;
    let desired = tracing::info_span!("render").in_scope(|| component.render(object, inputs))?;
    ctx.apply(desired).await?.ready()
}
