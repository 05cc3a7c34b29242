//! The reference of the `fitout` command, and that of the controllers' flags.

use std::path::Path;

use anyhow::Result;

use super::fields::prose;
use super::help::{self, Entry, Help};
use super::{Files, NOTICE};
use crate::controllers::{Built, program};

const COMMAND: &str = "# The `fitout` command

`fitout COMMAND --help` prints the same text, with examples. [Output and environment](command-output.md) has the exit
codes, JSON formats and variables.
";

const CONTROLLERS: &str = "# Controller flags

Each controller is a binary, `fitout-NAME`, which finds the hub as kubectl does, or from within its pod. Its chart sets
the usual flags from [values](values.md). Pass any other in `extraArgs`, or as a variable in `extraEnv`. The chart's
probes expect port 8080, so leave `--listen` as it is there.
";

pub async fn write_command(binary: &Path, files: &mut Files) -> Result<()> {
    let commands = help::commands(binary).await?;
    let all = Vec::from_iter(commands.iter().flat_map(|command| &command.flags));
    let count = |flag: &Entry| all.iter().filter(|other| **other == flag).count();
    // Where commands give one name different meanings, only the most common meaning is shared.
    let mut shared = Vec::from_iter(all.iter().copied().filter(|it| it.form.starts_with('-') && count(it) > 2));
    shared.sort_by_key(|&flag| (flag.name(), std::cmp::Reverse(count(flag))));
    shared.dedup_by(|a, b| a.name() == b.name());
    let is_global = |flag: &Entry| count(flag) == commands.len();

    let global = table(shared.iter().copied().filter(|flag| is_global(flag)));
    let rest = table(shared.iter().copied().filter(|flag| !is_global(flag)));
    let mut page = format!("<!-- {NOTICE} -->\n{COMMAND}\n## Global flags\n{global}\n## Shared flags\n{rest}");
    for command in &commands {
        let flags = Vec::from_iter(command.flags.iter().filter(|flag| !is_global(flag)));
        page += &format!("\n## {}\n\n`{}`\n\n{}.\n", command.name, command.usage, prose(&command.about));
        page += &own_and_shared(&flags, &shared);
    }
    files.text("docs/reference/command.md", page);
    Ok(())
}

pub async fn write_controllers(built: &[Built], files: &mut Files) -> Result<()> {
    let mut controllers = Vec::new();
    for Built { name, binary } in built {
        controllers.push((program(name), help::commands(binary).await?));
    }
    let named = |name: &str| Vec::from_iter(controllers.iter().flat_map(|(_, all)| all).filter(|it| it.name == name));

    let mut page = format!("<!-- {NOTICE} -->\n{CONTROLLERS}");
    let (mut seen, mut shared) = (Vec::new(), Vec::new());
    for command in controllers.iter().flat_map(|(_, commands)| commands) {
        let namesakes = named(&command.name);
        if namesakes.len() > 1 && !seen.contains(&&command.name) {
            let is_common = |flag: &&Entry| namesakes.iter().all(|other| other.flags.contains(flag));
            let common = Vec::from_iter(command.flags.iter().filter(is_common));
            page += &format!("\n## {}\n\n{}.\n", command.name, prose(&command.about));
            if namesakes.len() < controllers.len() {
                let have = controllers.iter().filter(|(_, all)| all.iter().any(|it| it.name == command.name));
                page += &format!("\nIn `{}`.\n", Vec::from_iter(have.map(|(name, _)| &**name)).join("`, `"));
            }
            page += &own_and_shared(&common, &shared);
            seen.push(&command.name);
            shared.extend(common);
        }
    }
    for (program, commands) in &controllers {
        let (common, own): (Vec<&Help>, Vec<&Help>) = commands.iter().partition(|it| seen.contains(&&it.name));
        let mut further = Vec::new();
        for flag in common.iter().flat_map(|command| &command.flags) {
            if !shared.contains(&flag) && !further.contains(&flag) {
                further.push(flag);
            }
        }
        if !further.is_empty() {
            page += &format!("\n## {program}\n{}", table(further));
        }
        for command in own {
            page += &format!("\n## {program} {}\n\n{}.\n", command.name, prose(&command.about));
            page += &own_and_shared(&Vec::from_iter(&command.flags), &shared);
        }
    }
    files.text("docs/reference/flags.md", page);
    Ok(())
}

/// A table of the flags that are a command's own, and the names of the others.
fn own_and_shared(flags: &[&Entry], shared: &[&Entry]) -> String {
    let (named, own): (Vec<&Entry>, Vec<&Entry>) = flags.iter().copied().partition(|flag| shared.contains(flag));
    let names = Vec::from_iter(named.into_iter().map(Entry::name)).join("`, `");
    if names.is_empty() { table(own) } else { format!("{}\nShared flags: `{names}`.\n", table(own)) }
}

fn table<'a>(flags: impl IntoIterator<Item = &'a Entry>) -> String {
    let row = |flag: &Entry| format!("| {} | {} |\n", prose(&format!("`{}`", flag.form)), prose(&flag.text));
    let rows: String = flags.into_iter().map(row).collect();
    if rows.is_empty() { rows } else { format!("\n| Flag | Meaning |\n|---|---|\n{rows}") }
}
