//! The values in a spec that are more than a plain number.

use std::borrow::Cow;

use jiff::SignedDuration;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// A length of time, such as `90s` or `1h30m`.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Period(pub SignedDuration);

impl TryFrom<String> for Period {
    type Error = jiff::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}

impl From<Period> for String {
    fn from(period: Period) -> Self {
        format!("{:#}", period.0).replace(' ', "")
    }
}

impl JsonSchema for Period {
    fn schema_name() -> Cow<'static, str> {
        "Period".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let pattern = "^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?$";
        json_schema!({"type": "string", "minLength": 2, "maxLength": 18, "pattern": pattern})
    }
}

/// How many clusters of a wave may be changing at once.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "IntOrString", into = "IntOrString")]
pub enum Parallelism {
    /// This many.
    Clusters(u16),
    /// This share of the wave, rounded up.
    Percent(u8),
}

impl Parallelism {
    /// The number for a wave of this size.
    pub fn of(self, clusters: usize) -> usize {
        match self {
            Self::Clusters(count) => count.into(),
            Self::Percent(percent) => (clusters * usize::from(percent)).div_ceil(100),
        }
    }
}

impl Default for Parallelism {
    fn default() -> Self {
        Self::Percent(25)
    }
}

impl TryFrom<IntOrString> for Parallelism {
    type Error = &'static str;

    fn try_from(value: IntOrString) -> Result<Self, Self::Error> {
        let parsed = match value {
            IntOrString::Int(count) => count.try_into().ok().map(Self::Clusters),
            IntOrString::String(text) => text.strip_suffix('%').and_then(|share| share.parse().ok()).map(Self::Percent),
        };
        parsed.filter(|limit| limit.of(1) > 0).ok_or("expected a number from 1, or a percentage such as 25%")
    }
}

impl From<Parallelism> for IntOrString {
    fn from(limit: Parallelism) -> Self {
        match limit {
            Parallelism::Clusters(count) => Self::Int(count.into()),
            Parallelism::Percent(percent) => Self::String(format!("{percent}%")),
        }
    }
}

impl JsonSchema for Parallelism {
    fn schema_name() -> Cow<'static, str> {
        "Parallelism".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "x-kubernetes-int-or-string": true,
            "minimum": 1,
            "maximum": u16::MAX,
            "pattern": "^(100|[1-9][0-9]?)%$",
        })
    }
}
