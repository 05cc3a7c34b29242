//! The kind of a roll-out's children, and the objects of that kind.

use std::sync::Arc;

use fitout_sdk::{Cache, Context, Error, ObjectId, Reason, Result, ServedKind, names};
use kube::{
    Api,
    api::{Patch, PatchParams},
    core::{ApiResource, DynamicObject},
};
use serde_json::{Value, json};

use crate::{
    api::{RENDERING, ROLLOUT, Template},
    child::LiveChild,
    decision::Revision,
    message::excerpt,
    naming::Naming,
    references::References,
    rendering::Rendering,
};

/// Children are always in the roll-out's own namespace, and get nothing from the user but their spec.
pub struct ChildKind<'a> {
    ctx: &'a Context,
    resource: ApiResource,
    /// The value of the label that finds this roll-out's children.
    label: String,
    pub references: References,
}

impl<'a> ChildKind<'a> {
    /// Only a kind in the category `fitout` will do, so a template cannot name a Secret or a RoleBinding.
    pub async fn find(ctx: &'a Context, template: &Template) -> Result<Self> {
        let wanted_group = template.api_version.as_deref().map(|api_version| split(api_version).0);
        let mut found = ctx.hub().fitout_kinds().await?;
        found.retain(|one| one.kind == template.kind && wanted_group.is_none_or(|group| group == group_of(one)));
        let served = match &found[..] {
            [only] => only,
            [] => {
                let message = format!(
                    "spec.template.kind: the hub serves no kind {} in the category fitout. \
                     Check the spelling, or install its controller",
                    template.kind
                );
                return Err(Error::stalled(Reason::UNKNOWN_KIND, message));
            }
            several => several.iter().find(|one| group_of(one) == names::GROUP).ok_or_else(|| {
                let groups = several.iter().map(group_of).collect::<Vec<_>>().join(" and ");
                let message =
                    format!("spec.template.kind is in {groups}. Create the FleetRollout with template.apiVersion");
                Error::stalled(Reason::INVALID_SPEC, message)
            })?,
        };
        let api_version = template.api_version.as_ref().unwrap_or(&served.api_version);
        let (group, version) = split(api_version);
        let resource = ApiResource {
            group: group.into(),
            version: version.into(),
            api_version: api_version.clone(),
            kind: served.kind.clone(),
            plural: served.plural.clone(),
        };
        let references = References::read(ctx, &format!("{}.{group}", served.plural)).await?;
        Ok(Self { ctx, resource, label: Naming::LABEL.fit(ctx.id().name()), references })
    }

    pub fn id(&self, name: &str) -> ObjectId {
        ObjectId::new(&self.resource.api_version, &self.resource.kind, self.ctx.id().namespace(), name)
    }

    /// The objects that are labelled as this roll-out's, as the server has them now. Its own wake it.
    pub async fn labelled(&self) -> Result<Vec<Arc<LiveChild>>> {
        let (cache, mark) = (self.cache().await?, self.ctx.owner_mark().to_owned());
        cache.wake_on(move |child| child.has_owner(&mark).then(|| child.clone()));
        cache.confirmed(&format!("{ROLLOUT}={}", self.label)).await.map_err(|error| self.with_rbac_remedy(error))
    }

    /// Every object of the kind in the namespace, as the server has it now. A change of `concern` wakes the roll-out.
    pub async fn all<C: PartialEq>(
        &self,
        concern: impl Fn(&LiveChild) -> Option<C> + Send + Sync + 'static,
    ) -> Result<Vec<Arc<LiveChild>>> {
        let cache = self.cache().await?;
        cache.wake_on(concern);
        cache.confirmed("").await.map_err(|error| self.with_rbac_remedy(error))
    }

    /// Every object of the kind in the namespace with its spec, for a preview.
    pub async fn whole(&self) -> Result<Vec<Value>> {
        let ApiResource { api_version, kind, .. } = &self.resource;
        self.ctx.hub().list_json(api_version, kind, self.ctx.id().namespace(), "").await
    }

    pub fn child(&self, name: &str, cluster: &str, revision: &Revision, spec: &Rendering) -> Value {
        let mut child = self.child_without_spec(name, revision, spec);
        child["spec"] = spec.spec_for(cluster);
        child
    }

    pub fn child_without_spec(&self, name: &str, revision: &Revision, spec: &Rendering) -> Value {
        json!({
            "apiVersion": self.resource.api_version,
            "kind": self.resource.kind,
            "metadata": {
                "namespace": self.ctx.id().namespace(),
                "name": name,
                "labels": {ROLLOUT: self.label},
                "annotations": {names::REVISION: revision, RENDERING: spec.checksum()},
            },
        })
    }

    /// Why the server would refuse a child, if it would. A server that fails to say is an error.
    pub async fn refusal(&self, child: &Value) -> Result<Option<String>> {
        let id = ObjectId::in_json(child);
        let api = Api::<DynamicObject>::namespaced_with(self.ctx.hub().client(), id.namespace(), &self.resource);
        let trial = PatchParams::apply(names::FIELD_MANAGER).force().dry_run().validation_strict();
        let error = match api.patch(id.name(), &trial, &Patch::Apply(child)).await {
            Ok(_) => return Ok(None),
            Err(error) => Error::from(error),
        };
        let message = error.to_string();
        if error.code() == Some(403) && message.contains("\" cannot ") {
            return Err(self.with_rbac_remedy(error));
        }
        if !error.is_stalled() {
            return Err(error.about(format_args!("cannot check {id}")));
        }
        let kind = &self.resource.kind;
        if message.contains(".spec.clusterRef: field not declared") {
            return Ok(Some(format!("{kind} has no clusterRef, so it cannot be rolled out. Choose a kind that has")));
        }
        // The server first names the child, and one trial stands for many children.
        let cause = ["is invalid: ", "): "].iter().find_map(|lead| message.split_once(lead));
        let cause = excerpt(cause.map_or(&message, |(_, cause)| cause));
        Ok(Some(format!("the server refuses the {kind} ({cause}). Correct spec.template or spec.overrides")))
    }

    /// The chart cannot grant what is outside `fitout.dev`.
    pub fn with_rbac_remedy(&self, error: Error) -> Error {
        let ApiResource { group, plural, .. } = &self.resource;
        if error.reason() != Reason::FORBIDDEN || group == names::GROUP {
            return error;
        }
        error.remedy(format_args!(
            "Let the fleet controller manage this kind: kubectl create clusterrole fitout-fleet-{plural} \
             --verb=get,list,watch,create,patch,delete --resource={plural}.{group}, and bind that to its \
             ServiceAccount with a ClusterRoleBinding"
        ))
    }

    async fn cache(&self) -> Result<Cache<References>> {
        let (ApiResource { api_version, kind, .. }, hub) = (&self.resource, self.ctx.hub());
        let opened = hub.cache(self.references.clone(), api_version, kind, self.ctx.id().namespace()).await;
        opened.map_err(|error| self.with_rbac_remedy(error))
    }
}

fn split(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

fn group_of(kind: &ServedKind) -> &str {
    split(&kind.api_version).0
}
