//! What the user sees. Results go to standard output, and everything about them to standard error.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::diagnostic::{Diagnostic, Location, Result, abridge};

pub const BOLD: Style = Style::new().bold();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();
const BLUE: Style = AnsiColor::Blue.on_default().bold();
/// How much of a long line is shown on each side of the fault.
const CONTEXT: usize = 80;

pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}

/// Colours the lines of a unified diff.
pub fn paint_diff(diff: &str) -> String {
    let lines = diff.lines().map(|line| match line.chars().next() {
        Some('+') => paint(GREEN, line) + "\n",
        Some('-') => paint(RED, line) + "\n",
        Some('@') => paint(CYAN, line) + "\n",
        _ => format!("{line}\n"),
    });
    lines.collect()
}

/// Prints a result exactly as it is.
pub fn print(text: &str) -> Result<()> {
    write_result(io::stdout().lock(), text)
}

/// Prints a result whose colours are dropped where they are not wanted.
pub fn print_painted(text: &str) -> Result<()> {
    write_result(anstream::stdout().lock(), text)
}

pub fn print_json(value: &serde_json::Value) -> Result<()> {
    print(&format!("{value:#}\n"))
}

fn write_result(mut out: impl Write, text: &str) -> Result<()> {
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        // A reader such as `head` has seen all that it wants.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::error(format!("cannot write the output: {error}"), "send it somewhere else"))
        }
        _ => Ok(()),
    }
}

/// Prints a line to standard error.
pub fn note(text: &str) {
    // There is nowhere left to report a failure.
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// Prints the one line of a command that succeeded.
pub fn done(verb: &str, what: &str) -> Result<ExitCode> {
    print_painted(&format!("{} {what}\n", paint(GREEN.bold(), verb))).map(|()| ExitCode::SUCCESS)
}

/// A bar that shows only on a terminal, and goes when it is dropped.
pub fn progress(verb: &str, total: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix:.cyan.bold} [{bar:30}] {pos}/{len} {elapsed} {wide_msg}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
    let bar = ProgressBar::new(total as u64).with_style(style).with_prefix(verb.to_owned());
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(500));
    }
    bar.with_finish(ProgressFinish::AndClear)
}

/// Text from a cluster, fit for one line of a terminal.
pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', " ")
}

/// Lines of cells under their headings, in columns.
pub fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let lines = Vec::from_iter([headings.map(String::from)].into_iter().chain(rows));
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    let padded = |line: &[String; N]| {
        let cells: String = line.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}   ")).collect();
        format!("{}\n", cells.trim_end())
    };
    lines.iter().map(padded).collect()
}

/// `1 service`, `2 services`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Prints diagnostics. A fault that many services share, in a chart or in the defaults, is shown once.
pub fn report(diagnostics: &[Diagnostic]) {
    let mut groups: Vec<(&Diagnostic, Vec<&str>)> = Vec::new();
    for diagnostic in diagnostics {
        let same = |other: &Diagnostic| other.message == diagnostic.message && other.location == diagnostic.location;
        match groups.iter_mut().find(|(other, _)| same(other)) {
            Some((_, services)) => services.extend(diagnostic.service.as_deref()),
            None => groups.push((diagnostic, diagnostic.service.as_deref().into_iter().collect())),
        }
    }
    for (diagnostic, mut services) in groups {
        services.dedup();
        note(&describe(diagnostic, &services));
    }
}

fn describe(diagnostic: &Diagnostic, services: &[&str]) -> String {
    let (label, colour) = if diagnostic.is_error() { ("error", RED.bold()) } else { ("warning", YELLOW.bold()) };
    let subject = if services.is_empty() { String::new() } else { format!("{}: ", abridge(services, 5)) };
    let headline = printable(&format!("{subject}{}", diagnostic.message)).replace('\n', "\n    ");
    let mut text = format!("{}: {}\n", paint(colour, label), paint(BOLD, &headline));
    let margin = " ".repeat(diagnostic.location.as_ref().map_or(1, |location| location.line.to_string().len()));
    if let Some(location) = &diagnostic.location {
        text += &excerpt(location, &margin, colour);
    }
    text + &format!("{margin} {} {}: {}\n", paint(BLUE, "="), paint(BOLD, "help"), printable(&diagnostic.help))
}

fn excerpt(location: &Location, margin: &str, colour: Style) -> String {
    let Location { file, line, column, width, text } = location;
    let skipped = column.saturating_sub(CONTEXT);
    let shown: String = printable(text).chars().skip(skipped).take(2 * CONTEXT).collect();
    let indent = (column - skipped).saturating_sub(1);
    let carets = "^".repeat((*width).min(shown.chars().count().saturating_sub(indent)).max(1));
    let (arrow, bar, number) = (paint(BLUE, "-->"), paint(BLUE, "|"), paint(BLUE, &line.to_string()));
    let (file, carets) = (printable(file), paint(colour, &carets));
    format!(
        "{margin}{arrow} {file}:{line}:{column}\n{margin} {bar}\n{number} {bar} {shown}\n{margin} {bar} {:indent$}{carets}\n",
        ""
    )
}

/// Makes tabs visible, and keeps a file's control characters from steering the terminal.
fn printable(text: &str) -> String {
    let shown = |character: char| match character {
        '\t' => '→',
        _ if character.is_control() && character != '\n' => '\u{fffd}',
        _ => character,
    };
    text.chars().map(shown).collect()
}
