//! The shared rule file and each controller's own, under promtool.

use std::path::PathBuf;

use fitout_testkit::yaml;

use crate::docs::resolves;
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
fn each_alert_links_to_its_entry_in_the_docs() {
    for file in rule_files() {
        for alert in rules(&yaml(&read(&file))).filter(|rule| rule["alert"].is_string()) {
            let link = text(&alert["annotations"]["runbook_url"]);
            assert!(link.starts_with("docs/") && link.contains('#'), "write {link} as docs/PAGE.md#HEADING");
            assert!(resolves(root(), link), "{link}, in {}, leads nowhere", file.display());
        }
    }
}
