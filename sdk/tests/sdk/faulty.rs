//! A controller that keeps ConfigMaps by hand, with the one fault that the variable `FAULT` names.

use std::{collections::BTreeSet, process::ExitCode};

use fitout_sdk::{Context, Lifecycle, ObjectId, Program, Rbac, Reconciler, Result, Status};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "test.fitout.dev", version = "v1", kind = "Bundle", namespaced, status = "Status<Made>")]
struct BundleSpec {
    names: Vec<String>,
    #[serde(flatten)]
    lifecycle: Lifecycle,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
struct Made {
    #[serde(default)]
    made: Vec<String>,
}

struct Bundles {
    fault: String,
}

fn made(bundle: &Bundle) -> impl Iterator<Item = &String> {
    bundle.status.iter().flat_map(|status| &status.own.made)
}

async fn prune(bundle: &Bundle, wanted: &[String], ctx: &Context) -> Result<()> {
    for name in made(bundle).filter(|name| !wanted.contains(name)) {
        if let Some(map) = ctx.hub().get_json(&ObjectId::new("v1", "ConfigMap", ctx.id().namespace(), name)).await? {
            ctx.hub().delete(&map).await?;
        }
    }
    Ok(())
}

impl Reconciler for Bundles {
    type Kind = Bundle;

    fn rbac(&self) -> Rbac {
        Rbac::default().manage("", &["configmaps"]).read("", &["secrets"])
    }

    async fn reconcile(&self, bundle: &Bundle, ctx: &Context) -> Result<()> {
        let wanted = &bundle.spec.names;
        if self.fault == "logs-a-secret" {
            let login = ctx.secret("login").await?;
            tracing::info!(password = login.require("password")?.expose_text(), "logging in");
        }
        if self.fault != "records-late" {
            let all: BTreeSet<String> = made(bundle).chain(wanted).cloned().collect();
            ctx.set_status(&Made { made: all.into_iter().collect() });
            ctx.save_status().await?;
        }
        if self.fault == "prunes-first" {
            prune(bundle, wanted, ctx).await?;
        }
        for name in wanted {
            let meta = json!({"namespace": ctx.id().namespace(), "name": name});
            ctx.hub().create_or_update(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": meta})).await?;
        }
        prune(bundle, wanted, ctx).await?;
        ctx.set_status(&Made { made: wanted.clone() });
        Ok(())
    }

    async fn clean_up(&self, bundle: &Bundle, ctx: &Context) -> Result<()> {
        prune(bundle, &[], ctx).await
    }
}

fn main() -> ExitCode {
    Program::new("faulty").reconciler(Bundles { fault: std::env::var("FAULT").unwrap_or_default() }).main()
}
