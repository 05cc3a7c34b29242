//! An outline as text for a terminal, or as Markdown for a pull request.

use anstyle::Style;

use super::outline::{self, Block, Line, Piece, Tone};
use super::report::Report;
use crate::terminal::{BOLD, CYAN, GREEN, RED, YELLOW, one_line, paint, paint_diff};

/// GitHub takes comments of up to 65,536 characters.
const MOST_BYTES: usize = 64_000;

pub fn text(report: &Report) -> String {
    let block = |(at, block): (usize, &Block)| match block {
        Block::Title(line) => format!("{}{}\n", if at == 0 { "" } else { "\n" }, paint(BOLD, &plain(line))),
        Block::Subtitle(line) => paint(CYAN.bold(), &plain(line)) + "\n",
        Block::Item(tone, line) => format!("  {}\n", paint(style(*tone), &plain(line))),
        Block::Diff(diff) => paint_diff(&printable(diff)).lines().map(|line| format!("    {line}\n")).collect(),
    };
    outline::blocks(report).iter().enumerate().map(block).collect()
}

pub fn summary(report: &Report) -> String {
    plain(&outline::conclusion(report))
}

/// Whatever is not our own word is in a code span or a code block, where no markup, link or mention takes effect.
pub fn markdown(report: &Report) -> String {
    let mut blocks = Vec::new();
    for diagnostic in &report.diagnostics {
        let label = if diagnostic.is_error() { "error: " } else { "warning: " };
        blocks.push(Block::Item(Tone::Danger, Line::of(label).quoted(diagnostic)));
    }
    blocks.extend(outline::blocks(report));
    fit(format!("**{}**\n", marked_up(&outline::conclusion(report))), &blocks)
}

/// Leaves out diffs that do not fit, and only then lines, from the end.
fn fit(mut page: String, blocks: &[Block]) -> String {
    let texts = Vec::from_iter(blocks.iter().map(|block| (matches!(block, Block::Diff(_)), markdown_block(block))));
    let needed: usize = texts.iter().filter(|(is_diff, _)| !is_diff).map(|(_, text)| text.len()).sum();
    let (mut spare, mut is_cut) = (MOST_BYTES.saturating_sub(page.len() + needed), false);
    for (is_diff, text) in texts {
        let fits = if is_diff { text.len() <= spare } else { page.len() + text.len() <= MOST_BYTES };
        is_cut |= !fits;
        match (fits, is_diff) {
            (false, false) => break,
            (false, true) => continue,
            (true, true) => spare -= text.len(),
            (true, false) => {}
        }
        page += &text;
    }
    if is_cut {
        page += "\n**Parts are left out to fit a comment. `-o text` and `-o json` have all.**\n";
    }
    page
}

fn markdown_block(block: &Block) -> String {
    match block {
        Block::Title(line) => format!("\n### {}\n\n", marked_up(line)),
        Block::Subtitle(line) => format!("\n#### {}\n\n", marked_up(line)),
        Block::Item(_, line) => format!("- {}\n", marked_up(line)),
        Block::Diff(diff) => {
            let fence = backticks_beyond(diff, 3);
            format!("\n{fence}diff\n{}{fence}\n\n", printable(diff))
        }
    }
}

fn marked_up(line: &Line) -> String {
    let piece = |piece: &Piece| match piece {
        Piece::Own(words) => words.clone(),
        Piece::Quoted(text) => {
            let (fence, text) = (backticks_beyond(text, 1), one_line(text));
            let padding = if text.is_empty() || text.contains('`') { " " } else { "" };
            format!("{fence}{padding}{text}{padding}{fence}")
        }
    };
    line.0.iter().map(piece).collect()
}

/// More backticks than `text` has in a row, so that it cannot end its own code span.
fn backticks_beyond(text: &str, at_least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(at_least.max(longest + 1))
}

fn plain(line: &Line) -> String {
    line.0.iter().map(|(Piece::Own(text) | Piece::Quoted(text))| one_line(text)).collect()
}

fn printable(diff: &str) -> String {
    diff.lines().map(|line| one_line(line) + "\n").collect()
}

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Plain => Style::new(),
        Tone::Added => GREEN.bold(),
        Tone::Changed => YELLOW.bold(),
        Tone::Danger => RED.bold(),
    }
}
