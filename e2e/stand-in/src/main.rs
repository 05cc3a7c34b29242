//! The entry point of the stand-in's image.

mod workloads;

use std::future::pending;

use axum::{
    Json, Router,
    http::{StatusCode, Uri},
};
use clap::{Parser, ValueEnum};
use fitout_stand_in::{tenant::Tenant, tls::TlsListener};
use serde_json::{Value, json};
use tokio::signal::unix::{SignalKind, signal};

/// Play a server or a workload that fitout's tests cannot have
#[derive(Parser)]
struct Args {
    #[arg(long, env = "STAND_IN", default_value = "app")]
    role: Role,
    /// The name or IP address at which a server listens. It prints its address and CA as a line of JSON
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// Those of the program that it stands in for
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    ignored: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Role {
    /// A service that shows its variables and mounted files
    App,
    /// An ActiveGate that answers its probes and shows what it was given
    Gateway,
    /// A Job that prints its variable SAY, and fails if that is not "ok"
    Job,
    /// A server of the files in /srv
    Files,
    /// A Dynatrace tenant
    Tenant,
    /// An admission webhook that prints the name of each object, and never answers
    Webhook,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    // A container's first process ignores the signals that it has no handler for.
    let mut stop = signal(SignalKind::terminate()).unwrap();
    tokio::select! {
        _ = stop.recv() => {}
        () = play(Args::parse()) => {}
    }
}

async fn play(Args { role, host, .. }: Args) {
    match role {
        Role::App => workloads::app().await,
        Role::Gateway => workloads::gateway().await,
        Role::Job => workloads::job(),
        Role::Files => axum::serve(announced(&host).await, Router::new().fallback(file)).await.unwrap(),
        Role::Tenant => {
            let _tenant = Tenant::serve(announced(&host).await);
            pending().await
        }
        Role::Webhook => axum::serve(announced(&host).await, Router::new().fallback(hold)).await.unwrap(),
    }
}

async fn announced(host: &str) -> TlsListener {
    let address = tokio::net::lookup_host((host, 0)).await.unwrap().find(|address| address.is_ipv4()).unwrap();
    let (listener, ca) = TlsListener::with_new_ca(address).await;
    println!("{}", json!({"address": listener.address(), "ca": ca}));
    listener
}

async fn file(uri: Uri) -> Result<Vec<u8>, StatusCode> {
    let name = uri.path().rsplit('/').next().unwrap_or_default();
    std::fs::read(format!("/srv/{name}")).map_err(|_| StatusCode::NOT_FOUND)
}

async fn hold(Json(review): Json<Value>) {
    println!("holding {}", review["request"]["name"]);
    pending().await
}
