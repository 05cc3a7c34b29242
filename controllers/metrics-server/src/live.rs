//! What runs on the target now, which paces the certificates and the APIService.

use fitout_sdk::{Cluster, Context, Deployed, Health, KeyPair, ObjectId, Result, SecretValue};
use serde::Deserialize;
use serde_json::Value;

use crate::objects::{self, CERTIFICATE_CHECKSUM, NAME, NAMESPACE};

pub struct Live {
    pub certificates: Deployed,
    /// Why the APIService may not be applied yet.
    pub api_service_waits: Option<&'static str>,
}

pub async fn read(ctx: &Context, may_adopt: bool) -> Result<Live> {
    let target = ctx.target().await?;
    let secret = target.get_json(&ObjectId::new("v1", "Secret", NAMESPACE, NAME)).await?;
    let deployment = target.get_json(&ObjectId::new("apps/v1", "Deployment", NAMESPACE, NAME)).await?;
    let api_service = target.get_json(&objects::api_service_id()).await?;

    // Someone else's certificates are carried on only by an object that takes their install over.
    let counts = |object: &Value| may_adopt || ctx.owns(object);
    let deployment = deployment.unwrap_or_default();
    let checksum = deployment["spec"]["template"]["metadata"]["annotations"][CERTIFICATE_CHECKSUM].as_str();
    let running = checksum.filter(|_| Health::of(&deployment) == Health::Healthy);
    let has_ready_pod = checksum.is_some() && deployment["status"]["readyReplicas"].as_i64() > Some(0);
    let trusted = api_service.as_ref().filter(|it| counts(it)).and_then(|it| text(&it["spec"]["caBundle"]));
    let is_rotating = trusted.as_ref().is_some_and(|bundle| bundle.matches("BEGIN CERTIFICATE").count() > 1);
    let is_draining = match running {
        Some(checksum) if is_rotating => another_certificate_is_served(&target, checksum).await?,
        _ => false,
    };
    Ok(Live {
        api_service_waits: match &api_service {
            None if !has_ready_pod => Some("it is created once a pod is ready"),
            // Pods of the former install present a certificate that our CA did not sign.
            Some(existing) if !ctx.owns(existing) && running.is_none() => {
                Some("the one that exists is left alone until the pods have rolled out")
            }
            _ => None,
        },
        certificates: Deployed {
            trusted,
            serving: secret.filter(counts).and_then(|secret| key_pair(&secret["data"])),
            running: running.filter(|_| !is_draining).map(str::to_owned),
        },
    })
}

/// A Deployment has rolled out as soon as its old pods are told to stop, but they are dialled for a while longer.
async fn another_certificate_is_served(target: &Cluster, checksum: &str) -> Result<bool> {
    let is_ready = |condition: &Value| condition["type"] == "Ready" && condition["status"] == "True";
    let pods = target.list_json("v1", "Pod", NAMESPACE, &objects::selector()).await?;
    Ok(pods.iter().any(|pod| {
        pod["metadata"]["annotations"][CERTIFICATE_CHECKSUM] != checksum
            && pod["status"]["conditions"].as_array().is_some_and(|conditions| conditions.iter().any(is_ready))
    }))
}

fn key_pair(data: &Value) -> Option<KeyPair> {
    Some(KeyPair { certificate: text(&data["tls.crt"])?, key: SecretValue::deserialize(&data["tls.key"]).ok()? })
}

fn text(base64: &Value) -> Option<String> {
    SecretValue::deserialize(base64).ok()?.expose_text().map(str::to_owned)
}
