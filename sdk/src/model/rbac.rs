//! What a controller may do, declared in code. Its chart is generated from this, and its tests run under it.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::rbac::v1::PolicyRule;

/// The permissions that a controller needs, plus those that it grants. The SDK adds its own.
///
/// ```
/// let rbac = fitout_sdk::Rbac::default().manage("apps", &["deployments"]).read("", &["configmaps"]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Rbac {
    resources: BTreeMap<(String, String), BTreeSet<String>>,
    others: Vec<PolicyRule>,
    pub(crate) holds_content: bool,
}

impl Rbac {
    /// Everything: for a controller that applies arbitrary manifests.
    pub fn cluster_admin() -> Self {
        let all = || vec!["*".to_owned()];
        Self::default().allow("*", &["*"], &["*"]).rule(PolicyRule {
            non_resource_urls: Some(all()),
            verbs: all(),
            ..PolicyRule::default()
        })
    }

    /// Reading these resources as inputs.
    #[must_use]
    pub fn read(self, group: &str, resources: &[&str]) -> Self {
        self.allow(group, resources, &["get", "list", "watch"])
    }

    /// Applying, watching and pruning these resources.
    #[must_use]
    pub fn manage(self, group: &str, resources: &[&str]) -> Self {
        self.read(group, resources).allow(group, resources, &["create", "patch", "delete"])
    }

    /// Using [`Context::store_content`](crate::Context::store_content). Deleting an object then drops its holds, unless
    /// what it applied stays.
    #[must_use]
    pub fn hold_content(self) -> Self {
        Self { holds_content: true, ..self.manage("", &["secrets"]) }
    }

    /// These verbs on these resources.
    #[must_use]
    pub fn allow(mut self, group: &str, resources: &[&str], verbs: &[&str]) -> Self {
        for resource in resources {
            let allowed = self.resources.entry((group.into(), (*resource).into())).or_default();
            allowed.extend(verbs.iter().map(|verb| (*verb).to_owned()));
        }
        self
    }

    /// Any rule, such as one of a role that the controller creates: Kubernetes lets it grant only what it holds.
    #[must_use]
    pub fn rule(mut self, rule: PolicyRule) -> Self {
        if !self.others.contains(&rule) {
            self.others.push(rule);
        }
        self
    }

    /// The resources that may be deleted, as group and name.
    fn deletable(&self) -> impl Iterator<Item = &(String, String)> {
        let allowed = self.resources.iter().filter(|(_, verbs)| verbs.contains("delete") || verbs.contains("*"));
        allowed.map(|(resource, _)| resource)
    }

    /// What a controller may not delete, it cannot have applied.
    pub(crate) fn may_delete(&self, group: &str, resource: &str) -> bool {
        self.deletable().any(|(g, r)| (g == "*" || g == group) && (r == "*" || r == resource))
    }

    /// Whether it may write resources that it does not name, as only a carrier of arbitrary manifests needs to.
    pub(crate) fn may_write_anything(&self) -> bool {
        let writes = |verb: &String| matches!(&**verb, "*" | "create" | "patch" | "update");
        self.resources.get(&("*".into(), "*".into())).is_some_and(|verbs| verbs.iter().any(writes))
    }

    pub(crate) fn may_delete_any(&self) -> bool {
        self.deletable().next().is_some()
    }

    pub(crate) fn merge(mut self, other: Self) -> Self {
        self.holds_content |= other.holds_content;
        for (resource, verbs) in other.resources {
            self.resources.entry(resource).or_default().extend(verbs);
        }
        other.others.into_iter().fold(self, Self::rule)
    }

    /// One rule for each group and set of verbs.
    pub(crate) fn rules(&self) -> Vec<PolicyRule> {
        let everything = ("*".to_owned(), "*".to_owned());
        let is_admin = self.resources.get(&everything).is_some_and(|verbs| verbs.contains("*"));
        let mut grouped = BTreeMap::<_, Vec<String>>::new();
        for ((group, resource), verbs) in self.resources.iter().filter(|(key, _)| !is_admin || **key == everything) {
            grouped.entry((group, verbs)).or_default().push(resource.clone());
        }
        let grouped = grouped.into_iter().map(|((group, verbs), resources)| PolicyRule {
            api_groups: Some(vec![group.clone()]),
            resources: Some(resources),
            verbs: verbs.iter().cloned().collect(),
            ..PolicyRule::default()
        });
        grouped.chain(self.others.iter().cloned()).collect()
    }
}
