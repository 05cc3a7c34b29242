//! The connections that a restart opens to a distant cluster with many kinds to watch.

use std::cell::Cell;
use std::time::Duration;

use anyhow::Result;
use fitout_testkit::{Kubeconfig, Value, json, stand_in_crd};
use futures::StreamExt;
use tokio::io::AsyncWriteExt;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::Instant;
use tokio_util::io::ReaderStream;

use super::{SUBJECT, resource, until_ready};
use crate::bench::arena::{self, Arena};
use crate::bench::results::{Metric, Unit};
use crate::bench::workload::NS;
use crate::bench::{Bench, Benchmark, fitout};

pub const BENCHMARK: Benchmark = Benchmark {
    name: "kinds",
    title: "a restart with many kinds, over a link with a round trip of 100 ms",
    binaries: Some(&[fitout::BINARY]),
    programs: &[],
    size: Some((160, "kinds")),
    rounds: 1,
    run: |bench| Box::pin(bench.each_round(trial)),
};

const CONNECTIONS: Metric = Metric::new("connections opened", Unit::Count).always_at_most(4.0);
const GROUP: &str = "kinds.example.com";
const ONE_WAY: Duration = Duration::from_millis(50);

async fn trial(bench: &Bench<'_>) -> Result<()> {
    let arena @ Arena { hub, target, .. } = &Arena::start(bench).await?;
    let crd = |number| stand_in_crd(GROUP, &format!("Kind{number}"), &format!("kind{number}s"));
    target.install_crds(Value::from_iter((0..bench.size).map(crd))).await;
    let object = |number| json!({"apiVersion": format!("{GROUP}/v1"), "kind": format!("Kind{number}"), "metadata": {"name": "it"}});
    hub.apply(NS, resource("all", "east", NS, json!({"objects": Value::from_iter((0..bench.size).map(object))}))).await;
    let mut controller = fitout::prepare(bench, arena).await?;
    let direct = controller.kubeconfig_for(target).await;
    hub.register_target(NS, "east", &direct).await;
    controller.restart().await;
    until_ready(&controller, 1.0).await?;
    controller.terminate().await;

    let (listener, opened) = (TcpListener::bind("127.0.0.1:0").await?, Cell::new(0.0));
    let server = format!("https://{}", listener.local_addr()?);
    let link = relay(listener, arena::port(&direct)?, &opened);
    hub.register_target(NS, "east", Kubeconfig { server, ..direct }).await;
    let restart = async {
        controller.restart().await;
        until_ready(&controller, 1.0).await?;
        // The last watches open after the reconcile that listed for them.
        tokio::time::sleep(20 * ONE_WAY).await;
        anyhow::Ok(())
    };
    tokio::select! {
        failed = link => failed?,
        restarted = restart => restarted?,
    }
    bench.record(SUBJECT, CONNECTIONS, opened.get());
    Ok(())
}

async fn relay(listener: TcpListener, to_port: u16, opened: &Cell<f64>) -> Result<()> {
    loop {
        let (near, _) = listener.accept().await?;
        opened.set(opened.get() + 1.0);
        let (near, far) = (near.into_split(), TcpStream::connect(("127.0.0.1", to_port)).await?.into_split());
        tokio::spawn(carry(near.0, far.1));
        tokio::spawn(carry(far.0, near.1));
    }
}

/// Each chunk is late by the same time, however many are on their way.
async fn carry(from: OwnedReadHalf, mut to: OwnedWriteHalf) -> std::io::Result<()> {
    let late = ReaderStream::new(from).map(|chunk| {
        let arrival = Instant::now() + ONE_WAY;
        async move {
            tokio::time::sleep_until(arrival).await;
            chunk
        }
    });
    let mut chunks = late.buffered(1_024);
    while let Some(chunk) = chunks.next().await {
        to.write_all(&chunk?).await?;
    }
    Ok(())
}
