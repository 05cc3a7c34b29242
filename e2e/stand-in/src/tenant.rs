//! A stand-in for a Dynatrace tenant. It follows this contract, which was read from the source of
//! `Dynatrace/dynatrace-operator` (August 2026) and has not been tried against a real tenant.
//!
//! Calls carry `Authorization: Api-Token TOKEN`.
//!
//! | Call | Token and classic scope | Answer |
//! |---|---|---|
//! | `POST /v2/apiTokens/lookup` | API; skipped for tokens that begin `dt0s16` | `scopes` |
//! | `GET /v1/deployment/installer/gateway/connectioninfo` | PaaS, `InstallerDownload` | `tenantUUID`, `tenantToken`, `communicationEndpoints` |
//! | `GET /v1/deployment/installer/gateway/unix/latest/metainfo` | PaaS, `InstallerDownload` | `latestGatewayVersion` |
//! | `POST /v2/activeGateTokens`, with the name `NAME.NAMESPACE.HUB` | API, `activeGateTokenManagement.create` | `token` |
//! | `GET /v2/fleetManagement/components/containerImages` | platform only | the `imageUri` of type `activegate` |
//! | `GET /v2/settings/objects`, filtered by the UID of `kube-system` | API, `settings.read` | `items` |
//! | `POST /v2/settings/objects`, with schema version 3.0.0, or after a 404 with 1.0.27 | API, `settings.write` | `objectId` |

use std::{collections::HashMap, net::SocketAddr, sync::Arc};

