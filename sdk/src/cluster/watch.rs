//! One list, and one watch from where it ended.
//!
//! kube's watcher needs a client with a queue, and a buffer for each watch. With hundreds of clusters, those were a
//! third of the memory. Here a watch at rest holds nothing but its stream.

use std::time::Duration;

use http_body_util::BodyExt;
use kube::runtime::watcher::Event;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use super::{call::Call, feed::Query, wire::Wire};
use crate::{Error, Reason, Result, json::Json};

/// Small pages keep the peak of memory low.
const PAGE: &str = "200";
/// The server ends a watch after this long. One that stays silent for longer has been lost on the way.
const LASTS: Duration = Duration::from_secs(290);
const GRACE: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
struct Page<'a> {
    metadata: Metadata,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
struct Notice<'a, O> {
    r#type: &'a str,
    object: O,
}

#[derive(Default, Deserialize)]
struct Stub {
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    namespace: String,
    name: String,
    resource_version: String,
    r#continue: String,
}

/// Delivers all that there is, from `Init` to `InitDone`, and returns the revision to watch from.
pub(super) async fn list(wire: &Wire, query: &Query, mut deliver: impl FnMut(Event<Value>)) -> Result<String> {
    deliver(Event::Init);
    let mut next = String::new();
    loop {
        let call = select(query).query("limit", PAGE).query("continue", next);
        let body = wire.fetch(if query.metadata_only { call.metadata_list() } else { call }, None).await?;
        let Page { metadata, items } = serde_json::from_slice(&body).map_err(undecodable)?;
        for item in items.into_iter().flatten().map(RawValue::get) {
            match serde_json::from_str(item) {
                Ok(object) => deliver(Event::InitApply(object)),
                Err(_) => report_skipped(query, &serde_json::from_str(item).map_err(undecodable)?),
            }
        }
        if metadata.r#continue.is_empty() {
            let revision = require(&metadata.resource_version)?;
            deliver(Event::InitDone);
            return Ok(revision);
        }
        next = metadata.r#continue;
    }
}

/// Delivers what changed after `revision`, and moves that along, until the server ends the watch.
pub(super) async fn watch(
    wire: &Wire,
    query: &Query,
    revision: &mut String,
    mut deliver: impl FnMut(Event<Value>),
) -> Result<()> {
    let call = select(query).query("watch", "true").query("allowWatchBookmarks", "true");
    let call = call.query("timeoutSeconds", LASTS.as_secs().to_string()).query("resourceVersion", &*revision);
    // Boxed, so that the room for making a request is not held for as long as the watch lasts.
    let mut body = Box::pin(wire.stream(if query.metadata_only { call.metadata_only() } else { call })).await?;
    let mut lines = Lines::default();
    while let Ok(Some(frame)) = tokio::time::timeout(LASTS + GRACE, body.frame()).await {
        lines.split(&frame?.into_data().unwrap_or_default(), |line| {
            let (reached, event) = read(query, line)?;
            *revision = reached;
            event.into_iter().for_each(&mut deliver);
            Ok(())
        })?;
    }
    Ok(())
}

fn select(Query { resource, namespace, name, labels, .. }: &Query) -> Call {
    let escaped = name.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
    let fields = if name.is_empty() { escaped } else { format!("metadata.name={escaped}") };
    Call::get(resource.collection(namespace)).query("labelSelector", labels).query("fieldSelector", fields)
}

/// A line of a watch: the revision that it reaches, and its event unless it is a bookmark.
fn read(query: &Query, line: &[u8]) -> Result<(String, Option<Event<Value>>)> {
    let Ok(Notice::<Value> { r#type, object }) = serde_json::from_slice(line) else {
        let Notice::<Stub> { object, .. } = serde_json::from_slice(line).map_err(undecodable)?;
        report_skipped(query, &object);
        return Ok((require(&object.metadata.resource_version)?, None));
    };
    if r#type == "ERROR" {
        return Err(Error::from_answer(serde_json::from_value(object).map_err(undecodable)?));
    }
    let revision = require(object["metadata"]["resourceVersion"].text())?;
    let event = match r#type {
        "ADDED" | "MODIFIED" => Some(Event::Apply(object)),
        "DELETED" => Some(Event::Delete(object)),
        _ => None,
    };
    Ok((revision, event))
}

/// The API server stores objects that are nested deeper than the parser goes. One must not stop all of its kind.
fn report_skipped(query: &Query, Stub { metadata }: &Stub) {
    let object = query.resource.id(&metadata.namespace, &metadata.name);
    tracing::warn!(%object, "ignored: it is nested too deeply to be read. Flatten it, or delete it");
}

fn require(revision: &str) -> Result<String> {
    match revision {
        "" => Err(Error::retry(Reason::API_ERROR, "the server gives no resource versions")),
        revision => Ok(revision.into()),
    }
}

/// The parser's error may quote a secret.
fn undecodable(_: serde_json::Error) -> Error {
    Error::retry(Reason::API_ERROR, "the API server's answer cannot be decoded")
}

/// The start of a line whose end has not arrived yet.
#[derive(Default)]
struct Lines(Vec<u8>);

impl Lines {
    fn split(&mut self, chunk: &[u8], mut each: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', chunk) {
            if self.0.is_empty() {
                each(&chunk[start..end])?;
            } else {
                self.0.extend_from_slice(&chunk[start..end]);
                each(&std::mem::take(&mut self.0))?;
            }
            start = end + 1;
        }
        self.0.extend_from_slice(&chunk[start..]);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::cluster::discovery::Resource;

    #[test]
    fn lines_are_whole_wherever_the_stream_is_cut_and_leave_no_buffer() {
        let stream = b"first\nsecond\nthird\n";
        for size in 1..=stream.len() {
            let (mut lines, mut found) = (Lines::default(), Vec::new());
            let mut keep = |line: &[u8]| {
                found.push(String::from_utf8_lossy(line).into_owned());
                Ok(())
            };
            stream.chunks(size).for_each(|chunk| lines.split(chunk, &mut keep).unwrap());
            assert_eq!(found, ["first", "second", "third"]);
            assert_eq!(lines.0.capacity(), 0);
        }
    }

    #[test]
    fn a_bookmark_moves_the_revision_and_an_error_keeps_its_code() {
        let query = Query::metadata(Arc::new(Resource::known("v1", "Secret", "secrets", true)));
        let read = |line: &str| read(&query, line.as_bytes()).map(|(revision, event)| (revision, event.is_some()));
        let notice = |kind: &str| format!(r#"{{"type":"{kind}","object":{{"metadata":{{"resourceVersion":"7"}}}}}}"#);
        assert_eq!(read(&notice("BOOKMARK")), Ok(("7".into(), false)));
        assert_eq!(read(&notice("MODIFIED")), Ok(("7".into(), true)));
        let expired = r#"{"type":"ERROR","object":{"kind":"Status","metadata":{},"status":"Failure","code":410}}"#;
        assert_eq!(read(expired).unwrap_err().code(), Some(410));
        assert!(!read(r#""hunter2""#).unwrap_err().to_string().contains("hunter2"));
    }
}
