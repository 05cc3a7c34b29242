//! Errors and warnings that name a place, a cause and a remedy.

use std::fmt;

use fitout_region::template::closest;
use serde::Serialize;

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Warning,
    Error,
}

/// A stretch of one line of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Location {
    /// Relative to the repository.
    pub file: String,
    /// From 1, as is the column.
    pub line: usize,
    pub column: usize,
    #[serde(skip)]
    pub width: usize,
    /// The whole line.
    pub text: String,
}

impl Location {
    /// Shows only that many characters of the line.
    pub(crate) fn masked_after(self, shown: usize) -> Self {
        let Some((end, _)) = self.text.char_indices().nth(shown) else { return self };
        Self { text: format!("{} <masked>", &self.text[..end]), ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    pub severity: Severity,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service: Option<String>,
    pub message: String,
    #[serde(flatten)]
    pub location: Option<Box<Location>>,
    pub help: String,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { severity: Severity::Error, service: None, message: message.into(), location: None, help: help.into() }
    }

    pub fn at(self, location: Location) -> Self {
        Self { location: Some(Box::new(location)), ..self }
    }

    /// Adds a location, unless there is one already.
    pub fn or_at(self, location: Location) -> Self {
        if self.location.is_some() { self } else { self.at(location) }
    }

    pub fn of(self, service: &str) -> Self {
        Self { service: Some(service.to_owned()), ..self }
    }

    pub fn into_warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(f, "{}:{}: ", location.file, location.line)?;
        }
        write!(f, "{}; {}", self.message, self.help)
    }
}

impl std::error::Error for Diagnostic {}

/// The remedy for a `word` that is none of the `known` ones, which are `things`.
pub(crate) fn suggest<'a>(word: &str, things: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    match closest(word, known.iter().copied()) {
        Some(other) => format!("did you mean `{other}`?"),
        None if known.is_empty() => format!("there are no {things}"),
        None => format!("the {things} are {}", abridge(&known, 12)),
    }
}

/// `a, b and 7 more`.
pub(crate) fn abridge(names: &[&str], most: usize) -> String {
    match names.split_at_checked(most) {
        Some((shown, rest)) if !rest.is_empty() => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

impl From<fitout_source::local_git::GitError> for Diagnostic {
    fn from(error: fitout_source::local_git::GitError) -> Self {
        Self::error(error.message, error.help)
    }
}
