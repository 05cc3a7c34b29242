//! Reading inputs. Each read goes to the server, and what was read is watched.

use std::sync::Arc;

use kube::api::ListParams;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    handle::Cluster,
    read_log::{self, InputWatch, Seen, state_of},
};
use crate::{
    client::{
        listeners::topic,
        request::{ApiRequest, decode_object, optional},
        resource::{Detail, Resource},
        shared_watch::WatchQuery,
    },
    model::{
        error::{Error, Result},
        object::ObjectId,
        reason::Reason,
        secret::SecretData,
    },
};

/// What a list is to the reconcile.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Listing {
    /// It is watched, and a preview's stand-ins are in it.
    Input,
    Once,
}

impl Cluster {
    /// An object, if it exists. The namespace is empty for a cluster-scoped kind.
    pub async fn get<K>(&self, namespace: &str, name: &str) -> Result<Option<K>>
    where
        K: kube::Resource<DynamicType = ()> + DeserializeOwned,
    {
        self.get_json(&ObjectId::of::<K>(namespace, name)).await?.as_ref().map(decode).transpose()
    }

    /// An object of any kind, if it exists and its kind is served.
    pub async fn get_json(&self, id: &ObjectId) -> Result<Option<Value>> {
        self.check_reach(id)?;
        let object = match self.reads.overlay.get(id).filter(|_| self.is_hub()) {
            Some(standing_in) => Some(standing_in.clone()),
            None => self.fetch(id).await.map_err(|error| error.about(id))?,
        };
        object.iter().for_each(|object| self.conceal(object));
        Ok(object)
    }

    /// Like [`get_json`](Self::get_json), but only `metadata` is sure to be there: to tell if a large object has changed.
    pub async fn get_metadata(&self, id: &ObjectId) -> Result<Option<Value>> {
        if self.reads.listener.is_none() {
            return self.get_json(id).await;
        }
        self.check_reach(id)?;
        let read = async {
            let Some(resource) = self.resource(id).await? else { return Ok(None) };
            self.follow(&resource, &id.namespace, &id.name, "").await?;
            let object = optional(self.call(resource.get(id, Detail::Metadata)?).await)?;
            self.remember(resource.get(id, Detail::Metadata)?, object.as_ref().unwrap_or(&Value::Null));
            Ok(object)
        };
        read.await.map_err(|error: Error| error.about(id))
    }

    /// The contents of a Secret that must exist. From now on they are masked in this object's messages.
    pub async fn secret(&self, namespace: &str, name: &str) -> Result<SecretData> {
        let id = ObjectId::new("v1", "Secret", namespace, name);
        let missing = || Error::stalled(Reason::SECRET_NOT_FOUND, format!("{id} does not exist. Create it"));
        self.get_json(&id).await?.as_ref().map(SecretData::of).ok_or_else(missing)
    }

    /// The objects that match a label selector. An empty namespace or selector means all.
    pub async fn list<K>(&self, namespace: &str, selector: &str) -> Result<Vec<K>>
    where
        K: kube::Resource<DynamicType = ()> + DeserializeOwned,
    {
        self.list_json(&K::api_version(&()), &K::kind(&()), namespace, selector).await?.iter().map(decode).collect()
    }

    /// Like [`list`](Self::list), for any kind. A kind that is not served is an error, not an empty list.
    pub async fn list_json(
        &self,
        api_version: &str,
        kind: &str,
        namespace: &str,
        selector: &str,
    ) -> Result<Vec<Value>> {
        self.list_all(&ObjectId::new(api_version, kind, namespace, "*"), selector, Listing::Input).await
    }

