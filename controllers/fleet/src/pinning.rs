//! Finds the content behind a spec's references, and ties the spec to it.
//!
//! A Secret or a ConfigMap is copied. A source outside the hub, such as a Git branch, is resolved once for the whole
//! fleet, by an object of the template's kind that applies nothing.

use std::collections::{BTreeMap, HashMap};

use fitout_sdk::{Context, Phase, Reason, Resolved, Result, Summary, names};
use serde_json::{Value, json};

use crate::{
    catalog::{Catalog, Pins},
    child_kind::ChildKind,
    copies::{Digests, copy_of},
    message::excerpt,
    references::Needs,
    rendering::Rendering,
    requests::request_reconcile,
};

pub struct Pinner<'a> {
    ctx: &'a Context,
    /// The user's request for a reconcile, until it is answered.
    request: Option<&'a str>,
    kind: &'a ChildKind<'a>,
    digests: &'a mut Digests,
    pub findings: Findings,
}

/// What else was learnt on the way.
#[derive(Default)]
pub struct Findings {
    /// The keys of the inputs that do not exist.
    pub missing: Vec<String>,
    /// By their checksum, why sources cannot be read.
    pub unreadable: BTreeMap<String, String>,
    /// Whether a source has yet to be looked at for the first time.
    pub is_resolving: bool,
    /// Whether a source that could not be read is being tried again, because the user asked.
    pub is_retrying: bool,
    /// In a preview, the copies that would be made.
    pub unstored: Vec<Value>,
}

impl<'a> Pinner<'a> {
    pub fn new(ctx: &'a Context, kind: &'a ChildKind<'a>, digests: &'a mut Digests) -> Self {
        let request = ctx.reconcile_request().filter(|_| !ctx.is_preview());
        Self { ctx, request, kind, digests, findings: Findings::default() }
    }

    /// The content as it is now. All of it stays on the hub from here on, until it leaves the catalog.
    pub async fn look(&mut self, needs: Needs, catalog: &Catalog) -> Result<Pins> {
        let keys = Vec::from_iter(needs.inputs.iter().map(|input| input.key()));
        let inputs = self.digests.copy(self.ctx, Vec::from_iter(needs.inputs), &mut self.findings.unstored).await?;
        self.findings.missing.extend(keys.into_iter().filter(|key| !inputs.contains_key(key)));
        let mut pins = Pins { inputs, ..Pins::default() };
        for (key, fields) in needs.sources {
            let Some(resolved) = self.resolve(&key, fields).await? else { continue };
            if self.hold(&resolved, catalog).await? {
                pins.sources.insert(key, resolved);
            } else {
                self.findings.is_resolving = true;
            }
        }
        Ok(pins)
    }

    /// Replaces the references in the specs of one template by these pins, or says which reference has none.
    pub fn pin_all<'s>(&self, specs: impl IntoIterator<Item = &'s mut Result<Rendering, String>>, pins: &Pins) {
        let mut known = HashMap::new();
        for spec in specs {
            let Ok(unpinned) = &*spec else { continue };
            *spec = known.entry(unpinned.draft.key.clone()).or_insert_with(|| self.pin(unpinned, pins)).clone();
        }
    }

    fn pin(&self, spec: &Rendering, pins: &Pins) -> Result<Rendering, String> {
        let mut copies = Vec::new();
        for (pointer, input) in &spec.draft.inputs {
            let key = input.key();
            let digest = pins.inputs.get(&key).ok_or_else(|| format!("{key} does not exist. Create it"))?;
            copies.push((pointer.clone(), copy_of(self.ctx, input, digest).name));
        }
        let Some((key, _)) = &spec.draft.source else { return Ok(spec.pinned(copies, None)) };
        match (pins.sources.get(key), self.findings.unreadable.get(key)) {
            (Some(resolved), _) => Ok(spec.pinned(copies, Some(resolved.patch.clone()))),
            // A preview of the child reads the source by itself.
            (None, _) if self.ctx.is_preview() => Ok(spec.pinned(copies, None)),
            (None, Some(fault)) => Err(format!("its source cannot be read ({fault})")),
            (None, None) => Err("its source has not been read yet".into()),
        }
    }

    async fn resolve(&mut self, key: &str, fields: Value) -> Result<Option<Resolved>> {
        let id = self.kind.id(&self.ctx.state_name(&format!("source-{key}")));
        let metadata =
            json!({"namespace": id.namespace(), "name": id.name(), "annotations": {names::RESOLVE_ONLY: "true"}});
        let resolver = json!({"apiVersion": id.api_version(), "kind": id.kind(), "metadata": metadata, "spec": fields});
        let resolver = match self.ctx.store_object(resolver).await {
            Ok(Some(resolver)) => resolver,
            Ok(None) => return Ok(None),
            Err(refusal) if refusal.reason() == Reason::REJECTED => {
                self.findings.unreadable.insert(key.into(), excerpt(&refusal.to_string()));
                return Ok(None);
            }
            Err(error) => return Err(self.kind.with_rbac_remedy(error)),
        };
        if let Some(request) = self.request {
            request_reconcile(self.ctx, &id, request).await?;
        }
        let (Summary { phase, reason, message, .. }, resolved) = (Summary::of(&resolver), Resolved::of(&resolver));
        if phase == Phase::Ready || reason == Reason::PROGRESSING.as_str() {
            self.findings.is_resolving |= resolved.is_none();
        } else {
            self.findings.unreadable.insert(key.into(), excerpt(&format!("{reason}: {message}")));
            let asked = self.request.or(resolver["metadata"]["annotations"][names::RECONCILE].as_str());
            self.findings.is_retrying |= asked != resolver["status"]["lastHandledReconcile"].as_str();
        }
        Ok(resolved)
    }

    /// False if the resolver has moved on and let go of that content. Its next status will say where to.
    async fn hold(&self, resolved: &Resolved, catalog: &Catalog) -> Result<bool> {
        let held = catalog.content();
        for id in resolved.content.iter().filter(|id| !held.contains(id)) {
            if !self.ctx.hold_content(id).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
