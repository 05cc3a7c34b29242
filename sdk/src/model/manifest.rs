//! Reads manifests as kubectl accepts them, within limits.

use std::io::Read;

use serde::Deserialize;
use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, Spanned, budget::BudgetBreach};

use super::{
    error::{Error, Result},
    json::Json,
    lenient_yaml,
    object::Object,
    parsed,
    reason::Reason,
    secret::MASK,
    text::decode_text,
    weight,
};

const MAX_OBJECTS: usize = 5_000;
pub(crate) const MAX_BYTES: usize = 32 << 20;
/// Parsed, a value takes far more memory than its text, so a set of tiny values needs a limit of its own.
const MAX_VALUES: usize = 500_000;

/// A set of objects read from YAML or JSON: at most 5,000 objects and 32 MiB unpacked, over all that is added.
///
/// Errors name the place and never quote the input, which may be secret.
///
/// ```
/// let mut set = fitout_sdk::Manifests::default();
/// set.read("app.yaml", b"# empty\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")?;
/// assert_eq!(set.into_objects()[0].id().name(), "a");
/// # Ok::<(), fitout_sdk::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Manifests {
    objects: Vec<Object>,
    empty_files: Vec<String>,
    bytes: usize,
    values: usize,
    last_key_wins: bool,
}

impl Manifests {
    /// Adds the documents of one file, which is gzip if `place` ends in `.gz`.
    pub fn read(&mut self, place: &str, content: &[u8]) -> Result<()> {
        let room = MAX_BYTES.saturating_sub(self.bytes);
        let mut unpacked = Vec::new();
        let content = if place.ends_with(".gz") {
            let read = flate2::read::MultiGzDecoder::new(content).take(room as u64 + 1).read_to_end(&mut unpacked);
            read.map_err(|_| invalid(place, "this is not valid gzip. Pack it again, or drop .gz from its name"))?;
            &unpacked
        } else {
            content
        };
        if content.len() > room {
            return Err(too_big(place));
        }
        let text = decode(content).map_err(|fault| invalid(place, fault))?;
        let (before, count) = (self.bytes, self.count());
        for (line, document) in self.documents(place, &text)? {
            self.add(&format!("{place}, line {line}"), document)?;
        }
        self.bytes = self.bytes.max(before + content.len());
        self.empty_files.extend((self.count() == count).then(|| place.to_owned()));
        Ok(())
    }

    /// About how much memory a file takes once it is read, for [`Context::reserve_memory`](crate::Context::reserve_memory).
    pub fn memory_for(content: &[u8]) -> usize {
        let unpacked = match content {
            // gzip ends with the length of what it holds.
            [0x1f, 0x8b, .., a, b, c, d] => u32::from_le_bytes([*a, *b, *c, *d]) as usize,
            _ => 0,
        };
        unpacked.max(content.len()).min(MAX_BYTES) * weight::TIMES_TEXT
    }

    /// The documents of one file, each with its first line, whether or not they are Kubernetes objects.
    pub fn documents_of(place: &str, content: &[u8]) -> Result<Vec<(u64, Value)>> {
        Self::default().file(place, content)
    }

    /// Like [`documents_of`](Self::documents_of), but of a key that is given twice the last counts, as in Helm.
    pub fn documents_as_helm_reads(place: &str, content: &[u8]) -> Result<Vec<(u64, Value)>> {
        Self { last_key_wins: true, ..Self::default() }.file(place, content)
    }

    fn file(&self, place: &str, content: &[u8]) -> Result<Vec<(u64, Value)>> {
        if content.len() > MAX_BYTES {
            return Err(too_big(place));
        }
        let text = decode(content).map_err(|fault| invalid(place, fault))?;
        self.documents(place, &text)
    }

    /// Adds an object, or the items of a `List`.
    pub fn add(&mut self, place: &str, mut document: Value) -> Result<()> {
        let is_list = document["kind"].text().ends_with("List") && document["items"].is_array();
        if is_list || (document["kind"] == "List" && document["items"].is_null()) {
            let Value::Array(items) = document["items"].take() else { return Ok(()) };
            let mut items = items.into_iter().enumerate();
            return items.try_for_each(|(index, item)| self.add(&format!("{place}, items[{index}]"), item));
        }
        self.weigh(&document);
        if self.objects.len() == MAX_OBJECTS {
            return Err(too_many(place));
        }
        if self.bytes > MAX_BYTES || self.values > MAX_VALUES {
            return Err(too_big(place));
        }
        let mut object = Object { is_manifest: true, ..Object::from(document).origin(place) };
        object.normalize()?;
        self.objects.push(object);
        Ok(())
    }

    /// How many objects have been added.
    pub fn count(&self) -> usize {
        self.objects.len()
    }

    /// The places of the files that held no object. See [`Desired::empty_input`](crate::Desired::empty_input).
    pub fn empty_files(&self) -> &[String] {
        &self.empty_files
    }

    /// The objects, in the order read.
    pub fn into_objects(self) -> Vec<Object> {
        self.objects
    }

    /// Counts what aliases unfolded to, which the length of the text does not show.
    fn weigh(&mut self, value: &Value) {
        self.values += 1;
        self.bytes += value.text().len();
        value.items().iter().for_each(|item| self.weigh(item));
        for (key, item) in value.entries() {
            self.bytes += key.len();
            self.weigh(item);
        }
    }

    /// Each document that is not empty, with its first line.
    fn documents(&self, place: &str, text: &str) -> Result<Vec<(u64, Value)>> {
        parsed::once(text, self.last_key_wins, || self.parse(place, text))
    }

