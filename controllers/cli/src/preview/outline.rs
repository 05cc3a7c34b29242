//! A report as headings, lines and diffs. Its own words and the users' are kept apart, for a format to escape those.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use fitout_sdk::Action;

use super::report::{Change, ClusterReport, ObjectReport, Outcome, Report, WaveReport};
use crate::diagnostic::abridge;
use crate::terminal::count;

const NAMED_CLUSTERS: usize = 20;

pub enum Block {
    Title(Line),
    Subtitle(Line),
    Item(Tone, Line),
    Diff(String),
}

#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Added,
    Changed,
    Danger,
}

#[derive(Default)]
pub struct Line(pub Vec<Piece>);

pub enum Piece {
    Own(String),
    /// From a file or a cluster.
    Quoted(String),
}

impl Line {
    pub fn of(words: impl Into<String>) -> Self {
        Self::default().own(words)
    }

    pub fn own(mut self, words: impl Into<String>) -> Self {
        self.0.push(Piece::Own(words.into()));
        self
    }

    pub fn quoted(mut self, text: impl ToString) -> Self {
        self.0.push(Piece::Quoted(text.to_string()));
        self
    }

    fn on(self, clusters: &[&str]) -> Self {
        match clusters.len() {
            0 => self.own(" on the hub"),
            1..=NAMED_CLUSTERS => self.own(" on ").quoted(clusters.join(", ")),
            all => self.own(format!(" on {all} clusters: ")).quoted(abridge(clusters, NAMED_CLUSTERS)),
        }
    }
}

/// What must not be missed comes first: deletions, and the clusters of which nothing is known.
pub fn blocks(report: &Report) -> Vec<Block> {
    let mut blocks = deletions(report);
    if !report.unreachable.is_empty() {
        blocks.push(Block::Title(Line::of("Not reached, and so not previewed")));
        let line = |(name, cause)| Block::Item(Tone::Danger, Line::default().quoted(name).own(": ").quoted(cause));
        blocks.extend(report.unreachable.iter().map(line));
    }
    for object in &report.objects {
        let has_faults = object.waves.iter().flat_map(|wave| &wave.clusters).any(|cluster| cluster.error.is_some());
        let has_news = object.hub.is_some() || object.error.is_some() || object.stopped.is_some();
        if has_news || has_faults || object.changes().next().is_some() {
            blocks.extend(of_object(object));
        }
    }
    blocks
}

fn deletions(report: &Report) -> Vec<Block> {
    let mut blocks = Vec::new();
    for object in &report.objects {
        let mut groups = BTreeMap::<_, (&Change, Vec<&str>)>::new();
        for change in object.changes().filter(|change| change.is_deletion()) {
            let (_, clusters) =
                groups.entry((change.action.name(), &change.id, &change.reason)).or_insert((change, Vec::new()));
            clusters.extend(change.clusters.iter().map(String::as_str));
        }
        let line =
            |(change, clusters): (&Change, Vec<&str>)| headline(change, &clusters).own(", by ").quoted(&object.id);
        blocks.extend(groups.into_values().map(|group| Block::Item(Tone::Danger, line(group))));
    }
    if !blocks.is_empty() {
        blocks.insert(0, Block::Title(Line::of("Deletions and held prunes")));
    }
    blocks
}

fn of_object(object: &ObjectReport) -> Vec<Block> {
    let mut title = Line::default().quoted(&object.id);
    if !object.uses.is_empty() {
        title = title.own(", which uses ").quoted(object.uses.join(", "));
    }
    let mut blocks = vec![Block::Title(title)];
    blocks.extend(object.notes.iter().map(|note| Block::Item(Tone::Plain, Line::of("note: ").quoted(note))));
    blocks.extend(object.stopped.iter().map(|why| Block::Item(Tone::Danger, Line::of("stopped: ").quoted(why))));
    blocks.extend(object.error.iter().map(|error| Block::Item(Tone::Danger, Line::of("error: ").quoted(error))));
    // Where clusters change, the object's own diff would say the same again.
    if let Some(change) = object.hub.as_ref().filter(|_| object.changes().next().is_none()) {
        blocks.extend([Block::Item(tone(change.action), headline(change, &[])), Block::Diff(change.diff.clone())]);
    }
    let mut shown = HashMap::new();
    for wave in &object.waves {
        blocks.extend(subtitle(wave).map(Block::Subtitle));
        for change in &wave.changes {
            let line = headline(change, &Vec::from_iter(change.clusters.iter().map(String::as_str)));
            match shown.get(&change.essence()) {
                Some(&Some(first)) => {
                    blocks.push(Block::Item(tone(change.action), line.own(", as in wave ").quoted(first)))
                }
                _ => {
                    blocks.extend([Block::Item(tone(change.action), line), Block::Diff(change.diff.clone())]);
                    shown.insert(change.essence(), wave.name.as_deref());
                }
            }
        }
        blocks.extend(remarks(&wave.clusters));
    }
    blocks.retain(|block| !matches!(block, Block::Diff(diff) if diff.is_empty()));
    blocks
}

