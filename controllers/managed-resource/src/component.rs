//! Reads the manifests of a `ManagedResource`.

use fitout_sdk::{Component, Context, Desired, Error, Manifests, Rbac, Reason, Result, SecretData};

use crate::{api::ManagedResource, dependencies};

pub struct ManagedResources;

impl Component for ManagedResources {
    type Kind = ManagedResource;
    /// Each Secret with manifests, by name.
    type Inputs = Vec<(String, SecretData)>;

    const CARRIES_MANIFESTS: bool = true;

    fn rbac(&self) -> Rbac {
        Rbac::cluster_admin()
    }

    async fn gather(&self, resource: &ManagedResource, ctx: &Context) -> Result<Self::Inputs> {
        dependencies::require_ready(&resource.spec.depends_on, ctx).await?;
        let mut secrets = Vec::new();
        for (index, source) in resource.spec.secret_refs.iter().enumerate() {
            let secret = ctx
                .secret(&source.name)
                .await
                .map_err(|error| error.about(format_args!("spec.secretRefs[{index}]")))?;
            secrets.push((source.name.clone(), secret));
        }
        Ok(secrets)
    }

    fn render(&self, ManagedResource { spec, .. }: &ManagedResource, secrets: Self::Inputs) -> Result<Desired> {
        let mut manifests = Manifests::default();
        for (index, object) in spec.objects.iter().enumerate() {
            manifests.add(&format!("spec.objects[{index}]"), object.clone())?;
        }
        let inline = manifests.count();
        for (name, secret) in &secrets {
            for (key, content) in secret.iter() {
                manifests.read(&format!("Secret {name}, key {key}"), content.expose())?;
            }
        }

        let mut desired = Desired::default();
        desired.target_namespace(&spec.target_namespace).guard_deletions();
        for (index, mut object) in manifests.into_objects().into_iter().enumerate() {
            let id = object.id();
            // Admission refuses a bare one, but does not look into a List.
            if index < inline && (id.api_version(), id.kind()) == ("v1", "Secret") {
                let message = "a Secret may not be written inline. Put its manifest in spec.secretRefs";
                return Err(Error::stalled(Reason::INVALID_MANIFEST, message).about(format_args!("{object:?}")));
            }
            for (key, value) in &spec.inject_labels {
                object.json_mut()["metadata"]["labels"][key] = value.as_str().into();
            }
            desired.on_target(if index < inline { object } else { object.sensitive() });
        }
        Ok(desired)
    }
}
