//! Compressing with the gzip program. xtask is built unoptimised, so a Rust library would take many times as long.

use std::io::Write;
use std::process::{Command, Stdio};
use std::thread;

use anyhow::{Context, Result, ensure};

use crate::cargo::Profile;

/// The same contents always give the same bytes. For a debug build, speed counts for more than size.
pub fn gzip(contents: &[u8], profile: Profile) -> Result<Vec<u8>> {
    let level = match profile {
        Profile::Debug => "-1",
        Profile::Release => "-6",
    };
    let mut gzip = Command::new("gzip");
    gzip.args(["--no-name", level]).env_remove("GZIP").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut gzip = gzip.spawn().context("cannot run gzip. Install it")?;
    let mut input = gzip.stdin.take().expect("it is piped");
    let (written, output) = thread::scope(|scope| {
        let writer = scope.spawn(move || input.write_all(contents));
        let output = gzip.wait_with_output();
        (writer.join().expect("a write does not panic"), output)
    });
    let output = output?;
    ensure!(output.status.success(), "gzip failed ({})", output.status);
    written?;
    Ok(output.stdout)
}
