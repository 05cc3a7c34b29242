//! Keeps a chart's values schemas from reaching outside it: Helm follows a `$ref` to any URL or file.

use std::collections::BTreeMap;

use fitout_source::{Chart, ChartError};
use serde_json::Value;

const SCHEMA: &str = "values.schema.json";
/// The meta-schemas that Helm has built in.
const DRAFTS: [&str; 6] = ["", "draft-04/", "draft-06/", "draft-07/", "draft/2019-09/", "draft/2020-12/"];
const MOST_SUBCHARTS: usize = 500;

/// A chart that Helm may check values against.
pub struct Confined {
    pub chart: Chart,
    /// The schemas that were left out.
    pub unchecked: Vec<String>,
}

/// Unpacks a chart's packaged subcharts, and leaves out each schema that refers to anything but itself.
pub fn confine(chart: &Chart) -> Result<Confined, ChartError> {
    let mut pending = Vec::from_iter(chart.files().clone());
    let (mut files, mut unchecked) = (BTreeMap::new(), Vec::new());
    let (mut subcharts, mut bytes) = (0, 0);
    while let Some((path, content)) = pending.pop() {
        let name = path.rsplit('/').next().unwrap_or_default();
        if let Some(folder) = path.strip_suffix(".tgz").filter(|_| is_subchart(&path)) {
            let subchart = Chart::from_package(&content)?;
            subcharts += 1;
            bytes += subchart.files().values().map(Vec::len).sum::<usize>();
            if subcharts > MOST_SUBCHARTS || bytes > Chart::MAX_BYTES {
                return Err(ChartError::TooLarge);
            }
            pending
                .extend(subchart.files().iter().map(|(inner, content)| (format!("{folder}/{inner}"), content.clone())));
        } else if name == SCHEMA && !is_self_contained(&content) {
            unchecked.push(path);
        } else if path != ".helmignore" {
            // A package has been filtered already, and those rules were not written for its subcharts' files.
            files.insert(path, content);
        }
    }
    unchecked.sort();
    Ok(Confined { chart: Chart::new(files)?, unchecked })
}

/// Whether a path is `charts/NAME`, of the chart or of a subchart.
fn is_subchart(path: &str) -> bool {
    let parts = Vec::from_iter(path.split('/'));
    parts.len().is_multiple_of(2) && parts.iter().step_by(2).all(|part| *part == "charts")
}

fn is_self_contained(schema: &[u8]) -> bool {
    let schema = schema.strip_prefix("\u{feff}".as_bytes()).unwrap_or(schema);
    serde_json::from_slice(schema).is_ok_and(|schema| !refers_outside(&schema))
}

fn refers_outside(schema: &Value) -> bool {
    let is_outside = |(key, value): (&String, &Value)| match (key.as_str(), value.as_str()) {
        ("$ref" | "$dynamicRef" | "$recursiveRef", Some(target)) => !target.starts_with('#'),
        ("$schema", Some(url)) => !is_draft(url),
        _ => refers_outside(value),
    };
    match schema {
        Value::Object(fields) => fields.iter().any(is_outside),
        Value::Array(items) => items.iter().any(refers_outside),
        _ => false,
    }
}

fn is_draft(url: &str) -> bool {
    let path = ["http://json-schema.org/", "https://json-schema.org/"].iter().find_map(|host| url.strip_prefix(host));
    let draft = path.and_then(|path| path.trim_end_matches('#').strip_suffix("schema"));
    draft.is_some_and(|draft| DRAFTS.contains(&draft))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schema_may_refer_to_itself_and_to_a_known_draft_only() {
        let cases = [
            (r##"{"$schema": "http://json-schema.org/draft-07/schema#", "items": {"$ref": "#/$defs/a"}}"##, true),
            (r#"{"properties": {"$ref": {"type": "string"}}}"#, true),
            ("\u{feff}{}", true),
            (r#"{"anyOf": [{"$ref": "https://schemas.example/a.json"}]}"#, false),
            (r#"{"\u0024ref": "other.json"}"#, false),
            (r#"{"$schema": "https://schemas.example/schema"}"#, false),
            ("{", false),
        ];
        for (schema, is_kept) in cases {
            assert_eq!(is_self_contained(schema.as_bytes()), is_kept, "{schema}");
        }
    }
}
