//! Adds to a chart in Git the subcharts that it names and does not hold, as `helm dependency build` would.

use std::{path::PathBuf, sync::Arc};

use fitout_sdk::{Error, Reason, Result};
use futures::future::BoxFuture;
use serde::Deserialize;

use super::{
    checkout::Checkout,
    folder::{Files, read_chart_files},
    remote::Remote,
};
use crate::{
    INVALID_SOURCE, blocking,
    chart::{Chart, ChartError, ChartMetadata, read_yaml},
    repository,
    spec::ChartSpec,
};

/// Over all levels. It also ends a chart that depends on itself.
const MOST: usize = 50;

#[derive(Default, Deserialize)]
struct Listed {
    dependencies: Option<Vec<Dependency>>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    version: Option<String>,
    repository: Option<String>,
}

struct Reader<'a> {
    checkout: &'a Arc<Checkout>,
    remote: &'a Remote,
    count: usize,
    bytes: usize,
}

pub(super) async fn read_chart(checkout: &Arc<Checkout>, folder: PathBuf, remote: &Remote) -> Result<Files> {
    Reader { checkout, remote, count: 0, bytes: 0 }.read(folder).await
}

impl Reader<'_> {
    fn read(&mut self, folder: PathBuf) -> BoxFuture<'_, Result<Files>> {
        Box::pin(async move {
            let (checkout, place) = (self.checkout.clone(), folder.clone());
            let mut files = blocking(move || read_chart_files(&checkout, &place)).await?;
            self.charge(&files)?;
            let name = self.checkout.name(&folder);
            let listed = |file| files.get(file).map_or_else(|| Ok(Listed::default()), |text| read_yaml(file, text));
            let listed = |file| listed(file).map_err(|error| Error::from(error).about(&name));
            let locked = listed("Chart.lock")?.dependencies.unwrap_or_default();
            for mut dependency in listed("Chart.yaml")?.dependencies.unwrap_or_default() {
                if holds(&files, &dependency.name) {
                    continue;
                }
                if !dependency.version.as_deref().is_some_and(is_exact) {
                    let lock =
                        locked.iter().find(|it| it.name == dependency.name && it.repository == dependency.repository);
                    dependency.version = lock.and_then(|lock| lock.version.clone()).or(dependency.version);
                }
                let subchart = self.fetch(&folder, &dependency).await;
                let subchart =
                    subchart.map_err(|error| error.about(format!("{name}: dependency {}", dependency.name)))?;
                let prefix = format!("charts/{}", dependency.name);
                files.extend(subchart.into_iter().map(|(path, content)| (format!("{prefix}/{path}"), content)));
            }
            Ok(files)
        })
    }

    async fn fetch(&mut self, folder: &std::path::Path, dependency: &Dependency) -> Result<Files> {
        let unusable = |cause: &str| Error::stalled(INVALID_SOURCE, cause);
        let repository = dependency.repository.clone().unwrap_or_default();
        if let Some(path) = repository.strip_prefix("file://") {
            let subchart = self.checkout.locate(&folder.join(path))?;
            if !subchart.is_dir() {
                return Err(unusable("its repository is a file. Name the chart's folder"));
            }
            return self.read(subchart).await;
        }
        let spec = ChartSpec {
            insecure: self.remote.allows_plain && repository.starts_with("http:"),
            repository,
            name: dependency.name.clone(),
            version: dependency.version.clone().unwrap_or_default(),
            ..ChartSpec::default()
        };
        if repository::check(&spec).is_err() {
            return Err(unusable(
                "it is not in charts/, and has no https://, oci:// or file:// repository with an exact version. \
                 Give it those, or commit Chart.lock or the chart itself",
            ));
        }
        let package = repository::download(&spec, &self.remote.login.for_others()).await?;
        let files = blocking(move || Ok(Chart::from_package(&package)?.into_files())).await?;
        self.charge(&files)?;
        Ok(files)
    }

    fn charge(&mut self, files: &Files) -> Result<()> {
        self.count += 1;
        self.bytes += files.values().map(Vec::len).sum::<usize>();
        if self.count > MOST {
            let message = format!("the chart has more than {MOST} dependencies, or depends on itself");
            return Err(Error::stalled(Reason::LIMIT_EXCEEDED, message));
        }
        if self.bytes > Chart::MAX_BYTES { Err(ChartError::TooLarge.into()) } else { Ok(()) }
    }
}

/// Then Chart.yaml decides, even if Chart.lock is out of date.
fn is_exact(version: &str) -> bool {
    semver::Version::parse(version.trim_start_matches('v')).is_ok()
}

fn holds(files: &Files, name: &str) -> bool {
    files.iter().any(|(path, content)| match Vec::from_iter(path.split('/'))[..] {
        ["charts", _, "Chart.yaml"] => read_yaml("Chart.yaml", content).is_ok_and(|it: ChartMetadata| it.name == name),
        ["charts", file] => {
            let version = file.strip_suffix(".tgz").and_then(|stem| stem.strip_prefix(name));
            version.is_some_and(|version| version.is_empty() || version.strip_prefix('-').is_some_and(is_exact))
        }
        _ => false,
    })
}