    fn parse(&self, place: &str, text: &str) -> Result<Vec<(u64, Value)>> {
        if let Some(documents) = json_stream(text) {
            return Ok(documents);
        }
        let mut mended: Option<String> = None;
        // Each mend costs another reading of the whole text.
        let mut mends_left = (MAX_BYTES / text.len().max(1)).clamp(3, 1_000);
        let documents: Vec<Spanned<Value>> = loop {
            let current = mended.as_deref().unwrap_or(text);
            match serde_saphyr::from_str_multiple_with_options(current, self.yaml_options()) {
                Ok(documents) => break documents,
                Err(error) => {
                    let better = lenient_yaml::mend(current, &error).filter(|_| mends_left > 0);
                    mended = Some(better.ok_or_else(|| explain(place, &error))?);
                    mends_left -= 1;
                }
            }
        };
        let as_written = |value| if mended.is_some() { lenient_yaml::restore(value) } else { value };
        let documents = documents.into_iter().filter(|document| !document.value.is_null());
        Ok(documents.map(|document| (document.referenced.line(), as_written(document.value))).collect())
    }

    fn yaml_options(&self) -> serde_saphyr::Options {
        let mut budget = serde_saphyr::Budget::default();
        budget.max_documents = 4 * MAX_OBJECTS;
        budget.max_nodes = 2 * MAX_VALUES.saturating_sub(self.values);
        budget.max_events = 2 * budget.max_nodes;
        budget.max_total_scalar_bytes = MAX_BYTES.saturating_sub(self.bytes);
        budget.max_merge_keys = budget.max_aliases;
        budget.enforce_alias_anchor_ratio = false;
        serde_saphyr::options! {
            budget: Some(budget),
            duplicate_keys: if self.last_key_wins { DuplicateKeyPolicy::LastWins } else { DuplicateKeyPolicy::Error },
            emit_comments: false,
            with_snippet: false,
            // As in kubectl, `defaultMode: 0644` is octal.
            legacy_octal_numbers: true,
        }
    }
}

/// JSON objects one after another, as `jq` prints them, which is not YAML.
fn json_stream(text: &str) -> Option<Vec<(u64, Value)>> {
    if !text.trim_start().starts_with('{') || text.matches([',', '[', '{']).count() > MAX_VALUES {
        return None;
    }
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<&serde_json::value::RawValue>();
    let (mut documents, mut line, mut counted) = (Vec::new(), 1, 0);
    while let Some(document) = stream.next() {
        let document = document.ok()?;
        let start = stream.byte_offset() - document.get().len();
        line += text.get(counted..start)?.matches('\n').count() as u64;
        counted = start;
        documents.push((line, Value::deserialize(document).ok()?));
    }
    Some(documents)
}

fn decode(content: &[u8]) -> Result<std::borrow::Cow<'_, str>, String> {
    match content {
        [0x1f, 0x8b, ..] => Err("this is gzip. End its name in .gz".into()),
        _ => decode_text(content).map_err(|error| error.to_string()),
    }
}

fn explain(place: &str, error: &serde_saphyr::Error) -> Error {
    use serde_saphyr::Error as Yaml;
    let at = match error.location() {
        Some(at) => format!("{place}, line {}, column {}", at.line(), at.column()),
        None => place.to_owned(),
    };
    let mut cause = error.without_snippet();
    while let Yaml::AliasError { error, .. } = cause {
        cause = error.without_snippet();
    }
    match cause {
        Yaml::Budget { breach: BudgetBreach::Documents { .. }, .. } => too_many(&at),
        Yaml::Budget { breach: BudgetBreach::Depth { .. }, .. } => {
            Error::stalled(Reason::LIMIT_EXCEEDED, "nested deeper than the limit of 64 levels").about(at)
        }
        Yaml::Budget { .. } => too_big(&at),
        Yaml::AliasReplayLimitExceeded { .. } | Yaml::AliasReplayStackDepthExceeded { .. } => {
            let message = "its YAML aliases unfold past the limit of a million values. Nest fewer aliases";
            Error::stalled(Reason::LIMIT_EXCEEDED, message).about(at)
        }
        Yaml::DuplicateMappingKey { .. } => invalid(&at, "this key is given twice. Remove one"),
        Yaml::UnknownAnchor { .. } => {
            invalid(&at, "this alias has no anchor. Put a value that begins with * in quotes")
        }
        Yaml::ExternalMessage { msg, .. } => invalid(&at, format!("invalid YAML: {}. Correct it", unquoted(msg))),
        _ => invalid(&at, "this YAML has no meaning as JSON. Put the value in quotes"),
    }
}

/// A parser's message, with anything in quotes masked but for single signs of YAML's own syntax.
fn unquoted(message: &str) -> String {
    let message = message.lines().next().unwrap_or_default();
    let message = message.split(" at char ").next().unwrap_or_default();
    let is_sign = |part: &str| part.len() <= 3 && part.chars().all(|c| c.is_ascii_punctuation());
    let parts = message.split(['\'', '`', '"']).enumerate();
    parts.map(|(index, part)| if index % 2 == 0 || is_sign(part) { part } else { MASK }).collect::<Vec<_>>().join("'")
}

fn invalid(place: &str, fault: impl Into<String>) -> Error {
    Error::stalled(Reason::INVALID_MANIFEST, fault).about(place)
}

fn too_many(place: &str) -> Error {
    Error::stalled(Reason::LIMIT_EXCEEDED, "the set is past the limit of 5,000 objects. Split it").about(place)
}

fn too_big(place: &str) -> Error {
    let message = "the set is past the limit of 32 MiB (or half a million values) unpacked. Split it";
    Error::stalled(Reason::LIMIT_EXCEEDED, message).about(place)
}
