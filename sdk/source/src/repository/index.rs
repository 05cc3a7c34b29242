//! Finds one entry in a repository's `index.yaml`. That can take tens of megabytes, so it is read as a stream.

use std::{
    cell::Cell,
    fs::File,
    io::{Read, Seek},
};

use fitout_sdk::{Error, Reason, Result};
use flate2::read::MultiGzDecoder;
use granit_parser::{Event, Parser};
use url::Url;

use super::{
    http::{Accept, Client},
    with_other_prefix,
};
use crate::{INVALID_SOURCE, NOT_FOUND, blocking, no_scratch, some_of};

const MAX_INDEX: usize = 128 << 20;
/// The parser holds one value at a time.
const MAX_VALUE: usize = 1 << 20;
const MAX_DEPTH: usize = 64;
/// More than a message shows.
const EXAMPLES: usize = 6;

#[derive(Default)]
pub(super) struct Entry {
    pub(super) version: String,
    pub(super) url: String,
    pub(super) digest: String,
}

pub(super) async fn find(client: &Client<'_>, index: &Url, name: &str, version: &str) -> Result<Entry> {
    let mut file = tokio::fs::File::from_std(tempfile::tempfile().map_err(no_scratch)?);
    client.get(index, Accept::Gzip).await?.copy(&mut file, MAX_INDEX).await?;
    let file = file.into_std().await;
    let search = Search { name: name.into(), version: version.into(), ..Search::default() };
    blocking(move || search.run(unpacked(file).map_err(no_scratch)?)).await
}

fn unpacked(mut file: File) -> std::io::Result<Box<dyn Read>> {
    let mut start = Vec::new();
    file.rewind()?;
    (&file).take(2).read_to_end(&mut start)?;
    file.rewind()?;
    Ok(if start == [0x1f, 0x8b] { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
}

/// Where the parser is, in one collection.
enum Frame {
    /// With the key whose value comes next, if one does.
    Map(Option<String>),
    List,
}

#[derive(Default)]
struct Search {
    name: String,
    version: String,
    path: Vec<Frame>,
    entry: Entry,
    /// The version with or without a `v`, in case the exact one is missing.
    near: Option<Entry>,
    has_entries: bool,
    charts: Vec<String>,
    versions: Vec<String>,
}

impl Search {
    fn run(mut self, index: impl Read) -> Result<Entry> {
        let (since_event, is_cut) = (Cell::new(0), Cell::new(false));
        let text = characters(index).enumerate().map_while(|(count, character)| {
            since_event.set(since_event.get() + 1);
            is_cut.set(count >= MAX_INDEX || since_event.get() > MAX_VALUE);
            Some(character).filter(|_| !is_cut.get())
        });
        let mut parser = Parser::new_from_iter(text.fuse());
        while let Some(next) = parser.next_event() {
            since_event.set(0);
            if is_cut.get() || self.path.len() > MAX_DEPTH {
                let message = "index.yaml is larger than 128 MiB, or has a value past 1 MiB or 64 levels";
                return Err(Error::stalled(Reason::LIMIT_EXCEEDED, message));
            }
            let (event, _) = next.map_err(|error| no_index(&format!("line {} is not YAML", error.marker().line())))?;
            if let Some(entry) = self.step(event) {
                return Ok(entry);
            }
        }
        let message = match self.near {
            Some(entry) => return Ok(entry),
            None if !self.has_entries => return Err(no_index("it has no entries")),
            None if self.versions.is_empty() => {
                format!("index.yaml has no such chart (it has: {}). Correct chart.name", some_of(&self.charts))
            }
            None => {
                format!("index.yaml has no such version (it has: {}). Correct chart.version", some_of(&self.versions))
            }
        };
        Err(Error::stalled(NOT_FOUND, message))
    }

    /// Returns the entry once it has been read whole.
    fn step(&mut self, event: Event) -> Option<Entry> {
        match event {
            Event::MappingStart(..) => self.path.push(Frame::Map(None)),
            Event::SequenceStart(..) => self.path.push(Frame::List),
            Event::MappingEnd | Event::SequenceEnd => {
                let ends_entry = matches!(self.within_chart(), Some([Frame::Map(_)]));
                self.path.pop();
                self.end_value();
                return ends_entry.then(|| self.end_entry()).flatten();
            }
            Event::Scalar(text, ..) => self.scalar(&text),
            Event::Alias(_) => self.scalar(""),
            _ => {}
        }
        None
    }

    fn scalar(&mut self, text: &str) {
        match &mut self.path[..] {
            [Frame::Map(None)] if text == "entries" => self.has_entries = true,
            [Frame::Map(Some(top)), Frame::Map(None)] if top == "entries" && self.charts.len() < EXAMPLES => {
                self.charts.push(text.into());
            }
            _ => {}
        }
        if let Some(Frame::Map(key @ None)) = self.path.last_mut() {
            *key = Some(text.into());
            return;
        }
        match self.within_chart() {
            Some([Frame::Map(Some(key))]) if key == "version" => self.entry.version = text.into(),
            Some([Frame::Map(Some(key))]) if key == "digest" && text != "null" => self.entry.digest = text.into(),
            Some([Frame::Map(Some(key)), Frame::List]) if key == "urls" && self.entry.url.is_empty() => {
                self.entry.url = text.into();
            }
            _ => {}
        }
        self.end_value();
    }

    /// The path below the list of the wanted chart's versions.
    fn within_chart(&self) -> Option<&[Frame]> {
        match &self.path[..] {
            [Frame::Map(Some(top)), Frame::Map(Some(name)), Frame::List, rest @ ..] => {
                (top == "entries" && *name == self.name).then_some(rest)
            }
            _ => None,
        }
    }

    fn end_value(&mut self) {
        if let Some(Frame::Map(key)) = self.path.last_mut() {
            *key = None;
        }
    }

    fn end_entry(&mut self) -> Option<Entry> {
        let entry = Some(std::mem::take(&mut self.entry)).filter(|entry| !entry.url.is_empty())?;
        if entry.version == self.version {
            return Some(entry);
        }
        if self.versions.len() < EXAMPLES {
            self.versions.push(entry.version.clone());
        }
        if self.near.is_none() && entry.version == with_other_prefix(&self.version) {
            self.near = Some(entry);
        }
        None
    }
}

fn characters(mut from: impl Read) -> impl Iterator<Item = char> {
    let (mut decoder, mut bytes) = (encoding_rs::UTF_8.new_decoder(), vec![0; 64 << 10]);
    let next_chunk = move || {
        let count = from.read(&mut bytes).ok().filter(|count| *count > 0)?;
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(count)?);
        let _ = decoder.decode_to_string(&bytes[..count], &mut text, false);
        Some(Vec::from_iter(text.chars()))
    };
    std::iter::from_fn(next_chunk).flatten()
}

fn no_index(cause: &str) -> Error {
    Error::stalled(INVALID_SOURCE, format!("index.yaml is not a chart repository's: {cause}"))
        .remedy("Give the address that `helm repo add` takes, or one with oci:// for a registry")
}
