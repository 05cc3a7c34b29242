//! The two traits that a controller implements.

use std::time::Duration;

use super::context::Context;
use crate::{
    api::crd::Kind,
    apply::{deletion::Departure, desired::Desired},
    model::{error::Result, rbac::Rbac},
};

/// Keeps a set of objects applied. Most controllers are this: they gather inputs and list objects.
///
/// The SDK applies, prunes, undoes drift, judges health, writes status and cleans up.
/// `docs/tasks/write-your-own-controller.md` has a whole example.
pub trait Component: Send + Sync + 'static {
    /// The kind that it is for.
    type Kind: Kind;
    /// What `gather` finds for `render`.
    type Inputs: Send;

    /// Whether users put arbitrary manifests in it. Then the hub is read and written as `spec.serviceAccountName`,
    /// which objects for the hub must set outside the admin namespaces.
    ///
    /// Forgetting it is safe. It is implied by RBAC for every resource, and by a spec with a list of free-form objects
    /// or an embedded resource. Without it, objects read by [`Manifests`](crate::Manifests) go to the hub only from an
    /// admin namespace.
    const CARRIES_MANIFESTS: bool = false;

    /// The newest revision of the kind's defaults. Raise it with a change of what an unchanged spec renders, and render
    /// that only where [`Context::defaults`] has reached it.
    const DEFAULTS: u32 = 0;

    /// What it needs, plus what it grants.
    fn rbac(&self) -> Rbac;

    /// Reads what the objects depend on. After an error, nothing is applied or pruned.
    fn gather(&self, object: &Self::Kind, ctx: &Context) -> impl Future<Output = Result<Self::Inputs>> + Send;

    /// Lists the objects wanted. The same arguments must give the same objects.
    ///
    /// It runs on a thread of its own, so it may take long without putting the lease at risk.
    fn render(&self, object: &Self::Kind, inputs: Self::Inputs) -> Result<Desired>;

    /// Lists objects, such as a Job, that must be applied and healthy before anything of a deleted owner is removed.
    ///
    /// They run once, even across a crash, and are deleted with the rest. Nothing runs for an owner that is orphaned
    /// or has nothing applied. Its usual inputs may be gone by now, and an error here holds the deletion.
    fn before_deletion(&self, _object: &Self::Kind, _ctx: &Context) -> impl Future<Output = Result<Desired>> + Send {
        async { Ok(Desired::default()) }
    }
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

    /// See [`Component::DEFAULTS`].
    const DEFAULTS: u32 = 0;
    /// See [`Component::CARRIES_MANIFESTS`].
    const CARRIES_MANIFESTS: bool = false;
    /// Whether deleting an object that has applied more than 10 others needs confirmation.
    const GUARDS_DELETION: bool = false;
    /// Whether `diff` may run it. Then it has to heed [`Context::is_preview`], and `clean_up` is left out.
    const HAS_PREVIEW: bool = false;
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

    /// Runs after `clean_up` and any confirmation, while something that was applied is still to be removed. Only `Ok`
    /// lets the removal go on. It runs again at each try, and never when objects are orphaned.
    fn before_removal(
        &self,
        _object: &Self::Kind,
        _ctx: &Context,
        _departure: Departure,
    ) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Runs once all that was applied is gone, [stored state](Context::store) included. Only `Ok` lets the object go.
    fn after_removal(&self, _object: &Self::Kind, _ctx: &Context) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Takes the place of `clean_up` when `spec.deletionPolicy` is `Orphan`.
    fn orphan(&self, _object: &Self::Kind, _ctx: &Context) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Takes the place of `clean_up` when the object goes only because its namespace or its CRD does, or has
    /// `fitout.dev/keep-applied`. Leave what it made as it is, so that an object of the same name can resume.
    fn abandon(&self, _object: &Self::Kind, _ctx: &Context) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }
}
