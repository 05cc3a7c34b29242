//! A binary's commands and flags, as its own help gives them.

use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

/// A command that has no subcommands.
#[derive(Default)]
pub struct Help {
    /// Such as `cluster add`.
    pub name: String,
    pub about: String,
    pub usage: String,
    /// Its arguments and flags.
    pub flags: Vec<Entry>,
    subcommands: Vec<Entry>,
}

/// One line of a list in the help.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// Such as `-r, --region <REGION>`.
    pub form: String,
    pub text: String,
}

impl Entry {
    /// Such as `--region`.
    pub fn name(&self) -> &str {
        self.form.split(' ').find(|word| word.starts_with("--")).unwrap_or(&self.form)
    }
}

/// Every command of the binary, in the order of its help.
pub async fn commands(binary: &Path) -> Result<Vec<Help>> {
    let (mut found, mut unread) = (Vec::new(), vec![String::new()]);
    while let Some(name) = unread.pop() {
        let call = format!("`{} {name} -h`", binary.display());
        let mut command = Command::new(binary);
        // The help would quote this shell's variables, and wrap at its terminal's width.
        command.args(name.split_whitespace()).arg("-h").env_clear().env("COLUMNS", "10000").stdin(Stdio::null());
        let output = command.output().await.with_context(|| format!("cannot run {call}"))?;
        ensure!(output.status.success(), "{call} failed: {}", String::from_utf8_lossy(&output.stderr));

        let help = parse(&String::from_utf8_lossy(&output.stdout));
        ensure!(!help.usage.is_empty(), "{call} printed no usage");
        unread.extend(help.subcommands.iter().rev().map(|it| format!("{name} {}", it.form).trim().to_owned()));
        if help.subcommands.is_empty() {
            found.push(Help { name, ..help });
        }
    }
    Ok(found)
}

fn parse(text: &str) -> Help {
    let mut help = Help { about: text.lines().next().unwrap_or_default().into(), ..Help::default() };
    for section in text.split("\n\n") {
        let Some((title, body)) = section.split_once(':') else { continue };
        let entries = body.lines().skip(1).map(entry).filter(|it| !["help", "--help"].contains(&it.name()));
        match title {
            "Usage" => help.usage = body.trim().into(),
            "Commands" => help.subcommands.extend(entries),
            "Arguments" | "Options" => help.flags.extend(entries),
            _ => {}
        }
    }
    help
}

fn entry(line: &str) -> Entry {
    let (form, text) = line.trim().split_once("  ").unwrap_or((line.trim(), ""));
    Entry { form: form.into(), text: text.trim().replace("=]", "]") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_and_flags_are_read_and_examples_are_not() {
        let help = parse(
            "Show it: all\n\nUsage: fitout diff [OPTIONS] <NAME>\n\nArguments:\n  <NAME>\n\n\
             Options:\n  -r, --region <REGION>  The region [env: FITOUT_REGION=]\n  -h, --help  Print help\n\n\
             Examples:\n  fitout diff web   One service\n",
        );

        assert_eq!((&*help.about, &*help.usage), ("Show it: all", "fitout diff [OPTIONS] <NAME>"));
        let flags = Vec::from_iter(help.flags.iter().map(|flag| (flag.name(), &*flag.text)));
        assert_eq!(flags, [("<NAME>", ""), ("--region", "The region [env: FITOUT_REGION]")]);
    }
}
