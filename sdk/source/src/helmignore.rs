//! The files that Helm leaves out of a chart.

use glob::{MatchOptions, Pattern};

/// Helm adds this to every `.helmignore`.
const BUILT_IN: &str = "templates/.?*";

/// The rules of a `.helmignore`.
pub struct HelmIgnore(Vec<Rule>);

#[derive(Debug, thiserror::Error)]
#[error("this is not a pattern that Helm reads")]
pub struct InvalidPattern {
    pub line: usize,
}

impl InvalidPattern {
    pub const HELP: &str = "Helm takes `*`, `?` and `[a-z]`, but not `**`";
}

struct Rule {
    pattern: Pattern,
    is_negated: bool,
    only_folders: bool,
    /// Otherwise it is matched against the last part of the path.
    whole_path: bool,
}

impl HelmIgnore {
    /// A chart with no such file has the empty text.
    pub fn read(text: &str) -> Result<Self, InvalidPattern> {
        let mut rules = Vec::new();
        let lines = (1..).zip(text.lines().map(str::trim));
        for (number, line) in lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
            rules.push(Rule::parse(line).ok_or(InvalidPattern { line: number })?);
        }
        rules.extend(Rule::parse(BUILT_IN));
        Ok(Self(rules))
    }

    /// `path` is relative to the chart, and ends in `/` if it is a folder's. The last rule that matches decides.
    pub fn ignores(&self, path: &str) -> bool {
        let (is_folder, path) = (path.ends_with('/'), path.trim_end_matches('/'));
        let name = path.rsplit('/').next().unwrap_or(path);
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let matches = |rule: &&Rule| {
            (is_folder || !rule.only_folders)
                && rule.pattern.matches_with(if rule.whole_path { path } else { name }, options)
        };
        self.0.iter().rfind(matches).is_some_and(|rule| !rule.is_negated)
    }
}

impl Rule {
    fn parse(line: &str) -> Option<Self> {
        if line.contains("**") {
            return None;
        }
        let text = line.strip_prefix('!').unwrap_or(line);
        let text = text.strip_suffix('/').unwrap_or(text);
        // Go escapes with a backslash and negates a class with `^`; the glob crate spells both otherwise.
        let (mut glob, mut characters) = (String::new(), text.trim_start_matches('/').chars());
        while let Some(character) = characters.next() {
            match character {
                '\\' => glob += &Pattern::escape(&characters.next()?.to_string()),
                '^' if glob.ends_with('[') => glob.push('!'),
                _ => glob.push(character),
            }
        }
        Some(Self {
            pattern: Pattern::new(&glob).ok()?,
            is_negated: line.starts_with('!'),
            only_folders: line.ends_with('/'),
            whole_path: text.contains('/'),
        })
    }
}
