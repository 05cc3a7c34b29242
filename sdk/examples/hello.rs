//! A whole controller: each `Hello` keeps a greeting in a ConfigMap, on the hub or on a target.

use fitout_sdk::{Component, Context, Desired, Program, Rbac, Result, Shared, Status};
use kube::{CustomResource, ResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

/// Whom to greet, and where.
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "example.fitout.dev", version = "v1alpha1", kind = "Hello", plural = "hellos")]
#[kube(namespaced, status = "Status")]
pub struct HelloSpec {
    /// Whom to greet.
    #[schemars(length(min = 1))]
    who: String,
    /// `clusterRef`, `suspend`, `adopt` and `deletionPolicy`.
    #[serde(flatten)]
    shared: Shared,
}

struct Greeter;

impl Component for Greeter {
    type Kind = Hello;
    /// The target's Kubernetes version.
    type Inputs = String;

    fn rbac(&self) -> Rbac {
        Rbac::default().manage("", &["configmaps"])
    }

    async fn gather(&self, _: &Hello, ctx: &Context) -> Result<String> {
        Ok(ctx.target().await?.version().await?.to_string())
    }

    fn render(&self, hello: &Hello, version: String) -> Result<Desired> {
        let mut desired = Desired::default();
        // With no namespace, it goes to the one that has the same name as the Hello's.
        desired.on_target(json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": hello.name_any()},
            "data": {"greeting": format!("Hello, {}!", hello.spec.who), "kubernetes": version},
        }));
        Ok(desired)
    }
}

fn main() -> std::process::ExitCode {
    Program::new("hello").component(Greeter).main()
}
