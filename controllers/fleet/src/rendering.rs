//! A child's spec as the way to make it. Holding the specs themselves would take the clusters times the template.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use fitout_sdk::checksum;
use serde_json::{Value, json};

use crate::{
    blueprint::{Blueprint, Labels},
    references::{Input, Needs, References},
};

/// The clusters to which a template gives the same spec share one.
#[derive(Clone)]
pub struct Rendering {
    pub draft: Arc<Draft>,
    pinned: Arc<Pinned>,
}

/// A spec as its template gives it.
pub struct Draft {
    blueprint: Arc<Blueprint>,
    /// One of the clusters that get it.
    cluster: (String, Labels),
    /// Tells it from the other specs of its template.
    pub key: String,
    /// Each input, after the JSON pointer to its name.
    pub inputs: Vec<(String, Input)>,
    /// The fields that name something outside the hub, after their checksum.
    pub source: Option<(String, Value)>,
}

#[derive(Default)]
struct Pinned {
    /// The name to put at each JSON pointer.
    copies: Vec<(String, String)>,
    patch: Option<Value>,
    checksum: OnceLock<String>,
}

impl Rendering {
    /// With copies in place of its inputs, and with what its source was resolved to.
    pub fn pinned(&self, copies: Vec<(String, String)>, patch: Option<Value>) -> Self {
        Self { draft: self.draft.clone(), pinned: Arc::new(Pinned { copies, patch, checksum: OnceLock::new() }) }
    }

    /// Of the spec without its `clusterRef`.
    pub fn checksum(&self) -> &str {
        self.pinned.checksum.get_or_init(|| checksum(&self.spec()))
    }

    pub fn spec_for(&self, cluster: &str) -> Value {
        let mut spec = self.spec();
        spec["clusterRef"] = json!({"name": cluster});
        spec
    }

    fn spec(&self) -> Value {
        let Draft { blueprint, cluster: (cluster, labels), .. } = &*self.draft;
        let mut spec = blueprint.render(cluster, labels).expect("it was rendered from the same arguments before");
        for (pointer, copy) in &self.pinned.copies {
            if let Some(name) = spec.pointer_mut(pointer) {
                *name = json!(copy);
            }
        }
        self.pinned.patch.iter().for_each(|patch| json_patch::merge(&mut spec, patch));
        spec
    }
}

/// All that these specs refer to.
pub fn needs<'a>(renderings: impl IntoIterator<Item = &'a Rendering>) -> Needs {
    let mut needs = Needs::default();
    for Rendering { draft, .. } in renderings {
        needs.inputs.extend(draft.inputs.iter().map(|(_, input)| input.clone()));
        needs.sources.extend(draft.source.clone());
    }
    needs
}

/// Renders one template, once for each spec that it gives.
pub struct Renderer<'a> {
    blueprint: &'a Arc<Blueprint>,
    references: &'a References,
    known: HashMap<String, Result<Rendering, String>>,
}

impl<'a> Renderer<'a> {
    pub fn new(blueprint: &'a Arc<Blueprint>, references: &'a References) -> Self {
        Self { blueprint, references, known: HashMap::new() }
    }

    pub fn render(&mut self, cluster: &str, labels: &Labels) -> Result<Rendering, String> {
        let Self { blueprint, references, known } = self;
        let render = |key: &String| {
            let spec = blueprint.render(cluster, labels)?;
            let draft = Draft {
                blueprint: Arc::clone(blueprint),
                cluster: (cluster.into(), labels.clone()),
                key: key.clone(),
                inputs: references.inputs(&spec),
                source: references.source(&spec),
            };
            Ok(Rendering { draft: Arc::new(draft), pinned: Arc::default() })
        };
        known.entry(blueprint.key(cluster, labels)).or_insert_with_key(render).clone()
    }
}
