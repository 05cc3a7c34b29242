//! What the model does not hold of an object, and is read while its page is open: its tree and its Events.

use std::cmp::Reverse;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Query, State};
use k8s_openapi::api::core::v1::Event;
use kube::api::{Api, ListParams};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Site;
use super::views::page;
use crate::fleet::tree::{Depth, Reader};
use crate::fleet::{Filter, Name};

const NODES: usize = 100;
const EVENTS: usize = 30;

#[derive(Deserialize)]
pub struct Paging {
    #[serde(default)]
    page: usize,
}

/// Null for anything but a fitout object that the model has, so that nothing else can be read through this.
pub async fn answer(
    State(site): State<Arc<Site>>,
    Query(name): Query<Name>,
    Query(paging): Query<Paging>,
) -> Json<Value> {
    let outline = {
        let fleet = &site.model.lock().await.fleet;
        fleet.get(&name.id()).map(|entry| fleet.outline(entry, Depth::One, &Filter::default()))
    };
    let Some(outline) = outline else { return Json(Value::Null) };
    let reader = Reader { hub: &site.hub, programs: &site.programs };
    let (tree, events) = tokio::join!(reader.fill(outline), events(&site, &name));
    let tree = match tree {
        Ok(mut tree) => {
            tree.children.sort_by_key(|node| node.state);
            page(&tree.children, paging.page, NODES, |node| json!(node))
        }
        Err(fault) => json!({"error": fault.message}),
    };
    Json(json!({"tree": tree, "events": events}))
}

async fn events(site: &Site, name: &Name) -> Value {
    let fields = format!("involvedObject.kind={},involvedObject.name={}", name.kind, name.name);
    let api = Api::<Event>::namespaced(site.hub.client(), &name.namespace);
    let mut events = match api.list(&ListParams::default().fields(&fields)).await {
        Ok(events) => events.items,
        Err(error) => return json!({"error": fitout_sdk::Error::from(error).to_string()}),
    };
    let time = |event: &Event| {
        let precise = event.series.as_ref().and_then(|series| series.last_observed_time.as_ref());
        let precise = precise.or(event.event_time.as_ref()).map(|time| time.0);
        precise.or(event.last_timestamp.as_ref().map(|time| time.0))
    };
    events.sort_by_key(|event| Reverse(time(event)));
    page(&events, 0, EVENTS, |event| {
        let count = event.series.as_ref().and_then(|series| series.count).or(event.count);
        json!({"time": time(event), "type": event.type_, "reason": event.reason, "message": event.message, "count": count})
    })
}
