//! Converged means silent.

use fitout_testkit::*;

use crate::lab::*;

async fn converge(lab: &Lab) {
    let secret = object("v1", "Secret", "login", json!({"stringData": {"key": "value"}}));
    lab.hub.apply_secret(lab.ns, "source", &[("a.json", secret.to_string())]).await;
    let service = object("v1", "Service", "web", json!({"spec": {"ports": [{"port": 80}]}}));
    let objects = [config_map("a", "v"), service, deployment("web", "web"), namespace(&format!("{}-inner", lab.ns))];
    lab.spec("app", json!({"objects": objects, "secretRefs": [{"name": "source"}]})).await;
    lab.east.roll_out("Deployment", lab.ns, "web").await;
    lab.ready("app").await;
}

#[tokio::test]
async fn at_rest_and_after_a_restart_there_are_only_watches_and_the_lease() {
    let mut lab = Lab::with("rest", target().await, |builder| builder.flag("--leader-elect", true)).await;
    converge(&lab).await;

    let marks = (lab.to_hub.mark(), lab.to_east.mark());
    lab.restart(1).await;
    lab.to_hub.assert_no_writes_since(marks.0);
    assert!(lab.to_east.requests_since(marks.1).iter().all(|request| request.method == "GET"));

    let marks = (lab.to_hub.mark(), lab.to_east.mark());
    let renewals = || lab.to_hub.requests_since(marks.0).iter().filter(|request| request.is_lease()).count();
    eventually("two renewals of the lease", async || renewals() >= 2).await;
    let mut sent = [lab.to_hub.requests_since(marks.0), lab.to_east.requests_since(marks.1)].concat();
    sent.retain(Request::is_work);
    assert!(sent.is_empty(), "{sent:#?}");

    assert!(lab.to_east.requests().iter().all(|request| format!("{:?}", request.version) == "HTTP/2.0"));
    assert_eq!(lab.to_east.open_connections(), 1);
}

#[tokio::test]
async fn a_new_object_costs_two_writes_to_the_hub_and_one_request_for_each_of_its_objects() {
    let lab = Lab::start("cost").await;
    lab.settle("first", config_maps(0..1)).await;
    let marks = (lab.to_hub.mark(), lab.to_east.mark());
    lab.settle("second", config_maps(1..5)).await;
    let count = |proxy: &Proxy, mark| {
        proxy.requests_since(mark).iter().filter(|it| it.path.contains(lab.ns) && !it.is_watch()).count()
    };
    assert_eq!((count(&lab.to_hub, marks.0), count(&lab.to_east, marks.1)), (2, 4));
}

#[tokio::test]
async fn a_hub_restored_without_status_resumes_and_writes_nothing_to_the_target() {
    let mut lab = Lab::start("restore").await;
    converge(&lab).await;
    lab.controller.terminate().await;
    let backup = lab.hub.patch(KIND, lab.ns, "app", json!({"metadata": {"finalizers": null}})).await;
    lab.remove("app").await;
    lab.hub.apply(lab.ns, resource("app", backup["spec"].clone())).await;

    let mark = lab.to_east.mark();
    lab.restart(1).await;
    lab.ready("app").await;
    lab.to_east.assert_no_writes_since(mark);
}
