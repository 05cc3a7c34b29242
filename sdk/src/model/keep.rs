//! Which objects are never deleted.

use serde_json::Value;

use super::{json::Json, names, object::ObjectId};

/// Whether an object stays when it leaves its set.
pub(crate) fn is_kept(id: &ObjectId, marked: Option<bool>) -> bool {
    marked.unwrap_or(is_storage(id) || id.is_namespace() || id.is_crd())
}

/// Whether an object has a mark against pruning: fitout's, Helm's, Flux's or Argo CD's.
pub fn is_marked_to_stay(object: &Value) -> bool {
    marked(object) == Some(true)
}

pub(crate) fn is_storage(id: &ObjectId) -> bool {
    id.is("", "PersistentVolumeClaim") || id.is("", "PersistentVolume")
}

/// What an object's own marks say of that. Ours comes before those of Helm, Flux and Argo CD.
pub(crate) fn marked(object: &Value) -> Option<bool> {
    const FLUX: &str = "kustomize.toolkit.fluxcd.io/prune";
    const ARGO: [&str; 4] = ["Prune=false", "Prune=confirm", "Delete=false", "Delete=confirm"];
    let is = |value: Option<&str>, word: &str| value.is_some_and(|value| value.trim().eq_ignore_ascii_case(word));
    let mut argo_options = object.annotation("argocd.argoproj.io/sync-options").unwrap_or_default().split(',');
    let by_others = is(object.annotation("helm.sh/resource-policy"), "keep")
        || is(object.annotation(FLUX), "disabled")
        || is(object["metadata"]["labels"][FLUX].as_str(), "disabled")
        || argo_options.any(|option| ARGO.iter().any(|word| is(Some(option), word)));
    // Whatever else someone wrote there, they did not mean "delete it".
    object.annotation(names::KEEP).map(|keep| keep != "false").or(by_others.then_some(true))
}
