//! Any kind with `clusterRef` can be rolled out, with no code for it.

use std::{fs, path::Path};

use fitout_testkit::{
    Controller, Manifests, Value, eventually, json,
    programs::{workspace_binary, workspace_example},
    run, second_target, target,
};
use futures::future::join_all;

use crate::scene::{APP, ROLLOUT, Scene, State, assert_has, crate_folder, rollout, text, widget_crd};

#[tokio::test]
async fn every_kind_with_a_cluster_ref_is_rolled_out_and_back() {
    let scene = Scene::new("every-kind").await;
    scene.join("east", json!({"ring": "canary"})).await;
    // Too long for any kind that makes a label or a Service of its name.
    let west = format!("west.{}", "x".repeat(70));
    scene.join(&west, json!({})).await;

    let templates = templates(&scene).await;
    assert!(templates.iter().any(|template| template["kind"] == "ManagedResource"), "{templates:?}");
    join_all(templates.iter().map(|template| roll_out_and_back(&scene, template, &west))).await;

    for (index, mut example) in objects_in(&crate_folder().join("examples")).into_iter().enumerate() {
        let name = format!("example-{index}");
        example["metadata"]["name"] = json!(name);
        scene.hub.apply(scene.ns, &example).await;
        scene.hub.wait_exists(text(&example["spec"]["template"]["kind"]), scene.ns, &format!("{name}-east")).await;
    }
}

/// Installs the CRDs of every controller, and makes a template of an example of each kind that has `clusterRef`.
async fn templates(scene: &Scene) -> Vec<Value> {
    let mut templates = Vec::new();
    for folder in fs::read_dir(crate_folder().join("..")).unwrap().map(|entry| entry.unwrap().path()) {
        if !(folder.join("src/main.rs").exists() && folder.join("examples").exists()) || folder.ends_with("cli") {
            continue;
        }
        let binary = workspace_binary(&format!("fitout-{}", folder.file_name().unwrap().display()));
        for crd in run(scene.hub.command(binary).arg("crds")).await.success().objects() {
            let fields = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"];
            if fields["clusterRef"].is_null() {
                continue;
            }
            scene.hub.install_crds(&crd).await;
            let kind = &crd["spec"]["names"]["kind"];
            let examples = objects_in(&folder.join("examples")).into_iter().filter(|example| example["kind"] == *kind);
            let example = examples.max_by_key(|example| example["spec"]["clusterRef"].is_object());
            let mut spec =
                example.unwrap_or_else(|| panic!("{} has no example of {kind}", folder.display()))["spec"].take();
            json_patch::merge(&mut spec, &json!({"clusterRef": null, "suspend": null, "deletionPolicy": null}));
            for input in objects_in(&folder.join("examples")).iter().filter(|object| object["apiVersion"] == "v1") {
                if input["kind"] == "Secret" || input["kind"] == "ConfigMap" {
                    scene.hub.apply(scene.ns, input).await;
                }
            }
            assert_declares_references(&crd, fields);
            templates.push(json!({"kind": kind, "spec": spec}));
        }
    }
    templates
}

/// A reference that nobody thought about would let an edit pass round the waves.
fn assert_declares_references(crd: &Value, fields: &Value) {
    fn references(fields: &Value, before: &str) -> Vec<String> {
        let of_field = |(name, schema): (&String, &Value)| {
            let is_list = schema["type"] == "array";
            let path = format!("{before}{name}{}", if is_list { "[]" } else { "" });
            let inner = &(if is_list { &schema["items"] } else { schema })["properties"];
            let is_reference = ["secretref", "configmapref"].iter().any(|word| name.to_lowercase().contains(word));
            // One with a namespace is on the target, as is all that a variable refers to.
            match is_reference && inner["namespace"].is_null() {
                true => vec![format!("{path}.name")],
                false if name == "env" => Vec::new(),
                false => references(inner, &format!("{path}.")),
            }
        };
        fields.as_object().into_iter().flatten().flat_map(of_field).collect()
    }
    let declared =
        ["fitout.dev/content", "fitout.dev/credentials"].map(|key| text(&crd["metadata"]["annotations"][key]));
    for path in references(fields, "") {
        let is_declared = declared.iter().flat_map(|list| list.split([' ', ','])).any(|word| word == path);
        assert!(is_declared, "{} declares {path} neither as content nor as credentials", crd["metadata"]["name"]);
    }
}

fn objects_in(folder: &Path) -> Vec<Value> {
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "yaml"));
    files.sort();
    files.iter().flat_map(|file| fs::read_to_string(file).unwrap().objects()).collect()
}

/// Stands in for the controller of a kind whose template names a source.
async fn answer_resolver(scene: &Scene, kind: &str, template: &Value) {
    let crds = scene.hub.list("CustomResourceDefinition", "").await;
    let crd = crds.iter().find(|crd| crd["spec"]["names"]["kind"] == kind).unwrap();
    let mut sources = text(&crd["metadata"]["annotations"]["fitout.dev/sources"]).split(',');
    if sources.any(|field| !template["spec"][field.trim()].is_null()) {
        let name = eventually("a resolver", async || scene.hub.names(kind, scene.ns).await.pop()).await;
        scene.hub.patch_status(kind, scene.ns, &name, json!({"resolved": {"patch": {}, "version": "1"}})).await;
    }
}

