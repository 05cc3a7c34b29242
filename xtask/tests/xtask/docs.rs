//! The docs and the generated files keep up with the code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::workspace::{files, read, root, xtask};

#[tokio::test]
async fn generated_files_are_up_to_date() {
    xtask(&["generate", "--check", "--no-build"]).await.success();
}

#[tokio::test]
async fn an_unknown_controller_is_refused_with_the_choices() {
    let output = xtask(&["generate", "--check", "--only", "clustr"]).await;
    assert!(!output.status.success());
    assert!(output.stderr.contains("no controller clustr") && output.stderr.contains("cluster, "), "{}", output.stderr);
}

#[test]
fn the_list_of_reasons_matches_the_code() {
    let mut reasons = found(r#"Reason::new\(\s*"(\w+)""#, &product_source(|_| true));
    reasons.extend(found(r#"Self::new\("(\w+)"\)"#, &read("sdk/src/model/reason.rs")));

    assert_lists("docs/reference/reasons.md", r"`(\w+)`", &reasons);
}

#[test]
fn the_list_of_annotations_and_labels_matches_the_code() {
    // A key may end in something computed, which the page writes in capitals.
    let mut keys = found(r#""((?:[a-z]+\.)?fitout\.dev/[a-z-]*)(?:\{\})?""#, &product_source(|_| true));
    keys.remove("fitout.dev/");

    assert_lists("docs/reference/annotations.md", r"`((?:[a-z]+\.)?fitout\.dev/[a-z-]*)[A-Z]*`", &keys);
}

#[test]
fn the_list_of_metrics_matches_the_code() {
    // Every metric is made from its name and a sentence of help.
    let source = product_source(|text| text.contains("prometheus::"));
    let names = found(r#""([a-z_]+)",\s*"[A-Z1][^"]*\.""#, &source);

    assert_lists("docs/reference/metrics.md", r"`fitout_(\w+)`", &names);
}

/// The code of the SDK and the controllers, without tests, from the files whose text passes `filter`.
fn product_source(filter: fn(&str) -> bool) -> String {
    let is_product = |path: &&PathBuf| {
        let parts = Vec::from_iter(path.strip_prefix(root()).unwrap().iter().filter_map(|part| part.to_str()));
        parts.contains(&"src") && !parts.iter().any(|part| ["testkit", "tests", "tests.rs"].contains(part))
    };
    let paths = [files("sdk", ".rs"), files("controllers", ".rs")].concat();
    let texts = paths.iter().filter(is_product).map(read).filter(|text| filter(text));
    texts.map(|text| text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned()).collect()
}

/// What the first group of `pattern` matches.
fn found(pattern: &str, text: &str) -> BTreeSet<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// The first column of the page's tables must hold exactly these names.
#[track_caller]
fn assert_lists(page: &str, pattern: &str, names: &BTreeSet<String>) {
    let first_cells: String = read(page).lines().filter_map(|line| line.strip_prefix('|')?.split('|').next()).collect();
    let listed = found(pattern, &first_cells);
    let (missing, stale) = (names - &listed, &listed - names);
    assert!(!names.is_empty(), "the search of the code is broken");
    assert!(missing.is_empty(), "give these a row in {page}: {missing:?}");
    assert!(stale.is_empty(), "{page} lists these, and the code does not have them: {stale:?}");
}

#[test]
fn relative_links_resolve() {
    let code = Regex::new("`[^`\n]*`").unwrap();
    let link = Regex::new(r"(?m)\]\(([^)\s]+)|^\[[^\]]+\]:\s+(\S+)").unwrap();
    let mut broken = Vec::new();
    for page in [files("docs", ".md"), vec![root().join("README.md")]].concat() {
        for found in link.captures_iter(&code.replace_all(&prose(&page), "")) {
            let (_, [target]) = found.extract();
            let whole = if target.starts_with('#') { format!("{}{target}", page.display()) } else { target.into() };
            if !target.contains(':') && !resolves(page.parent().unwrap(), &whole) {
                broken.push(format!("{}: {target}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "these links lead nowhere: {broken:#?}");
}

/// Whether the file exists, and so does the heading if the link names one.
fn resolves(from: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let path = from.join(file);
    let names_heading = !anchor.is_empty() && file.ends_with(".md");
    path.exists() && (!names_heading || prose(&path).lines().filter_map(anchor_of).any(|found| found == anchor))
}

fn anchor_of(line: &str) -> Option<String> {
    let title = line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    Some(title.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), ""))
}

/// A page without its blocks of code.
fn prose(page: &Path) -> String {
    read(page).split("```").step_by(2).collect()
}
