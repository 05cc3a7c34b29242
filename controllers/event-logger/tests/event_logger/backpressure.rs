//! A reader of the output that stalls or leaves.

use fitout_testkit::{eventually, sample};

use crate::fixture::{Fixture, NOTHING, assert_each_once, briefs, terminate};

/// A hundred of them are far more than a pipe holds.
const SIZE: usize = 3000;

#[tokio::test]
async fn a_blocked_reader_holds_the_agent_back_and_then_gets_everything() {
    let f = Fixture::new("blocked").await;
    let mut agent = f.watching_agent().await;
    f.create_many(100, SIZE).await;
    let written = agent.wait_metric("fitout_event_lines_total", &[], |lines| lines > 0.0).await;
    assert!(written < 100.0, "the pipe took all {written} lines, so nothing was blocked");

    let renewed = async || f.hub.wait_exists("Lease", f.ns, "logs-checkpoint").await["spec"]["renewTime"].clone();
    let before = renewed().await;
    eventually("the blocked agent to renew its lease", async || renewed().await != before).await;
    let metrics = agent.http_get("/metrics").await.unwrap();
    assert!(sample(&metrics, "fitout_events_remembered", &[]).unwrap() < 100.0, "it recorded what it had not written");
    assert!(agent.http_get("/healthz").await.is_some());

    assert_each_once(f.rest(&mut agent).await, 100);
}

#[tokio::test]
async fn sigterm_while_blocked_leaves_the_unwritten_lines_to_the_next_start() {
    let f = Fixture::new("blocked-stop").await;
    let mut agent = f.watching_agent().await;
    f.create_many(100, SIZE).await;
    let mut lines = terminate(&mut agent).await;
    assert!(lines.len() < 100);
    lines.extend(f.rest(&mut f.agent().await).await);
    assert_each_once(lines, 100);
}

#[tokio::test]
async fn a_closed_pipe_ends_the_agent_with_an_error_and_loses_nothing() {
    let f = Fixture::new("closed").await;
    let mut agent = f.watching_agent().await;
    f.create("read").await;
    assert_eq!(briefs(&mut agent, 1).await, ["read 1"]);
    agent.close_stdout();
    f.create("unread").await;
    assert_eq!(agent.process().wait_exit().await.code(), Some(1));
    agent.wait_log("error: cannot write to standard output").await;

    let mut agent = f.agent().await;
    assert_eq!(f.rest(&mut agent).await, ["unread 1"]);
    assert_eq!(terminate(&mut agent).await, NOTHING);
}
