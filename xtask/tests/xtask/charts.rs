//! `cargo xtask charts`, on a small chart with the features of the real ones.

use crate::workspace::{root, xtask};

#[tokio::test]
async fn an_addon_leaves_what_helm_leaves_on_a_twin_at_each_step() {
    let folder = root().join("xtask/tests/charts");
    let table = xtask(&["charts", "--no-build", folder.to_str().unwrap()]).await.success();
    let row = table.lines().find(|line| line.contains("sample")).unwrap_or_else(|| panic!("{table}"));
    assert_eq!(Vec::from_iter(row.split_whitespace()).join(" "), "sample 1.0.0, 2.0.0 10 12 ok ok ok ok");
}
