//! The `fitout` command, with real Helm, Git, Vault and API servers.

mod apply;
mod cache;
mod default_chart;
mod diff;
mod faults;
mod fixture;
mod git_charts;
mod limits;
mod merging;
mod model;
mod planted_secret;
mod policies;
mod properties;
mod safeguards;
mod saved_files;
mod site;
mod steering;
mod usage;
mod vault;
mod verify;
mod walkthrough;