use axum::{
    Json, Router,
    body::Bytes,
    extract::{Query, State},
    http::{HeaderMap, Method, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::tls::TlsListener;

pub const API_TOKEN: &str = "dt0c01.APIPUBLICPART.APISECRETPART0123456789";
pub const PAAS_TOKEN: &str = "dt0c01.PAASPUBLICPART.PAASSECRETPART0123456789";
pub const PLATFORM_TOKEN: &str = "dt0s16.PLATFORMPUBLICPART.PLATFORMSECRETPART0123456789";
pub const TENANT_TOKEN: &str = "TenantTokenAlpha";
pub const ENDPOINTS: &str = "https://one.example.com/communication,https://two.example.com:9999/communication";

pub const CREATE_TOKENS: &str = "activeGateTokenManagement.create";
pub const DOWNLOAD: &str = "InstallerDownload";
pub const READ_SETTINGS: &str = "settings.read";
pub const WRITE_SETTINGS: &str = "settings.write";
pub const PLATFORM_SCOPES: [&str; 5] = [
    "fleet-management:activegate.connection-info:read",
    "fleet-management:activegate.tokens:create",
    "fleet-management:container-images:read",
    "settings:objects:read",
    "settings:objects:write",
];

pub const LOOKUP: &str = "/v2/apiTokens/lookup";
pub const CONNECTION: &str = "/v1/deployment/installer/gateway/connectioninfo";
pub const LATEST: &str = "/v1/deployment/installer/gateway/unix/latest/metainfo";
pub const MINT: &str = "/v2/activeGateTokens";
pub const IMAGES: &str = "/v2/fleetManagement/components/containerImages";
pub const SETTINGS: &str = "/v2/settings/objects";
pub const EVERY_PATH: &str = "/";

const SCHEMA: &str = "builtin:cloud.kubernetes";

/// The path of the API.
pub const BASE: &str = "/e/abc12345/api";

pub struct Tenant {
    pub address: SocketAddr,
    pub url: String,
    state: Arc<Mutex<Facts>>,
}

pub struct Facts {
    pub uuid: &'static str,
    pub tenant_token: &'static str,
    pub endpoints: &'static str,
    pub version: &'static str,
    pub public_image: &'static str,
    /// The one version of `builtin:cloud.kubernetes` that it knows.
    pub schema_version: &'static str,
    /// The values of its settings of that schema.
    pub clusters: Vec<Value>,
    pub scopes: HashMap<&'static str, Vec<&'static str>>,
    /// What happens instead, to the paths that begin so.
    pub outage: Option<(&'static str, Outage)>,
    pub calls: Vec<Call>,
    pub minted: Vec<String>,
}

#[derive(Clone)]
pub enum Outage {
    Answer(u16, String),
    Header(u16, &'static str, String),
    Hang,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub path: String,
    pub token: String,
    pub query: HashMap<String, String>,
    pub body: Value,
}

impl Tenant {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (tenant, router) = Self::new("http", listener.local_addr().unwrap());
        tokio::spawn(async { axum::serve(listener, router).await });
        tenant
    }

    /// Serves HTTPS, and returns the private CA that signed its certificate.
    pub async fn start_with_tls() -> (Self, String) {
        let (listener, ca) = TlsListener::with_new_ca(([127, 0, 0, 1], 0).into()).await;
        (Self::serve(listener), ca)
    }

    pub fn serve(listener: TlsListener) -> Self {
        let (tenant, router) = Self::new("https", listener.address());
        tokio::spawn(async { axum::serve(listener, router).await });
        tenant
    }

    fn new(scheme: &str, address: SocketAddr) -> (Self, Router) {
        let state = Arc::new(Mutex::new(Facts {
            uuid: "abc12345",
            tenant_token: TENANT_TOKEN,
            endpoints: ENDPOINTS,
            version: "1.321.4.20260801-120000",
            public_image: "registry.example.com/dynatrace/dynatrace-activegate:1.321.4.20260801-120000",
            schema_version: "3.0.0",
            clusters: Vec::new(),
            scopes: HashMap::from([
                (API_TOKEN, vec![CREATE_TOKENS, DOWNLOAD, READ_SETTINGS, WRITE_SETTINGS]),
                (PAAS_TOKEN, vec![DOWNLOAD]),
                (PLATFORM_TOKEN, PLATFORM_SCOPES.into()),
            ]),
            outage: None,
            calls: Vec::new(),
            minted: Vec::new(),
        }));
        let router = Router::new().fallback(serve).with_state(state.clone());
        (Self { address, url: format!("{scheme}://{address}{BASE}"), state }, router)
    }

    pub fn facts(&self) -> MutexGuard<'_, Facts> {
        self.state.lock()
    }

    pub fn calls(&self, path: &str) -> Vec<Call> {
        self.facts().calls.iter().filter(|call| call.path.starts_with(path)).cloned().collect()
    }

    pub fn minted(&self) -> Vec<String> {
        self.facts().minted.clone()
    }
}

async fn serve(
    State(state): State<Arc<Mutex<Facts>>>,
    Query(query): Query<HashMap<String, String>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let Some(path) = uri.path().strip_prefix(BASE) else { return error(404, "No such environment") };
    let token = headers.get("authorization").and_then(|value| value.to_str().ok()?.strip_prefix("Api-Token "));
    let body = serde_json::from_slice(&body).unwrap_or_default();
    let call = Call { path: path.into(), token: token.unwrap_or_default().into(), query, body };
    let outage = {
        let mut facts = state.lock();
        facts.calls.push(call.clone());
        match facts.outage.clone().filter(|(start, _)| path.starts_with(start)) {
            Some((_, outage)) => outage,
            None => return facts.answer(&method, &call),
        }
    };
    match outage {
        Outage::Answer(code, body) => (status(code), body).into_response(),
        Outage::Header(code, name, value) => ([(name, value)], error(code, "Not now")).into_response(),
        Outage::Hang => std::future::pending().await,
    }
}

impl Facts {
    fn answer(&mut self, method: &Method, Call { path, token, query, body }: &Call) -> Response {
        // It quotes the token back, as a careless server might.
        let Some(scopes) = self.scopes.get(&**token) else {
            return error(401, &format!("Token Authentication failed for {token}"));
        };
        let [connection, create_tokens, images, read_settings, write_settings] = PLATFORM_SCOPES;
        let any_of: &[&str] = match (method.as_str(), &**path) {
            ("GET", CONNECTION) => &[DOWNLOAD, connection],
            ("GET", LATEST) => &[DOWNLOAD],
            ("POST", MINT) => &[CREATE_TOKENS, create_tokens],
            ("GET", IMAGES) => &[DOWNLOAD, images],
            ("GET", SETTINGS) => &[READ_SETTINGS, read_settings],
            ("POST", SETTINGS) => &[WRITE_SETTINGS, write_settings],
            _ => &[],
        };
        if !any_of.is_empty() && !any_of.iter().any(|scope| scopes.contains(scope)) {
            return error(403, "Token is missing required scope");
        }
        let answer = match (method.as_str(), &**path) {
            ("POST", LOOKUP) => match body["token"].as_str().and_then(|token| self.scopes.get(token)) {
                Some(scopes) => json!({"scopes": scopes}),
                None => return error(404, "Token does not exist"),
            },
            ("GET", IMAGES) => json!({"components": [
                {"type": "oneagent", "imageUri": "registry.example.com/dynatrace/dynatrace-oneagent:1.2.3"},
                {"type": "activegate", "imageUri": self.public_image},
            ]}),
            ("GET", SETTINGS) => {
                let is_asked = |value: &&Value| {
                    let filter = format!("value.clusterId='{}'", value["clusterId"].as_str().unwrap_or_default());
                    query.get("schemaIds").is_some_and(|id| id == SCHEMA)
                        && query.get("filter").is_none_or(|it| *it == filter)
                };
                let item = |value| json!({"scope": "KUBERNETES_CLUSTER-0123456789ABCDEF", "value": value});
                let items = Vec::from_iter(self.clusters.iter().filter(is_asked).map(item));
                json!({"totalCount": items.len(), "items": items})
            }
            ("POST", SETTINGS) => return self.create_setting(&body[0]),
            ("GET", CONNECTION) => {
                let Self { uuid, tenant_token, endpoints, .. } = self;
                json!({"tenantUUID": uuid, "tenantToken": tenant_token, "communicationEndpoints": endpoints})
            }
            ("GET", LATEST) => json!({"latestGatewayVersion": self.version}),
            ("POST", MINT) => {
                let id = format!("dt0g02.AUTH{}", self.minted.len());
                let token = format!("{id}.AUTHSECRETPART0123456789");
                self.minted.push(token.clone());
                return (StatusCode::CREATED, Json(json!({"id": id, "token": token}))).into_response();
            }
            _ => return error(404, "No such resource"),
        };
        Json(answer).into_response()
    }

    /// Its answers are lists, with an item for each setting.
    fn create_setting(&mut self, setting: &Value) -> Response {
        let value = &setting["value"];
        let (code, message) = if setting["schemaId"] != SCHEMA || setting["schemaVersion"] != self.schema_version {
            (404, "Schema not found")
        } else if !value["label"].is_string() || self.clusters.iter().any(|it| it["clusterId"] == value["clusterId"]) {
            (400, "Validation failed")
        } else {
            self.clusters.push(value.clone());
            return Json(json!([{"code": 200, "objectId": format!("object-{}", self.clusters.len())}])).into_response();
        };
        (status(code), Json(json!([{"code": code, "error": {"code": code, "message": message}}]))).into_response()
    }
}

fn error(code: u16, message: &str) -> Response {
    (status(code), Json(json!({"error": {"code": code, "message": message}}))).into_response()
}

fn status(code: u16) -> StatusCode {
    StatusCode::from_u16(code).unwrap()
}
