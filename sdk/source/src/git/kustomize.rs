//! Builds a kustomization with the real kustomize.
//!
//! kustomize has no switch that keeps it from the network, or from bases anywhere on the disk. So every path that a
//! kustomization names is checked first.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use fitout_sdk::{Error, Manifests, Reason, Result};
use serde_json::Value;

use super::{checkout::Checkout, folder, local::private_folder, remote::MEMORY};
use crate::{
    INVALID_SOURCE, blocking, no_scratch,
    process::{self, Limits, Outcome},
};

pub(super) const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

const TIME: Duration = Duration::from_secs(60);
/// Nothing can listen on port 0.
const NO_NETWORK: &str = "http://127.0.0.1:0";

pub(super) fn file_in(folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

pub(super) async fn build(checkout: Arc<Checkout>, folder: PathBuf) -> Result<Manifests> {
    let (shared, top) = (checkout.clone(), folder.clone());
    blocking(move || Audit { checkout: &shared, seen: HashSet::new(), queue: vec![top] }.run()).await?;

    let home = private_folder().map_err(no_scratch)?;
    let mut kustomize = process::command("kustomize", home.path())?;
    // A second line of defence: it finds no Git to clone with, and no way to another machine.
    kustomize.env("PATH", home.path()).env("HTTP_PROXY", NO_NETWORK).env("HTTPS_PROXY", NO_NETWORK);
    kustomize.env("GOMAXPROCS", "2").env("GOMEMLIMIT", "256MiB");
    kustomize.args(["build", "--load-restrictor=LoadRestrictionsRootOnly"]).arg(&folder);
    let place = format!("kustomize build {}", checkout.name(&folder));
    let past_limit = |what: &str| Error::stalled(Reason::LIMIT_EXCEEDED, format!("{place} {what}. Split it up"));
    let output = match process::run(&mut kustomize, &Limits { time: TIME, memory: MEMORY }).await? {
        Outcome::Output(output) => output,
        Outcome::TooMuchOutput => return Err(past_limit("prints more than 32 MiB")),
        Outcome::TimedOut => return Err(past_limit("takes longer than 60 s")),
        Outcome::Failed(complaint) if complaint.contains("out of memory") || complaint.contains("cannot allocate") => {
            return Err(past_limit("needs more than 512 MiB"));
        }
        Outcome::Failed(complaint) => {
            let complaint = complaint.replace(&format!("{}/", checkout.root.display()), "");
            let cause = complaint.split_once("Error: ").map_or(&*complaint, |(_, cause)| cause);
            let cause = Vec::from_iter(cause.split_whitespace()).join(" ");
            return Err(Error::stalled(INVALID_SOURCE, format!("{place} fails: {cause:.1000}")));
        }
    };
    blocking(move || {
        let mut manifests = Manifests::default();
        manifests.read(&place, &output)?;
        Ok(manifests)
    })
    .await
}

struct Audit<'a> {
    checkout: &'a Checkout,
    seen: HashSet<PathBuf>,
    /// Folders whose kustomization is still to be read.
    queue: Vec<PathBuf>,
}

