//! What waits for a person, read from the status of an object of any fitout kind.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::summary::{Phase, Summary};
use crate::model::{json::Json, names, object::ObjectId, reason::Reason};

/// The faults of a `TargetCluster` that every object on it repeats.
const LOST: [Reason; 4] =
    [Reason::CLUSTER_UNREACHABLE, Reason::CLUSTER_CHANGED, Reason::INVALID_KUBECONFIG, Reason::UNSAFE_KUBECONFIG];

/// Why an object waits for a person, and what moves it on.
///
/// ```
/// use fitout_sdk::{Attention, Need};
///
/// let held = Attention::of(&serde_json::json!({
///     "apiVersion": "fitout.dev/v1alpha1",
///     "kind": "ManagedResource",
///     "metadata": {"namespace": "team", "name": "app", "generation": 2},
///     "status": {"conditions": [
///         {"type": "Ready", "status": "False", "reason": "PruneHeld", "message": "…", "observedGeneration": 2},
///         {"type": "Stalled", "status": "True"},
///     ]},
/// }));
/// let held = held.unwrap();
/// assert_eq!(held.need, Need::DeletionHeld);
/// assert_eq!(held.command, "fitout confirm managedresource/app -n team");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Attention {
    /// What sort of thing has happened.
    pub need: Need,
    /// The reason of its `Ready` condition.
    pub reason: String,
    /// The message of its `Ready` condition. It may quote a target, so show it as text.
    pub cause: String,
    /// What to run, once any mending that the cause asks for is done.
    ///
    /// It is built from names and never taken from the message, where a target could have planted one.
    pub command: String,
}

/// The sorts of thing that wait for a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Need {
    /// A change failed, and was taken back.
    RolledBack,
    /// A wave waits for approval.
    AwaitingApproval,
    /// A deletion waits for confirmation.
    DeletionHeld,
    /// A cluster does not answer, or its kubeconfig cannot be used.
    ClusterLost,
    /// Anything else that only a person can mend.
    Stalled,
}

impl Attention {
    /// Reads an object as the API server returned it. `None` if it is ready, on its way, frozen or suspended.
    pub fn of(object: &Value) -> Option<Self> {
        let Summary { cluster, phase, reason, message, .. } = Summary::of(object);
        if matches!(phase, Phase::Ready | Phase::Suspended) {
            return None;
        }
        let (id, status) = (ObjectId::in_json(object), &object["status"]);
        let is = |kind: &str| id.group() == names::GROUP && id.kind() == kind;
        let (name, subject, is_rollout) = (word(id.name()), subject(&id), is("FleetRollout"));
        let cluster = if is("TargetCluster") { Some(id.name().to_owned()) } else { cluster };
        let lost = cluster.filter(|_| LOST.iter().any(|lost| lost.as_str() == reason));
        let (need, action) = match (&*reason, lost) {
            (_, Some(cluster)) => (Need::ClusterLost, format!("reconcile targetcluster/{}", word(&cluster))),
            ("AwaitingApproval", _) if is_rollout => {
                // Whoever runs it later must not approve a newer revision.
                let [wave, revision] = ["wave", "revision"].map(|field| word(status[field].text()));
                (Need::AwaitingApproval, format!("rollout approve {name} {wave} --revision {revision}"))
            }
            _ if phase != Phase::Stalled => return None,
            ("PruneHeld", _) => (Need::DeletionHeld, format!("confirm {subject}")),
            ("RolledBack", _) if is_rollout => (Need::RolledBack, format!("rollout retry {name}")),
            ("Paused", _) if is_rollout && status["goodRevision"].is_string() => {
                (Need::Stalled, format!("rollout undo {name}"))
            }
            ("Paused" | "Unproven", _) if is_rollout => (Need::Stalled, format!("rollout retry {name}")),
            ("RollbackFailed" | "Degraded" | "Unhealthy", _) => (Need::Stalled, format!("tree {subject}")),
            _ => (Need::Stalled, format!("reconcile {subject}")),
        };
        Some(Self { need, reason, cause: message, command: format!("fitout {action} -n {}", word(id.namespace())) })
    }
}

