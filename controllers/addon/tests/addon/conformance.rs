//! The conformance suite, on the example, with a second version of its chart that has hooks.

use std::fs;

use fitout_testkit::*;

use crate::lab::*;

#[tokio::test]
async fn the_example_conforms() {
    let (repository, folder) = (ChartRepository::start_plain().await, scratch_dir());
    let chart = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/charts/hello");
    repository.publish(chart.as_ref()).await;
    let file = |path: &str| fs::read_to_string(format!("{chart}/{path}")).unwrap();
    let hook = hook(
        "ConfigMap",
        "hook",
        "'pre-upgrade,post-upgrade,pre-delete,post-delete', helm.sh/hook-delete-policy: hook-succeeded",
    );
    let files = [
        ("Chart.yaml", "{apiVersion: v2, name: hello, version: 2.0.0}"),
        ("values.yaml", &file("values.yaml")),
        ("templates/workload.yaml", &file("templates/workload.yaml")),
        ("templates/added.yaml", &config_map("added", &["key: value"])),
        ("templates/hook.yaml", &hook),
    ];
    repository.publish(&write_chart(folder.path(), "2.0.0", &files)).await;

    let mut example = include_str!("../../examples/hello.yaml").objects();
    example[1]["spec"]["chart"]["repository"] = json!(repository.url());
    example[1]["spec"]["chart"]["insecure"] = json!(true);
    Conformance::of(BINARY)
        .example(example)
        .secret("change-me")
        .transient("hook")
        .change(KIND, "hello", json!({"spec": {"chart": {"version": "2.0.0"}, "values": {"replicas": 2}}}))
        .run()
        .await;
}
