//! One request to an API server, as JSON in and JSON out.

use http::{Method, Request, header, response::Parts};
use kube::{client::Body, core::Status};
use serde_json::Value;

use super::wire::Ungated;
use crate::{Error, Reason, Result, json::Json};

const JSON: &str = "application/json";

#[derive(Clone)]
pub(crate) struct Call {
    method: Method,
    pub(super) path: String,
    query: Vec<(&'static str, String)>,
    accept: &'static str,
    body: Option<(&'static str, Vec<u8>)>,
    ungated: bool,
}

impl Call {
    pub(crate) fn get(path: impl Into<String>) -> Self {
        Self { method: Method::GET, path: path.into(), query: Vec::new(), accept: JSON, body: None, ungated: false }
    }

    fn with_body(method: Method, path: impl Into<String>, format: &'static str, body: &Value) -> Self {
        Self { method, body: Some((format, body.bytes())), ..Self::get(path) }
    }

    fn write(method: Method, path: impl Into<String>, format: &'static str, body: &Value) -> Self {
        Self::with_body(method, path, format, body).query("fieldManager", crate::names::FIELD_MANAGER)
    }

    pub(crate) fn create(collection: impl Into<String>, object: &Value) -> Self {
        Self::write(Method::POST, collection, JSON, object)
    }

    pub(crate) fn replace(path: impl Into<String>, object: &Value) -> Self {
        Self::write(Method::PUT, path, JSON, object)
    }

    pub(crate) fn apply(path: impl Into<String>, object: &Value) -> Self {
        Self::write(Method::PATCH, path, "application/apply-patch+yaml", object)
    }

    pub(crate) fn merge_patch(path: impl Into<String>, patch: &Value) -> Self {
        Self::write(Method::PATCH, path, "application/merge-patch+json", patch)
    }

    pub(crate) fn json_patch(path: impl Into<String>, patch: &Value) -> Self {
        Self::write(Method::PATCH, path, "application/json-patch+json", patch)
    }

    /// Dependents go too: a Job's pods would by default be left behind.
    pub(crate) fn delete(path: impl Into<String>, uid: &str, revision: &str) -> Self {
        let options = serde_json::json!({
            "propagationPolicy": "Background",
            "preconditions": {"uid": uid, "resourceVersion": revision},
        });
        Self::with_body(Method::DELETE, path, JSON, &options)
    }

    pub(crate) fn query(mut self, key: &'static str, value: impl Into<String>) -> Self {
        self.query.retain(|(other, _)| *other != key);
        self.query.push((key, value.into()));
        self.query.retain(|(_, value)| !value.is_empty());
        self
    }

    pub(crate) fn force(self) -> Self {
        self.query("force", "true")
    }

    pub(crate) fn dry_run(self) -> Self {
        self.query("dryRun", "All")
    }

    pub(crate) fn accept(self, accept: &'static str) -> Self {
        Self { accept, ..self }
    }

    pub(crate) fn metadata_only(self) -> Self {
        self.accept("application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json")
    }

    pub(crate) fn metadata_list(self) -> Self {
        self.accept("application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json")
    }

    pub(crate) fn ungated(self) -> Self {
        Self { ungated: true, ..self }
    }

    pub(super) fn is_write(&self) -> bool {
        self.method != Method::GET && !self.query.iter().any(|(key, _)| *key == "dryRun")
    }

    pub(super) fn into_request(self) -> Result<Request<Body>> {
        let mut uri = self.path;
        if !self.query.is_empty() {
            uri =
                format!("{uri}?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(self.query).finish());
        }
        let mut request = Request::builder().method(self.method).uri(uri).header(header::ACCEPT, self.accept);
        if self.ungated {
            request = request.extension(Ungated);
        }
        let request = match self.body {
            Some((format, body)) => request.header(header::CONTENT_TYPE, format).body(Body::from(body)),
            None => request.body(Body::empty()),
        };
        request.map_err(|_| Error::stalled(Reason::INVALID_SPEC, "a name cannot be used in a URL"))
    }
}

/// One segment of a path.
pub(crate) fn escape(segment: &str) -> impl std::fmt::Display {
    const KEPT: percent_encoding::AsciiSet =
        percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b':');
    percent_encoding::utf8_percent_encode(segment, &KEPT)
}

/// Turns "not found" into `None`.
pub(crate) fn optional<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.code() == Some(404) => Ok(None),
        result => result.map(Some),
    }
}

pub(super) fn decode(body: &[u8]) -> Result<Value> {
    let object = serde_json::from_slice(body).ok().filter(Value::is_object);
    object.ok_or_else(|| Error::retry(Reason::API_ERROR, "the answer is not JSON: is this a Kubernetes API server?"))
}

pub(super) fn failure(head: &Parts, body: &[u8]) -> Error {
    // A body that is no Status comes from some other server, and is not ours to repeat.
    let mut answer = serde_json::from_slice::<Status>(body).unwrap_or_default();
    answer.code = head.status.as_u16();
    if answer.message.is_empty() {
        answer.message = head.status.canonical_reason().unwrap_or_default().into();
    }
    let asked = head.headers.get(header::RETRY_AFTER).and_then(|seconds| seconds.to_str().ok()?.parse().ok());
    let error = Error::from_answer(answer);
    match asked {
        Some(seconds) => error.retry_after(std::time::Duration::from_secs(u64::clamp(seconds, 1, 300))),
        None => error,
    }
}