fn subtitle(wave: &WaveReport) -> Option<Line> {
    if wave.leaving {
        return Some(Line::of("Clusters that leave the roll-out"));
    }
    let mut line =
        Line::of("Wave ").quoted(wave.name.as_ref()?).own(format!(": {}", count(wave.clusters.len(), "cluster")));
    if wave.approval {
        line = line.own(", after approval");
    }
    Some(wave.soak.iter().fold(line, |line, soak| line.own(format!(", then a soak of {soak}"))))
}

/// What there is to say of a wave's clusters, other than their changes.
fn remarks(clusters: &[ClusterReport]) -> Vec<Block> {
    let mut groups = BTreeMap::<_, Vec<&str>>::new();
    for cluster in clusters {
        let remark = match (cluster.result, &cluster.waits) {
            (Outcome::Failed, _) => ("fails", cluster.error.as_ref()),
            (Outcome::Unreachable, _) => ("not previewed", None),
            (Outcome::Unchanged, _) => ("no change", None),
            (Outcome::Changed, Some(because)) => ("waits", Some(because)),
            (Outcome::Changed, None) => continue,
        };
        groups.entry(remark).or_default().extend(cluster.name.as_deref());
    }
    let block = |((words, detail), clusters): ((&str, Option<&String>), Vec<&str>)| {
        let tone = if matches!(words, "fails" | "not previewed") { Tone::Danger } else { Tone::Plain };
        Block::Item(tone, detail.into_iter().fold(Line::of(words).on(&clusters), |line, it| line.own(": ").quoted(it)))
    };
    groups.into_iter().map(block).collect()
}

fn headline(change: &Change, clusters: &[&str]) -> Line {
    let line = Line::of(change.action.verb()).own(" ").quoted(&change.id).on(clusters);
    change.reason.iter().fold(line, |line, reason| line.own(" (").quoted(reason).own(")"))
}

fn tone(action: Action) -> Tone {
    match action {
        Action::Create => Tone::Added,
        Action::Delete | Action::Hold | Action::Recreate => Tone::Danger,
        _ => Tone::Changed,
    }
}

/// The result in one line.
pub fn conclusion(report: &Report) -> Line {
    let changes = || report.objects.iter().flat_map(ObjectReport::changes);
    let mut counts = BTreeMap::<_, usize>::new();
    for change in changes() {
        *counts.entry(change.action.verb()).or_default() += change.clusters.len().max(1);
    }
    let counts = Vec::from_iter(counts.iter().map(|(verb, number)| format!("{number} to {verb}"))).join(", ");
    let clusters: BTreeSet<_> = changes().flat_map(|change| &change.clusters).collect();
    let found = match (counts.is_empty(), clusters.len()) {
        (false, 0) => format!("{counts}, on the hub"),
        (false, clusters) => format!("{counts}, on {}", count(clusters, "cluster")),
        (true, _) if !report.complete => return incomplete(report),
        (true, _) if report.differs => "Only objects on the hub change".into(),
        (true, _) => "No differences".into(),
    };
    if report.complete { Line::of(found) } else { incomplete(report).own(format!(". Otherwise {found}")) }
}

fn incomplete(report: &Report) -> Line {
    let names = Vec::from_iter(report.unreachable.keys().map(String::as_str));
    if names.is_empty() {
        return Line::of("The preview is incomplete, because of errors");
    }
    Line::of("The preview is incomplete: it did not reach ").quoted(abridge(&names, NAMED_CLUSTERS))
}
