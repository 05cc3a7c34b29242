//! The kind `Notifier`.

use fitout_sdk::{Lifecycle, Need, SecretKeyRef, Status};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where messages go, and which.
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "fitout.dev", version = "v1alpha1", kind = "Notifier", namespaced, status = "Status<Deliveries>")]
#[kube(doc = "Tells Slack or a webhook when something in its namespace waits for a person, or recovers.")]
#[kube(printcolumn(name = "Last-Delivery", type_ = "date", json_path = ".status.lastDelivery"))]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.slack) != has(self.webhook)",
    "message": "set exactly one of slack and webhook. For both, create two Notifiers",
}]))]
#[serde(rename_all = "camelCase")]
pub struct NotifierSpec {
    /// An incoming webhook of Slack.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slack: Option<Slack>,
    /// Any other receiver. It gets JSON, signed as Standard Webhooks defines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub webhook: Option<Webhook>,
    /// What to report: any of RolledBack, AwaitingApproval, DeletionHeld, ClusterLost, Stalled and Recovered. Absent
    /// means all.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 6), extend("x-kubernetes-validations" = [{
        "rule": "self.exists(event, event != 'Recovered')",
        "message": "only what was reported can recover: name another event too",
    }]))]
    pub events: Option<Vec<Event>>,
    /// How long a fault must stay the same before it is reported. One that keeps spreading waits ten times as long.
    #[serde(default = "half_a_minute")]
    #[schemars(range(max = 3600))]
    pub group_wait_seconds: u32,
    /// A Secret with the PEM certificates to trust in place of the public ones. The key defaults to ca.crt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca_secret_ref: Option<SecretKeyRef>,
    /// Allows plain HTTP to an address other than loopback.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub insecure: bool,
    #[serde(flatten)]
    pub lifecycle: Lifecycle,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Slack {
    /// A Secret with its URL. The key defaults to url.
    pub url_secret_ref: SecretKeyRef,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Webhook {
    /// A Secret with its URL. The key defaults to url.
    pub url_secret_ref: SecretKeyRef,
    /// A Secret with the key to sign with: whsec_ and base64, of at least 24 bytes. The key defaults to signingKey.
    pub signing_key_secret_ref: SecretKeyRef,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum Event {
    RolledBack,
    AwaitingApproval,
    DeletionHeld,
    ClusterLost,
    Stalled,
    Recovered,
}

impl From<Need> for Event {
    fn from(need: Need) -> Self {
        match need {
            Need::RolledBack => Self::RolledBack,
            Need::AwaitingApproval => Self::AwaitingApproval,
            Need::DeletionHeld => Self::DeletionHeld,
            Need::ClusterLost => Self::ClusterLost,
            Need::Stalled => Self::Stalled,
        }
    }
}

impl NotifierSpec {
    pub fn reports(&self, event: Event) -> bool {
        self.events.as_ref().is_none_or(|events| events.contains(&event))
    }
}

/// The fields of status that are particular to a Notifier.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Deliveries {
    /// When the receiver last accepted a message.
    pub last_delivery: Option<Time>,
    /// What is yet to be reported.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pending: Vec<Pending>,
    /// The message that the receiver has not accepted yet.
    pub outbox: Option<Outbox>,
    /// The faults that were reported and have not ended, so that none is reported twice.
    pub reported: Option<Reported>,
}

/// The objects that will share a message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pending {
    /// The event and the reason that they have in common.
    pub topic: String,
    /// How many they are.
    pub objects: u32,
    /// A checksum of them and their faults.
    pub checksum: String,
    /// When the first was seen.
    pub since: Time,
    /// When the last change among them was seen.
    pub changed: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outbox {
    /// What is sent.
    pub message: Message,
    /// How often it was tried.
    pub attempts: u32,
    /// How the last attempt failed. Absent while one is under way.
    pub failure: Option<Failure>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    /// Why.
    pub cause: String,
    /// When it is tried again.
    pub retry_at: Time,
    /// A checksum of the versions of the spec and its Secrets. After a change of those it is tried at once.
    pub settings: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Message {
    /// The same in every attempt.
    pub id: String,
    /// The event, or Test.
    pub r#type: String,
    /// When it was written.
    pub time: Time,
    /// What has happened, in one line.
    pub title: String,
    /// How many objects it is about.
    pub total: u32,
    /// The first of them.
    pub objects: Vec<Entry>,
}

/// One object in a message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    /// Its kind.
    pub kind: String,
    /// Its name.
    pub name: String,
    /// Its TargetCluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// The reason of its Ready condition.
    pub reason: String,
    /// The message of its Ready condition.
    pub cause: String,
    /// The command to run next. Absent if it has recovered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Reported {
    /// The version of this format.
    pub version: u32,
    /// For each object, a checksum of its name and one of its fault.
    #[serde(default)]
    pub faults: Vec<String>,
}

fn half_a_minute() -> u32 {
    30
}
