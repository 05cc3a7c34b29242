//! Downloads a chart from an HTTP repository or an OCI registry.

mod http;
mod index;
mod oci;

use fitout_sdk::{ContentId, Error, Result};
use url::Url;

use self::http::{Accept, Client};
use crate::{
    DIGEST_MISMATCH, INVALID_SOURCE,
    chart::Chart,
    login::Login,
    spec::{ChartSpec, invalid},
};

/// A packed chart, and the digests by which it is known.
struct Download {
    package: Vec<u8>,
    digests: Vec<ContentId>,
}

pub(crate) fn check(spec: &ChartSpec) -> Result<()> {
    address(spec)?;
    let is_plain = |text: &str, more: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || more.contains(c));
    if !is_plain(&spec.name, "-_./") || spec.name.split('/').any(|part| matches!(part, "" | "." | "..")) {
        return Err(invalid("chart.name is not a chart's name. Give it bare, such as cert-manager"));
    }
    let core = spec.version.split(['-', '+']).next().unwrap_or_default();
    if !is_plain(&spec.version, "-_.+") || core.split('.').any(|part| matches!(part, "" | "x" | "X" | "latest")) {
        return Err(invalid(format!("chart.version {:?} is not one exact version. Give one, as 1.2.3", spec.version)));
    }
    Ok(())
}

/// A bad address is not quoted, since it may hold a password.
fn address(spec: &ChartSpec) -> Result<Url> {
    let is_plain = |url: &Url| {
        url.has_host() && url.username().is_empty() && [url.password(), url.query(), url.fragment()] == [None; 3]
    };
    let url = Url::parse(&spec.repository).ok().filter(is_plain);
    let Some(mut url) = url.filter(|url| matches!(url.scheme(), "https" | "http" | "oci")) else {
        return Err(invalid(
            "chart.repository must be https://HOST/PATH or oci://HOST/PATH, with no user, password or query. \
             A login goes in the Secret that chart.secretRef names",
        ));
    };
    if url.scheme() == "http" && !spec.insecure {
        return Err(invalid("chart.repository is plain HTTP. Use https, or set chart.insecure to true"));
    }
    url.set_path(&format!("{}/", url.path().trim_end_matches("/index.yaml").trim_end_matches('/')));
    Ok(url)
}

pub(crate) fn title(spec: &ChartSpec) -> String {
    format!("chart {} {} in {}", spec.name, spec.version, spec.repository)
}

/// The chart's `.tgz`, checked against every digest that is given for it.
pub(crate) async fn download(spec: &ChartSpec, login: &Login) -> Result<Vec<u8>> {
    check(spec)?;
    let repository = address(spec)?;
    let downloaded = async {
        let client = Client::new(&repository, login, spec.insecure)?;
        let download = match repository.scheme() {
            "oci" => oci::pull(&client, &within(&repository, &spec.name)?, &spec.version).await?,
            _ => from_index(&client, &repository, spec).await?,
        };
        download.check(spec.digest.as_ref(), "chart.digest")?;
        Ok(download.package)
    };
    downloaded.await.map_err(|error: Error| error.about(title(spec)))
}

async fn from_index(client: &Client<'_>, repository: &Url, spec: &ChartSpec) -> Result<Download> {
    let entry = index::find(client, &within(repository, "index.yaml")?, &spec.name, &spec.version).await?;
    let mut url = within(repository, &entry.url)?;
    let download = if url.scheme() == "oci" {
        let path = url.path().to_owned();
        let (name, tag) = path.split_once(':').unwrap_or((&path, &entry.version));
        url.set_path(name);
        oci::pull(client, &url, tag).await?
    } else {
        let package = client.get(&url, Accept::Anything).await?.bytes(Chart::MAX_BYTES).await?;
        Download { digests: vec![ContentId::of(&package)], package }
    };
    let listed = Some(entry.digest.trim_start_matches("sha256:")).filter(|hex| !hex.is_empty());
    let listed = listed.map(|hex| format!("sha256:{hex}").parse()).transpose();
    let listed = listed.map_err(|_| Error::stalled(INVALID_SOURCE, "its digest in index.yaml is no SHA-256"))?;
    download.check(listed.as_ref(), "index.yaml")?;
    Ok(download)
}

fn within(repository: &Url, reference: &str) -> Result<Url> {
    let unusable = |_| Error::stalled(INVALID_SOURCE, "its address in index.yaml is no URL. Tell its publisher");
    repository.join(reference).map_err(unusable)
}

impl Download {
    fn check(&self, expected: Option<&ContentId>, according_to: &str) -> Result<()> {
        let Some(expected) = expected.filter(|expected| !self.digests.contains(expected)) else { return Ok(()) };
        let message = format!(
            "the download has the digest {}, and {according_to} says {expected}. It was replaced or damaged: \
             ask its publisher before you trust it",
            self.digests[0]
        );
        Err(Error::stalled(DIGEST_MISMATCH, message))
    }
}

/// Many charts are published as `v1.2.3`, and Helm finds them without the `v`.
fn with_other_prefix(version: &str) -> String {
    version.strip_prefix('v').map_or_else(|| format!("v{version}"), str::to_owned)
}
