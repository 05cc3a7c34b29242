//! Publishing to an OCI registry, through crane and with the credentials of `docker login`.

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::process::Output;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use tokio::process::Command;

use super::Layout;
use crate::programs::{self, pins};

/// `HOST[:PORT][/PATH]`.
#[derive(Clone)]
pub struct Registry(String);

impl FromStr for Registry {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim_end_matches('/');
        let mut parts = text.split('/');
        let host = parts.next().unwrap_or_default();
        let is_made_of = |part: &str, signs: &str| {
            let is_allowed = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit() || signs.contains(it);
            !part.is_empty() && !part.starts_with(['.', '-']) && part.chars().all(is_allowed)
        };
        // Without a host, a push would go to a public registry that the user never named.
        let names_a_host = host.contains(['.', ':']) && !host.ends_with(':') && is_made_of(host, ".-:[]");
        let is_valid = names_a_host && parts.all(|part| is_made_of(part, "._-"));
        let remedy = "write HOST[:PORT][/PATH] in lower case, such as localhost:5000/platform";
        is_valid.then(|| Self(text.into())).ok_or(remedy)
    }
}

impl Display for Registry {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// A repository and a tag in a [`Registry`].
pub struct Reference {
    repository: String,
    tag: String,
}

impl Registry {
    pub fn reference(&self, path: &str, tag: &str) -> Reference {
        Reference { repository: format!("{self}/{path}"), tag: tag.into() }
    }
}

impl Display for Reference {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.repository, self.tag)
    }
}

pub struct Crane(PathBuf);

const REMEDY: &str = "Check the address, and log in with `docker login` or `crane auth login`";
/// The registry API's codes for what does not exist. Any other failure says nothing of whether it does.
const ABSENT: [&str; 4] = ["MANIFEST_UNKNOWN", "NAME_UNKNOWN", "NOT_FOUND", "404 Not Found"];

impl Crane {
    pub async fn obtain() -> Result<Self> {
        Ok(Self(programs::obtain(&[pins::CRANE]).await?.join(pins::CRANE.name)))
    }

    /// The digest that the registry serves under this tag, if any.
    pub async fn digest(&self, reference: &Reference) -> Result<Option<String>> {
        let output = self.run(&["digest", "--", &reference.to_string()]).await?;
        let cause = String::from_utf8_lossy(&output.stderr);
        if output.status.success() {
            Ok(Some(String::from_utf8_lossy(&output.stdout).trim().to_owned()))
        } else if ABSENT.iter().any(|code| cause.contains(code)) {
            Ok(None)
        } else {
            bail!("cannot look up {reference}. {REMEDY}:\n{cause}")
        }
    }

    /// Returns the repository with the digest.
    pub async fn push(&self, layout: &Layout, reference: &Reference) -> Result<String> {
        let output = self.run(&["push", "--", &layout.path().to_string_lossy(), &reference.to_string()]).await?;
        let cause = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "cannot push {reference}. {REMEDY}:\n{cause}");
        let (pushed, served) = (layout.digest(), self.digest(reference).await?);
        ensure!(
            served.as_deref() == Some(pushed),
            "{reference} was pushed as {pushed}, but the registry serves {}. Use one that keeps OCI manifests as they are",
            served.as_deref().unwrap_or("nothing")
        );
        Ok(format!("{}@{pushed}", reference.repository))
    }

    async fn run(&self, args: &[&str]) -> Result<Output> {
        Command::new(&self.0).args(args).kill_on_drop(true).output().await.context("cannot run crane")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_registry_is_a_host_and_a_path() {
        for good in ["localhost:5000", "registry.example/a/b_c/", "[::1]:5000/platform"] {
            assert_eq!(good.parse::<Registry>().unwrap().to_string(), good.trim_end_matches('/'));
        }
        for bad in
            ["", "platform", "oci://registry.example", "a.example/Team", "a.example/b:1", "a.example//b", "./out"]
        {
            assert!(bad.parse::<Registry>().is_err(), "{bad}");
        }
    }
}
