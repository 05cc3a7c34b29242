//! Reading more objects than are worth holding at once.

use kube::api::ListParams;
use serde_json::Value;

use super::{handle::Cluster, read_log};
use crate::{
    client::resource::Detail,
    model::{
        error::{Error, Result},
        json::Json,
        object::ObjectId,
    },
};

const PAGE: u32 = 200;

impl Cluster {
    /// Like [`list_json`](Self::list_json), but holds only a page at a time, and hands each object to `visit`.
    ///
    /// The objects are watched. They are not read again before a prune, so decide no deletion by them.
    pub async fn scan(
        &self,
        api_version: &str,
        kind: &str,
        namespace: &str,
        mut visit: impl FnMut(Value),
    ) -> Result<()> {
        let all = ObjectId::new(api_version, kind, namespace, "*");
        self.check_reach(&all)?;
        let scanned = async {
            let resource = self.require_resource(&all).await?;
            self.follow(&resource, namespace, "", "").await?;
            let mut params = ListParams::default().limit(PAGE);
            loop {
                let page = self.call(resource.list(namespace, &params, Detail::Whole)?).await?;
                let next = page["metadata"]["continue"].text().to_owned();
                for object in read_log::items(page, &all) {
                    self.conceal(&object);
                    visit(object);
                }
                if next.is_empty() {
                    return Ok(());
                }
                params = params.continue_token(&next);
            }
        };
        scanned.await.map_err(|error: Error| error.about(&all))
    }
}
