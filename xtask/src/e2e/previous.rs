//! The previous release, built from the repository's history for the test that upgrades it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tokio::process::Command;

use super::product::{self, Archive};
use super::{child, step};
use crate::cargo;
use crate::controllers::{self, Built, program};
use crate::images::{self, LOCAL_REGISTRY};

/// Release 0.1.0.
const COMMIT: &str = "8fecc0e73ffc1d22f6771e68767ff64802c61655";
/// Part of the names of the tests that need it.
pub const TESTS: &str = "previous_release::";

pub struct Previous {
    pub controllers: Vec<Archive>,
    folder: PathBuf,
}

impl Previous {
    /// Always unoptimised, so that it shares its compiled dependencies with the tests.
    pub async fn build() -> Result<Self> {
        step("Building the previous release");
        let folder = cargo::target_folder()?.join("e2e-previous");
        let source = folder.join("source");
        export(&source).await?;

        let mut names = controllers::all()?;
        names.retain(|name| source.join("controllers").join(name).is_dir());
        let programs = names.iter().map(|name| program(name)).chain([product::COMMAND.into()]);
        let mut build = Command::from(cargo::command("build"));
        build.current_dir(&source).arg("--locked").args(programs.map(|name| format!("--bin={name}")));
        // Only the finished binaries go to the target folder. Theirs have the same names as today's.
        build.env("CARGO_TARGET_DIR", &folder).env("CARGO_BUILD_BUILD_DIR", cargo::target_folder()?);
        child::output_aloud(build.env("CARGO_INCREMENTAL", "0")).await.context("cannot build the previous release")?;

        let (stripped, mut controllers) = (tempfile::tempdir()?, Vec::new());
        for name in names {
            let program = program(&name);
            let binary = product::strip(&folder.join("debug").join(&program), stripped.path()).await?;
            let mut image = images::of_controller(&Built { name, binary }, &tag()).await?;
            image.repository = format!("{}/{program}", registry());
            controllers.push(product::save(&image, &folder)?);
        }
        Ok(Self { controllers, folder })
    }

    /// What the tests are told of it.
    pub fn variables(&self) -> [(&'static str, String); 4] {
        [
            ("PREVIOUS_CHART", self.folder.join("source/charts/fitout").display().to_string()),
            ("PREVIOUS_COMMAND", self.folder.join("debug").join(product::COMMAND).display().to_string()),
            ("PREVIOUS_IMAGE_REGISTRY", registry()),
            ("PREVIOUS_IMAGE_TAG", tag()),
        ]
    }
}

/// Neither this nor the tag is a chart's default, so an upgrade that keeps these values finds no new image.
fn registry() -> String {
    format!("{LOCAL_REGISTRY}/previous")
}

fn tag() -> String {
    format!("{COMMIT:.12}")
}

/// The files get the commit's time, so cargo finds a build that it has made before up to date.
async fn export(folder: &Path) -> Result<()> {
    let mut git = Command::new("git");
    let archive = child::bytes(git.current_dir(cargo::root()).args(["archive", "--format=tar", COMMIT])).await;
    let archive = archive.with_context(|| {
        format!(
            "cannot read the previous release, commit {COMMIT:.7}, from the history of {}. The upgrade test needs a \
             full clone: run `git fetch --unshallow`, or give a filter that leaves out `{TESTS}`",
            cargo::root().display()
        )
    })?;
    if folder.exists() {
        fs::remove_dir_all(folder).with_context(|| format!("cannot remove {}", folder.display()))?;
    }
    let unpacked = tar::Archive::new(archive.as_slice()).unpack(folder);
    unpacked.with_context(|| format!("cannot write the previous release to {}", folder.display()))
}
