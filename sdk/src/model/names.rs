//! The labels, annotations and finalizer that fitout reads and writes.

/// The API group of the kinds that ship with fitout.
pub const GROUP: &str = "fitout.dev";

/// On a fitout object: any new value has it reconciled and applied again, and shows in `status.lastHandledReconcile`.
pub const RECONCILE: &str = "fitout.dev/reconcile";
/// On a fitout object: confirms the one set of deletions that the guard holds.
pub const CONFIRM_PRUNE: &str = "fitout.dev/confirm-prune";
/// On a fitout object: the W3C trace context of whatever changed it.
pub const TRACEPARENT: &str = "traceparent";
/// On a fitout object: its `TargetCluster` was deleted with `Orphan`, so its own deletion leaves the target alone.
pub const CLUSTER_ORPHANED: &str = "fitout.dev/cluster-orphaned";
/// On a `TargetCluster`: the identity of a different cluster that the user accepts.
pub(crate) const ACCEPT_IDENTITY: &str = "fitout.dev/accept-identity";

/// On a `TargetCluster`: its identity, as in status, where a backup keeps it.
pub const IDENTITY: &str = "fitout.dev/identity";
/// On a `TargetCluster`: the namespace and name of the Cluster API `Cluster` that it was made for.
pub const DISCOVERED_FROM: &str = "fitout.dev/discovered-from";
/// On a fitout object: deleting it, by whichever route, keeps all that it applied.
pub const KEEP_APPLIED: &str = "fitout.dev/keep-applied";
/// On a fitout object: which of the hubs with the default name it is on. A restored object brings it along.
pub(crate) const HUB_ID: &str = "fitout.dev/hub-id";
/// On a fitout object: what its status holds that a restore must not lose.
pub(crate) const DECISIONS: &str = "fitout.dev/decisions";
/// On a fitout object: the inventory that it began with, which was stored with its finalizer.
pub(crate) const FIRST_SET: &str = "fitout.dev/first-set";
/// On a fitout object: Jobs that are gone, to be taken as complete.
pub(crate) const ACCEPT_JOB: &str = "fitout.dev/accept-job";
/// On a fitout object: Jobs that are gone, to be run again.
pub(crate) const RERUN_JOB: &str = "fitout.dev/rerun-job";
/// A label on a fitout object that wants something which it does not hold, or depends on another. Its value is the hub's name.
pub(crate) const WAITS: &str = "fitout.dev/waits";

/// On a controller's Lease: as a label its name, and as an annotation its [`Announcement`](crate::Announcement).
pub const CONTROLLER: &str = "fitout.dev/controller";

/// On a CRD: the top-level fields of its spec that name something outside the hub, separated by commas.
pub const SOURCES: &str = "fitout.dev/sources";
/// On a fitout object: it applies nothing, and only reports in `status.resolved` what its [`SOURCES`] hold.
pub const RESOLVE_ONLY: &str = "fitout.dev/resolve-only";

/// On a CRD: the references whose content a roll-out takes through its waves, as `KIND PATH` with commas between.
/// A path leads from the spec to a name, as in `Secret secretRefs[].name`.
pub const CONTENT: &str = "fitout.dev/content";
/// On a CRD: like [`CONTENT`], the references to credentials. A change of one reaches every cluster at once.
pub const CREDENTIALS: &str = "fitout.dev/credentials";
/// On a child of a roll-out: the revision that it was rendered from.
pub const REVISION: &str = "fitout.dev/revision";
/// On a child of a roll-out: `FROM..TO`, if it has come back to its revision from a later one.
pub const ROLLBACK: &str = "fitout.dev/rollback";
/// On a child of a roll-out, until its rollback has ended: `guard`, `freeze` or both, which that does not wait for.
pub const WAIVE: &str = "fitout.dev/waive";
/// On a child of a roll-out: a revision within which its spec changed without a change of meaning.
pub const KEEP_DEFAULTS: &str = "fitout.dev/keep-defaults";

/// The field manager of all that is applied.
pub const FIELD_MANAGER: &str = "fitout";

/// On an applied object: its owner mark.
pub const OWNER: &str = "fitout.dev/owner";
/// On an object that left its set and was kept: the mark of the owner that may take it back.
pub const KEPT_BY: &str = "fitout.dev/kept-by";
/// On an applied object: it came with a change whose deletions are held, so the guard does not count it.
pub const UNSETTLED: &str = "fitout.dev/unsettled";
/// On an applied object: the [`HUB_ID`] of its owner.
pub(crate) const APPLIED_BY_HUB: &str = "fitout.dev/applied-by-hub";
/// On an applied object: never deleted.
pub(crate) const KEEP: &str = "fitout.dev/keep";
/// On an applied object: created, then left alone.
pub(crate) const CREATE_ONLY: &str = "fitout.dev/create-only";
/// On an applied object: deleted and created again when an immutable field changes.
pub(crate) const RECREATE: &str = "fitout.dev/recreate";
/// On an applied object: skipped while its kind is not served.
pub(crate) const WHERE_SERVED: &str = "fitout.dev/where-served";

pub(crate) const CATEGORY: &str = "fitout";

pub(crate) const FINALIZER: &str = "fitout.dev/cleanup";

pub(crate) const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub(crate) const HUB: &str = "fitout.dev/hub";
pub(crate) const OWNER_KIND: &str = "fitout.dev/owner-kind";
pub(crate) const VIA: &str = "fitout.dev/via";

pub(crate) const HASH: &str = "fitout.dev/hash";
pub(crate) const MARK_LABELS: &[&str] = &[HUB, OWNER_KIND, VIA, WAITS];
pub(crate) const MARK_ANNOTATIONS: &[&str] = &[OWNER, HASH, KEPT_BY, UNSETTLED, APPLIED_BY_HUB, DECISIONS, FIRST_SET];
