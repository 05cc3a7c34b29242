//! The software bill of materials, in CycloneDX. It has no time and no serial number, so that a build can be repeated.

mod crates;
mod machine;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::VERSION;
use super::build::print;
use super::folder::checksum;
use crate::cargo::Profile;
use crate::controllers::{self, Built, program};
use crate::images::{Image, Layer, architecture};
use crate::programs::pins::Program;
use crates::Crates;

const RELEASE: &str = "release";
/// The crate from which an image's CA roots are written.
const CA_ROOTS: &str = "webpki-root-certs";

pub struct Sbom {
    crates: Crates,
    /// What every binary has linked in beside its crates.
    runtime: Vec<Value>,
    /// By `bom-ref`.
    components: BTreeMap<String, Value>,
    dependencies: BTreeMap<String, BTreeSet<String>>,
}

impl Sbom {
    pub async fn new(profile: Profile) -> Result<Self> {
        let mut runtime = vec![machine::rust_std().await?];
        if profile == Profile::Release {
            runtime.push(machine::static_glibc().await?);
        }
        Ok(Self { crates: Crates::read().await?, runtime, components: BTreeMap::new(), dependencies: BTreeMap::new() })
    }

    pub async fn add_image(&mut self, controller: &Built, image: &Image, digest: &str) -> Result<()> {
        let name = program(&controller.name);
        let purl = format!("pkg:oci/{name}@{}?arch={}", digest.replace(':', "%3A"), architecture());
        let id = self.add(RELEASE, component("container", &name, VERSION, &purl));
        self.add_binary(&id, &name, &controller.binary)?;
        self.add_crate(&id, self.crates.id(CA_ROOTS)?);

        let bundled = image.layers.iter().flat_map(Layer::sources).filter(|file| *file != controller.binary);
        let bundled = Vec::from_iter(bundled);
        let (packages, programs) = (machine::packages(&bundled).await?, controllers::programs(&controller.name).await?);
        for file in bundled {
            let component = match packages.get(file) {
                Some(package) => package.clone(),
                None => unpackaged(file, &programs).await?,
            };
            self.add(&id, component);
        }
        Ok(())
    }

    pub fn add_command(&mut self, package: &str, binary: &Path) -> Result<()> {
        self.add_binary(RELEASE, package, binary)
    }

    pub fn finish(self) -> Value {
        let dependencies = self.dependencies.iter().map(|(id, on)| json!({"ref": id, "dependsOn": on}));
        json!({
            "bomFormat": "CycloneDX",
            "specVersion": "1.6",
            "version": 1,
            "metadata": {"component": {"bom-ref": RELEASE, "type": "application", "name": "fitout", "version": VERSION}},
            "components": Vec::from_iter(self.components.values()),
            "dependencies": Vec::from_iter(dependencies),
        })
    }

    fn add_binary(&mut self, parent: &str, package: &str, binary: &Path) -> Result<()> {
        let name = binary.file_name().unwrap_or_default().to_string_lossy();
        let id = self.add(parent, executable(&name, VERSION, binary)?);
        self.add_crate(&id, self.crates.id(package)?);
        for component in self.runtime.clone() {
            self.add(&id, component);
        }
        Ok(())
    }

    /// Adds a crate and all that it links.
    fn add_crate(&mut self, parent: &str, id: String) {
        let is_new = !self.components.contains_key(&id);
        let (component, dependencies) = self.crates.get(&id);
        self.add(parent, component);
        if is_new {
            dependencies.into_iter().for_each(|dependency| self.add_crate(&id, dependency));
        }
    }

    /// Returns the component's `bom-ref`.
    fn add(&mut self, parent: &str, component: Value) -> String {
        let id = component["bom-ref"].as_str().unwrap_or_default().to_owned();
        self.dependencies.entry(parent.into()).or_default().insert(id.clone());
        self.components.insert(id.clone(), component);
        id
    }
}

fn component(kind: &str, name: &str, version: &str, purl: &str) -> Value {
    json!({"bom-ref": purl, "type": kind, "name": name, "version": version, "purl": purl})
}

fn executable(name: &str, version: &str, file: &Path) -> Result<Value> {
    let purl = format!("pkg:generic/{name}@{}", escaped(version));
    let mut component = component("application", name, version, &purl);
    component["hashes"] = json!([{"alg": "SHA-256", "content": checksum(file)?}]);
    Ok(component)
}

/// A file that no package of the machine owns: a program such as Helm, or else just a file.
async fn unpackaged(file: &Path, programs: &[Program]) -> Result<Value> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let Some(program) = programs.iter().find(|program| program.name == name) else {
        let sum = checksum(file)?;
        let hashes = json!([{"alg": "SHA-256", "content": sum}]);
        return Ok(json!({"bom-ref": format!("{name}@{sum}"), "type": "file", "name": name, "hashes": hashes}));
    };
    let printed = print(file, program.version_args).await?;
    executable(&name, version_in(&printed).with_context(|| format!("{} names no version", file.display()))?, file)
}

fn version_in(printed: &str) -> Option<&str> {
    let mut words = printed.split([' ', '/', '\n']).map(|word| word.trim_start_matches('v'));
    words.find(|word| word.starts_with(|letter: char| letter.is_ascii_digit()) && word.contains('.'))
}

/// As a package URL spells it.
fn escaped(text: &str) -> String {
    text.replace('+', "%2B")
}
