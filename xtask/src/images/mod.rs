//! `cargo xtask images`.

mod archive;
pub mod elf;
mod git;
mod gzip;
mod layer;
mod layout;
mod registry;
pub mod system;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::cargo::{self, Profile};
use crate::controllers::{self, Built, Selection, program};
use crate::programs::{self, pins};
pub use archive::{Image, architecture, sha256};
pub use gzip::gzip;
pub use layer::{Entry, Layer};
pub use layout::Layout;
pub use registry::{Crane, Reference, Registry};
use system::{ROOTS, USER};

pub const BIN: &str = "/usr/local/bin";
/// The name that an archive loads under, and the charts' default. No runtime pulls it from anywhere else.
pub const LOCAL_REGISTRY: &str = "localhost";

/// Build an image archive for each controller, and print where it is
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    controllers: Selection,
    /// Use unoptimised binaries
    #[arg(long)]
    debug: bool,
    /// The images' tag
    #[arg(long, default_value = env!("CARGO_PKG_VERSION"), value_parser = tag)]
    tag: String,
    /// The folder for the archives [default: target/images]
    #[arg(long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// Also publish them, as REGISTRY/fitout-NAME:TAG, with the credentials of `docker login`
    #[arg(long, value_name = "REGISTRY")]
    push: Option<Registry>,
}

pub async fn run(args: Args) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "an image holds this machine's binaries and libraries, so build it on Linux");
    let profile = if args.debug { Profile::Debug } else { Profile::Release };
    let built = args.controllers.build(profile).await?;
    let folder = args.output.map_or_else(|| cargo::target_folder().map(|target| target.join("images")), Ok)?;
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;

    for controller in &built {
        let name = program(&controller.name);
        let path = folder.join(format!("{name}.tar"));
        let image = of_controller(controller, &args.tag).await?;
        let saved = match args.push {
            Some(_) => image.save_compressed(&path, profile).map(drop),
            None => image.save(&path),
        };
        saved.with_context(|| format!("cannot write {}", path.display()))?;
        println!("{}", path.display());
        if let Some(registry) = &args.push {
            let (layout, reference) = (Layout::of_image(&[&path])?, registry.reference(&name, &args.tag));
            println!("{}", Crane::obtain().await?.push(&layout, &reference).await?);
        }
    }
    Ok(())
}

pub async fn of_controller(Built { name, binary }: &Built, tag: &str) -> Result<Image> {
    let program = program(name);
    let entry_point = format!("{BIN}/{program}");
    let mut executables = Vec::new();
    for needed in controllers::programs(name).await? {
        let file = programs::obtain(&[needed]).await?.join(needed.name);
        if needed.name == pins::GIT.name {
            executables.extend(git::helpers(&file)?);
        }
        executables.push((format!("{BIN}/{}", needed.name), file));
    }
    executables.push((entry_point.clone(), binary.clone()));
    let mut process = unprivileged(&entry_point);
    process["Cmd"] = json!(["run"]);
    process["ExposedPorts"] = json!({"8080/tcp": {}});
    process["Labels"] = json!({"org.opencontainers.image.version": env!("CARGO_PKG_VERSION")});
    let repository = format!("{LOCAL_REGISTRY}/{program}");
    Ok(Image { repository, tag: tag.into(), process, layers: layers(&executables)? })
}

pub fn unprivileged(entry_point: &str) -> Value {
    json!({
        "User": format!("{USER}:{USER}"),
        "Entrypoint": [entry_point],
        "Env": [format!("PATH={BIN}"), "HOME=/tmp", format!("SSL_CERT_FILE={ROOTS}")],
        "WorkingDir": "/",
    })
}

/// Takes each executable's place in the image, and its file. The first layer is the same in all images that need the
/// same libraries, so a node stores it once.
pub fn layers(executables: &[(String, PathBuf)]) -> Result<Vec<Layer>> {
    let mut layers = vec![system::layer(executables.iter().map(|(_, file)| file.as_path()))?];
    for (place, file) in executables {
        let mut layer = Layer::default();
        layer.copy(file, place)?;
        layers.push(layer);
    }
    Ok(layers)
}

fn tag(text: &str) -> Result<String, &'static str> {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "_.-".contains(letter);
    let is_valid = (1..=128).contains(&text.len()) && text.chars().all(is_allowed) && !text.starts_with(['.', '-']);
    is_valid.then(|| text.into()).ok_or("use up to 128 letters, digits and _ . -, and start with neither . nor -")
}
