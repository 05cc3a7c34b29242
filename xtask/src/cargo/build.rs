//! Building the workspace's binaries, and finding them afterwards.

use std::collections::BTreeMap;
use std::env::{self, consts::ARCH};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

#[derive(Clone, Copy, PartialEq)]
pub enum Profile {
    Debug,
    /// Optimised, and linked statically, so that it runs whatever C library a machine has.
    Release,
}

impl Profile {
    /// Where a binary that was built in this profile is.
    pub fn binary(self, name: &str) -> Result<PathBuf> {
        let folder = match self {
            Self::Debug => target_folder()?.join("debug"),
            Self::Release => target_folder()?.join(host()).join("release"),
        };
        let path = folder.join(name);
        ensure!(path.is_file(), "{} is not built", path.display());
        Ok(path)
    }

    fn command(self) -> Result<Command> {
        let mut cargo = super::command("build");
        if self == Self::Release {
            ensure!(cfg!(all(target_os = "linux", target_env = "gnu")), "a release build needs Linux with glibc");
            let flags = [
                "-Ctarget-feature=+crt-static",
                &format!("-Clink-arg={}", super::root().join("xtask/src/cargo/static.c").display()),
                // The linker has passed libc.a by the time that it reads that file.
                "-Clink-arg=-Wl,--undefined=__nss_configure_lookup",
            ];
            // Naming the target keeps the flags from procedural macros, which cannot be static.
            cargo.args(["--release", "--target", &host()]).env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        }
        Ok(cargo)
    }
}

/// Built binaries, by name.
#[derive(Clone)]
pub struct Binaries(BTreeMap<String, PathBuf>);

impl Binaries {
    /// Builds the binaries with these names.
    pub async fn build(names: impl IntoIterator<Item = impl AsRef<str>>, profile: Profile) -> Result<Self> {
        let names = Vec::from_iter(names.into_iter().map(|name| name.as_ref().to_owned()));
        // With no name, cargo would build everything.
        if !names.is_empty() {
            let mut cargo = profile.command()?;
            cargo.args(names.iter().map(|name| format!("--bin={name}")));
            run(cargo).await?;
        }
        Self::as_last_built(names, profile)
    }

    pub fn as_last_built(names: impl IntoIterator<Item = String>, profile: Profile) -> Result<Self> {
        let found = names.into_iter().map(|name| profile.binary(&name).map(|path| (name, path)));
        Ok(Self(found.collect::<Result<_>>()?))
    }

    /// Where a binary such as `fitout-cluster` is.
    pub fn path(&self, name: &str) -> Result<&Path> {
        let path = self.0.get(name).map(PathBuf::as_path);
        path.with_context(|| format!("{name} was not built. List it in the `binaries` of what runs it"))
    }
}

/// Builds all the workspace's binaries and examples, unoptimised.
pub async fn build_binaries() -> Result<()> {
    let mut cargo = Profile::Debug.command()?;
    cargo.args(["--bins", "--examples"]);
    run(cargo).await
}

async fn run(cargo: Command) -> Result<()> {
    let status = tokio::process::Command::from(cargo).kill_on_drop(true).status().await.context("cannot run cargo")?;
    ensure!(status.success(), "the build failed ({status})");
    Ok(())
}

/// Cargo's output folder, wherever it was told to put it: xtask itself is in there.
pub fn target_folder() -> Result<PathBuf> {
    let this = env::current_exe().context("cannot find xtask's own binary")?;
    Ok(target_folder_of(&this).context("xtask is not in a target folder")?.to_owned())
}

fn target_folder_of(binary: &Path) -> Option<&Path> {
    let above_profile = binary.ancestors().nth(2)?;
    if above_profile.ends_with(host()) { above_profile.parent() } else { Some(above_profile) }
}

/// The target of a release build.
fn host() -> String {
    format!("{ARCH}-unknown-linux-gnu")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_builds_of_xtask_find_the_same_target_folder() {
        for binary in ["/out/debug/xtask".to_owned(), format!("/out/{}/release/xtask", host())] {
            assert_eq!(target_folder_of(Path::new(&binary)), Some(Path::new("/out")));
        }
    }
}
