//! The documents in the files that `-f` names, each of which knows where it was written.

mod folders;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use fitout_sdk::{Manifests, ObjectId, decode_text};
use regex::Regex;
use serde_json::Value;

pub use self::folders::Kustomizations;
use self::folders::{Entry, unreadable};
use crate::diagnostic::{Diagnostic, Location, Result};
use crate::repo::files::{Source, decode};
use crate::repo::node::{Kind, Node};
use crate::repo::yaml;

/// One byte more than the reader takes, so that it refuses.
const MOST_BYTES: u64 = (32 << 20) + 1;

/// One map at the top of a file, or in a `List`.
pub struct Document {
    pub value: Value,
    /// A kustomization merges it into another object, so it need not be whole.
    pub is_patch: bool,
    file: Arc<File>,
    line: usize,
    /// The way to it through the `List`s that it is in.
    within: Vec<String>,
}

struct File {
    source: Arc<Source>,
    /// Parsed only when a fault has to be placed.
    nodes: OnceLock<Vec<Node>>,
}

#[derive(Default)]
pub struct Found {
    pub documents: Vec<Document>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Whether the user named a file, or only a folder that it is in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Asked {
    ByName,
    ByFolder,
}

pub fn read(paths: &[PathBuf], kustomizations: Kustomizations) -> Result<Found> {
    let mut found = Found::default();
    for path in paths {
        if path == Path::new("-") {
            let content = read_all(std::io::stdin()).map_err(|error| unreadable(path, &error))?;
            found.add("standard input", &content, Asked::ByName);
        } else if path.is_dir() {
            for entry in folders::entries(path, kustomizations)? {
                found.add_entry(entry)?;
            }
        } else {
            found.add(&path.display().to_string(), &read_file(path)?, Asked::ByName);
        }
    }
    Ok(found)
}

/// A wrong path must not pass for files with no fault and no change.
pub fn nothing_in(paths: &[PathBuf]) -> Diagnostic {
    let places = Vec::from_iter(paths.iter().map(|path| path.display().to_string())).join(", ");
    let help = "check the path; in a folder, files that end in .yaml, .yml or .json are read, except in Helm charts";
    Diagnostic::error(format!("there is no fitout object, Secret or ConfigMap in {places}"), help)
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    std::fs::File::open(path).and_then(read_all).map_err(|error| unreadable(path, &error))
}

fn read_all(reader: impl Read) -> std::io::Result<Vec<u8>> {
    let mut content = Vec::new();
    reader.take(MOST_BYTES).read_to_end(&mut content)?;
    Ok(content)
}

impl Found {
    fn add_entry(&mut self, entry: Entry) -> Result<()> {
        match entry {
            Entry::Built { place, content } => self.add(&place, &content, Asked::ByName),
            Entry::File { path, is_patch } => {
                let first = self.documents.len();
                self.add(&path.display().to_string(), &read_file(&path)?, Asked::ByFolder);
                self.documents[first..].iter_mut().for_each(|document| document.is_patch = is_patch);
            }
        }
        Ok(())
    }

    fn add(&mut self, place: &str, content: &[u8], asked: Asked) {
        let documents = match Manifests::documents_of(place, content) {
            Ok(documents) => documents,
            Err(error) => return self.diagnostics.extend(unparsed(place, content, &error, asked)),
        };
        let Ok(source) = decode(place, content) else { return };
        let file = Arc::new(File { source: Arc::new(source), nodes: OnceLock::new() });
        for (line, value) in documents {
            let line = usize::try_from(line).unwrap_or(1);
            self.flatten(Document { value, is_patch: false, file: file.clone(), line, within: Vec::new() });
        }
    }

