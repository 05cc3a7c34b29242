//! The files of one commit, in a temporary folder that no link leads out of.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use fitout_sdk::{Error, Reason, Result};
use tempfile::TempDir;

use super::{local::private_folder, remote::Remote};
use crate::{INVALID_SOURCE, NOT_FOUND, blocking, no_scratch, spec::Reference};

/// For the download, and for the files of one commit.
const MAX_BYTES: u64 = 64 << 20;
const MAX_FILES: usize = 100_000;
const FETCH_TIME: Duration = Duration::from_secs(120);
const LOCAL_TIME: Duration = Duration::from_secs(60);

const LINK: &str = "120000";
const SUBMODULE: &str = "160000";

pub(crate) struct Checkout {
    _folder: TempDir,
    /// With no link in it.
    pub(super) root: PathBuf,
    pub(crate) commit: String,
    /// What the commit has and the folder lacks, and why. It is an error only for those who would read it.
    gaps: Vec<(PathBuf, &'static str)>,
}

impl Checkout {
    pub(crate) async fn fetch(remote: &Remote, reference: &Reference) -> Result<Self> {
        let folder = private_folder().map_err(no_scratch)?;
        let base = folder.path().canonicalize().map_err(no_scratch)?;
        let (objects, root) = (base.join("git"), base.join("files"));
        fs::create_dir(&root).map_err(no_scratch)?;
        let git = async |args: &[&str], time: Duration| {
            let (_home, mut git) = remote.git()?;
            git.env("GIT_DIR", &objects).env("GIT_WORK_TREE", &root).args(args);
            remote.run(&mut git, time).await
        };

        git(&["init", "--quiet", "--template="], LOCAL_TIME).await?;
        let wanted = reference.full_name();
        let fetch =
            ["fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", &remote.url, &wanted];
        tokio::select! {
            fetched = git(&fetch, FETCH_TIME) => fetched?,
            () = outgrown(&objects) => return Err(too_large(remote)),
        };
        let commit = git(&["rev-parse", "--verify", "FETCH_HEAD^{commit}"], LOCAL_TIME).await?;
        let commit = String::from_utf8_lossy(&commit).trim().to_owned();

        let tree = git(&["ls-tree", "-r", "-l", "-z", &commit], LOCAL_TIME).await?;
        let Some(special) = links_and_submodules(&tree) else { return Err(too_large(remote)) };
        git(&["read-tree", "--reset", "-u", &commit], LOCAL_TIME).await?;
        blocking(move || {
            fs::remove_dir_all(objects).map_err(no_scratch)?;
            let gaps = remove_gaps(&root, special).map_err(no_scratch)?;
            Ok(Self { _folder: folder, root, commit, gaps })
        })
        .await
    }

    /// The real place of `path`, which starts at the root. It is inside the checkout, and nothing in it is missing.
    pub(super) fn locate(&self, path: &Path) -> Result<PathBuf> {
        let mut real = self.root.clone();
        for part in path.strip_prefix(&self.root).unwrap_or(path).components() {
            real.push(part);
            if let Some(gap) = self.gaps.iter().find(|(gap, _)| *gap == real) {
                return Err(self.lacks(gap));
            }
            // Whether something exists outside is nobody's business, so leaving and coming back is refused too.
            real = match real.canonicalize() {
                Ok(next) if next.starts_with(&self.root) => next,
                Err(_) if real.starts_with(&self.root) => {
                    return Err(Error::stalled(NOT_FOUND, format!("{} does not exist", self.name(&real))));
                }
                _ => {
                    let message = format!("{} is outside the repository. Copy it in", self.name(path));
                    return Err(Error::stalled(INVALID_SOURCE, message));
                }
            };
        }
        Ok(real)
    }

    /// Fails if something directly in this folder, and wanted by its name, is missing.
    pub(super) fn check_whole(&self, folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<()> {
        let name = |gap: &Path| gap.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let gap = self.gaps.iter().find(|(gap, _)| gap.parent() == Some(folder) && is_wanted(&name(gap)));
        gap.map_or(Ok(()), |gap| Err(self.lacks(gap)))
    }

    /// From the top of the repository.
    pub(super) fn name(&self, path: &Path) -> String {
        match path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy() {
            top if top.is_empty() => ".".into(),
            name => name.into_owned(),
        }
    }

    fn lacks(&self, (path, why): &(PathBuf, &str)) -> Error {
        Error::stalled(INVALID_SOURCE, format!("{} {why}. Commit the files themselves", self.name(path)))
    }
}

/// Ends once the download is past the limit.
async fn outgrown(objects: &Path) {
    let size = || {
        let packs = fs::read_dir(objects.join("objects/pack")).into_iter().flatten().flatten();
        packs.filter_map(|pack| pack.metadata().ok()).map(|pack| pack.len()).sum::<u64>()
    };
    while size() <= MAX_BYTES {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

/// Each with whether it is a link. `None` if the files are past the limits.
fn links_and_submodules(tree: &[u8]) -> Option<Vec<(PathBuf, bool)>> {
    use std::os::unix::ffi::OsStrExt;

    let (mut special, mut bytes) = (Vec::new(), 0_u64);
    for (count, entry) in tree.split(|byte| *byte == 0).enumerate() {
        let Some(tab) = entry.iter().position(|byte| *byte == b'\t') else { continue };
        let facts = String::from_utf8_lossy(&entry[..tab]);
        bytes = bytes.saturating_add(facts.rsplit(' ').next().and_then(|size| size.parse().ok()).unwrap_or(0));
        if bytes > MAX_BYTES || count >= MAX_FILES {
            return None;
        }
        if facts.starts_with(LINK) || facts.starts_with(SUBMODULE) {
            special.push((std::ffi::OsStr::from_bytes(&entry[tab + 1..]).into(), facts.starts_with(LINK)));
        }
    }
    Some(special)
}

fn remove_gaps(root: &Path, special: Vec<(PathBuf, bool)>) -> std::io::Result<Vec<(PathBuf, &'static str)>> {
    let (mut gaps, mut links) = (Vec::new(), Vec::new());
    for (path, is_link) in special {
        let path = root.join(path);
        if is_link {
            links.push(path);
        } else {
            _ = fs::remove_dir(&path);
            gaps.push((path, "is a submodule, and those are not fetched"));
        }
    }
    let leaves = |link: &PathBuf| !link.canonicalize().is_ok_and(|target| target.starts_with(root));
    for link in Vec::from_iter(links.into_iter().filter(leaves)) {
        fs::remove_file(&link)?;
        gaps.push((link, "is a link that leaves the repository, or leads nowhere"));
    }
    Ok(gaps)
}

fn too_large(remote: &Remote) -> Error {
    let message = format!(
        "one commit of {remote} is larger than {} MiB or {MAX_FILES} files. Keep the manifests in a smaller repository",
        MAX_BYTES >> 20
    );
    Error::stalled(Reason::LIMIT_EXCEEDED, message)
}
