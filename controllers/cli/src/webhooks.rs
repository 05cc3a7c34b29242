//! Tells a region's webhooks what `apply` does. Deliveries go on in the background, in order, and fail nothing.

use std::time::Duration;

use fitout_sdk::SecretValue;
use fitout_webhook::{Options, Unusable, slack};
use parking_lot::Mutex;
use secrecy::ExposeSecret;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::task::JoinHandle;

use crate::args::AuditContext;
use crate::diagnostic::{Diagnostic, Result};
use crate::repo::{Credential, Region, Webhook};
use crate::terminal::count;
use crate::{address, vault};

const PAUSES: [Duration; 3] = [Duration::ZERO, Duration::from_millis(250), Duration::from_secs(1)];
/// After this many lost in a row, a receiver is sent only how the whole run stands, so that it cannot hold it up.
const PATIENCE: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Topic {
    Reconciliation,
    Deployment,
    Deletion,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Status {
    Pending,
    Started,
    Completed,
    Failed,
}

/// Something that begins and ends.
#[derive(Clone, PartialEq, Eq)]
pub struct Task {
    pub topic: Topic,
    /// The ServiceManifest's name.
    pub name: String,
    pub service: String,
    pub version: String,
}

struct Receiver {
    is_audit: bool,
    queue: UnboundedSender<Value>,
    delivery: JoinHandle<Option<Diagnostic>>,
}

pub struct Webhooks {
    receivers: Vec<Receiver>,
    /// What every event of this run has.
    base: Value,
    run: String,
    open: Mutex<Vec<Task>>,
}

impl Webhooks {
    /// Sends PENDING. A webhook that cannot be set up is in `found`: an audit as an error, chat as a warning.
    pub async fn open(
        region: &Region,
        commit: Option<&str>,
        context: &AuditContext,
        found: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut receivers = Vec::new();
        for webhook in &region.webhooks {
            match Receiver::start(region, webhook).await {
                Ok(receiver) => receivers.push(receiver),
                Err(fault) if matches!(webhook, Webhook::Audit { .. }) => found.push(Diagnostic {
                    message: format!("nothing is applied, since it could not be audited: {}", fault.message),
                    ..fault
                }),
                Err(fault) => found.push(
                    Diagnostic { message: format!("a webhook is left out: {}", fault.message), ..fault }.into_warning(),
                ),
            }
        }
        let run = format!("{}-{:016x}", region.name, fastrand::u64(..));
        let base = json!({
            "context_id": context.context_id.as_ref().unwrap_or(&run),
            "context_link": context.context_link,
            "payload": {
                "id": run, "region": region.name, "manifests_revision": commit, "service": null, "version": null,
            },
        });
        let webhooks = Self { receivers, base, run, open: Mutex::default() };
        webhooks.audit(None, Status::Pending);
        webhooks
    }

    pub fn started(&self) {
        self.audit(None, Status::Started);
    }

    pub fn begin(&self, task: Task) {
        self.audit(Some(&task), Status::Started);
        self.open.lock().push(task);
    }

    /// Ends the task of this name, if it is open.
    pub fn end(&self, name: &str, status: Status) {
        for task in self.open.lock().extract_if(.., |task| task.name == name) {
            self.audit(Some(&task), status);
        }
    }

    /// Ends all that is open, and waits for the deliveries. Returns a warning for each receiver that missed one.
    pub async fn close(self, status: Status, summary: &str) -> Vec<Diagnostic> {
        self.open.lock().iter().for_each(|task| self.audit(Some(task), Status::Failed));
        self.audit(None, status);
        let link = self.base["context_link"].as_str().map(|link| format!("\n{link}")).unwrap_or_default();
        let text = slack::escape(&format!("{summary}{link}"));
        let mut warnings = Vec::new();
        for Receiver { is_audit, queue, delivery } in self.receivers {
            if !is_audit {
                let _ = queue.send(json!({"text": text}));
            }
            drop(queue);
            warnings.extend(delivery.await.ok().flatten());
        }
        warnings
    }

    fn audit(&self, task: Option<&Task>, status: Status) {
        let mut event = self.base.clone();
        event["type"] = json!(task.map_or(Topic::Reconciliation, |task| task.topic));
        event["status"] = json!(status);
        event["timestamp"] = json!(format!("{:.3}", jiff::Timestamp::now()));
        if let Some(Task { name, service, version, .. }) = task {
            let payload = &mut event["payload"];
            payload["id"] = json!(format!("{}-{name}", self.run));
            payload["service"] = json!(service);
            payload["version"] = json!(version);
        }
        for receiver in self.receivers.iter().filter(|receiver| receiver.is_audit) {
            let _ = receiver.queue.send(event.clone());
        }
    }
}

impl Receiver {
    async fn start(region: &Region, webhook: &Webhook) -> Result<Self> {
        let (name, url, token, insecure) = match webhook {
            Webhook::Audit { url, token, insecure } => {
                ("audit", url.clone(), Some(reveal(region, token).await?), insecure)
            }
            Webhook::Slack { url, insecure } => ("slack", reveal(region, url).await?, None, insecure),
        };
        let options = Options { insecure: *insecure, token, ..Options::default() };
        let subject = format!("the {name} webhook");
        let receiver = fitout_webhook::Receiver::new(&url, options).map_err(|fault| match fault {
            Unusable::Cleartext => address::cleartext(&subject),
            Unusable::Url => Diagnostic::error(format!("{subject} {fault}"), "correct its `url`"),
            Unusable::Roots(_) => Diagnostic::error(format!("{subject} {fault}"), "install the public CA roots"),
        })?;
        let (queue, events) = mpsc::unbounded_channel();
        Ok(Self { is_audit: name == "audit", queue, delivery: tokio::spawn(deliver(name, receiver, events)) })
    }
}

async fn reveal(region: &Region, credential: &Credential) -> Result<String> {
    let path = match credential {
        Credential::Literal(text) => return Ok(text.expose_secret().to_owned()),
        Credential::InVault(path) => path,
    };
    let (folder, name) = path.rsplit_once('/').unwrap_or_default();
    let value = vault::secrets(region, &format!("read secret/{path}")).await?.read(folder, name, "value").await?;
    value.as_ref().and_then(SecretValue::expose_text).map(|text| text.trim().to_owned()).ok_or_else(|| {
        let help = format!("run `vault kv put secret/{path} value=-`");
        Diagnostic::error(format!("Vault has no value at secret/{path}"), help)
    })
}

async fn deliver(
    name: &str,
    receiver: fitout_webhook::Receiver,
    mut events: UnboundedReceiver<Value>,
) -> Option<Diagnostic> {
    let (mut lost, mut in_a_row, mut last_cause) = (0, 0, None);
    while let Some(event) = events.recv().await {
        let is_worth_trying = in_a_row < PATIENCE || event["type"] == json!(Topic::Reconciliation);
        lost += 1;
        in_a_row += 1;
        for pause in PAUSES.into_iter().filter(|_| is_worth_trying) {
            tokio::time::sleep(pause).await;
            match receiver.post(&event).await {
                Ok(()) => {
                    lost -= 1;
                    in_a_row = 0;
                    break;
                }
                Err(failure) => last_cause = Some(failure),
            }
        }
    }
    let message = format!("the {name} webhook missed {}: {}", count(lost, "message"), last_cause?);
    (lost > 0).then(|| Diagnostic::error(message, "check its receiver, URL and token").into_warning())
}
