//! Checks a cache against the server's metadata, and reads what the watch has not brought yet.

use std::{sync::Arc, time::Duration};

use futures::{StreamExt, TryStreamExt, stream};
use kube::runtime::watcher::Event;
use tokio::sync::{Mutex, OnceCell};

use super::{
    Projection,
    store::{Store, name_of, version_of},
};
use crate::{
    client::{shared_watch::WatchQuery, transport::Transport, watch},
    cluster::read_log::state_of_object,
    model::{digest::Digest, error::Result, while_used::WhileUsed},
};

const IN_PARALLEL: usize = 8;

pub(super) struct Confirmed<T> {
    pub(super) objects: Vec<Arc<T>>,
    /// What a prune checks of the list.
    pub(super) state: Digest,
}

type Round<T> = OnceCell<Result<Arc<Confirmed<T>>>>;

pub(super) struct Confirmations<T> {
    /// By selector, the rounds whose list has not been asked for yet.
    next: WhileUsed<String, Round<T>>,
    turn: Mutex<()>,
}

impl<T> Default for Confirmations<T> {
    fn default() -> Self {
        Self { next: WhileUsed::default(), turn: Mutex::default() }
    }
}

impl<T: Send + Sync> Confirmations<T> {
    /// The answer is from a list that was asked for after this call. All who wait for the same list share it.
    pub(super) async fn join<P: Projection<Kept = T>>(
        &self,
        store: &Store<P>,
        transport: &Transport,
        selector: &str,
        pause: Duration,
    ) -> Result<Arc<Confirmed<T>>> {
        let round = self.next.get_or_start(selector.into(), OnceCell::new);
        let lead = || async {
            if !pause.is_zero() {
                tokio::time::sleep(pause).await;
            }
            let _turn = self.turn.lock().await;
            self.next.close(&selector.into());
            confirm(store, transport, selector).await.map(Arc::new)
        };
        round.get_or_init(lead).await.clone()
    }
}

async fn confirm<P: Projection>(store: &Store<P>, transport: &Transport, selector: &str) -> Result<Confirmed<P::Kept>> {
    let (mut listed, mut states) = (Vec::new(), Vec::new());
    let take = |event| {
        let Event::InitApply(object) = event else { return };
        states.push(state_of_object(&object));
        let name = name_of(&object);
        let known = match store.get(&name).filter(|entry| entry.version == version_of(&object)) {
            None if P::ONLY_METADATA => Some(store.read(object)),
            known => known,
        };
        listed.push((name, known.map(|entry| entry.kept)));
    };
    watch::list(transport, &store.metadata_query(selector), take).await?;

    let mut reads = Vec::new();
    for (name, kept) in listed.iter_mut().filter(|(_, kept)| kept.is_none()) {
        reads.push(read(store, transport, name, kept));
    }
    stream::iter(reads).buffer_unordered(IN_PARALLEL).try_collect::<()>().await?;
    let objects = listed.into_iter().filter_map(|(_, kept)| kept).collect();
    Ok(Confirmed { objects, state: Digest::fold(states) })
}

/// As a list of one, so that a cache needs no right to `get`. An object that has gone meanwhile stays `None`.
async fn read<P: Projection>(
    store: &Store<P>,
    transport: &Transport,
    name: &str,
    kept: &mut Option<Arc<P::Kept>>,
) -> Result<()> {
    let query = WatchQuery { name: name.into(), ..store.query.clone() };
    let take = |event| {
        if let Event::InitApply(object) = event {
            *kept = Some(store.read(object).kept);
        }
    };
    Box::pin(watch::list(transport, &query, take)).await.map(drop)
}
