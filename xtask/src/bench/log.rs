//! Following a program's log: the one way to see its progress that costs neither it nor a server anything.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use fitout_testkit::{Process, TIMEOUT};

pub struct Log<'a> {
    process: &'a Process,
    file: BufReader<File>,
    unfinished: String,
}

impl<'a> Log<'a> {
    /// Begins at the first line, and reads each line once.
    pub fn of(process: &'a Process) -> Result<Self> {
        let file = File::open(format!("/proc/{}/fd/1", process.pid()));
        let file = file.with_context(|| format!("the controller ended at once:\n{}", process.logs()))?;
        Ok(Self { process, file: BufReader::new(file), unfinished: String::new() })
    }

    /// Waits for a line with `text`.
    pub async fn until(&mut self, text: &str) -> Result<()> {
        self.collect(1, |line| line.contains(text).then_some(0)).await.map(drop)
    }

    /// Waits until lines with `text` have named `count` apps, and returns their numbers in that order.
    pub async fn until_apps(&mut self, count: usize, text: &str) -> Result<Vec<usize>> {
        self.collect(count, |line| line.contains(text).then(|| app_in(line))?).await
    }

    async fn collect(&mut self, goal: usize, pick: impl Fn(&str) -> Option<usize>) -> Result<Vec<usize>> {
        let (mut found, mut seen, mut progressed) = (Vec::new(), HashSet::new(), Instant::now());
        while found.len() < goal {
            self.file.read_line(&mut self.unfinished)?;
            if self.unfinished.ends_with('\n') {
                if let Some(number) = pick(&std::mem::take(&mut self.unfinished)).filter(|it| seen.insert(*it)) {
                    found.push(number);
                    progressed = Instant::now();
                }
            } else if self.process.exit_status().is_some() || progressed.elapsed() > TIMEOUT {
                let logs = self.process.logs();
                let lines = Vec::from_iter(logs.lines());
                let tail = lines[lines.len().saturating_sub(10)..].join("\n");
                bail!("the controller ended or is stuck, at {} of {goal}. Its log ends:\n{tail}", found.len());
            } else {
                // No controller finishes an app in less, so the looks are rare until the end and none is late.
                tokio::time::sleep(Duration::from_micros(250) * u32::try_from((goal - found.len()).min(400))?).await;
            }
        }
        Ok(found)
    }
}

fn app_in(line: &str) -> Option<usize> {
    line.split("app-").skip(1).find_map(|rest| rest.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::process::Command;

    use super::*;

    #[tokio::test]
    async fn an_app_counts_once_and_only_in_a_line_that_matches() {
        let script = "printf 'done app-7\\nbegun app-1\\ndone app-7\\ndone apps/app-12: x\\n'; exec sleep 600";
        let process = Process::spawn(Command::new("/bin/sh").args(["-c", script]));
        let mut log = Log::of(&process).unwrap();
        assert_eq!(log.until_apps(2, "done").await.unwrap(), [7, 12]);
        process.kill();
        let error = log.until("more").await.unwrap_err().to_string();
        assert!(error.contains("at 0 of 1") && error.contains("begun app-1"), "{error}");
    }
}
