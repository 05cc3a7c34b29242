//! One list, and one watch from where it ended.
//!
//! kube's watcher needs a client with a queue, and a buffer for each watch. With hundreds of clusters, those were a
//! third of the memory. Here a watch at rest holds nothing but its stream.

use std::time::Duration;

use http_body_util::BodyExt;
use kube::{
    api::{ListParams, WatchParams},
    runtime::watcher::Event,
};
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use super::{
    connection::Stream, request::undecodable, resource::Detail, shared_watch::WatchQuery, transport::Transport,
};
use crate::model::{
    error::{Error, Result},
    json::Json,
    nesting,
    reason::Reason,
};

/// Small pages keep the peak of memory low.
const PAGE: u32 = 200;
const PAGE_BYTES: usize = 4 << 20;
/// Custom resources may all be large, as the children of a roll-out are.
const FIRST_CUSTOM_PAGE: u32 = 32;
/// The server ends a watch after this long. One that stays silent for longer has been lost on the way.
const LASTS_SECONDS: u32 = 290;
pub(super) const LASTS: Duration = Duration::from_secs(LASTS_SECONDS as u64);
const GRACE: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
struct Page<'a> {
    metadata: Metadata,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
struct Notice<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

#[derive(Default, Deserialize)]
struct Stub {
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    resource_version: String,
    r#continue: String,
}

/// Delivers all that there is, from `Init` to `InitDone`, and returns the resource version to watch from.
pub(crate) async fn list(
    transport: &Transport,
    query: &WatchQuery,
    mut deliver: impl FnMut(Event<Value>),
) -> Result<String> {
    deliver(Event::Init);
    let may_be_large = query.detail == Detail::Whole && !query.resource.is_built_in();
    let mut params = list_params(query).limit(if may_be_large { FIRST_CUSTOM_PAGE } else { PAGE });
    loop {
        let body = transport.fetch(query.resource.list(&query.namespace, &params, query.detail)?, None).await?;
        let Page { metadata, items } = serde_json::from_slice(&body).map_err(undecodable)?;
        for item in items.into_iter().flatten().map(RawValue::get) {
            deliver(Event::InitApply(nesting::parse(item.as_bytes()).map_err(undecodable)?));
        }
        if metadata.r#continue.is_empty() {
            let resource_version = require(&metadata.resource_version)?;
            deliver(Event::InitDone);
            return Ok(resource_version);
        }
        let fitting = PAGE_BYTES * params.limit.unwrap_or(PAGE) as usize / body.len();
        params.limit = Some(fitting.clamp(1, PAGE as usize) as u32);
        params.continue_token = Some(metadata.r#continue);
    }
}

/// The resource version that the server's storage is at. With labels, the server would search on for an object that has
/// them. The name stays, since an account may be allowed no other.
pub(super) async fn current_resource_version(transport: &Transport, query: &WatchQuery) -> Result<String> {
    let params = ListParams { label_selector: None, ..list_params(query).limit(1) };
    let request = query.resource.list(&query.namespace, &params, Detail::Metadata)?;
    require(&transport.call_for::<Stub>(request).await?.metadata.resource_version)
}

/// Starts a watch of what changes after a resource version.
pub(super) async fn open(transport: &Transport, query: &WatchQuery, from: &str) -> Result<Stream> {
    let ListParams { label_selector, field_selector, .. } = list_params(query);
    let params = WatchParams { label_selector, field_selector, ..WatchParams::default().timeout(LASTS_SECONDS) };
    transport.stream(query.resource.watch(&query.namespace, &params, from, query.detail)?).await
}

/// Delivers the events of a watch, and moves `resource_version` along, until the server ends it.
pub(super) async fn follow(
    mut body: Stream,
    resource_version: &mut String,
    mut deliver: impl FnMut(Event<Value>),
) -> Result<()> {
    let mut lines = Lines::default();
    while let Ok(Some(frame)) = tokio::time::timeout(LASTS + GRACE, body.frame()).await {
        lines.split(&frame?.into_data().unwrap_or_default(), |line| {
            let (reached, event) = read(line)?;
            *resource_version = reached;
            event.into_iter().for_each(&mut deliver);
            Ok(())
        })?;
    }
    Ok(())
}

fn list_params(WatchQuery { name, labels, .. }: &WatchQuery) -> ListParams {
    let escaped = name.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
    ListParams {
        label_selector: (!labels.is_empty()).then(|| labels.clone()),
        field_selector: (!name.is_empty()).then(|| format!("metadata.name={escaped}")),
        ..ListParams::default()
    }
}

/// A line of a watch: the resource version that it reaches, and its event unless it is a bookmark.
fn read(line: &[u8]) -> Result<(String, Option<Event<Value>>)> {
    let Notice { r#type, object } = serde_json::from_slice(line).map_err(undecodable)?;
    let object = nesting::parse(object.get().as_bytes()).map_err(undecodable)?;
    if r#type == "ERROR" {
        return Err(Error::from_answer(serde_json::from_value(object).map_err(undecodable)?));
    }
    let resource_version = require(object["metadata"]["resourceVersion"].text())?;
    let event = match r#type {
        "ADDED" | "MODIFIED" => Some(Event::Apply(object)),
        "DELETED" => Some(Event::Delete(object)),
        _ => None,
    };
    Ok((resource_version, event))
}

fn require(resource_version: &str) -> Result<String> {
    match resource_version {
        "" => Err(Error::retry(Reason::API_ERROR, "the server gives no resource versions")),
        resource_version => Ok(resource_version.into()),
    }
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
    use super::*;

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
        let read =
            |line: &str| read(line.as_bytes()).map(|(resource_version, event)| (resource_version, event.is_some()));
        let notice = |kind: &str| format!(r#"{{"type":"{kind}","object":{{"metadata":{{"resourceVersion":"7"}}}}}}"#);
        assert_eq!(read(&notice("BOOKMARK")), Ok(("7".into(), false)));
        assert_eq!(read(&notice("MODIFIED")), Ok(("7".into(), true)));
        let expired = r#"{"type":"ERROR","object":{"kind":"Status","metadata":{},"status":"Failure","code":410}}"#;
        assert_eq!(read(expired).unwrap_err().code(), Some(410));
        assert!(!read(r#""hunter2""#).unwrap_err().to_string().contains("hunter2"));
    }
}