impl Audit<'_> {
    fn run(mut self) -> Result<()> {
        while let Some(folder) = self.queue.pop() {
            self.checkout.check_whole(&folder, |name| FILE_NAMES.contains(&name))?;
            let Some(file) = file_in(&folder).filter(|_| self.seen.insert(folder.clone())) else { continue };
            let name = self.checkout.name(&file);
            for (_, document) in Manifests::documents_of(&name, &folder::read(self.checkout, &file)?)? {
                self.fields(&folder, &document).map_err(|error| error.about(&name))?;
            }
        }
        Ok(())
    }

    /// The top level of a kustomization, or of a built-in generator's or transformer's configuration.
    fn fields(&mut self, folder: &Path, document: &Value) -> Result<()> {
        for (key, value) in entries(document) {
            match key.as_str() {
                "resources" | "bases" | "components" => {
                    for path in texts(value) {
                        let place = self.locate(folder, path)?;
                        self.queue.extend(place.is_dir().then_some(place));
                    }
                }
                "generators" | "transformers" | "validators" => {
                    texts(value).try_for_each(|plugin| self.plugin(folder, plugin))?;
                }
                "crds" | "configurations" | "path" | "targetfilepath" | "envs" | "env" => self.files(folder, value)?,
                // Each is a path, or the patch itself.
                "patchesstrategicmerge" | "paths" => {
                    for path in texts(value).filter(|text| !is_inline(folder, text)) {
                        self.locate(folder, path)?;
                    }
                }
                "files" => {
                    for source in texts(value) {
                        self.locate(folder, source.split_once('=').map_or(source, |(_, path)| path))?;
                    }
                }
                "patches" | "patchesjson6902" | "replacements" | "openapi" | "configmapgenerator"
                | "secretgenerator" => {
                    for item in items(value) {
                        if item.is_string() { self.files(folder, item)? } else { self.fields(folder, item)? }
                    }
                }
                "helmcharts" | "helmchartinflationgenerator" if items(value).next().is_some() => {
                    return Err(unusable("kustomize may not run Helm. Give the chart an Addon of its own"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn plugin(&mut self, folder: &Path, entry: &str) -> Result<()> {
        let content = if is_inline(folder, entry) {
            entry.as_bytes().to_vec()
        } else {
            match self.locate(folder, entry)? {
                // It would be built, and so could come to name anything.
                place if place.is_dir() => {
                    return Err(unusable(&format!(
                        "{entry} is a folder of generators or transformers. List its files"
                    )));
                }
                place => folder::read(self.checkout, &place)?,
            }
        };
        for (_, document) in Manifests::documents_of("a generator or transformer", &content)? {
            let kind = document["kind"].as_str().unwrap_or_default();
            if document["apiVersion"] != "builtin" || kind.ends_with("List") || kind.starts_with("HelmChart") {
                return Err(unusable(&format!("{kind:.80} is a plugin, and none is run. Commit its output instead")));
            }
            self.fields(folder, &document)?;
        }
        Ok(())
    }

    fn files(&self, folder: &Path, paths: &Value) -> Result<()> {
        texts(paths).filter(|path| !path.is_empty()).try_for_each(|path| self.locate(folder, path).map(drop))
    }

    fn locate(&self, folder: &Path, path: &str) -> Result<PathBuf> {
        // A remote address is not quoted whole, since it may hold a token.
        if path.contains("://") || path.starts_with("git@") || path.starts_with("github.com") {
            let address = path.rsplit('@').next().unwrap_or_default().split('?').next().unwrap_or_default();
            return Err(unusable(&format!(
                "{address:.200} is outside the repository. Copy it in, or give it an Addon"
            )));
        }
        let place = self.checkout.locate(&folder.join(path))?;
        folder::refuse_lfs_pointer(self.checkout, &place)?;
        Ok(place)
    }
}

/// Whether text is YAML that kustomize cannot also take for an address or a path.
fn is_inline(folder: &Path, text: &str) -> bool {
    let is_address = text.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("http"));
    let is_path = text.starts_with(['/', '.']) || folder.join(text).exists();
    (text.contains('\n') || text.starts_with('{')) && !is_address && !is_path
}

/// Go matches field names whatever their case, and takes `ſ` for `s`.
fn entries(document: &Value) -> impl Iterator<Item = (String, &Value)> {
    document.as_object().into_iter().flatten().map(|(key, value)| (key.to_uppercase().to_lowercase(), value))
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter(|item| !item.is_null())
}

fn texts(value: &Value) -> impl Iterator<Item = &str> {
    items(value).filter_map(Value::as_str)
}

fn unusable(message: &str) -> Error {
    Error::stalled(INVALID_SOURCE, message)
}
