//! The metrics of Helm's processes.

use std::sync::LazyLock;

use prometheus::{IntCounterVec, Opts};

pub static RENDERS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    let options = Opts::new("addon_renders_total", "Times that Helm was run, by result: rendered, failed or killed.");
    let counter = IntCounterVec::new(options, &["result"]).expect("a valid name");
    // An alert on the rate needs each series from the start.
    for result in ["rendered", "failed", "killed"] {
        counter.with_label_values(&[result]);
    }
    let _ = fitout_sdk::registry().register(Box::new(counter.clone()));
    counter
});
