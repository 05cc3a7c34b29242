//! Where each node of a YAML document stands in its text.

use granit_parser::{Event, Parser, ScalarStyle, Span, StrInput, StructureStyle};

const MAX_DEPTH: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// A null with no text, as after `key:`. Its position means nothing.
    Absent,
    Null,
    Scalar,
    Alias,
    List,
    Map,
}

#[derive(Clone)]
pub struct Node {
    pub shape: Shape,
    pub is_flow: bool,
    pub start: usize,
    /// Past its last character, which leaves out the comments and blank lines that follow.
    pub end: usize,
    /// For a map, keys and values in turn.
    pub children: Vec<Node>,
}

/// The root, unless the text has only comments. An error has the position.
pub fn parse(text: &str) -> Result<Option<Node>, String> {
    let mut reader = Reader { text, parser: Parser::new_from_str(text) };
    let mut roots = reader.children(0)?.0.into_iter();
    match (roots.next(), roots.next()) {
        (_, Some(second)) => Err(at(text, second.start, "a second YAML document starts")),
        (root, None) => Ok(root.filter(|root| root.shape != Shape::Absent)),
    }
}

/// A fault, with the line and column of an offset.
pub fn at(text: &str, offset: usize, fault: &str) -> String {
    let before = &text[..offset];
    let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
    format!("{fault} at line {}, column {column}", before.matches('\n').count() + 1)
}

struct Reader<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
}

impl Reader<'_> {
    /// The nodes up to the end of the open collection, and where that is.
    fn children(&mut self, depth: usize) -> Result<(Vec<Node>, usize), String> {
        let mut nodes = Vec::new();
        while let Some(next) = self.parser.next_event() {
            let (event, span) = next.map_err(|error| {
                format!("{} at line {}, column {}", error.info(), error.marker().line(), error.marker().col() + 1)
            })?;
            let (start, end) = self.offsets(&span);
            let leaf = |shape| Node { shape, is_flow: false, start, end, children: Vec::new() };
            nodes.push(match event {
                Event::SequenceEnd | Event::MappingEnd => return Ok((nodes, start)),
                Event::SequenceStart(style, ..) => self.collection(leaf(Shape::List), &style, depth)?,
                Event::MappingStart(style, ..) => self.collection(leaf(Shape::Map), &style, depth)?,
                Event::Scalar(value, ScalarStyle::Plain, ..) if matches!(&*value, "" | "~" | "null") => {
                    leaf(if value.is_empty() || self.text[start..end] != *value { Shape::Absent } else { Shape::Null })
                }
                Event::Scalar(..) => leaf(Shape::Scalar),
                Event::Alias(_) => leaf(Shape::Alias),
                _ => continue,
            });
        }
        Ok((nodes, self.text.len()))
    }

    fn collection(&mut self, opened: Node, style: &StructureStyle, depth: usize) -> Result<Node, String> {
        if depth == MAX_DEPTH {
            return Err(at(self.text, opened.start, "it is nested too deeply"));
        }
        let (children, closed) = self.children(depth + 1)?;
        let closer = if opened.shape == Shape::List { ']' } else { '}' };
        let is_flow = *style == StructureStyle::Flow && self.text[closed..].starts_with(closer);
        let last = children.iter().rfind(|child| child.shape != Shape::Absent);
        let end = if is_flow { closed + 1 } else { last.map_or(opened.end, |last| last.end) };
        Ok(Node { is_flow, end, children, ..opened })
    }

    fn offsets(&self, span: &Span) -> (usize, usize) {
        let range = span.byte_range().unwrap_or_default();
        (range.start, range.start + self.text.get(range).unwrap_or_default().trim_end().len())
    }
}
