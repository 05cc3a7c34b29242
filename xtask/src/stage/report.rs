//! What the user sees: results on standard output, progress and failures on standard error.

use std::fmt::Display;
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use anyhow::{Result, anyhow};
use futures::FutureExt;
use indicatif::{ProgressBar, ProgressFinish};

pub fn heading(title: impl Display) {
    print(format_args!("\n{title}\n"));
}

/// Prints indented lines.
pub fn say(text: impl Display) {
    text.to_string().lines().for_each(|line| print(format_args!("  {line}")));
}

pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    print(format_args!("\n{}", lay_out(header, rows)));
}

fn lay_out<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<[String; N]> = [header.map(str::to_uppercase)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells: Vec<String> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("    {}\n", cells.join("   ").trim_end())
    };
    rows.iter().map(line).collect()
}

/// A reader that has had enough, such as `head`, is no failure.
fn print(line: impl Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

/// Shows what is being waited for: as a spinner on a terminal, else as a line.
pub async fn progress<T>(what: &str, work: impl Future<Output = T>) -> T {
    let spinner = ProgressBar::new_spinner().with_message(what.to_owned()).with_finish(ProgressFinish::AndClear);
    if spinner.is_hidden() {
        eprintln!("  ({what})");
    }
    spinner.enable_steady_tick(Duration::from_millis(100));
    work.await
}

/// Turns a panic into an error, for the testkit fails by panicking with what it waited for and what it saw.
pub async fn guarded<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let outcome = AssertUnwindSafe(work).catch_unwind().await;
    panic::set_hook(hook);
    outcome.unwrap_or_else(|cause| {
        let message = cause.downcast_ref::<String>().map(String::as_str).or(cause.downcast_ref::<&str>().copied());
        Err(anyhow!("{}", message.unwrap_or("it panicked")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_as_wide_as_their_widest_cell() {
        let rows = [["é", "1"], ["longer", ""]].map(|row| row.map(String::from));
        assert_eq!(lay_out(["Name", "N"], rows), "    NAME     N\n    é        1\n    longer\n");
    }

    #[tokio::test]
    async fn a_panic_becomes_an_error_with_its_message() {
        let what = String::from("a pod");
        let outcome: Result<()> = guarded(async { panic!("waited for {what}") }).await;
        assert_eq!(outcome.unwrap_err().to_string(), "waited for a pod");
    }
}
