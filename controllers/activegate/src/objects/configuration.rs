//! The Secrets and ConfigMaps that a gateway reads.

use fitout_sdk::{SecretValue, checksum};
use serde_json::{Value, json};

use super::{Gateway, Names, names};
use crate::{settings::Tls, tenant::Registry};

/// All but the certificate, which may be pending.
pub(super) fn read_at_start(gateway: &Gateway) -> Vec<Value> {
    let Gateway { names, enrolment, properties, proxy, trusted_cas, .. } = gateway;
    let connection = &enrolment.connection;
    let info = json!({"tenant-uuid": connection.tenant, "communication-endpoints": connection.endpoints.join(",")});
    let mut auth_token = secret(names, names::AUTH_TOKEN, json!({"auth-token": enrolment.auth_token.value}));
    auth_token["metadata"]["annotations"] = json!({"fitout.dev/issued-at": enrolment.auth_token.issued});

    let always = [
        config_map(names, names::CONNECTION, info),
        secret(names, names::TENANT_TOKEN, json!({"tenant-token": connection.token})),
        auth_token,
    ];
    let optional = [
        properties.as_ref().map(|text| secret(names, names::PROPERTIES, json!({"customProperties": text}))),
        proxy.as_ref().map(|proxy| secret(names, names::PROXY, proxy.secret_data())),
        trusted_cas.as_ref().map(|pem| config_map(names, names::TRUSTED_CAS, json!({"certs": pem}))),
    ];
    always.into_iter().chain(optional.into_iter().flatten()).collect()
}

/// Changes when, and only when, something does that a pod reads once, at its start.
pub(super) fn fingerprint(gateway: &Gateway) -> String {
    let contents = read_at_start(gateway).into_iter().map(|mut object| object["data"].take());
    checksum(&contents.chain(gateway.tls.as_ref().map(Tls::served)).collect())
}

pub(super) fn tls(names: &Names, tls: &Tls) -> Value {
    secret(names, names::TLS, tls.secret_data())
}

pub(super) fn pull_secret(gateway: &Gateway, registry: &Registry) -> Value {
    let (user, password) = (&gateway.enrolment.connection.tenant, registry.password.expose_text().unwrap_or_default());
    let login = json!({"username": user, "password": password, "auth": SecretValue::new(format!("{user}:{password}"))});
    let config = SecretValue::new(json!({"auths": {&registry.host: login}}).to_string());
    let mut secret = secret(&gateway.names, names::PULL, json!({".dockerconfigjson": config}));
    secret["type"] = json!("kubernetes.io/dockerconfigjson");
    secret
}

fn secret(names: &Names, part: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": names.metadata(&names.of(part)), "data": data})
}

fn config_map(names: &Names, part: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": names.metadata(&names.of(part)), "data": data})
}