    /// Lists the kind and namespace of `all`.
    pub(super) async fn list_all(&self, all: &ObjectId, selector: &str, listing: Listing) -> Result<Vec<Value>> {
        self.check_reach(all)?;
        let (namespace, is_input) = (all.namespace(), listing == Listing::Input);
        let listed = async {
            let resource = self.require_resource(all).await?;
            if is_input {
                self.follow(&resource, namespace, "", selector).await?;
            }
            let params =
                ListParams { label_selector: (!selector.is_empty()).then(|| selector.into()), ..ListParams::default() };
            let list = self.call(resource.list(namespace, &params, Detail::Whole)?).await?;
            if is_input {
                self.remember(resource.list(namespace, &params, Detail::Metadata)?, &list);
            }
            Ok(read_log::items(list, all))
        };
        let mut objects: Vec<Value> = listed.await.map_err(|error: Error| error.about(all))?;
        if is_input && self.is_hub() && selector.is_empty() {
            self.reads.stand_in_among(all, &mut objects);
        }
        objects.iter().for_each(|object| self.conceal(object));
        Ok(objects)
    }

    async fn fetch(&self, id: &ObjectId) -> Result<Option<Value>> {
        if matches!(id.name(), "" | "." | "..") {
            return Err(Error::stalled(Reason::INVALID_SPEC, "the reference has no name. Give one"));
        }
        let Some(resource) = self.resource(id).await? else { return Ok(None) };
        self.follow(&resource, &id.namespace, &id.name, "").await?;
        let request = resource.get(id, Detail::Whole)?;
        let key = (Arc::as_ptr(&self.server).addr(), request.uri().path().to_owned());
        let known = self.reads.answers.lock().as_ref().and_then(|answers| answers.get(&key).cloned());
        let body = match known {
            Some(body) => body,
            None => self.download(&resource, id).await?,
        };
        let object = body.as_deref().map(decode_object).transpose()?;
        if let Some(answers) = &mut *self.reads.answers.lock() {
            answers.insert(key, body);
        }
        self.remember(resource.get(id, Detail::Metadata)?, object.as_ref().unwrap_or(&Value::Null));
        Ok(object)
    }

    /// Has a change of the object, or with no name of any in the namespace, reconcile again. It comes before the read.
    pub(crate) async fn follow(
        &self,
        resource: &Arc<Resource>,
        namespace: &str,
        name: &str,
        labels: &str,
    ) -> Result<()> {
        let Some(listener) = &self.reads.listener else { return Ok(()) };
        let namespace = if resource.namespaced { namespace } else { "" };
        let mut query = WatchQuery::metadata(resource.clone());
        // Nearly every object on the hub reads some of these, so one watch serves them all.
        let is_common = resource.is_fitout || matches!(&*resource.api.plural, "secrets" | "configmaps");
        if !(self.is_hub() && is_common) {
            query = WatchQuery { namespace: namespace.into(), name: name.into(), labels: labels.into(), ..query };
        } else if namespace == self.reads.watch_namespace {
            query.namespace = namespace.into();
        }
        let watch = self.server.shared_watch(query, || InputWatch);
        self.reads.subscriptions.lock().push(watch.listen(topic(namespace, name), listener.clone()));
        watch.synced().await
    }

    fn remember(&self, request: ApiRequest, answer: &Value) {
        if self.reads.listener.is_some() {
            let seen = Seen { server: self.server.clone(), user: self.user.clone(), request, state: state_of(answer) };
            self.reads.seen.lock().push(seen);
        }
    }

    pub(crate) fn conceal(&self, object: &Value) {
        if object["kind"] == "Secret" {
            let mut scrubber = self.reads.scrubber.lock();
            SecretData::of(object).iter().for_each(|(_, value)| scrubber.conceal(value));
        }
    }
}

/// Decodes an object, with an error that names the field.
pub(crate) fn decode<K: DeserializeOwned>(object: &Value) -> Result<K> {
    serde_path_to_error::deserialize(object).map_err(|error| {
        Error::stalled(Reason::INVALID_SPEC, format!("cannot be read: {error}. Correct that field"))
            .about(ObjectId::in_json(object))
    })
}
