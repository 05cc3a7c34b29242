//! What a source held, and how that is stored.

use fitout_sdk::{ContentId, Error, Manifests, Object, Reason, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::chart::Chart;

/// What a source held when it was fetched.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Fetched {
    /// A checksum of the fields that named it.
    pub(crate) source: String,
    /// The digest under which the hub stores it.
    pub content: ContentId,
    /// What it is.
    pub form: Form,
    /// The chart's version, or the ref and commit.
    pub version: String,
    /// The commit, if it came from Git.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
}

/// What fetched content is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Form {
    /// A Helm chart.
    Chart,
    /// Objects: plain manifests, or what kustomize built.
    Manifests,
}

/// Fetched content.
#[derive(Debug)]
pub enum Package {
    Chart(Chart),
    Manifests(Manifests),
}

/// Parsed and sorted, so that a comment or a renamed file gives the same content.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredManifests {
    version: u32,
    objects: Vec<Value>,
    empty_files: Vec<String>,
}

const VERSION: u32 = 1;

impl Package {
    pub(crate) fn form(&self) -> Form {
        match self {
            Self::Chart(_) => Form::Chart,
            Self::Manifests(_) => Form::Manifests,
        }
    }

    pub(crate) fn into_bytes(self) -> Result<Vec<u8>> {
        match self {
            Self::Chart(chart) => Ok(chart.write_tar(Vec::new())?),
            Self::Manifests(manifests) => {
                let empty_files = manifests.empty_files().to_vec();
                let mut objects = manifests.into_objects();
                objects.sort_by_cached_key(|object| (object.id().to_string(), object.id().api_version().to_owned()));
                let objects = objects.into_iter().map(|mut object: Object| object.json_mut().take()).collect();
                serde_json::to_vec(&StoredManifests { version: VERSION, objects, empty_files })
                    .map_err(|_| Error::stalled(Reason::INTERNAL_ERROR, "the manifests are not JSON"))
            }
        }
    }

    /// Errors about an object will name `place` as where it is from.
    pub(crate) fn from_bytes(form: Form, place: &str, bytes: &[u8]) -> Result<Self> {
        let unreadable = || {
            let message = "the stored source is not what spec.pinned says, or is from a newer release. \
                           Remove spec.pinned, or upgrade this controller";
            Error::stalled(Reason::UNREADABLE_STATE, message)
        };
        if form == Form::Chart {
            return Chart::read_tar(bytes).map(Self::Chart).map_err(|_| unreadable());
        }
        let stored = serde_json::from_slice::<StoredManifests>(bytes).ok();
        let stored = stored.filter(|stored| stored.version == VERSION).ok_or_else(unreadable)?;
        let mut manifests = Manifests::default();
        stored.objects.into_iter().try_for_each(|object| manifests.add(place, object))?;
        stored.empty_files.iter().try_for_each(|file| manifests.read(file, b""))?;
        Ok(Self::Manifests(manifests))
    }
}