async fn roll_out_and_back(scene: &Scene, template: &Value, west: &str) {
    let (hub, ns, kind) = (scene.hub, scene.ns, text(&template["kind"]));
    let name = kind.to_lowercase();
    let child = async |cluster: &str, generation: i64| {
        let is_it = |child: &Value| {
            child["spec"]["clusterRef"]["name"] == cluster && child["metadata"]["generation"] == generation
        };
        let what = format!("generation {generation} of the {kind} for {cluster}");
        eventually(&what, async || match hub.list(kind, ns).await.into_iter().find(is_it) {
            Some(child) => Ok(child),
            None => Err(hub.wait_exists(ROLLOUT, ns, &name).await["status"]["conditions"].take()),
        })
        .await
    };
    let mut object = rollout(&name, json!({}));
    object["spec"]["template"] = template.clone();
    hub.apply(ns, object).await;
    answer_resolver(scene, kind, template).await;
    let first = child("east", 1).await;
    scene.set_state(&first, State::Ready).await;
    scene.set_state(&child(west, 1).await, State::Ready).await;
    hub.wait_ready(ROLLOUT, ns, &name).await;

    hub.patch(ROLLOUT, ns, &name, json!({"spec": {"template": {"spec": {"deletionPolicy": "Orphan"}}}})).await;
    scene.set_state(&child("east", 2).await, State::Stalled).await;
    let restored = child("east", 3).await;
    assert_eq!(restored["spec"], first["spec"]);
    scene.set_state(&restored, State::Ready).await;
    hub.wait_stalled(ROLLOUT, ns, &name, "RolledBack").await;
    child(west, 1).await;
}

#[tokio::test]
async fn a_users_own_kind_works_once_the_rbac_in_the_message_is_granted() {
    // On the shared hub, a kind that fitout-cluster may not list would hold up other tests' deletions of clusters.
    let (scene, east) = tokio::join!(Scene::on(second_target().await, "hello", |builder| builder), target());
    let (hub, ns) = (scene.hub, scene.ns);
    let hello = Controller::start(workspace_example("hello"), hub, ns).await;
    east.create_namespace(ns).await;
    hello.register_target("east", east).await;
    scene.label("east", json!({"tier": "prod", "ring": "canary"})).await;
    scene.create(json!({"template": {"kind": "Hello", "spec": {"size": null, "who": "${cluster.name}"}}})).await;

    let message = scene.not_ready("Forbidden").await;
    assert_has(&message, &["hellos.example.fitout.dev", "ClusterRoleBinding"]);
    scene.obey(message.rsplit_once(", and bind").unwrap().0).await;
    let account = format!("--serviceaccount=fitout-testkit:fitout-fleet.{ns}");
    hub.kubectl(&["create", "clusterrolebinding", ns, "--clusterrole=fitout-fleet-hellos", &account]).await;
    scene.ready().await;
    assert_eq!(east.wait_exists("ConfigMap", ns, "app-east").await["data"]["greeting"], "Hello, east!");

    scene.edit(json!({"template": {"spec": {"who": "all"}}})).await;
    scene.ready().await;
    assert_eq!(east.wait_exists("ConfigMap", ns, "app-east").await["data"]["greeting"], "Hello, all!");
    hub.delete(ROLLOUT, ns, APP).await;
    east.wait_gone("ConfigMap", ns, "app-east").await;
}

#[tokio::test]
async fn a_name_is_shortened_only_where_the_kind_needs_it() {
    let scene = Scene::new("names").await;
    let mut crd = widget_crd("fitout.dev", "Gadget");
    let rule = json!({"rule": "size(self.metadata.name) <= 24 && !self.metadata.name.contains('.')", "message": "no"});
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["x-kubernetes-validations"] = json!([rule]);
    scene.hub.install_crds(crd).await;
    for cluster in ["exactly-20-letters-x", "exactly-21-letters-xx", "exactly-21-letters-xy", "a.b"] {
        scene.join(cluster, json!({})).await;
    }
    scene.create(json!({"template": {"kind": "Gadget"}, "waves": [{"name": "all", "maxParallel": 4}]})).await;
    let names = eventually("four children", async || {
        Some(scene.hub.names("Gadget", scene.ns).await).filter(|all| all.len() == 4)
    });
    let names = names.await;
    let start = |name: &String| if name.ends_with("-x") { name.clone() } else { name[..name.len() - 8].to_owned() };
    let starts: Vec<_> = names.iter().map(start).collect();
    assert_eq!(starts, ["app-a-b-", "app-exactly-20-letters-x", "app-exactly-21-", "app-exactly-21-"]);
}
