//! A chart as the hub stores it: a ConfigMap that is named for its content.

use base64::{Engine, prelude::BASE64_STANDARD};
use fitout_sdk::ObjectId;
use serde_json::{Value, json};

use crate::{Chart, ChartError, api::REGION_LABEL};

/// The label whose value is the version of this format.
const FORMAT: (&str, &str) = ("fitout.dev/chart", "v1");
const KEY: &str = "chart.tar.gz";

/// Since when no service has named the chart. Taking it off claims the chart: clean-up then starts over.
pub const UNUSED_SINCE: &str = "fitout.dev/unused-since";

pub fn id(namespace: &str, region: &str, digest: &str) -> ObjectId {
    ObjectId::new("v1", "ConfigMap", namespace, &format!("{region}-chart-{digest:.16}"))
}

pub(crate) fn selector(region: &str) -> String {
    format!("{REGION_LABEL}={region},{}={}", FORMAT.0, FORMAT.1)
}

pub fn write(namespace: &str, region: &str, chart: &Chart) -> Result<Value, ChartError> {
    Ok(json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {
            "namespace": namespace,
            "name": id(namespace, region, chart.digest()).name(),
            "labels": {REGION_LABEL: region, FORMAT.0: FORMAT.1},
        },
        "binaryData": {KEY: BASE64_STANDARD.encode(chart.pack()?)},
    }))
}

pub fn read(stored: &Value, digest: &str) -> Result<Chart, ChartError> {
    let packed = BASE64_STANDARD.decode(stored["binaryData"][KEY].as_str().unwrap_or_default());
    Chart::unpack(&packed.map_err(std::io::Error::other)?, digest)
}
