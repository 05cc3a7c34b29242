//! A thousand clusters on a real hub.

use fitout_testkit::{Proxy, hub, json};
use futures::{StreamExt, stream};

use crate::scene::{APP, ROLLOUT, Scene, widget_crd};

#[tokio::test]
async fn status_stays_under_64_kib_and_like_children_share_a_dry_run() {
    let proxy = Proxy::start(hub().await).await;
    let scene = Scene::with("scale", |builder| builder.via(&proxy)).await;
    // A kind of its own, which the controllers of other tests do not watch.
    scene.hub.install_crds(widget_crd("fitout.dev", "Sprocket")).await;
    // With `app-`, children have names of 40 characters.
    let names: Vec<_> = (0..1000).map(|number| format!("production-europe-west-1-tenant-{number:04}")).collect();
    stream::iter(&names).for_each_concurrent(8, |name| scene.join(name, json!({}))).await;

    scene.create(json!({"template": {"kind": "Sprocket"}, "waves": [{"name": "all", "maxParallel": "100%"}]})).await;
    let rollout = scene.hub.wait_for(ROLLOUT, scene.ns, APP, |rollout| rollout["status"]["updated"] == 1000).await;
    let size = rollout["status"].to_string().len();
    assert!(size < 64 << 10, "status has {size} bytes");
    let dry_runs = proxy.requests().into_iter().filter(|request| request.parameter("dryRun").is_some()).count();
    assert!((1..10).contains(&dry_runs), "{dry_runs} dry runs");
}
