//! `fitout ui`: a read-only web page on loopback.
//!
//! The page asks for one screenful at a time, and the answer waits until the fleet has changed. So neither the traffic
//! nor the document grows with the fleet.

mod detail;
mod guard;
mod views;

use std::net::Ipv4Addr;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use axum::routing::get;
use axum::{Router, middleware};
use fitout_sdk::Cluster;
use tokio::net::TcpListener;
use tokio::sync::{Mutex, watch};

use crate::args::Ui;
use crate::diagnostic::{Diagnostic, Result};
use crate::fleet::{Feed, Filter, Fleet, Matrix};
use crate::hub::Hub;
use crate::terminal;

/// A burst of changes makes one new answer in this time.
const PACE: Duration = Duration::from_millis(250);

const FILES: [(&str, &str, &str); 6] = [
    ("/", "text/html; charset=utf-8", include_str!("../../assets/ui/index.html")),
    ("/style.css", "text/css; charset=utf-8", include_str!("../../assets/ui/style.css")),
    ("/icon.svg", "image/svg+xml", include_str!("../../assets/ui/icon.svg")),
    ("/main.js", "text/javascript; charset=utf-8", include_str!("../../assets/ui/main.js")),
    ("/dom.js", "text/javascript; charset=utf-8", include_str!("../../assets/ui/dom.js")),
    ("/pages.js", "text/javascript; charset=utf-8", include_str!("../../assets/ui/pages.js")),
];

struct Site {
    hub: Cluster,
    context: Option<String>,
    context_flag: String,
    programs: Vec<String>,
    model: Mutex<Model>,
    /// Names the state of the model. It starts at random, so that a page which outlives the process notices.
    edition: watch::Sender<u32>,
}

#[derive(Default)]
struct Model {
    fleet: Fleet,
    is_loaded: bool,
    /// Worked out when first asked for, once for all pages.
    matrix: Option<Arc<Matrix>>,
}

pub async fn run(args: &Ui) -> Result<ExitCode> {
    let hub = Hub::connect(args.scope.context.as_deref()).await?;
    let mut model = Model::default();
    let mut feed = Feed::start(&hub, args.scope.namespace.as_deref(), None, &mut model.fleet).await?;
    if feed.is_idle() {
        let help = "install the fitout chart, or choose the hub with `--context`";
        let fault = model.fleet.faults.into_values().next();
        return Err(fault.unwrap_or_else(|| Diagnostic::error("this cluster serves no fitout kind", help)));
    }
    let site = Arc::new(Site {
        hub: hub.cluster.clone(),
        context: hub.context.clone(),
        context_flag: args.scope.context_flag(),
        programs: args.plugins.allow_kubeconfig_exec.clone(),
        model: Mutex::new(model),
        edition: watch::Sender::new(fastrand::u32(..)),
    });

    let cannot_listen = |error| {
        Diagnostic::error(format!("cannot listen on port {}: {error}", args.port), "choose another with `--port`")
    };
    let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, args.port)).await.map_err(cannot_listen)?;
    let address = socket.local_addr().map_err(cannot_listen)?;
    tokio::spawn(axum::serve(socket, routes(site.clone())).into_future());
    terminal::print(&format!("http://{address}/\n"))?;
    terminal::note("The page is read-only, and is served until Ctrl-C");

    loop {
        let batch = feed.next(PACE).await;
        let mut model = site.model.lock().await;
        // The page shows a refusal with the other faults.
        let _ = feed.apply(batch, &mut model.fleet).await;
        (model.is_loaded, model.matrix) = (model.is_loaded || feed.is_loaded(), None);
        site.edition.send_modify(|edition| *edition = edition.wrapping_add(1));
        drop(model);
    }
}

fn routes(site: Arc<Site>) -> Router {
    let api = Router::new().route("/api/view", get(views::answer)).route("/api/detail", get(detail::answer));
    let file = |router: Router<_>, (path, kind, content)| router.route(path, get(([("content-type", kind)], content)));
    FILES.into_iter().fold(api, file).layer(middleware::from_fn(guard::guard)).with_state(site)
}

impl Model {
    fn matrix(&mut self) -> Arc<Matrix> {
        self.matrix.get_or_insert_with(|| self.fleet.matrix(&Filter::default()).into()).clone()
    }
}
