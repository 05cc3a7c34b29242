//! What the proxy remembers of a request.

use std::fmt;
use std::time::Instant;

use bytes::Bytes;
use http::{HeaderMap, Method, Version};
use serde_json::Value;

/// A point in a proxy's record of requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark(pub(super) usize);

/// A request that reached a proxy. It prints as one line.
#[derive(Clone)]
pub struct Request {
    /// Its method, which compares with a string: `request.method == "PATCH"`.
    pub method: Method,
    /// Its path, without the query.
    pub path: String,
    /// Its query as sent, or an empty string.
    pub query: String,
    /// Its HTTP version.
    pub version: Version,
    /// Its headers.
    pub headers: HeaderMap,
    /// Its body.
    pub body: Bytes,
    /// When it arrived.
    pub at: Instant,
    /// The status of the answer, once there is one, whether or not a rule let it reach the client.
    pub status: Option<u16>,
}

impl Request {
    pub(super) fn new(head: &http::request::Parts, body: Bytes) -> Self {
        Self {
            method: head.method.clone(),
            path: head.uri.path().into(),
            query: head.uri.query().unwrap_or_default().into(),
            version: head.version,
            headers: head.headers.clone(),
            body,
            at: Instant::now(),
            status: None,
        }
    }

    /// The decoded value of a query parameter.
    pub fn parameter(&self, name: &str) -> Option<String> {
        url::form_urlencoded::parse(self.query.as_bytes()).find(|(key, _)| key == name).map(|(_, value)| value.into())
    }

    /// The value of a header.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Its user agent, or an empty string.
    pub fn user_agent(&self) -> &str {
        self.header("user-agent").unwrap_or_default()
    }

    /// Its body as JSON, or `null`.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// Whether it opens a watch.
    pub fn is_watch(&self) -> bool {
        matches!(self.parameter("watch").as_deref(), Some("true" | "1"))
    }

    /// Whether it asks for a change or a token. A dry run does not.
    pub fn is_write(&self) -> bool {
        // A deletion carries its options in the body.
        let dry_run =
            || self.parameter("dryRun").is_some() || (self.method == "DELETE" && self.json()["dryRun"].is_array());
        !self.method.is_safe() && !dry_run()
    }

    /// Whether it is about Leases.
    pub fn is_lease(&self) -> bool {
        self.path.starts_with("/apis/coordination.k8s.io/")
    }

    /// Whether a controller at rest does not send it: it is no watch, lease or reachability probe.
    pub fn is_work(&self) -> bool {
        let is_probe = matches!(&*self.path, "/version" | "/api/v1/namespaces/kube-system");
        !(self.is_watch() || self.is_lease() || is_probe)
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = self.status.map_or("no answer".into(), |status| status.to_string());
        let separator = if self.query.is_empty() { "" } else { "?" };
        write!(formatter, "{} {}{separator}{} -> {status}", self.method, self.path, self.query)
    }
}
