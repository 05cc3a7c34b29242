//! The apps that the benchmarks of `managed-resource` apply, and the bare requests that apply them.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use fitout_testkit::{Cluster, Process, TIMEOUT, Value, json};
use futures::stream::LocalBoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use kube::Api;
use kube::core::params::{ListParams, Patch, PatchParams, WatchParams};
use kube::core::{ApiResource, DynamicObject, Request, TypeMeta, WatchEvent};

use super::log::Log;
use crate::stage::text;

/// The apps' namespace, on the hub and on the target.
pub const NS: &str = "apps";
pub const IN_PARALLEL: usize = 16;

pub fn name(number: usize) -> String {
    format!("app-{number}")
}

/// A ServiceAccount, a ConfigMap, a Service, and a Deployment at zero replicas.
pub fn app(namespace: &str, number: usize) -> [Value; 4] {
    let name = name(number);
    let (metadata, labels) = (json!({"namespace": namespace, "name": name}), json!({"app": name}));
    let pod = json!({"serviceAccountName": name, "containers": [{"name": "main", "image": "example.com/app:1"}]});
    let deployment = json!({"replicas": 0, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
    [
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}),
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"level": "info"}}),
        json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"selector": labels, "ports": [{"port": 80}]}}),
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": deployment}),
    ]
}

pub fn resource(namespace: &str, number: usize, cluster: &str) -> Value {
    json!({
        "apiVersion": "fitout.dev/v1alpha1",
        "kind": "ManagedResource",
        "metadata": {"namespace": namespace, "name": name(number)},
        "spec": {"clusterRef": {"name": cluster}, "objects": app(namespace, number)},
    })
}

/// For kinds whose plural is their name with an s.
pub fn collection(object: &Value) -> Request {
    let (version, kind) = (text(object, "/apiVersion"), text(object, "/kind").to_lowercase());
    let root = if version.contains('/') { "apis" } else { "api" };
    Request::new(format!("/{root}/{version}/namespaces/{}/{kind}s", text(object, "/metadata/namespace")))
}

/// One bare server-side apply.
pub async fn apply(client: &kube::Client, object: &Value) -> Result<()> {
    let (name, parameters) = (text(object, "/metadata/name"), PatchParams::apply("bench"));
    client.request_text(collection(object).patch(&name, &parameters, &Patch::Apply(object))?).await?;
    Ok(())
}

pub async fn apply_all(cluster: &Cluster, objects: impl Iterator<Item = Value>) -> Result<()> {
    let client = &cluster.client();
    let applies = stream::iter(objects).map(|object| async move { apply(client, &object).await });
    applies.buffer_unordered(IN_PARALLEL).try_collect().await
}

/// The writes that no controller with a finalizer and a status can do without, and nothing else.
pub async fn script(hub: &Cluster, target: &Cluster, resources: impl Iterator<Item = Value>) -> Result<()> {
    let (hub, target, parameters) = (&hub.client(), &target.client(), &PatchParams::default());
    let one = |resource: Value| async move {
        let (name, path) = (text(&resource, "/metadata/name"), collection(&resource));
        let label = Patch::Merge(json!({"metadata": {"labels": {"in-place-of": "a-finalizer"}}}));
        let status = Patch::Merge(json!({"status": {"notes": ["applied"]}}));
        hub.request_text(path.patch(&name, parameters, &label)?).await?;
        for object in resource["spec"]["objects"].as_array().into_iter().flatten() {
            apply(target, object).await?;
        }
        hub.request_text(path.patch_subresource("status", &name, parameters, &status)?).await?;
        Ok(())
    };
    stream::iter(resources).map(one).buffer_unordered(IN_PARALLEL).try_collect().await
}

/// How many objects like `example` there are, and where a watch of them may begin.
async fn list_head(cluster: &Cluster, example: &Value) -> Result<(usize, String)> {
    let list: Value = cluster.client().request(collection(example).list(&ListParams::default().limit(1))?).await?;
    let count = list["items"].as_array().map_or(0, Vec::len);
    let more = usize::try_from(list["metadata"]["remainingItemCount"].as_u64().unwrap_or_default())?;
    Ok((count + more, text(&list, "/metadata/resourceVersion")))
}

/// The changes, from now on, to the objects like `example`.
pub async fn watch(cluster: &Cluster, example: &Value) -> Result<LocalBoxStream<'static, Result<Value>>> {
    let (_, revision) = list_head(cluster, example).await?;
    let kind = ApiResource::from_gvk(&serde_json::from_value::<TypeMeta>(example.clone())?.try_into()?);
    let objects = Api::<DynamicObject>::namespaced_with(cluster.client(), &text(example, "/metadata/namespace"), &kind);
    let events = objects.watch(&WatchParams::default(), &revision).await?;
    let changes = events.err_into::<anyhow::Error>().try_filter_map(async |event| match event {
        WatchEvent::Modified(object) => Ok(Some(json!(object))),
        WatchEvent::Error(status) => Err(anyhow!("the watch failed: {}", status.message)),
        _ => Ok(None),
    });
    Ok(changes.boxed_local())
}

/// How a controller shows that it has applied an app.
pub struct Signs {
    /// What its log then says, in a line that names the app.
    pub line: &'static str,
    /// Those of the kind that holds an app on the hub.
    pub api_version: &'static str,
    pub plural: &'static str,
    pub is_applied: fn(&Value) -> bool,
}

impl Signs {
    /// Returns once the hub holds the status of the last app.
    pub async fn wait(&self, hub: &Cluster, controller: &Process, apps: usize) -> Result<()> {
        let order = Log::of(controller)?.until_apps(apps, self.line).await?;
        // The line may come before the write of the status, so the last few may still be under way.
        let client = &hub.client();
        let path = &Request::new(format!("/apis/{}/namespaces/{NS}/{}", self.api_version, self.plural));
        let confirm = async |number: &usize| {
            while !(self.is_applied)(&client.request(path.get_subresource("status", &name(*number))?).await?) {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
            anyhow::Ok(())
        };
        let confirming = stream::iter(&order[apps.saturating_sub(IN_PARALLEL)..]).then(confirm).try_collect();
        tokio::time::timeout(TIMEOUT, confirming).await.context("the last apps' status never reached the hub")?
    }

    /// Off the clock, checks every app's status and objects.
    pub async fn check(&self, hub: &Cluster, target: &Cluster, apps: usize) -> Result<()> {
        let path = format!("/apis/{}/namespaces/{NS}/{}", self.api_version, self.plural);
        let list: Value = serde_json::from_str(&hub.get_path(&path).await?)?;
        let applied = list["items"].as_array().into_iter().flatten().filter(|it| (self.is_applied)(it)).count();
        ensure!(applied == apps, "the hub shows {applied} of {apps} apps as applied");
        check_arrival(target, apps).await
    }
}

pub async fn check_arrival(target: &Cluster, apps: usize) -> Result<()> {
    for example in app(NS, 0) {
        let (count, _) = list_head(target, &example).await?;
        ensure!(count == apps, "the target has {count} objects of kind {}, not {apps}", example["kind"]);
    }
    Ok(())
}
