//! How much there is to pull for each controller.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use fitout_testkit::{extremes, scratch_dir};

use super::results::{Metric, Unit};
use super::{Bench, Benchmark};
use crate::controllers;
use crate::programs::pins::HELM;

pub const BENCHMARK: Benchmark = Benchmark {
    name: "images",
    title: "the size of each controller's image, as a registry stores it",
    binaries: None,
    programs: &[HELM],
    size: None,
    rounds: 1,
    run: |bench| Box::pin(run(bench)),
};

/// The target is for an image that holds no program but the controller.
const SIZE: Metric = Metric::new("compressed image", Unit::Mebibytes).always_at_most(15.0);

/// The same binaries give the same images, so there is no second round.
async fn run(bench: &Bench<'_>) -> Result<()> {
    let (folder, names) = (scratch_dir(), &bench.args.controllers);
    let mut build = tokio::process::Command::new(std::env::current_exe()?);
    build.args(["images", "--no-build", "--only", &names.join(","), "--output"]).arg(folder.path());
    let output = build.args(bench.args.debug.then_some("--debug")).kill_on_drop(true).output().await?;
    ensure!(output.status.success(), "cannot build the images: {}", String::from_utf8_lossy(&output.stderr));
    for name in names {
        let archive = folder.path().join(format!("{}.tar", controllers::program(name)));
        let size = compressed_mib(&archive).with_context(|| format!("cannot read the image of {name}"))?;
        let is_alone = controllers::programs(name).await?.is_empty();
        bench.record(name, if is_alone { SIZE } else { SIZE.without_target() }, size);
    }
    Ok(())
}

/// An archive holds its layers unpacked. Each is packed alone, with gzip at its default level.
fn compressed_mib(archive: &Path) -> Result<f64> {
    let mut bytes = 0;
    for entry in tar::Archive::new(File::open(archive)?).entries()? {
        let (mut entry, mut content) = (entry?, Vec::new());
        if entry.path()?.starts_with("blobs") && entry.read_to_end(&mut content)? > 0 {
            bytes += extremes::gzip(&content).len();
        }
    }
    ensure!(bytes > 0, "it has no layer");
    Ok(bytes as f64 / f64::from(1 << 20))
}
