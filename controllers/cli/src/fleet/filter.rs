//! Which objects a question is about.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use kube::api::ApiResource;
use kube::core::{Expression, Selector, SelectorExt};
use regex::Regex;

use super::{Entry, HUB};

/// The default admits all.
#[derive(Default)]
pub struct Filter {
    pub kind: Option<ApiResource>,
    pub clusters: Vec<String>,
    /// An object has its own labels, and those of its cluster.
    pub selector: Option<Selector>,
}

impl Filter {
    /// `cluster` is the one that the object is on.
    pub fn admits(&self, entry: &Entry, cluster: Option<&Entry>) -> bool {
        let is_of = |kind: &ApiResource| kind.kind == entry.id.kind() && kind.group == entry.id.group();
        self.kind.as_ref().is_none_or(is_of) && self.admits_any_kind(entry, cluster)
    }

    pub fn admits_cluster(&self, cluster: &Entry) -> bool {
        self.admits_any_kind(cluster, None)
    }

    fn admits_any_kind(&self, entry: &Entry, cluster: Option<&Entry>) -> bool {
        let place = entry.cluster.as_deref().or(entry.component.as_ref().map(|_| HUB));
        let selects = |selector: &Selector| {
            let mut labels = cluster.map(|cluster| cluster.labels.clone()).unwrap_or_default();
            labels.extend(entry.labels.clone());
            selector.matches(&labels)
        };
        (self.clusters.is_empty() || self.clusters.iter().any(|name| Some(name.as_str()) == place))
            && self.selector.as_ref().is_none_or(selects)
    }
}

/// A label selector as kubectl takes it. The API server cannot evaluate it, because it spans two objects.
pub fn parse_selector(text: &str) -> Result<Selector, String> {
    static TERM: LazyLock<Regex> = LazyLock::new(|| {
        let term = r"(?x-u) ^ \s* (?: ! \s* (?<absent> [\w./-]+) | (?<key> [\w./-]+)
            (?: \s* (?<sign> ==?|!=) \s* (?<value> [\w.-]*) | \s+ (?<set> in|notin) \s* \( (?<values> [\w.,\s-]*) \) )? )
            \s* (?: , | $ )";
        Regex::new(term).expect("a valid pattern")
    });
    let (mut rest, mut terms) = (text.trim(), Vec::new());
    while !rest.is_empty() {
        let unreadable = || format!("cannot read `{rest}`: write KEY=VALUE, KEY!=VALUE, KEY, !KEY or KEY in (A,B)");
        let term = TERM.captures(rest).ok_or_else(unreadable)?;
        let part = |name| term.name(name).map_or("", |part| part.as_str());
        let (key, value) = (part("key").to_owned(), part("value").to_owned());
        let values = BTreeSet::from_iter(part("values").split(',').map(|value| value.trim().to_owned()));
        terms.push(match (part("sign"), part("set")) {
            ("!=", _) => Expression::NotEqual(key, value),
            ("=" | "==", _) => Expression::Equal(key, value),
            (_, "in") => Expression::In(key, values),
            (_, "notin") => Expression::NotIn(key, values),
            _ if key.is_empty() => Expression::DoesNotExist(part("absent").into()),
            _ => Expression::Exists(key),
        });
        rest = &rest[term[0].len()..];
    }
    Ok(terms.into_iter().collect())
}
