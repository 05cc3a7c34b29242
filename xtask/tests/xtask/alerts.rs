//! The shared rule file and each controller's own, under promtool.

use std::collections::BTreeSet;
use std::path::PathBuf;

use fitout_testkit::yaml;

use crate::workspace::{files, items, offline, read, root, rules, text};

fn rule_files() -> Vec<PathBuf> {
    [vec![root().join("charts/fitout-library/monitoring/alerts.yaml")], files("controllers", "monitoring/alerts.yaml")]
        .concat()
}

#[tokio::test]
async fn promtool_shows_each_alert_both_firing_and_silent() {
    for file in rule_files() {
        let test_file = file.with_extension("test.yaml");
        offline("promtool", &["check", "rules", file.to_str().unwrap()]).await.success();
        offline("promtool", &["test", "rules", test_file.to_str().unwrap()]).await.success();

        let tests = yaml(&read(&test_file));
        let cases = Vec::from_iter(items(&tests["tests"]).iter().flat_map(|test| items(&test["alert_rule_test"])));
        for alert in rules(&yaml(&read(&file))).filter_map(|rule| rule["alert"].as_str()) {
            for (state, is_silent) in [("firing", false), ("silent", true)] {
                let mut of_alert = cases.iter().filter(|case| case["alertname"] == alert);
                let is_shown = of_alert.any(|case| items(&case["exp_alerts"]).is_empty() == is_silent);
                assert!(is_shown, "{} never shows {alert} {state}", test_file.display());
            }
        }
    }
}

#[test]
fn the_runbook_has_an_entry_for_each_alert_and_each_alert_links_to_it() {
    let mut alerts = BTreeSet::new();
    for file in rule_files() {
        for alert in rules(&yaml(&read(&file))).filter(|rule| rule["alert"].is_string()) {
            let name = text(&alert["alert"]);
            assert_eq!(text(&alert["annotations"]["runbook_url"]), format!("docs/runbook.md#{}", name.to_lowercase()));
            alerts.insert(name.to_owned());
        }
    }

    let runbook = read("docs/runbook.md");
    let headings = runbook.lines().filter_map(|line| line.strip_prefix("## "));
    let entries = BTreeSet::from_iter(headings.filter(|title| title.starts_with("Fitout")).map(str::to_owned));
    assert_eq!(entries, alerts, "docs/runbook.md needs a heading for each alert, and none for another");
}
