//! One hook, as its annotations describe it.

use fitout_sdk::ObjectId;
use serde_json::Value;

use super::event::Event;
use crate::rendering::{HOOK, Rendered, Rendering};

/// On a hook's object: the run that created it.
pub const RUN: &str = "fitout.dev/hook-run";
pub const TTL: &str = "ttlSecondsAfterFinished";

/// Helm's, which orders hooks of one weight and name. Other kinds come after these.
const KIND_ORDER: &str = "PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodDisruptionBudget \
    ServiceAccount Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition \
    ClusterRole ClusterRoleBinding Role RoleBinding Service DaemonSet Pod ReplicationController ReplicaSet Deployment \
    HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService MutatingWebhookConfiguration \
    ValidatingWebhookConfiguration";

pub struct Hook<'a> {
    pub id: ObjectId,
    rendered: &'a Rendered,
}

#[derive(Clone, Copy)]
pub enum DeletePolicy {
    BeforeCreation,
    Succeeded,
    Failed,
}

pub fn has_hooks(rendering: &Rendering, events: &[Event]) -> bool {
    rendering.hooks.iter().any(|hook| events.iter().any(|event| is_for(hook, *event)))
}

fn is_for(hook: &Rendered, event: Event) -> bool {
    lists(hook.annotation(HOOK), event.name())
}

/// The hooks of an event, in the order in which they run.
pub fn in_order<'a>(all: &'a [Rendered], event: Event, namespace: &str) -> Vec<Hook<'a>> {
    let hooks = all.iter().filter(|hook| is_for(hook, event));
    let mut hooks = Vec::from_iter(hooks.map(|rendered| Hook { id: rendered.id_in(namespace), rendered }));
    hooks.sort_by_cached_key(|Hook { id, rendered }| {
        let weight: i64 = rendered.annotation("helm.sh/hook-weight").and_then(|it| it.parse().ok()).unwrap_or(0);
        let kind = KIND_ORDER.split(' ').position(|kind| kind == id.kind()).unwrap_or(usize::MAX);
        (weight, id.name().to_owned(), kind, id.kind().to_owned())
    });
    hooks
}

impl Hook<'_> {
    pub fn is_awaited(&self) -> bool {
        matches!((self.id.group(), self.id.kind()), ("batch", "Job") | ("", "Pod"))
    }

    /// Deleting it would take data or other objects along.
    pub fn holds_data(&self) -> bool {
        matches!(
            self.id.kind(),
            "CustomResourceDefinition" | "Namespace" | "PersistentVolumeClaim" | "PersistentVolume"
        )
    }

    pub fn is_deleted(&self, when: DeletePolicy) -> bool {
        let policies = self.rendered.annotation("helm.sh/hook-delete-policy");
        match when {
            _ if self.id.kind() == "CustomResourceDefinition" => false,
            // A Job or a Pod that is left over would not run again.
            DeletePolicy::BeforeCreation if self.is_awaited() => true,
            DeletePolicy::BeforeCreation if self.holds_data() => false,
            DeletePolicy::BeforeCreation => policies.is_none() || lists(policies, "before-hook-creation"),
            DeletePolicy::Succeeded => lists(policies, "hook-succeeded"),
            DeletePolicy::Failed => lists(policies, "hook-failed"),
        }
    }

    /// A Job's time to live.
    pub fn ttl(&self) -> Option<&Value> {
        self.rendered.object["spec"].get(TTL).filter(|ttl| self.is_awaited() && !ttl.is_null())
    }

    /// A Job gets its time to live only once its end is on record. Otherwise it could vanish with nobody seeing how.
    pub fn manifest(&self, run: &str) -> Value {
        let mut object = self.rendered.object.clone();
        object["metadata"]["namespace"] = self.id.namespace().into();
        object["metadata"]["annotations"][RUN] = run.into();
        if let Some(Value::Object(spec)) = object.get_mut("spec").filter(|_| self.is_awaited()) {
            spec.remove(TTL);
        }
        object
    }
}

fn lists(list: Option<&str>, word: &str) -> bool {
    list.unwrap_or_default().split(',').any(|item| item.trim().eq_ignore_ascii_case(word))
}
