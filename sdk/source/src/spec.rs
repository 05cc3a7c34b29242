//! The fields of a spec that say where its content comes from.

use std::time::Duration;

use fitout_sdk::{ContentId, Error, LocalRef, Reason, Result, checksum};
use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::fetched::Fetched;

/// Flatten it into a spec.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Source {
    /// A published Helm chart. Give this or git.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chart: Option<ChartSpec>,
    /// A folder in Git: a chart, a kustomization or plain manifests. Give this or chart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git: Option<GitSpec>,
    /// Set by a roll-out: the stored content to use. It is ignored once chart or git names something else.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pinned: Option<Fetched>,
}

/// A chart in an HTTP repository or an OCI registry.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChartSpec {
    /// The https:// address that holds index.yaml, or the oci:// address without the chart's name.
    #[schemars(length(min = 1, max = 2048))]
    pub repository: String,
    /// The chart's name.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// One exact version, not a range.
    #[schemars(length(min = 1, max = 128))]
    pub version: String,
    /// The SHA-256 that the archive, or its manifest in a registry, must have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<ContentId>,
    /// A Secret with username and password, bearerToken or .dockerconfigjson, and with ca.crt for a private CA.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
    /// Allow an http:// repository, or speak plain HTTP to a registry. Certificates are always checked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub insecure: bool,
}

/// A folder in a Git repository.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "[has(self.branch), has(self.tag), has(self.commit)].exists_one(given, given)",
    "message": "give one of branch, tag and commit",
}]))]
pub struct GitSpec {
    /// The repository, as https://HOST/PATH, ssh://USER@HOST/PATH or USER@HOST:PATH.
    #[schemars(length(min = 1, max = 2048))]
    pub url: String,
    /// The branch to follow.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 255))]
    pub branch: Option<String>,
    /// The tag to follow.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 255))]
    pub tag: Option<String>,
    /// One commit, with all 40 digits.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(regex(pattern = r"^[0-9a-f]{40}$"))]
    pub commit: Option<String>,
    /// The folder. Absent means the top of the repository.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = 1024))]
    pub path: String,
    /// How often to ask whether the branch or tag has moved, such as 30s or 1h. The default is 1m.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(regex(pattern = r"^([0-9]+[hms])+$"))]
    pub interval: Option<String>,
    /// A Secret with username and password, token or bearerToken, and with ca.crt; for SSH, identity and known_hosts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
    /// Allow an http:// address. Certificates are always checked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub insecure: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    Chart(&'a ChartSpec),
    Git(&'a GitSpec),
}

/// What a [`GitSpec`] follows.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Reference {
    Branch(String),
    Tag(String),
    Commit(String),
}

pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::stalled(Reason::INVALID_SPEC, message)
}

impl Source {
    pub(crate) fn origin(&self) -> Result<Origin<'_>> {
        match (&self.chart, &self.git) {
            (Some(chart), None) => Ok(Origin::Chart(chart)),
            (None, Some(git)) => Ok(Origin::Git(git)),
            _ => Err(invalid("give one of spec.chart and spec.git")),
        }
    }
}

impl Origin<'_> {
    /// Of what is named, and not of how it is reached: a new login fetches nothing.
    pub(crate) fn checksum(self) -> String {
        checksum(&match self {
            Self::Chart(chart) => json!([chart.repository, chart.name, chart.version, chart.digest]),
            Self::Git(git) => json!([git.url, git.branch, git.tag, git.commit, git.path]),
        })
    }
}

impl GitSpec {
    pub(crate) fn reference(&self) -> Result<Reference> {
        let is_name = |name: &str| !name.contains(|c: char| c <= ' ' || "~^:?*[\\".contains(c));
        let is_commit = |hex: &str| hex.len() == 40 && hex.bytes().all(|digit| digit.is_ascii_hexdigit());
        match (&self.branch, &self.tag, &self.commit) {
            (Some(name), None, None) if is_name(name) => Ok(Reference::Branch(name.clone())),
            (None, Some(name), None) if is_name(name) => Ok(Reference::Tag(name.clone())),
            (None, None, Some(hex)) if is_commit(hex) => Ok(Reference::Commit(hex.to_ascii_lowercase())),
            _ => Err(invalid("give one of git.branch, git.tag and git.commit: an exact name, or all 40 digits")),
        }
    }

    /// The path without `.` and empty parts, and `.` for the top.
    pub(crate) fn folder(&self) -> Result<String> {
        let parts: Vec<&str> = self.path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if parts.contains(&"..") || self.path.contains(['\\', '\0']) {
            return Err(invalid("git.path has .. or a backslash. Write it from the top of the repository, as a/b"));
        }
        Ok(if parts.is_empty() { ".".into() } else { parts.join("/") })
    }

    pub(crate) fn interval(&self) -> Result<Duration> {
        let allowed = SignedDuration::from_secs(1)..=SignedDuration::from_hours(720);
        let interval = self.interval.as_deref().unwrap_or("1m").parse().ok().filter(|time| allowed.contains(time));
        let interval = interval.ok_or_else(|| invalid("git.interval must be from 1s to 720h, such as 1m or 1h30m"))?;
        Ok(SignedDuration::unsigned_abs(interval))
    }
}

impl Reference {
    /// As a server knows it.
    pub(crate) fn full_name(&self) -> String {
        match self {
            Self::Branch(name) => format!("refs/heads/{name}"),
            Self::Tag(name) => format!("refs/tags/{name}"),
            Self::Commit(hex) => hex.clone(),
        }
    }

    pub(crate) fn version(&self, commit: &str) -> String {
        match self {
            Self::Branch(name) | Self::Tag(name) => format!("{name}@{commit:.7}"),
            Self::Commit(_) => format!("{commit:.7}"),
        }
    }
}
