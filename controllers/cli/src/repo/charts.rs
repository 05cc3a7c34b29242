//! Reads charts from `charts/` or from Git.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use fitout_region::{Chart, ChartDir, ChartError};
use fitout_source::{HelmIgnore, InvalidPattern, local_git as git};
use parking_lot::Mutex;

use super::files::{self, Files};
use super::names::RELATIVE_PATH;
use super::node::Node;
use super::vocabulary::Vocabulary;
use crate::cache;
use crate::diagnostic::{Diagnostic, Location, Result, suggest};

const MAX_ENTRIES: usize = 5000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ChartSource {
    /// A folder under `charts/`.
    Local(String),
    /// `URL?ref=REF`, or `URL//FOLDER?ref=REF`.
    Git { url: String, folder: Option<String>, reference: String },
}

impl Default for ChartSource {
    fn default() -> Self {
        Self::Local("base".to_owned())
    }
}

impl fmt::Display for ChartSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(name) => f.write_str(name),
            Self::Git { url, folder: None, reference } => write!(f, "{url}?ref={reference}"),
            Self::Git { url, folder: Some(folder), reference } => write!(f, "{url}//{folder}?ref={reference}"),
        }
    }
}

impl ChartSource {
    pub(super) fn read(node: &Node) -> Result<Self> {
        let text = node.text("`chart`")?;
        if !text.contains([':', '?']) {
            return RELATIVE_PATH.read(node, "`chart`").map(Self::Local);
        }
        let refuse = |message| {
            Err(node.at.error(message, "write `https://HOST/REPO.git?ref=TAG` or `git@HOST:REPO.git?ref=TAG`"))
        };
        let Some((address, reference)) = text.split_once("?ref=") else {
            return refuse("the chart's URL has no `?ref=`");
        };
        let is_ref_character = |c: char| c.is_ascii_alphanumeric() || "-_./+".contains(c);
        if !reference.starts_with(|c: char| c.is_ascii_alphanumeric()) || !reference.chars().all(is_ref_character) {
            return refuse("the chart's `ref` is not a branch, tag or commit");
        }
        // Git has further transports, some of which run a command that the URL names.
        let schemes = ["https://", "http://", "ssh://", "git://", "file://", "git@"];
        let Some((scheme, rest)) = schemes.into_iter().find_map(|scheme| Some((scheme, address.strip_prefix(scheme)?)))
        else {
            return refuse("the chart's URL is not one that Git is asked to fetch");
        };
        if scheme.starts_with("http") && rest.split('/').next().is_some_and(|host| host.contains('@')) {
            return Err(node.at.error("the chart's URL holds credentials", "give them to a Git credential helper"));
        }
        let (path, folder) = rest.split_once("//").map_or((rest, None), |(path, folder)| (path, Some(folder)));
        if folder.is_some_and(|folder| !(RELATIVE_PATH.allows)(folder)) {
            return Err(node.at.error("the chart's folder is not valid", RELATIVE_PATH.help));
        }
        Ok(Self::Git {
            url: format!("{scheme}{path}"),
            folder: folder.map(str::to_owned),
            reference: reference.to_owned(),
        })
    }
}

pub struct LoadedChart {
    pub chart: Chart,
    /// A private copy, so that Helm reads exactly what the digest covers.
    pub dir: ChartDir,
    pub(crate) may_vary: bool,
    pub(super) vocabulary: Vocabulary,
    /// What diagnostics call the chart's folder.
    label: String,
}

impl LoadedChart {
    /// A line of one of the chart's files.
    pub fn line(&self, file: &str, line: usize) -> Option<Location> {
        Some(self.source(file)?.line(line))
    }

    /// The first line of `file` that holds `text`, or else its first.
    pub fn find(&self, file: &str, text: &str) -> Option<Location> {
        let source = self.source(file)?;
        Some(source.line(source.text.lines().position(|line| line.contains(text)).unwrap_or(0) + 1))
    }

    /// The first line that holds `text`, in `file` or else in any template.
    pub fn search(&self, file: Option<&str>, text: &str) -> Option<Location> {
        let templates = self.chart.files().keys().map(String::as_str).filter(|path| path.contains("templates/"));
        file.into_iter().chain(templates).filter_map(|file| self.find(file, text)).find(|at| at.text.contains(text))
    }

    fn source(&self, file: &str) -> Option<files::Source> {
        files::decode(&format!("{}/{file}", self.label), self.chart.files().get(file)?).ok()
    }
}

