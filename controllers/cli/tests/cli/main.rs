//! The `fitout` command, with real Helm and Git.

mod cache;
mod default_chart;
mod diff;
mod faults;
mod fixture;
mod git_charts;
mod merging;
mod model;
mod policies;
mod saved_files;
mod usage;
mod verify;
