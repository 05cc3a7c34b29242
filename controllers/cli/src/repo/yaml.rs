//! Parses one YAML document into nodes, expanding aliases and merge keys within a budget.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use granit_parser::{Event, Parser, ScalarStyle, ScanError, StrInput};

use super::files::Source;
use super::node::{Entry, Kind, Node, Span};
use crate::diagnostic::{Diagnostic, Result};

const MAX_DEPTH: usize = 64;
/// How much anchors and aliases may copy in one file, in about the bytes of memory that it takes.
const MAX_COPIED: usize = 16 << 20;
/// Parsed, a value takes far more memory than its text.
const MAX_NODES: usize = 100_000;
const NODE_BYTES: usize = 128;

/// An empty file is null.
pub fn parse(source: &Arc<Source>) -> Result<Node> {
    let mut reader = Reader::new(source);
    let mut document = Node { at: Span { source: source.clone(), line: 1, column: 1, width: 1 }, kind: Kind::Null };
    while let Some((event, at)) = reader.next()? {
        let node = reader.node(event, at, 0)?;
        if document.is_null() {
            document = node;
        } else if !node.is_null() {
            return Err(node.at.error("a second YAML document starts here", "remove the `---` above it"));
        }
    }
    Ok(document)
}

/// Every document of a file that may hold several.
pub fn parse_all(source: &Arc<Source>) -> Result<Vec<Node>> {
    let (mut reader, mut documents) = (Reader::new(source), Vec::new());
    while let Some((event, at)) = reader.next()? {
        documents.push(reader.node(event, at, 0)?);
    }
    documents.retain(|document| !document.is_null());
    Ok(documents)
}

struct Reader<'a> {
    source: &'a Arc<Source>,
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Node>,
    copied: usize,
    nodes: usize,
}

impl<'a> Reader<'a> {
    fn new(source: &'a Arc<Source>) -> Self {
        Self { source, parser: Parser::new_from_str(&source.text), anchors: HashMap::new(), copied: 0, nodes: 0 }
    }

    /// The next event that starts a node or ends a collection.
    fn next(&mut self) -> Result<Option<(Event<'a>, Span)>> {
        while let Some(next) = self.parser.next_event() {
            let (event, span) = next.map_err(|error| syntax_error(self.source, &error))?;
            if event.is_node() || matches!(event, Event::SequenceEnd | Event::MappingEnd) {
                let (start, end) = (span.start, span.end);
                let width = if start.line() == end.line() { end.col().saturating_sub(start.col()) } else { usize::MAX };
                let at = Span { source: self.source.clone(), line: start.line(), column: start.col() + 1, width };
                return Ok(Some((event, at)));
            }
        }
        Ok(None)
    }

    /// The next node of the collection that is being read.
    fn child(&mut self, depth: usize) -> Result<Option<Node>> {
        match self.next()? {
            None | Some((Event::SequenceEnd | Event::MappingEnd, _)) => Ok(None),
            Some((event, at)) => self.node(event, at, depth + 1).map(Some),
        }
    }

