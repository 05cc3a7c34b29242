//! Pods that tell a test what they see from the inside.

use std::{env, fs};

use axum::{Json, Router, extract::Path, http::StatusCode, routing::get};
use fitout_stand_in::tls::TlsListener;
use serde_json::json;
use tokio::net::TcpListener;

/// Serves `/env/NAME`, and the files below `/etc` as `/etc/PATH`.
pub async fn app() {
    let variable = async |Path(name): Path<String>| env::var(name).map_err(|_| StatusCode::NOT_FOUND);
    let file =
        async |Path(path): Path<String>| fs::read_to_string(format!("/etc/{path}")).map_err(|_| StatusCode::NOT_FOUND);
    let router =
        Router::new().route("/", get("ok")).route("/env/{name}", get(variable)).route("/etc/{*path}", get(file));
    axum::serve(TcpListener::bind("0.0.0.0:8080").await.unwrap(), router).await.unwrap();
}

pub fn job() {
    let word = env::var("SAY").unwrap_or_default();
    println!("the job says {word}");
    std::process::exit((word != "ok").into())
}

/// Fails to start unless it can read its secrets and write to its folders, where a real gateway has them.
pub async fn gateway() {
    let secret = |name: &str| {
        let path = format!("/var/lib/dynatrace/secrets/{name}");
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("cannot read {path}: {error}"))
    };
    let work = ["config", "data", "ssl", "temp"].map(|folder| format!("/var/lib/dynatrace/gateway/{folder}"));
    for folder in work.iter().map(String::as_str).chain(["/var/log/dynatrace/gateway", "/var/tmp/dynatrace/gateway"]) {
        fs::write(format!("{folder}/started"), "").unwrap_or_else(|error| panic!("cannot write to {folder}: {error}"));
    }
    let given = json!({
        "tenant": env::var("DT_TENANT").ok(),
        "server": env::var("DT_SERVER").ok(),
        "tenantToken": secret("tokens/tenant-token"),
        "authToken": secret("tokens/auth-token"),
    });
    let listener = TlsListener::bind(([0, 0, 0, 0], 9999).into(), &secret("tls/tls.crt"), &secret("tls/tls.key")).await;
    let router = Router::new().route("/rest/health", get("RUNNING")).route("/rest/state", get(Json(given)));
    axum::serve(listener, router).await.unwrap();
}
