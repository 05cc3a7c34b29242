//! A repository of services, read into a model that remembers where each value was written.

mod charts;
mod config;
mod fields;
pub(crate) mod files;
mod layers;
mod mask;
pub(crate) mod names;
pub(crate) mod node;
pub(crate) mod quantity;
mod service;
mod shipcat;
mod slips;
mod teams;
mod vocabulary;
pub(crate) mod yaml;

use std::collections::BTreeMap;
use std::path::Path;

use fitout_region::template::Dialect;

pub use charts::{ChartSource, LoadedChart};
pub use config::{Cluster, Config, Credential, Hub, Region, Vault, VersionScheme, Webhook};
pub use service::{Service, Version};
pub use teams::Squad;

use crate::diagnostic::{Diagnostic, Result, suggest};
use files::Files;
use layers::Merged;

const CONFIG_FILES: [&str; 3] = ["fitout.yaml", "fitout.yml", "shipcat.conf"];

pub struct Repository {
    pub config: Config,
    /// shipcat's, if the configuration is a `shipcat.conf`.
    pub dialect: Dialect,
    pub squads: BTreeMap<String, Squad>,
    pub(crate) files: Files,
    service_names: Vec<String>,
    charts: charts::Charts,
}

/// The services of a region that loaded, by name, and what is wrong with the others.
#[derive(Default)]
pub struct Loaded {
    pub services: Vec<Service>,
    /// A service that is the subject of an error here is not in `services`.
    pub diagnostics: Vec<Diagnostic>,
}

impl Repository {
    /// Whether `root` has a configuration file.
    pub fn exists(root: &Path) -> bool {
        CONFIG_FILES.iter().any(|name| root.join(name).symlink_metadata().is_ok())
    }

    /// Opens the repository that `start` is in.
    pub fn discover(start: &Path) -> Result<Self> {
        let start = start.canonicalize().unwrap_or_else(|_| start.to_owned());
        Self::open(start.ancestors().find(|folder| Self::exists(folder)).unwrap_or(&start))
    }

    /// Reads the configuration and the teams. Services are read by [`Repository::load`].
    pub fn open(root: &Path) -> Result<Self> {
        let files = Files::new(root)?;
        let document = match files.yaml("fitout")? {
            Some(document) => document,
            None => yaml::parse(&files.text("shipcat.conf")?.ok_or_else(|| {
                let message = format!("there is no fitout.yaml or shipcat.conf in {}", root.display());
                Diagnostic::error(message, "name the repository with `-C DIR`, or start one with `fitout init`")
            })?)?,
        };
        let dialect = if document.at.source.path == "shipcat.conf" { Dialect::Shipcat } else { Dialect::Fitout };
        let config = Config::read(&document)?;
        let mut service_names = files.list("services")?;
        service_names.retain(|name| !name.starts_with('.') && files.is_used_folder(&format!("services/{name}")));
        let squads = match files.yaml("teams")? {
            Some(document) => teams::read(&document)?,
            None if service_names.is_empty() => BTreeMap::new(),
            None => {
                let message = format!("there is no teams.yml in {}", root.display());
                return Err(Diagnostic::error(message, "add one, with each service's team under `squads`"));
            }
        };
        let repo = Self { config, dialect, squads, files, service_names, charts: Default::default() };
        slips::check_policy_templates(&repo)?;
        slips::check_services_folder(&repo)?;
        Ok(repo)
    }

    /// Git keeps no empty folder, so it is also missing once the last service has been removed.
    pub fn has_services_folder(&self) -> bool {
        self.root().join("services").is_dir()
    }

    pub fn root(&self) -> &Path {
        self.files.root()
    }

    /// The folders under `services/`, sorted, whatever their regions.
    pub fn service_names(&self) -> &[String] {
        &self.service_names
    }

    /// Loads the services `named`, or all of `region` if none is. Rolling ones take `tag`.
    pub fn load(&self, region: &Region, named: &[String], tag: Option<&str>) -> Result<Loaded> {
        self.check_selection(region, named, tag)?;
        Ok(self.load_present(region, named, tag))
    }

    /// Refuses a tag that the region does not allow, and a name that is no service of the region.
    pub fn check_selection(&self, region: &Region, named: &[String], tag: Option<&str>) -> Result<()> {
        if let Some(tag) = tag {
            region
                .check_version(tag)
                .map_err(|fault| Diagnostic { message: format!("--tag: {}", fault.message), ..fault })?;
        }
        for name in named {
            if !self.service_names.contains(name) {
                let help = suggest(name, "services", self.service_names.iter().map(String::as_str));
                return Err(Diagnostic::error(format!("there is no service `{name}`"), help));
            }
            if let Ok(Merged::Absent(reason)) = layers::merge(self, region, name, &mut Vec::new()) {
                return Err(reason.of(name));
            }
        }
        Ok(())
    }

    /// Like [`Repository::load`], but passes over names that are not in the region.
    pub fn load_present(&self, region: &Region, named: &[String], tag: Option<&str>) -> Loaded {
        let mut loaded = Loaded { services: Vec::new(), diagnostics: self.config.warnings.clone() };
        for name in self.service_names.iter().filter(|name| named.is_empty() || named.contains(name)) {
            let mut found = Vec::new();
            let service = match layers::merge(self, region, name, &mut found) {
                Ok(Merged::Present(fields, layers)) => {
                    Service::build(self, region, name, fields, &layers, tag, &mut found)
                }
                Ok(Merged::Absent(_)) => None,
                Err(fault) => {
                    found.push(fault);
                    None
                }
            };
            if let Some(service @ Service { version: Version::Pinned(_), .. }) = &service
                && tag.is_some()
                && !named.is_empty()
            {
                let unused = Diagnostic::error(
                    "--tag does not apply to a pinned service",
                    "remove `version` to make it rolling",
                );
                found.push(unused.at(service.locate(&["version"])).into_warning());
            }
            loaded.services.extend(service);
            loaded.diagnostics.extend(found.into_iter().map(|diagnostic| diagnostic.of(name)));
        }
        loaded
    }

    /// What is wrong with the override files of the services `named`, or of all, for any region.
    pub fn override_faults(&self, named: &[String]) -> Vec<Diagnostic> {
        let names = self.service_names.iter().filter(|name| named.is_empty() || named.contains(name));
        let faults = |name: &String| slips::override_faults(self, name).unwrap_or_else(|fault| vec![fault]);
        names.flat_map(|name| faults(name).into_iter().map(|fault| fault.of(name))).collect()
    }

    /// The squad that the manifest of `service` names.
    pub fn owner(&self, service: &str) -> Result<String> {
        fields::team(&layers::manifest(self, service)?, &self.squads)
    }

    /// The chart of `service`. Each chart is read, or fetched, once.
    pub fn chart(&self, service: &Service) -> Result<std::sync::Arc<LoadedChart>> {
        self.charts.get(&self.files, &service.chart).map_err(|fault| fault.or_at(service.locate(&["chart"])))
    }
}