    fn node(&mut self, event: Event<'a>, at: Span, depth: usize) -> Result<Node> {
        self.nodes += 1;
        if self.nodes > MAX_NODES {
            return Err(at.error("this file has more than 100,000 values", "keep large data in a config file"));
        }
        if let Some(tag) = event.tag().filter(|tag| !tag.is_yaml_core_schema()) {
            return Err(at.error(format!("the tag `{}` is not supported", tag.original()), "put the value in quotes"));
        }
        self.charge((0, 0), depth, &at)?;
        let is_text = event.tag().is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
        let (kind, anchor) = match event {
            Event::Alias(id) => {
                let anchored = self.anchors.get(&id);
                let node =
                    anchored.ok_or_else(|| at.error("this alias is inside its own anchor", "remove it"))?.clone();
                self.charge(measure(&node), depth, &at)?;
                return Ok(node);
            }
            Event::Scalar(text, style, anchor, _) => {
                let plain = style == ScalarStyle::Plain && !is_text;
                let is_null = plain && matches!(&*text, "" | "~" | "null" | "Null" | "NULL");
                (if is_null { Kind::Null } else { Kind::Scalar { text: text.into_owned(), plain } }, anchor)
            }
            Event::SequenceStart(_, anchor, _) => {
                (Kind::List(std::iter::from_fn(|| self.child(depth).transpose()).collect::<Result<_>>()?), anchor)
            }
            Event::MappingStart(_, anchor, _) => (Kind::Map(self.entries(depth)?), anchor),
            _ => (Kind::Null, 0),
        };
        let node = Node { at, kind };
        if anchor != 0 {
            self.charge(measure(&node), depth, &node.at)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn charge(&mut self, (size, height): (usize, usize), depth: usize, at: &Span) -> Result<()> {
        self.copied += size;
        if self.copied > MAX_COPIED {
            return Err(at.error("aliases make this file too large", "use fewer aliases inside anchors"));
        }
        if depth + height > MAX_DEPTH {
            return Err(at.error(format!("this is nested more than {MAX_DEPTH} levels deep"), "flatten it"));
        }
        Ok(())
    }

    fn entries(&mut self, depth: usize) -> Result<Vec<Entry>> {
        let (mut entries, mut merged, mut lines) = (Vec::new(), Vec::new(), HashMap::new());
        while let Some(key) = self.child(depth)? {
            let Kind::Scalar { text, plain } = key.kind else {
                return Err(key.at.error("a key has to be text", "put quotes around a value that starts with `{{`"));
            };
            if plain && text.starts_with(char::is_whitespace) {
                return Err(key.at.error("this line is indented with a no-break space", "indent with plain spaces"));
            }
            let Some(mut value) = self.child(depth)? else { break };
            if let Some(first) = lines.insert(text.clone(), key.at.line) {
                let help = if text == "<<" { "write `<<: [*first, *second]`" } else { "keep one of the two" };
                return Err(key.at.error(format!("duplicate key `{text}`, first set on line {first}"), help));
            }
            if plain && text == "<<" {
                let maps =
                    if let Kind::List(maps) = &value.kind { maps.as_slice() } else { std::slice::from_ref(&value) };
                for map in maps {
                    merged.extend_from_slice(map.entries("a merge key")?);
                }
                continue;
            }
            // A collection starts on the line below its key, and the key is what a reader looks for.
            if !matches!(value.kind, Kind::Scalar { .. }) {
                value.at = key.at.clone();
            }
            entries.push(Entry { key: text, at: key.at, value });
        }
        let mut taken: HashSet<_> = lines.into_keys().collect();
        entries.extend(merged.into_iter().filter(|entry| taken.insert(entry.key.clone())));
        Ok(entries)
    }
}

/// A node's size and height.
fn measure(node: &Node) -> (usize, usize) {
    let add = |(size, height): (usize, usize), (more, below): (usize, usize)| (size + more, height.max(below + 1));
    match &node.kind {
        Kind::Null => (NODE_BYTES, 0),
        Kind::Scalar { text, .. } => (NODE_BYTES + text.len(), 0),
        Kind::List(items) => items.iter().map(measure).fold((NODE_BYTES, 0), add),
        Kind::Map(entries) => {
            let keys = entries.iter().map(|entry| entry.key.len()).sum::<usize>();
            entries.iter().map(|entry| measure(&entry.value)).fold((NODE_BYTES + keys, 0), add)
        }
    }
}

fn syntax_error(source: &Source, error: &ScanError) -> Diagnostic {
    let (line, column) = (error.marker().line(), error.marker().col() + 1);
    // The parser may notice a fault a line before or after it.
    for (number, text) in (1..).zip(source.text.lines()).filter(|&(number, _)| line.abs_diff(number) <= 1) {
        let indentation = &text[..text.len() - text.trim_start().len()];
        if let Some(tab) = indentation.find('\t') {
            let fault = Diagnostic::error("this line is indented with a tab", "YAML is indented with spaces only");
            return fault.at(source.locate(number, tab + 1, 1));
        }
    }
    for (number, text) in (1..).zip(source.text.lines()) {
        let (message, help) = match text {
            _ if text.starts_with("<<<<<<< ") => ("a merge conflict starts here", "resolve it"),
            _ if text.starts_with("```") => ("this is a Markdown code fence", "remove the fence's lines"),
            _ if text.contains(":\u{a0}") || text.trim_start().starts_with("-\u{a0}") => {
                ("this line has a no-break space where YAML needs a space", "type the space again")
            }
            _ => continue,
        };
        return Diagnostic::error(message, help).at(source.line(number));
    }
    let help = "check the indentation, and put quotes around a value that holds `: ` or starts with a symbol";
    Diagnostic::error(format!("not valid YAML: {}", error.info()), help).at(source.locate(line, column, 1))
}
