//! The files of a release for this machine's architecture.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

use super::folder::Staging;
use super::names::{Name, Part};
use super::sbom::Sbom;
use super::{FILE_TIME, VERSION};
use crate::cargo::{self, Profile};
use crate::controllers::{Selection, program};
use crate::images::{self, Layer, elf, gzip};

const COMMAND: &str = "fitout";
const COMMAND_PACKAGE: &str = "fitout-cli";
/// Each shell, and the name under which it looks for completions.
const COMPLETIONS: [(&str, &str); 3] = [("bash", "fitout.bash"), ("fish", "fitout.fish"), ("zsh", "_fitout")];

pub async fn run(controllers: &Selection, profile: Profile, staging: &mut Staging) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "a release holds this machine's binaries, so build it on Linux");
    let (controllers, binaries) = controllers.build_with(&[COMMAND], profile).await?;
    let command = binaries.path(COMMAND)?;
    for binary in controllers.iter().map(|it| it.binary.as_path()).chain([command]) {
        check(binary, profile).await?;
    }

    let name = |part| Name { part, architecture: images::architecture().into() };
    let mut sbom = Sbom::new(profile).await?;
    for controller in &controllers {
        let program = program(&controller.name);
        eprintln!("Packing {program}");
        let image = images::of_controller(controller, VERSION).await?;
        let path = staging.add(name(Part::Image(program.clone())));
        let digest = image.save_compressed(&path, profile);
        let digest = digest.with_context(|| format!("cannot write {}", path.display()))?;
        sbom.add_image(controller, &image, &digest).await?;
    }

    eprintln!("Packing {COMMAND}");
    staging.write(name(Part::Command), command_archive(command, profile).await?)?;
    sbom.add_command(COMMAND_PACKAGE, command)?;
    staging.write(name(Part::Sbom), format!("{:#}\n", sbom.finish()))
}

/// With `--no-build`, a binary may be from another commit, or built by hand.
async fn check(binary: &Path, profile: Profile) -> Result<()> {
    let shown = binary.display();
    ensure!(
        profile == Profile::Debug || elf::is_static(binary)?,
        "{shown} is not static, so it needs this machine's C library. Run again without --no-build"
    );
    let printed = print(binary, &["--version"]).await?;
    ensure!(
        printed.split_whitespace().any(|word| word == VERSION),
        "{shown} is {}, not {VERSION}. Run again without --no-build",
        printed.trim()
    );
    Ok(())
}

async fn command_archive(command: &Path, profile: Profile) -> Result<Vec<u8>> {
    let mut files = Layer::default();
    files.copy(command, COMMAND)?;
    files.file("LICENSE", fs::read(cargo::root().join("LICENSE")).context("cannot read LICENSE")?);
    for (shell, file) in COMPLETIONS {
        files.file(&format!("completions/{file}"), print(command, &["completions", shell]).await?);
    }
    gzip(&files.write_dated_tar(Vec::new(), FILE_TIME)?, profile)
}

/// What a program prints.
pub async fn print(program: impl AsRef<Path>, args: &[&str]) -> Result<String> {
    let shown = format!("{} {}", program.as_ref().display(), args.join(" "));
    let output = Command::new(program.as_ref()).args(args).current_dir(cargo::root()).kill_on_drop(true).output().await;
    let output = output.with_context(|| format!("cannot run `{shown}`"))?;
    ensure!(output.status.success(), "`{shown}` failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
