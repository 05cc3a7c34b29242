//! What is kept of each `TargetCluster`.

use fitout_sdk::{Cache, Context, Freeze, Projection, Reason, Result, Summary};
use serde::Deserialize;
use serde_json::Value;

use crate::blueprint::Labels;

/// The reasons with which a cluster, or a child on it, says that nothing can be applied there.
const DOWN: [Reason; 2] = [Reason::CLUSTER_UNREACHABLE, Reason::CLUSTER_CHANGED];

#[derive(PartialEq)]
pub struct Registration {
    pub name: String,
    pub labels: Labels,
    pub tenure: Tenure,
    pub access: Access,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tenure {
    Registered,
    Deleted,
    /// It was deleted with `Orphan`.
    GivenUp,
}

/// What may keep a change from a cluster.
#[derive(Clone, PartialEq)]
pub struct Access {
    pub is_reachable: bool,
    pub is_suspended: bool,
    pub freeze: Option<Freeze>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Registrations;

impl Registrations {
    pub async fn open(ctx: &Context) -> Result<Cache<Self>> {
        ctx.hub().cache(Self, "fitout.dev/v1alpha1", "TargetCluster", ctx.id().namespace()).await
    }
}

impl Projection for Registrations {
    type Kept = Registration;

    fn project(&self, cluster: &Value) -> Registration {
        let (metadata, spec) = (&cluster["metadata"], &cluster["spec"]);
        Registration {
            name: metadata["name"].as_str().unwrap_or_default().into(),
            labels: Labels::deserialize(&metadata["labels"]).unwrap_or_default(),
            tenure: match metadata["deletionTimestamp"].as_str() {
                None => Tenure::Registered,
                Some(_) if spec["deletionPolicy"] == "Orphan" => Tenure::GivenUp,
                Some(_) => Tenure::Deleted,
            },
            access: Access {
                is_reachable: cluster["status"]["reachable"] != false && !is_down(&Summary::of(cluster)),
                is_suspended: spec["suspend"] == true,
                freeze: Freeze::deserialize(&spec["freeze"]).ok(),
            },
        }
    }
}

pub fn is_down(summary: &Summary) -> bool {
    DOWN.iter().any(|reason| reason.as_str() == summary.reason)
}
