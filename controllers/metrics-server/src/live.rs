//! What runs on the target now, which paces the certificates and the APIService.

use fitout_sdk::{Context, Deployed, Health, KeyPair, ObjectId, Result, SecretValue};
use serde::Deserialize;
use serde_json::Value;

use crate::objects::{self, CERTIFICATE_CHECKSUM, NAME, NAMESPACE};

pub struct Live {
    pub certificates: Deployed,
    /// Why the APIService may not be applied yet.
    pub api_service_waits: Option<&'static str>,
}

pub async fn read(ctx: &Context, may_adopt: bool) -> Result<Live> {
    let (target, applied) = (ctx.target().await?, ctx.applied().await?);
    let secret_id = ObjectId::new("v1", "Secret", NAMESPACE, NAME);
    let deployment_id = ObjectId::new("apps/v1", "Deployment", NAMESPACE, NAME);
    let api_service_id = objects::api_service_id();

    // Someone else's key is carried on only by an object that takes their install over.
    let secret = target.get_json(&secret_id).await?.filter(|_| may_adopt || applied.contains(&secret_id));
    let deployment = target.get_json(&deployment_id).await?.unwrap_or_default();
    let api_service = target.get_json(&api_service_id).await?;

    let checksum = deployment["spec"]["template"]["metadata"]["annotations"][CERTIFICATE_CHECKSUM].as_str();
    let running = checksum.filter(|_| Health::of(&deployment) == Health::Healthy);
    let has_ready_pod = checksum.is_some() && deployment["status"]["readyReplicas"].as_i64() > Some(0);
    Ok(Live {
        api_service_waits: match api_service {
            None if !has_ready_pod => Some("it is created once a pod is ready"),
            // Pods of the former install present a certificate that our CA did not sign.
            Some(_) if !applied.contains(&api_service_id) && running.is_none() => {
                Some("the one that exists is left alone until the pods have rolled out")
            }
            _ => None,
        },
        certificates: Deployed {
            trusted: api_service.and_then(|api_service| text(&api_service["spec"]["caBundle"])),
            serving: secret.and_then(|secret| key_pair(&secret["data"])),
            running: running.map(str::to_owned),
        },
    })
}

fn key_pair(data: &Value) -> Option<KeyPair> {
    Some(KeyPair { certificate: text(&data["tls.crt"])?, key: SecretValue::deserialize(&data["tls.key"]).ok()? })
}

fn text(base64: &Value) -> Option<String> {
    SecretValue::deserialize(base64).ok()?.expose_text().map(str::to_owned)
}
