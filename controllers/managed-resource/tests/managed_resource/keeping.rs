//! What stays when it leaves a set, and what is never run.

use fitout_testkit::*;

use crate::lab::*;

const CLAIM: &str = "PersistentVolumeClaim";

#[tokio::test]
async fn a_claim_that_leaves_its_set_is_kept_named_and_taken_back() {
    let lab = Lab::start("claim").await;
    let elsewhere = lab.east.namespace("elsewhere").await;
    let stays = object("v1", "ConfigMap", "stays", json!({"metadata": {"namespace": lab.ns}}));
    let objects = [config_maps(0..8), vec![stays, claim("data")]].concat();
    lab.want("app", objects.clone()).await;
    let data = lab.bind(lab.ns, "data").await;
    lab.ready("app").await;

    lab.spec("app", json!({"objects": objects, "targetNamespace": elsewhere})).await;
    let title = format!("{CLAIM} {}/data", lab.ns);
    assert_mentions(&lab.noted("app", "kept").await, &[&title]);
    assert_mentions(&lab.hub.wait_event(KIND, lab.ns, "app", "Kept").await, &[&title]);
    let kept = lab.live(CLAIM, "data").await;
    assert_eq!(kept["metadata"]["annotations"]["fitout.dev/kept-by"], lab.mark_of("app"));

    lab.want("other", [claim("data")]).await;
    assert_mentions(&lab.stalled("other", "Conflict").await, &["kept by", "/app", "spec.adopt"]);
    lab.remove("other").await;

    lab.settle("app", objects).await;
    let back = lab.live(CLAIM, "data").await;
    assert_eq!((uid(&back), &back["metadata"]["annotations"][OWNER]), (uid(&data), &json!(lab.mark_of("app"))));
    assert!(back["metadata"]["annotations"]["fitout.dev/kept-by"].is_null());

    lab.noted("app", elsewhere).await;
    lab.east.delete(CLAIM, elsewhere, "data").await;
    lab.hub.wait_for(KIND, lab.ns, "app", |app| app["status"]["notes"].is_null()).await;
}

#[tokio::test]
async fn a_claim_goes_only_by_its_own_annotation_and_not_with_its_namespace() {
    let lab = Lab::start("scratch").await;
    let inner = format!("{}-inner", lab.ns);
    let objects =
        [flagged(namespace(&inner), "keep", "false"), claim("data"), flagged(claim("scratch"), "keep", "false")];
    lab.spec("app", json!({"objects": objects, "targetNamespace": inner})).await;
    lab.bind(&inner, "data").await;
    lab.bind(&inner, "scratch").await;
    lab.ready("app").await;

    lab.remove("app").await;
    assert_eq!(lab.east.names(CLAIM, &inner).await, ["data"]);
    assert!(lab.east.get("Namespace", "", &inner).await.unwrap()["metadata"]["deletionTimestamp"].is_null());
}

#[tokio::test]
async fn other_tools_marks_against_pruning_count_as_ours() {
    let lab = Lab::start("marks").await;
    let marked = |name, map: &str, key: &str, value: &str| {
        object("v1", "ConfigMap", name, json!({"metadata": {map: {key: value}}}))
    };
    let objects = [
        config_map("stays", "v"),
        marked("argo", "annotations", "argocd.argoproj.io/sync-options", "Validate=false, Prune=false"),
        marked("argo-delete", "annotations", "argocd.argoproj.io/sync-options", "Delete=false"),
        marked("flux", "annotations", "kustomize.toolkit.fluxcd.io/prune", "disabled"),
        marked("flux-label", "labels", "kustomize.toolkit.fluxcd.io/prune", "disabled"),
        marked("helm", "annotations", "helm.sh/resource-policy", "keep"),
        marked("other-option", "annotations", "argocd.argoproj.io/sync-options", "Replace=true"),
        flagged(marked("overruled", "annotations", "helm.sh/resource-policy", "keep"), "keep", "false"),
    ];
    lab.settle("app", objects.clone()).await;
    lab.settle("app", &objects[..1]).await;
    assert_eq!(lab.config_maps().await, ["argo", "argo-delete", "flux", "flux-label", "helm", "stays"]);
}

#[tokio::test]
async fn a_set_that_is_created_again_takes_back_its_namespace_and_crd() {
    let lab = Lab::start("again").await;
    let group = format!("{}.example.com", lab.ns);
    let objects = [namespace(&format!("{}-own", lab.ns)), stand_in_crd(&group, "Gadget", "gadgets")];
    let crd = async || lab.east.get("CustomResourceDefinition", "", &format!("gadgets.{group}")).await.unwrap();
    lab.settle("app", objects.clone()).await;
    let before = crd().await;
    lab.remove("app").await;
    lab.settle("app", objects).await;
    assert_eq!(uid(&crd().await), uid(&before));
}

#[tokio::test]
async fn helm_hooks_for_deletion_rollback_and_tests_are_skipped_with_a_note() {
    let lab = Lab::start("hooks").await;
    let hook =
        |name, events| object("v1", "ConfigMap", name, json!({"metadata": {"annotations": {"helm.sh/hook": events}}}));
    let objects =
        [hook("wipe", "pre-delete"), hook("back", "post-rollback, test"), hook("both", "pre-delete,post-install")];
    let ready = lab.settle("app", objects).await;
    assert_eq!(lab.config_maps().await, ["both"]);
    assert_mentions(&ready["status"]["notes"].to_string(), &["wipe is skipped", "pre-delete", "back is skipped"]);
}
