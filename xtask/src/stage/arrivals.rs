//! Tables of what is on the clusters, read from their API servers.

use std::collections::BTreeMap;

use fitout_testkit::{Value, condition};

use super::{NAMESPACE, Stage, table, text};

impl Stage {
    /// Prints the hub's objects of a fitout kind, with their `Ready` condition.
    pub async fn show_status(&self, kind: &str) {
        let row = |object: &Value| {
            let ready = condition(object, "Ready");
            let cluster = object["spec"]["clusterRef"]["name"].as_str().unwrap_or("hub");
            [text(object, "/metadata/name"), cluster.into(), text(ready, "/status"), text(ready, "/reason")]
        };
        table([kind, "Cluster", "Ready", "Reason"], self.hub.list(kind, NAMESPACE).await.iter().map(row));
    }

    /// Prints which cluster has which objects of these kinds, of those that an `owner_kind` applied.
    pub async fn show_arrivals(&self, owner_kind: &str, kinds: &[&str]) {
        let selector = format!("fitout.dev/owner-kind={owner_kind}");
        let mut places = BTreeMap::<(usize, String), [bool; 3]>::new();
        for (column, (_, cluster)) in self.clusters().into_iter().enumerate() {
            for (position, kind) in kinds.iter().enumerate() {
                if !cluster.serves(kind).await {
                    continue;
                }
                for object in cluster.list_labelled(kind, "", &selector).await {
                    let name = format!("{}/{}", text(&object, "/metadata/namespace"), text(&object, "/metadata/name"));
                    places.entry((position, name.trim_start_matches('/').into())).or_default()[column] = true;
                }
            }
        }
        let rows = places.into_iter().map(|((position, name), present)| {
            let [hub, east, west] = present.map(|is_there| String::from(if is_there { "yes" } else { "-" }));
            [kinds[position].into(), name, hub, east, west]
        });
        let [hub, east, west] = self.clusters().map(|(name, _)| name);
        table(["Kind", "Object", hub, east, west], rows);
    }
}
