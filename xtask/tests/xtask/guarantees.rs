//! A guarantee cannot outlive the test that proves it.

use std::collections::BTreeSet;

use regex::Regex;

use crate::workspace::{files, read};

#[test]
fn every_guarantee_names_tests_that_exist() {
    let sources: String = ["sdk", "controllers", "xtask"].iter().flat_map(|it| files(it, ".rs")).map(read).collect();
    let test = Regex::new(r"#\[(?:tokio::)?test[^\n]*\n(?:\s*#\[[^\n]*\n)*\s*(?:async )?fn (\w+)").unwrap();
    let tests: BTreeSet<&str> = test.captures_iter(&sources).map(|found| found.extract::<1>().1[0]).collect();

    let page = read("docs/development/testing.md");
    let tables = page.split("\n\n").filter(|block| block.lines().next().is_some_and(|it| it.ends_with("| Test |")));
    let rows: Vec<&str> = tables.flat_map(|table| table.lines().skip(2)).collect();
    assert!(rows.len() > 50, "the search for tables is broken");
    for row in rows {
        let cell = row.trim_end_matches('|').rsplit('|').next().unwrap();
        let named: Vec<&str> = cell.split('`').skip(1).step_by(2).collect();
        assert!(!named.is_empty() && named.iter().all(|name| tests.contains(name)), "no such test: {row}");
    }
}