impl fmt::Display for Need {
    /// The words that follow an object's name.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::RolledBack => "was rolled back",
            Self::AwaitingApproval => "awaits approval",
            Self::DeletionHeld => "holds a deletion",
            Self::ClusterLost => "has lost its cluster",
            Self::Stalled => "is stalled",
        })
    }
}

/// `KIND/NAME`, as the command takes it.
fn subject(id: &ObjectId) -> String {
    let kind = id.kind().to_lowercase();
    match id.group() {
        names::GROUP => word(&format!("{kind}/{}", id.name())),
        group => word(&format!("{kind}.{group}/{}", id.name())),
    }
}

/// One word to a shell. No schema restricts what a user's own kind has in its spec or status.
fn word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-./".contains(c));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{Need::*, *};

    fn object(kind: &str, reason: &str, stalled: &str) -> Value {
        json!({
            "apiVersion": "fitout.dev/v1alpha1",
            "kind": kind,
            "metadata": {"namespace": "ns", "name": "app", "generation": 1},
            "spec": if kind == "Addon" { json!({"clusterRef": {"name": "east"}}) } else { json!({}) },
            "status": {"wave": "europe", "revision": "r1", "goodRevision": "abc", "conditions": [
                {"type": "Ready", "status": "False", "reason": reason, "message": "run: fitout x", "observedGeneration": 1},
                {"type": "Stalled", "status": stalled},
            ]},
        })
    }

    #[test]
    fn each_wait_has_its_need_and_its_command() {
        let cases = [
            ("FleetRollout", "RolledBack", "True", Some((RolledBack, "rollout retry app"))),
            (
                "FleetRollout",
                "AwaitingApproval",
                "False",
                Some((AwaitingApproval, "rollout approve app europe --revision r1")),
            ),
            ("FleetRollout", "Paused", "True", Some((Stalled, "rollout undo app"))),
            ("FleetRollout", "RollbackFailed", "True", Some((Stalled, "tree fleetrollout/app"))),
            ("FleetRollout", "Soaking", "False", None),
            ("FleetRollout", "ClusterUnreachable", "False", None),
            ("Addon", "PruneHeld", "True", Some((DeletionHeld, "confirm addon/app"))),
            ("Addon", "ClusterUnreachable", "False", Some((ClusterLost, "reconcile targetcluster/east"))),
            ("Addon", "RolledBack", "True", Some((Stalled, "reconcile addon/app"))),
            ("Addon", "Frozen", "False", None),
            ("TargetCluster", "InvalidKubeconfig", "True", Some((ClusterLost, "reconcile targetcluster/app"))),
        ];
        for (kind, reason, stalled, expected) in cases {
            let found = Attention::of(&object(kind, reason, stalled)).map(|found| (found.need, found.command));
            assert_eq!(found, expected.map(|(need, action)| (need, format!("fitout {action} -n ns"))), "{reason}");
        }
    }

    #[test]
    fn a_suspended_object_and_an_outdated_status_wait_for_nobody() {
        let [mut suspended, mut edited] = [(); 2].map(|()| object("Addon", "PruneHeld", "True"));
        suspended["spec"]["suspend"] = true.into();
        edited["metadata"]["generation"] = 2.into();
        assert_eq!([Attention::of(&suspended), Attention::of(&edited)], [None, None]);
    }

    #[test]
    fn a_name_stays_one_word() {
        let mut rollout = object("FleetRollout", "AwaitingApproval", "False");
        rollout["status"]["wave"] = "it's; $(x)".into();
        assert_eq!(
            Attention::of(&rollout).unwrap().command,
            r"fitout rollout approve app 'it'\''s; $(x)' --revision r1 -n ns"
        );
    }
}
