//! The reference of the charts' values, from their defaults and the comments above them.

use anyhow::Result;
use serde_json::Value;

use super::fields::prose;
use super::{Files, NOTICE};

const INTRODUCTION: &str = "# Chart values

Every controller's chart takes the same values, and refuses a misspelt one. In the umbrella chart `fitout` they go under
the controller's name, as in `fleet.replicas`, and `NAME.enabled: false` leaves a controller out.

A value marked as global can also be set under `global` in the umbrella, for every controller that leaves it empty. Maps
are merged, and a controller's own list replaces the global one.

| Value | Default | Global | Meaning |
|---|---|---|---|
";

const UMBRELLA: &str = "\n## Only in the umbrella\n\n| Value | Default | Meaning |\n|---|---|---|\n";

pub fn write(files: &mut Files) -> Result<()> {
    let (own, umbrella) = (include_str!("chart/values.yaml"), include_str!("chart/umbrella-values.yaml"));
    let (defaults, of_umbrella): (Value, Value) = (serde_saphyr::from_str(own)?, serde_saphyr::from_str(umbrella)?);

    let mut page = format!("<!-- {NOTICE} -->\n{INTRODUCTION}");
    for (key, comment) in keys(own) {
        let global = if at(&of_umbrella["global"], &key).is_null() { "" } else { "yes" };
        page += &format!("| `{key}` | `{}` | {global} | {} |\n", at(&defaults, &key), prose(&comment));
    }
    page += UMBRELLA;
    for (key, comment) in keys(umbrella).into_iter().filter(|(key, _)| !key.starts_with("global")) {
        page += &format!("| `{key}` | `{}` | {} |\n", at(&of_umbrella, &key), prose(&comment));
    }
    files.text("docs/reference/values.md", page);
    Ok(())
}

fn at<'a>(values: &'a Value, key: &str) -> &'a Value {
    key.split('.').fold(values, |value, step| &value[step])
}

/// Each dotted key with the comment above it. A comment on a map also covers the keys in it that have none.
fn keys(file: &str) -> Vec<(String, String)> {
    let (mut found, mut path, mut comment) = (Vec::<(String, String)>::new(), Vec::new(), String::new());
    for line in file.lines() {
        let text = line.trim_start();
        if let Some(words) = text.strip_prefix('#') {
            comment += words;
            continue;
        }
        let comment = std::mem::take(&mut comment);
        let Some((name, value)) = text.split_once(':') else { continue };
        path.truncate((line.len() - text.len()) / 2);
        path.push(name);
        let key = path.join(".");
        let is_covered = found.iter().any(|(other, _)| key.starts_with(&format!("{other}.")));
        if !comment.is_empty() || !(value.is_empty() || is_covered) {
            found.push((key, comment.trim().into()));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_goes_with_the_key_or_the_whole_map_below_it() {
        let file =
            "image:\n  # Where it\n  # is.\n  registry: a\n  tag: b\n\n# Sizes.\nresources:\n  limits: {cpu: 1}\n";

        let expected = [("image.registry", "Where it is."), ("image.tag", ""), ("resources", "Sizes.")];
        assert_eq!(keys(file), expected.map(|(key, comment)| (key.to_owned(), comment.to_owned())));
    }
}
