use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::{fs, io};

use crate::diagnostic::{Diagnostic, Result};
use crate::repo::Repository;
use crate::terminal::{self, GREEN, paint};

macro_rules! starter {
    ($($path:literal,)*) => { [$(($path, include_str!(concat!("../../assets/starter/", $path)))),*] };
}

const STARTER: [(&str, &str); 14] = starter![
    "fitout.yaml",
    "teams.yml",
    "services/hello/manifest.yml",
    "services/hello/dev.yml",
    "services/hello/index.html.j2",
    "charts/base/Chart.yaml",
    "charts/base/values.yaml",
    "charts/base/templates/_metadata.tpl",
    "charts/base/templates/_pod.tpl",
    "charts/base/templates/config.yaml",
    "charts/base/templates/cronjobs.yaml",
    "charts/base/templates/deployments.yaml",
    "charts/base/templates/service.yaml",
    "charts/base/templates/serviceaccount.yaml",
];

pub fn run(directory: &Path) -> Result<ExitCode> {
    let help = "run `fitout -C NEW_FOLDER init`; nothing was written";
    if Repository::exists(directory) {
        return Err(Diagnostic::error(format!("{} is a repository already", directory.display()), help));
    }
    if let Some((path, _)) = STARTER.iter().find(|(path, _)| directory.join(path).symlink_metadata().is_ok()) {
        return Err(Diagnostic::error(format!("{path} exists already"), help));
    }
    for (path, content) in STARTER {
        create(&directory.join(path), content).map_err(|error| {
            Diagnostic::error(format!("cannot write {path}: {error}"), "choose a folder that you can write to")
        })?;
    }
    terminal::print_painted(&format!(
        "{} a repository in {}

  fitout.yaml       clusters, regions and defaults
  teams.yml         who owns the services
  services/hello/   a first service
  charts/base/      the chart that renders it

Next, in that folder: fitout verify -r dev
",
        paint(GREEN.bold(), "Created"),
        directory.canonicalize().as_deref().unwrap_or(directory).display(),
    ))?;
    Ok(ExitCode::SUCCESS)
}

fn create(path: &Path, content: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::File::create_new(path)?.write_all(content.as_bytes())
}
