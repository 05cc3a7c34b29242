//! What the model knows of a roll-out.

use fitout_sdk::Summary;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Selector, SelectorExt};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::entry::Labels;
use crate::hub::text;

/// On a roll-out's child.
pub const REVISION: &str = "fitout.dev/revision";
const LAST_WAVE: &str = "rest";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Wave {
    pub name: String,
    pub state: String,
    pub total: u64,
    pub updated: u64,
    pub ready: u64,
    pub failed: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rollout {
    /// The revision that its clusters should run: the spec's, or the one that a rollback or an undo returns to.
    pub wanted_revision: Option<String>,
    pub revision: Option<String>,
    pub good_revision: Option<String>,
    pub bad_revision: Option<String>,
    pub history: Vec<Value>,
    /// The kind of its children.
    pub kind: String,
    /// `None` if it is invalid, which the roll-out's own status says.
    #[serde(skip)]
    fleet: Option<Selector>,
    #[serde(skip)]
    waves: Vec<(String, Option<Selector>)>,
}

impl Rollout {
    pub fn of(object: &Value, summary: &Summary) -> Self {
        let (spec, status) = (&object["spec"], &object["status"]);
        let field = |key: &str| status[key].as_str().map(String::from);
        let list = |list: &Value| list.as_array().cloned().unwrap_or_default();
        let is_returning = status["badRevision"].is_string() && summary.reason != "Paused";
        let wave = |wave: &Value| (text(&wave["name"]).to_owned(), selector(&wave["clusterSelector"]));
        Self {
            wanted_revision: field("goodRevision").filter(|_| is_returning).or_else(|| field("revision")),
            revision: field("revision"),
            good_revision: field("goodRevision"),
            bad_revision: field("badRevision"),
            history: list(&status["history"]),
            kind: text(&spec["template"]["kind"]).into(),
            fleet: selector(&spec["clusterSelector"]),
            waves: list(&spec["waves"]).iter().map(wave).collect(),
        }
    }

    /// The wave of a cluster with these labels, if the roll-out selects it.
    pub fn wave_of(&self, labels: &Labels) -> Option<&str> {
        let selects = |selector: &Option<Selector>| selector.as_ref().is_some_and(|selector| selector.matches(labels));
        let wave = || self.waves.iter().find(|(_, selector)| selects(selector)).map_or(LAST_WAVE, |(name, _)| name);
        selects(&self.fleet).then(wave)
    }
}

/// Whether a wave in this state has had a revision that is being, or was, taken back.
pub fn is_returning(state: &str) -> bool {
    matches!(state, "RollingBack" | "RolledBack" | "RollbackFailed")
}

fn selector(selector: &Value) -> Option<Selector> {
    Option::<LabelSelector>::deserialize(selector).ok()?.unwrap_or_default().try_into().ok()
}
