//! What each revision in the history consists of, and which of them a spec is.

use std::collections::BTreeMap;

use fitout_sdk::{ContentId, Resolved, checksum};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    decision::{Progress, Revision},
    message::{first_few, shorten},
};

/// The revisions of one roll-out.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog(BTreeMap<Revision, Entry>);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// The digest of its template and overrides.
    pub template: String,
    pub pins: Pins,
    /// What set it apart from the revision before, in words.
    pub change: Option<String>,
}

/// The content behind the names in a template.
///
/// A name may depend on the cluster, so a revision gains pins as clusters join. None ever changes.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pins {
    /// The digest of each input, by its key.
    pub inputs: BTreeMap<String, String>,
    /// What each source held, by its checksum.
    pub sources: BTreeMap<String, Resolved>,
}

impl Pins {
    pub(crate) fn add_missing(&mut self, more: Self) {
        for (key, digest) in more.inputs {
            self.inputs.entry(key).or_insert(digest);
        }
        for (key, resolved) in more.sources {
            self.sources.entry(key).or_insert(resolved);
        }
    }

    /// Whether these differ from `earlier` in something for which `other` has no pin.
    fn changes_unknown_to(&self, earlier: &Self, other: &Self) -> bool {
        let mut unknown = self.clone();
        unknown.inputs.retain(|key, _| !other.inputs.contains_key(key));
        unknown.sources.retain(|key, _| !other.sources.contains_key(key));
        unknown.changes_from(earlier).next().is_some()
    }

    /// Names what both have, and these pins have with other content.
    fn changes_from<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = &'a String> {
        let inputs = self.inputs.iter().filter(|(key, new)| earlier.inputs.get(*key).is_some_and(|old| old != *new));
        let sources = (self.sources.iter())
            .filter(|(key, new)| earlier.sources.get(*key).is_some_and(|old| output(old) != output(new)));
        inputs.map(|(key, _)| key).chain(sources.map(|(_, resolved)| &resolved.version))
    }
}

/// Two commits with the same output are the same to a roll-out.
fn output(resolved: &Resolved) -> Value {
    if resolved.content.is_empty() { resolved.patch.clone() } else { json!(resolved.content) }
}

/// The name of a template that refers to no content.
pub(crate) fn revision_of(digest: &str) -> Revision {
    /// Short enough to type in an approval.
    const DIGITS: usize = 10;
    Revision(digest.chars().take(DIGITS).collect())
}

impl Catalog {
    pub(crate) fn get(&self, revision: &Revision) -> Option<&Entry> {
        self.0.get(revision)
    }

    pub(crate) fn pins_mut(&mut self, revision: &Revision) -> Option<&mut Pins> {
        self.0.get_mut(revision).map(|entry| &mut entry.pins)
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.0.values()
    }

    pub(crate) fn content(&self) -> Vec<ContentId> {
        self.entries().flat_map(|entry| entry.pins.sources.values()).flat_map(|it| it.content.clone()).collect()
    }

    /// Lists a revision of release 0.1.0, which named a template alone. It keeps that name when it gets its pins.
    pub(crate) fn add_unpinned(&mut self, template: &str) {
        self.0.entry(revision_of(template)).or_insert_with(|| Entry { template: template.into(), ..Entry::default() });
    }

    /// The revision that a template is with this content: a known one that it does not contradict, or else a new one.
    ///
    /// So neither an input that is deleted nor one that a new cluster brings along starts a roll-out.
    pub fn identify(&mut self, template: &str, found: Pins, progress: &Progress) -> Revision {
        let history = &progress.history;
        let likeliest = [Some(&progress.revision), progress.good(), history.previous()].into_iter().flatten();
        let mut candidates = likeliest.chain(history.records.iter().map(|record| &record.revision));
        // An older revision that has no pin for an input says nothing of an edit of it.
        let current = [Some(&progress.revision), progress.good()].map(|revision| self.get(revision?));
        let is_silent =
            |entry: &Entry| current.iter().flatten().any(|now| found.changes_unknown_to(&now.pins, &entry.pins));
        let agrees = |entry: &Entry| {
            entry.template == template && found.changes_from(&entry.pins).next().is_none() && !is_silent(entry)
        };
        let known = candidates.find(|revision| self.get(revision).is_some_and(agrees)).cloned();
        let revision = known.unwrap_or_else(|| name(template, &found));
        let change = self.get(&progress.revision).map(|before| describe(template, &found, before));
        let new = || Entry { template: template.into(), pins: Pins::default(), change };
        self.0.entry(revision.clone()).or_insert_with(new).pins.add_missing(found);
        revision
    }

    /// Drops the revisions that have left the history.
    pub fn retain(&mut self, wanted: &Revision, progress: &Progress) {
        self.0.retain(|revision, _| revision == wanted || progress.history.find(revision).is_some());
    }
}

fn name(template: &str, pins: &Pins) -> Revision {
    if *pins == Pins::default() {
        return revision_of(template);
    }
    let sources = Vec::from_iter(pins.sources.iter().map(|(key, resolved)| json!([key, output(resolved)])));
    revision_of(&checksum(&json!([template, pins.inputs, sources])))
}

fn describe(template: &str, pins: &Pins, before: &Entry) -> String {
    const LONGEST: usize = 100;
    let new_sources = pins.sources.iter().filter(|(key, _)| !before.pins.sources.contains_key(*key));
    let content = pins.changes_from(&before.pins).chain(new_sources.map(|(_, resolved)| &resolved.version));
    let template = (template != before.template).then(|| "template".to_owned());
    shorten(&first_few(template.into_iter().chain(content.cloned()), ", "), LONGEST)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pins(inputs: &[(&str, &str)]) -> Pins {
        Pins {
            inputs: inputs.iter().map(|(key, digest)| ((*key).into(), (*digest).into())).collect(),
            ..Pins::default()
        }
    }

    #[test]
    fn an_edit_is_no_return_to_a_revision_that_never_had_the_input() {
        let (mut catalog, mut progress) = (Catalog::default(), Progress::default());
        let first = catalog.identify("template", pins(&[("east", "1")]), &progress);
        progress.revision = catalog.identify("template", pins(&[("east", "2"), ("west", "1")]), &progress);
        progress.history.good = Some(first.clone());

        assert_ne!(catalog.identify("template", pins(&[("west", "2")]), &progress), first);
        assert_eq!(catalog.identify("template", pins(&[("east", "1"), ("west", "1")]), &progress), first);
    }
}
