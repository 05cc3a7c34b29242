//! The images of the workspace's own programs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tokio::process::Command;

use super::{child, engine, step};
use crate::cargo::{Binaries, Profile};
use crate::controllers::{self, Built, program};
use crate::images::{self, BIN, Image, LOCAL_REGISTRY};

const STAND_IN: &str = "fitout-stand-in";
pub const COMMAND: &str = "fitout";

pub struct Archive {
    pub name: String,
    pub path: PathBuf,
}

/// Dropping it removes the images that it put in the engine.
pub struct Product {
    /// Follows the binaries, so that pods on a cluster that is reused roll when the code has changed.
    pub tag: String,
    pub controllers: Vec<Archive>,
    pub stand_in: Archive,
    to_remove: Vec<String>,
}

impl Product {
    pub async fn build(profile: Profile, folder: &Path) -> Result<Self> {
        step("Building the controllers");
        let names = controllers::all()?;
        let mut in_debug = vec![STAND_IN.to_owned(), COMMAND.to_owned()];
        match profile {
            Profile::Debug => in_debug.extend(names.iter().map(|name| program(name))),
            Profile::Release => drop(Binaries::build(names.iter().map(|name| program(name)), profile).await?),
        }
        Binaries::build(in_debug, Profile::Debug).await?;

        step("Building their images");
        let (stripped, mut hashes) = (tempfile::tempdir()?, String::new());
        let mut prepare = async |name: &str, profile: Profile| {
            let copy = strip(&profile.binary(name)?, stripped.path()).await?;
            hashes += &images::sha256(&fs::read(&copy)?);
            anyhow::Ok(copy)
        };
        let stand_in = [(format!("{BIN}/{STAND_IN}"), prepare(STAND_IN, Profile::Debug).await?)];
        let mut built = Vec::new();
        for name in names {
            built.push(Built { binary: prepare(&program(&name), profile).await?, name });
        }
        let tag = format!("e2e-{:.12}", images::sha256(hashes.as_bytes()));

        let mut controllers = Vec::new();
        for controller in &built {
            controllers.push(save(&images::of_controller(controller, &tag).await?, folder)?);
        }
        let stand_in = Image {
            repository: format!("{LOCAL_REGISTRY}/{STAND_IN}"),
            tag: tag.clone(),
            process: images::unprivileged(&stand_in[0].0),
            layers: images::layers(&stand_in)?,
        };
        Ok(Self { tag, controllers, stand_in: save(&stand_in, folder)?, to_remove: Vec::new() })
    }

    pub async fn load_into_engine(&mut self) -> Result<()> {
        step("Loading them into the engine");
        for Archive { name, path } in self.controllers.iter().chain([&self.stand_in]) {
            if engine::image_id(name).await.is_none() {
                self.to_remove.push(name.clone());
                engine::load(path).await?;
            }
        }
        Ok(())
    }

    pub fn keep(&mut self) {
        self.to_remove.clear();
    }
}

impl Drop for Product {
    fn drop(&mut self) {
        for name in &self.to_remove {
            // It may never have arrived, or another run may be using it.
            let _ = engine::docker_now(&["rmi", name]);
        }
    }
}

/// Removes the images that runs have kept, but for those that a container uses.
pub fn remove_kept() -> Result<()> {
    let filter = format!("--filter=reference={LOCAL_REGISTRY}/fitout-*:e2e-*");
    for name in engine::docker_now(&["images", "--format={{.Repository}}:{{.Tag}}", &filter])?.lines() {
        let _ = engine::docker_now(&["rmi", name]);
    }
    Ok(())
}

/// Copies a binary into `folder`, without its symbols.
pub async fn strip(binary: &Path, folder: &Path) -> Result<PathBuf> {
    let copy = folder.join(binary.file_name().unwrap_or_default());
    let done = child::output(Command::new("strip").arg("-o").arg(&copy).arg(binary)).await;
    done.context("cannot strip a binary. Install binutils")?;
    Ok(copy)
}

pub fn save(image: &Image, folder: &Path) -> Result<Archive> {
    let path = folder.join(format!("{}.tar", image.repository.rsplit('/').next().unwrap_or_default()));
    image.save(&path).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(Archive { name: image.name(), path })
}