    fn flatten(&mut self, mut document: Document) {
        let is_list = document.id().kind().ends_with("List") && document.value["items"].is_array();
        if !is_list {
            self.documents.extend(document.value.is_object().then_some(document));
            return;
        }
        let Value::Array(items) = document.value["items"].take() else { return };
        for (index, value) in items.into_iter().enumerate() {
            let within = [&document.within[..], &["items".into(), index.to_string()]].concat();
            self.flatten(Document { value, within, file: document.file.clone(), is_patch: false, line: document.line });
        }
    }
}

/// A folder also holds templates and other tools' files. Only one that may hold what fitout reads is an error.
fn unparsed(place: &str, content: &[u8], error: &fitout_sdk::Error, asked: Asked) -> Option<Diagnostic> {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [r#"apiVersion\W+fitout\.dev/"#, r#"kind\W+(Secret|ConfigMap)\b"#, r"^(?:, line (\d+), column (\d+))?: (.*)"]
            .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
    });
    let [own_kind, input, position] = &*PATTERNS;
    let text = decode_text(content).unwrap_or_else(|_| String::from_utf8_lossy(content).replace('\0', "").into());
    let matters = asked == Asked::ByName || own_kind.is_match(&text) || (input.is_match(&text) && !text.contains("{{"));
    if !matters && !text.contains("apiVersion") {
        return None;
    }
    let message = error.to_string();
    let help = if matters { "correct the file" } else { "it holds no fitout object, and is skipped" };
    let parts = message.strip_prefix(place).and_then(|rest| position.captures(rest));
    let placed = parts.and_then(|parts| {
        let (line, column) = (parts.get(1)?.as_str().parse().ok()?, parts.get(2)?.as_str().parse().ok()?);
        // What does not parse may be a Secret, so the line is not quoted.
        let location = Location { file: place.into(), line, column, width: 1, text: String::new() };
        Some(Diagnostic::error(&parts[3], help).at(location))
    });
    let fault = placed.unwrap_or_else(|| Diagnostic::error(message, help));
    Some(if matters { fault } else { fault.into_warning() })
}

impl Document {
    pub fn id(&self) -> ObjectId {
        ObjectId::in_json(&self.value)
    }

    /// Whether it can stand in for an input on the hub.
    pub fn is_input(&self) -> bool {
        self.value["apiVersion"] == "v1" && matches!(self.id().kind(), "Secret" | "ConfigMap")
    }

    /// Whether SOPS has encrypted it.
    pub fn is_encrypted(&self) -> bool {
        self.value["sops"].is_object()
    }

    /// Where the deepest field of `path` is written. Its parts are keys and positions in lists.
    pub fn locate(&self, path: &[impl AsRef<str>]) -> Location {
        let File { source, nodes } = &*self.file;
        let nodes = nodes.get_or_init(|| yaml::parse_all(source).unwrap_or_default());
        let Some(mut node) = nodes.iter().find(|node| node.at.line >= self.line) else {
            return self.masked(source.line(self.line));
        };
        let mut at = &node.at;
        for part in self.within.iter().map(String::as_str).chain(path.iter().map(AsRef::as_ref)) {
            let inner = match &node.kind {
                Kind::Map(entries) => entries.iter().find(|it| it.key == part).map(|it| (&it.value, &it.at)),
                Kind::List(items) => part.parse().ok().and_then(|at: usize| items.get(at)).map(|it| (it, &it.at)),
                _ => None,
            };
            let Some(inner) = inner else { break };
            (node, at) = inner;
        }
        self.masked(at.location())
    }

    /// Ends the quoted line where the data of a Secret, inline or not, may start.
    fn masked(&self, location: Location) -> Location {
        static DATA: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"\b(data|stringData)"?:"#).expect("a valid pattern"));
        let end = match self.id().kind() {
            "Secret" => Some(location.text.find(':').map_or(0, |colon| colon + 1)),
            _ => DATA.find(&location.text).map(|key| key.end()),
        };
        match end.map(|end| location.text[..end].chars().count()) {
            Some(shown) => location.masked_after(shown),
            None => location,
        }
    }
}
