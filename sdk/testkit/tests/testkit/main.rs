//! Tests of the testkit itself.

mod clean_up;
mod cluster;
mod controller;
mod proxy;

use fitout_testkit::{Value, json};

fn config_map(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"a": "1"}})
}
