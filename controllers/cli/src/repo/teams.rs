//! `teams.yml`.

use std::collections::BTreeMap;

use super::{names, node::Node};
use crate::diagnostic::Result;

#[derive(Clone, Debug, Default)]
pub struct Squad {
    pub github_team: Option<String>,
    /// The GitHub team that manages the squad's secrets.
    pub github_admins: Option<String>,
    /// Channels by purpose, such as `support` and `notifications`.
    pub slack: BTreeMap<String, String>,
}

pub(super) fn read(document: &Node) -> Result<BTreeMap<String, Squad>> {
    let squads = document.require("squads", "the file")?.entries("`squads`")?;
    squads.iter().map(|entry| Ok((entry.key.clone(), squad(&entry.value)?))).collect()
}

fn squad(node: &Node) -> Result<Squad> {
    node.entries("a squad")?;
    let mut squad = Squad::default();
    if let Some(github) = node.get("github") {
        github.entries("`github`")?;
        squad.github_team = github.text_of("team")?;
        squad.github_admins = names::WORD.optional(github, "admins")?;
    }
    if let Some(slack) = node.get("slack") {
        for entry in slack.entries("`slack`")? {
            squad.slack.extend(slack.text_of(&entry.key)?.map(|channel| (entry.key.clone(), channel)));
        }
    }
    Ok(squad)
}
