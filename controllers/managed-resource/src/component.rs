//! Reads the manifests of a `ManagedResource`.

use std::fmt::Display;

use fitout_health_checks::HealthChecks;
use fitout_sdk::{Component, Context, Desired, Error, Manifests, Object, Rbac, Reason, Result, SecretData};
use k8s_openapi::api::core::v1::ConfigMap;

use crate::api::ManagedResource;

pub struct ManagedResources;

pub struct Inputs {
    /// Each ConfigMap with manifests, by name.
    config_maps: Vec<(String, ConfigMap)>,
    /// Each Secret with manifests, by name.
    secrets: Vec<(String, SecretData)>,
    /// Why nothing is applied yet. The set is rendered all the same, so that other owners learn what it wants.
    obstacle: Option<Error>,
}

impl Component for ManagedResources {
    type Kind = ManagedResource;
    type Inputs = Inputs;

    const CARRIES_MANIFESTS: bool = true;

    fn rbac(&self) -> Rbac {
        Rbac::cluster_admin()
    }

    async fn gather(&self, resource: &ManagedResource, ctx: &Context) -> Result<Self::Inputs> {
        let mut obstacle = match ctx.require_dependencies().await {
            Err(error) if error.reason() != Reason::DEPENDENCY_NOT_READY => return Err(error),
            waiting => waiting.err(),
        };
        let mut config_maps = Vec::new();
        for (index, source) in resource.spec.config_map_refs.iter().enumerate() {
            let (place, namespace) = (format!("spec.configMapRefs[{index}]"), ctx.id().namespace());
            match ctx.hub().get(namespace, &source.name).await.map_err(|error| error.about(&place))? {
                Some(config_map) => config_maps.push((source.name.clone(), config_map)),
                None => {
                    let message = format!("ConfigMap {namespace}/{} does not exist. Create it", source.name);
                    obstacle = obstacle.or(Some(Error::stalled(Reason::CONFIG_MAP_NOT_FOUND, message).about(place)));
                }
            }
        }
        let mut secrets = Vec::new();
        for (index, source) in resource.spec.secret_refs.iter().enumerate() {
            match ctx.secret(&source.name).await.map_err(|error| error.about(format_args!("spec.secretRefs[{index}]")))
            {
                Ok(secret) => secrets.push((source.name.clone(), secret)),
                Err(error) if error.reason() == Reason::SECRET_NOT_FOUND => obstacle = obstacle.or(Some(error)),
                Err(error) => return Err(error),
            }
        }
        let public = config_maps.iter().flat_map(|(_, config_map)| files(config_map)).map(|(_, content)| content);
        let secret = secrets.iter().flat_map(|(_, secret)| secret.iter()).map(|(_, content)| content.expose());
        let memory =
            public.map(Manifests::memory_for).sum::<usize>() + secret.map(Manifests::memory_for).sum::<usize>();
        ctx.reserve_memory(memory).await;
        Ok(Inputs { config_maps, secrets, obstacle })
    }

    fn render(&self, ManagedResource { spec, .. }: &ManagedResource, inputs: Inputs) -> Result<Desired> {
        let health_checks = HealthChecks::compile(&spec.health_checks)?;
        let mut manifests = Manifests::default();
        for (index, object) in spec.objects.iter().enumerate() {
            manifests.add(&format!("spec.objects[{index}]"), object.clone())?;
        }
        let mut empty = manifests.empty_files().to_vec();
        empty.extend(spec.objects.is_empty().then(|| "spec.objects".to_owned()));
        for (index, (name, config_map)) in inputs.config_maps.iter().enumerate() {
            let field = format!("spec.configMapRefs[{index}]");
            empty.extend(read_input(&mut manifests, &field, &format!("ConfigMap {name}"), files(config_map))?);
        }
        let public = manifests.count();
        for (index, (name, secret)) in inputs.secrets.iter().enumerate() {
            let field = format!("spec.secretRefs[{index}]");
            let files = secret.iter().map(|(key, content)| (key, content.expose()));
            empty.extend(read_input(&mut manifests, &field, &format!("Secret {name}"), files)?);
        }

        let mut desired = Desired::default();
        desired.target_namespace(&spec.target_namespace).guard_deletions();
        for input in empty {
            desired.empty_input(input);
        }
        if let Some(obstacle) = inputs.obstacle {
            desired.wait_for(obstacle);
        }
        let objects = manifests.into_objects();
        for note in health_checks.unused(&Vec::from_iter(objects.iter().map(Object::id))) {
            desired.note(note);
        }
        for (index, mut object) in objects.into_iter().enumerate() {
            let id = object.id();
            // Admission refuses a bare one, but does not look into a List.
            if index < public && (id.api_version(), id.kind()) == ("v1", "Secret") {
                let message =
                    "a Secret may not be written inline or in a ConfigMap. Put its manifest in spec.secretRefs";
                return Err(Error::stalled(Reason::INVALID_MANIFEST, message).about(format_args!("{object:?}")));
            }
            if let Some(events) = hook_of_another_time(&object) {
                desired.note(format!("{id} is skipped: it is a Helm hook for {events}"));
                continue;
            }
            for (key, value) in &spec.inject_labels {
                object.json_mut()["metadata"]["labels"][key] = value.as_str().into();
            }
            let object = health_checks.attach_to(object);
            desired.on_target(if index < public { object } else { object.sensitive() });
        }
        Ok(desired)
    }
}

/// Returns the places in it that hold nothing. These go by its `field`: a roll-out or kustomize changes its name with its
/// content, and a key that was always empty must not look newly so.
fn read_input<'a>(
    manifests: &mut Manifests,
    field: &str,
    input: &str,
    files: impl Iterator<Item = (impl Display, &'a [u8])>,
) -> Result<Vec<String>> {
    let mut files = files.peekable();
    let mut empty = Vec::from_iter(files.peek().is_none().then(|| field.to_owned()));
    for (key, content) in files {
        let before = manifests.count();
        manifests.read(&format!("{input}, key {key}"), content)?;
        empty.extend((manifests.count() == before).then(|| format!("{field}, key {key}")));
    }
    Ok(empty)
}

fn files(config_map: &ConfigMap) -> impl Iterator<Item = (&String, &[u8])> {
    let text = config_map.data.iter().flatten().map(|(key, text)| (key, text.as_bytes()));
    text.chain(config_map.binary_data.iter().flatten().map(|(key, bytes)| (key, bytes.0.as_slice())))
}

/// `helm template` prints every hook. Applied at once, one that is meant for an uninstall may wipe data.
fn hook_of_another_time(object: &Object) -> Option<&str> {
    let events = object.json()["metadata"]["annotations"]["helm.sh/hook"].as_str()?;
    let is_for_now = |event: &str| ["install", "upgrade"].iter().any(|now| event.trim().to_lowercase().ends_with(now));
    (!events.split(',').any(is_for_now)).then_some(events)
}
