//! Waiting for an object to reach a state.

use serde_json::Value;

use super::Cluster;
use crate::manifests::{items, text};
use crate::wait::Wait;

/// The object's condition of this type, or `null`.
pub fn condition<'a>(object: &'a Value, r#type: &str) -> &'a Value {
    items(object, "/status/conditions").iter().find(|condition| condition["type"] == r#type).unwrap_or(&Value::Null)
}

impl Cluster {
    /// Waits until the object exists and passes `check`, and returns it.
    pub async fn wait_for(&self, kind: &str, ns: &str, name: &str, check: impl FnMut(&Value) -> bool) -> Value {
        self.wait_until(kind, ns, name, "to pass the test's check", check).await
    }

    /// Waits until the object exists, and returns it.
    pub async fn wait_exists(&self, kind: &str, ns: &str, name: &str) -> Value {
        self.wait_until(kind, ns, name, "to exist", |_| true).await
    }

    /// Waits until the object does not exist.
    pub async fn wait_gone(&self, kind: &str, ns: &str, name: &str) {
        let mut wait = Wait::new(format!("{kind} {ns}/{name} to go"));
        while let Some(object) = self.get(kind, ns, name).await {
            wait.again(Brief(object)).await;
        }
    }

    /// Waits until `Ready` is true at the current generation, and returns the object.
    pub async fn wait_ready(&self, kind: &str, ns: &str, name: &str) -> Value {
        self.wait_until(kind, ns, name, "to be Ready", |object| holds(object, "Ready", "True", None)).await
    }

    /// Waits until `Ready` is false or unknown for `reason` at the current generation, and returns its message.
    pub async fn wait_not_ready(&self, kind: &str, ns: &str, name: &str, reason: &str) -> String {
        let check = |object: &Value| ["False", "Unknown"].iter().any(|is| holds(object, "Ready", is, Some(reason)));
        let object = self.wait_until(kind, ns, name, &format!("to be not Ready, with reason {reason}"), check).await;
        text(condition(&object, "Ready"), "/message").to_owned()
    }

    /// Waits until `Stalled` is true for `reason` at the current generation, and returns its message.
    pub async fn wait_stalled(&self, kind: &str, ns: &str, name: &str, reason: &str) -> String {
        self.wait_condition(kind, ns, name, ("Stalled", "True"), Some(reason)).await
    }

    /// Waits until a condition has a status, such as `("Ready", "False")`, and `reason` if one is given, at the current
    /// generation. Returns its message.
    pub async fn wait_condition(
        &self,
        kind: &str,
        ns: &str,
        name: &str,
        (r#type, status): (&str, &str),
        reason: Option<&str>,
    ) -> String {
        let what = format!("to have {type}={status}, with reason {}", reason.unwrap_or("any"));
        let object = self.wait_until(kind, ns, name, &what, |object| holds(object, r#type, status, reason)).await;
        text(condition(&object, r#type), "/message").to_owned()
    }

    /// Waits for an Event about the object with this reason, and returns its message.
    pub async fn wait_event(&self, kind: &str, ns: &str, name: &str, reason: &str) -> String {
        let mut wait = Wait::new(format!("an Event {reason} about {kind} {ns}/{name}"));
        loop {
            let events = self.events(kind, ns, name).await;
            if let Some(event) = events.iter().rfind(|event| event["reason"] == reason) {
                return text(event, "/message").to_owned();
            }
            let seen: Vec<_> = events.iter().map(|event| (text(event, "/reason"), text(event, "/message"))).collect();
            wait.again(format!("{seen:#?}")).await;
        }
    }

    pub(super) async fn wait_crd_served(&self, crd: &Value) {
        let established = |crd: &Value| condition(crd, "Established")["status"] == "True";
        let name = text(crd, "/metadata/name");
        self.wait_until("CustomResourceDefinition", "", name, "to be Established", established).await;
        for version in items(crd, "/spec/versions").iter().filter(|version| version["served"] == true) {
            let (kind, group) = (text(crd, "/spec/names/kind"), text(crd, "/spec/group"));
            self.wait_served(&format!("{kind}.{group}/{}", text(version, "/name"))).await;
        }
    }

    async fn wait_until(
        &self,
        kind: &str,
        ns: &str,
        name: &str,
        what: &str,
        mut check: impl FnMut(&Value) -> bool,
    ) -> Value {
        let mut wait = Wait::new(format!("{kind} {ns}/{name} {what}"));
        loop {
            match self.get(kind, ns, name).await {
                Some(object) if check(&object) => return object,
                Some(object) => wait.again(Brief(object)).await,
                None => wait.again("it does not exist").await,
            }
        }
    }
}

fn holds(object: &Value, r#type: &str, status: &str, reason: Option<&str>) -> bool {
    let condition = condition(object, r#type);
    condition["status"] == status
        && condition["observedGeneration"] == object["metadata"]["generation"]
        && reason.is_none_or(|reason| condition["reason"] == reason)
}

/// Shows an object without its `managedFields`.
struct Brief(Value);

impl std::fmt::Display for Brief {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut object = self.0.clone();
        if let Some(metadata) = object["metadata"].as_object_mut() {
            metadata.remove("managedFields");
        }
        write!(formatter, "{object:#}")
    }
}
