//! What is being applied, and whether it may replace what was. `apply` and `vault` share this check.

use std::path::PathBuf;

use fitout_region::{RepositoryId, Revision};
use fitout_source::local_git::{self as git, Head};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::diagnostic::{Diagnostic, Result};
use crate::repo::Repository;

/// As `git describe` marks a commit with uncommitted edits.
const DIRTY: &str = "-dirty";
#[rustfmt::skip]
const INPUTS: [&str; 9] = [
    "fitout.yaml", "fitout.yml", "shipcat.conf", "teams.yml", "teams.yaml", "services", "templates", "charts", "vault",
];

/// Where something on the hub came from. A Region has these fields in its spec.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub repository: Option<RepositoryId>,
    pub revision: Option<Revision>,
}

impl Record {
    /// `region` is null if there is none.
    pub fn of_region(region: &Value) -> Result<Self> {
        let record = Option::<Self>::deserialize(&region["spec"]).map_err(|error| {
            Diagnostic::error(format!("cannot read the Region's revision: {error}"), "upgrade this command")
        })?;
        Ok(record.unwrap_or_default())
    }
}

/// The refusals that the user has lifted.
#[derive(Clone, Copy)]
pub struct Overrides {
    pub force: bool,
    pub take_ownership: bool,
    /// What else comes of going back with `--force`.
    pub cost_of_force: &'static str,
}

impl Default for Overrides {
    fn default() -> Self {
        Self { force: false, take_ownership: false, cost_of_force: "deletes what they added" }
    }
}

/// The folder that a command runs in.
pub struct Source {
    root: PathBuf,
    head: Option<Head>,
}

impl Source {
    /// Fails if Git does, or if the checkout is not whole.
    pub fn inspect(repo: &Repository) -> Result<Self> {
        Ok(Self { root: repo.root().to_owned(), head: git::head(repo.root(), &INPUTS)? })
    }

    pub fn revision(&self) -> Option<Revision> {
        let Head { commit, time, is_dirty, .. } = self.head.as_ref()?;
        Some(Revision { commit: format!("{commit}{}", if *is_dirty { DIRTY } else { "" }), time: *time })
    }

    /// Refuses to replace `applied`, the record of `subject`, with anything but a later state of the same repository.
    /// Returns the record that takes its place.
    pub fn check(&self, subject: &str, applied: &Record, overrides: Overrides) -> Result<Record> {
        let mut repository = (self.head.as_ref())
            .map(|head| RepositoryId { root_commit: head.root_commit.clone(), path: head.path.clone() });
        let Some(revision) = &applied.revision else { return Ok(Record { repository, revision: self.revision() }) };
        let theirs = revision.commit.trim_end_matches(DIRTY);
        let their_root = applied.repository.as_ref().and_then(|repository| repository.root_commit.as_ref());
        // Going back is forced only within what is known to be the same repository.
        let may_guess = overrides.take_ownership || (overrides.force && their_root.is_none());
        let Some(head) = &self.head else {
            let message = format!("{subject} is at commit {theirs:.12}, and this folder has no Git commit to compare");
            let help = "run this in a clone of its repository, with `.git`";
            return if may_guess { Ok(Record::default()) } else { Err(Diagnostic::error(message, help)) };
        };

        let is_contained = git::is_ancestor(&self.root, theirs, &head.commit)?;
        let is_unrelated = !is_contained && their_root.zip(head.root_commit.as_ref()).is_some_and(|(a, b)| a != b);
        let owner = applied.repository.as_ref().filter(|owner| is_unrelated || owner.path != head.path);
        if let Some(RepositoryId { root_commit, path }) = owner.filter(|_| !overrides.take_ownership) {
            let root = root_commit.as_ref().map(|root| format!(", first commit {root:.12}")).unwrap_or_default();
            let help = "give this region another name, `hub.namespace` or Vault folder. If the repository has moved, \
                        pass `--take-ownership`, which deletes what this one lacks";
            return Err(Diagnostic::error(
                format!("{subject} belongs to another repository (folder {path}{root})"),
                help,
            ));
        }
        if is_contained {
            repository.iter_mut().for_each(|ours| ours.root_commit = ours.root_commit.take().or(their_root.cloned()));
        } else if head.root_commit.is_none() {
            if !may_guess {
                let message = format!("{subject} is at commit {theirs:.12}, which this shallow clone does not contain");
                let help = "run `git fetch --unshallow`; in GitHub Actions, check out with `fetch-depth: 0`";
                return Err(Diagnostic::error(message, help));
            }
        } else if !is_unrelated && !overrides.force {
            let is_older = git::is_ancestor(&self.root, &head.commit, theirs)?;
            let relation = if is_older { "is older than" } else { "does not contain" };
            let message =
                format!("revision {:.12} {relation} {theirs:.12}, which is applied to {subject}", head.commit);
            let help = format!(
                "apply the newest revision, or merge it; to go back, revert in Git. \
                 `--force` undoes the commits that this one lacks, and {}",
                overrides.cost_of_force
            );
            return Err(Diagnostic::error(message, help));
        }
        Ok(Record { repository, revision: self.revision() })
    }
}

/// The start of a revision's hash, with its mark of uncommitted edits.
pub fn abbreviate(commit: &str) -> String {
    format!("{commit:.12}{}", if commit.ends_with(DIRTY) { DIRTY } else { "" })
}

/// A held deletion, as the reason why `--take-ownership` wrote nothing.
pub fn not_taken(held: Diagnostic) -> Diagnostic {
    Diagnostic { help: format!("nothing was taken over or applied; {}", held.help), ..held }
}
