//! The API server that Helm talks to, for one rendering. It answers discovery from memory, reads single objects and
//! lists as the chart's owner, and does nothing else.

use std::{
    io,
    net::Ipv4Addr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use axum::{
    Router,
    extract::State,
    http::{HeaderMap, StatusCode, Uri, header},
    response::{IntoResponse, Response},
    routing::get,
};
use fitout_sdk::{Cluster, Error, Reason, Scrubber, SecretValue};
use parking_lot::Mutex;
use ring::rand::{SystemRandom, generate};
use serde_json::{Value, json};
use tokio::{net::TcpListener, task::JoinHandle};

use crate::{
    capabilities::{AGGREGATED, Capabilities, JSON, resource_list},
    process::HelmError,
};

pub(crate) struct Gateway {
    url: String,
    session: Arc<Session>,
    server: JoinHandle<io::Result<()>>,
}

struct Session {
    /// The start of every path. It keeps other processes on the machine out.
    prefix: String,
    capabilities: Capabilities,
    lookups: Option<Cluster>,
    failure: Mutex<Option<Error>>,
    secrets_read: Mutex<Vec<SecretValue>>,
    /// Of the answers that `secrets_read` came from.
    secret_bytes: AtomicUsize,
}

impl Gateway {
    pub(crate) async fn open(capabilities: Capabilities, lookups: Option<Cluster>) -> io::Result<Self> {
        let random = generate::<[u8; 16]>(&SystemRandom::new()).map_err(|_| io::Error::other("no random numbers"))?;
        let prefix = format!("/{}", hex::encode(random.expose()));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let url = format!("http://{}{prefix}", listener.local_addr()?);
        let (failure, secrets_read, secret_bytes) = Default::default();
        let session = Arc::new(Session { prefix, capabilities, lookups, failure, secrets_read, secret_bytes });
        let router = Router::new().fallback_service(get(answer).with_state(session.clone()));
        Ok(Self { url, session, server: tokio::spawn(axum::serve(listener, router).into_future()) })
    }

    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    pub(crate) fn secrets_read(&self) -> Vec<SecretValue> {
        self.session.secrets_read.lock().clone()
    }

    /// Helm's error, or the failed lookup that caused it, without what Helm read from Secrets.
    pub(crate) fn explain(&self, error: HelmError) -> HelmError {
        match (error, self.session.failure.lock().take()) {
            (HelmError::Failed(_), Some(failure)) => HelmError::Lookup(failure),
            (HelmError::Failed(message), None) => {
                let mut scrubber = Scrubber::default();
                self.secrets_read().iter().for_each(|value| scrubber.conceal(value));
                HelmError::Failed(scrubber.scrub(&message))
            }
            (other, _) => other,
        }
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn answer(State(session): State<Arc<Session>>, uri: Uri, headers: HeaderMap) -> Response {
    let Some(path) = uri.path().strip_prefix(&session.prefix) else { return refusal(StatusCode::NOT_FOUND) };
    let accept = headers.get(header::ACCEPT).and_then(|accept| accept.to_str().ok()).unwrap_or_default();
    let (capabilities, is_discovery) = (&session.capabilities, accept.contains("apidiscovery"));
    match path.split('/').skip(1).collect::<Vec<_>>()[..] {
        ["version"] => document(JSON, capabilities.version.clone()),
        ["api"] if is_discovery => document(AGGREGATED, capabilities.core.clone()),
        ["apis"] if is_discovery => document(AGGREGATED, capabilities.groups.clone()),
        ["api", "v1"] => session.resources("", "v1"),
        ["apis", group, version] => session.resources(group, version),
        ["api", "v1", ref object @ ..] | ["apis", _, _, ref object @ ..] => match object {
            // A longer path is a subresource, such as a pod's proxy.
            [plural] | [plural, _] | ["namespaces", _, plural] | ["namespaces", _, plural, _] => {
                session.look_up(path, plural).await
            }
            _ => refusal(StatusCode::NOT_FOUND),
        },
        _ => refusal(StatusCode::NOT_FOUND),
    }
}

impl Session {
    fn resources(&self, group: &str, version: &str) -> Response {
        // With no cluster, `lookup` finds nothing even in a group that is not served.
        let empty = || self.lookups.is_none().then(|| resource_list(Vec::new()));
        match self.capabilities.resources(group, version).or_else(empty) {
            Some(list) => document(JSON, list.to_string().into()),
            None => refusal(StatusCode::NOT_FOUND),
        }
    }

    async fn look_up(&self, path: &str, plural: &str) -> Response {
        let Some(cluster) = &self.lookups else { return refusal(StatusCode::NOT_FOUND) };
        let within_limit =
            |body: Option<axum::body::Bytes>| match body.as_deref().map(<[u8]>::len).filter(|_| plural == "secrets") {
                Some(size) if self.secret_bytes.fetch_add(size, Ordering::Relaxed) + size > Cluster::MAX_RAW => {
                    let message = format!("the chart has read over {} MiB of Secrets", Cluster::MAX_RAW >> 20);
                    Err(Error::stalled(Reason::LIMIT_EXCEEDED, message))
                }
                _ => Ok(body),
            };
        match cluster.get_raw(path, JSON).await.and_then(within_limit) {
            Ok(Some(body)) => {
                if plural == "secrets" {
                    self.note_secrets(&serde_json::from_slice(&body).unwrap_or_default());
                }
                document(JSON, body.into())
            }
            Ok(None) => refusal(StatusCode::NOT_FOUND),
            Err(error) => {
                self.failure.lock().get_or_insert(error);
                refusal(StatusCode::FORBIDDEN)
            }
        }
    }

    fn note_secrets(&self, secret_or_list: &Value) {
        let secrets = secret_or_list["items"].as_array().into_iter().flatten().chain([secret_or_list]);
        let values = secrets.filter_map(|secret| secret["data"].as_object()).flat_map(|data| data.values());
        self.secrets_read.lock().extend(values.filter_map(|value| serde_json::from_value(value.clone()).ok()));
    }
}

fn document(content_type: &'static str, body: Vec<u8>) -> Response {
    ([(header::CONTENT_TYPE, content_type)], body).into_response()
}

fn refusal(code: StatusCode) -> Response {
    let message = code.canonical_reason().unwrap_or_default();
    let status = json!({
        "apiVersion": "v1",
        "kind": "Status",
        "status": "Failure",
        "code": code.as_u16(),
        "reason": message.replace(' ', ""),
        "message": message,
    });
    (code, document(JSON, status.to_string().into())).into_response()
}