type Slot = Arc<OnceLock<Result<Arc<LoadedChart>>>>;

/// The charts that were asked for so far.
#[derive(Default)]
pub(super) struct Charts(Mutex<HashMap<ChartSource, Slot>>);

impl Charts {
    pub fn get(&self, files: &Files, source: &ChartSource) -> Result<Arc<LoadedChart>> {
        let slot = self.0.lock().entry(source.clone()).or_default().clone();
        slot.get_or_init(|| load(files, source).map(Arc::new)).clone()
    }
}

fn load(files: &Files, source: &ChartSource) -> Result<LoadedChart> {
    match source {
        ChartSource::Local(name) => {
            let folder = format!("charts/{name}");
            if files.resolve(&folder)?.is_none() {
                let help = suggest(name, "charts", files.list("charts")?.iter().map(String::as_str));
                return Err(Diagnostic::error(format!("there is no chart `{name}` in charts/"), help));
            }
            read(files, &folder, folder.clone())
        }
        // Fetched on every run, since a branch or a tag can move.
        ChartSource::Git { url, folder, reference } => {
            let checkout = git::fetch(url, reference)?;
            read(&Files::new(&checkout.root)?, folder.as_deref().unwrap_or("."), source.to_string())
        }
    }
}

fn read(files: &Files, folder: &str, label: String) -> Result<LoadedChart> {
    let refuse = |error: ChartError| {
        let help = match error {
            ChartError::NoMetadata => "name the folder that holds Chart.yaml",
            ChartError::Io(_) => "set TMPDIR to a writable folder",
            _ => "remove the files that the chart does not need",
        };
        Diagnostic::error(format!("{label}: {error}"), help)
    };
    let rules = files.text(&format!("{folder}/.helmignore"))?;
    let ignore = HelmIgnore::read(rules.as_ref().map_or("", |file| &file.text)).map_err(|fault| {
        let error = Diagnostic::error(fault.to_string(), InvalidPattern::HELP);
        rules.iter().fold(error, |error, file| error.at(file.line(fault.line)))
    })?;
    let (mut content, mut size, mut entries) = (BTreeMap::new(), 0, 0);
    let mut pending: Vec<(String, Vec<PathBuf>)> = vec![(String::new(), Vec::new())];
    while let Some((prefix, parents)) = pending.pop() {
        for name in files.list(&format!("{folder}/{prefix}"))?.into_iter().filter(|name| name != ".git") {
            let (inner, path) = (format!("{prefix}{name}"), format!("{folder}/{prefix}{name}"));
            let is_folder = files.root().join(&path).is_dir();
            if ignore.ignores(&format!("{inner}{}", if is_folder { "/" } else { "" })) {
                continue;
            }
            match files.resolve(&path)? {
                Some(real) if parents.contains(&real) => {
                    return Err(Diagnostic::error(
                        format!("{path} is a link to a folder that it is in"),
                        "remove the link",
                    ));
                }
                Some(real) if real.is_dir() => pending.push((inner + "/", [parents.as_slice(), &[real]].concat())),
                _ => {
                    let bytes = files.bytes(&path)?.unwrap_or_default();
                    size += bytes.len();
                    content.insert(inner.clone(), normalized(&inner, bytes));
                }
            }
            entries += 1;
            if size > Chart::MAX_BYTES {
                return Err(refuse(ChartError::TooLarge));
            }
            if entries > MAX_ENTRIES {
                return Err(refuse(ChartError::TooManyFiles(MAX_ENTRIES)));
            }
        }
    }
    let chart = Chart::new(content).map_err(refuse)?;
    // A chart that cannot travel should fail in the pull request, not after the merge.
    chart.pack().map_err(refuse)?;
    let dir = chart.materialize().map_err(refuse)?;
    Ok(LoadedChart { may_vary: cache::may_vary(&chart), vocabulary: Vocabulary::of(&chart), chart, dir, label })
}

/// A checkout on Windows must give the same chart, and the same checksums in what it renders.
fn normalized(path: &str, bytes: Vec<u8>) -> Vec<u8> {
    let is_helms = path.split('/').any(|part| matches!(part, "templates" | "Chart.yaml" | "values.yaml"));
    is_helms.then(|| files::decode(path, &bytes).ok()).flatten().map_or(bytes, |source| source.text.into_bytes())
}
