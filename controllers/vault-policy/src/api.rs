//! The kind `VaultPolicy`, for the controller and for the `fitout` command, which writes it.

use fitout_sdk::{Lifecycle, Status};
use fitout_vault::VaultSpec;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The policy, and who gets it.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "fitout.dev", version = "v1alpha1", kind = "VaultPolicy", plural = "vaultpolicies", namespaced)]
#[kube(
    status = "Status<PolicyInventory>",
    doc = "Keeps a Vault ACL policy, and a GitHub team's mapping to it, in step."
)]
#[kube(printcolumn = r#"{"name": "Policy", "type": "string", "jsonPath": ".spec.policyName"}"#)]
#[kube(printcolumn = r#"{"name": "Team", "type": "string", "jsonPath": ".spec.githubTeam"}"#)]
#[serde(rename_all = "camelCase")]
pub struct VaultPolicySpec {
    /// The Vault server, and how to log in to it.
    pub vault: VaultSpec,
    /// The policy's name, which Vault lower-cases. It cannot be root or default.
    #[schemars(length(max = 253), regex(pattern = r"^\w[-.\w]*$"))]
    #[schemars(extend("x-kubernetes-validations" = [{
        "rule": "!(self.lowerAscii() in ['root', 'default'])",
        "message": "root and default are Vault's own policies: choose another name",
    }]))]
    pub policy_name: String,
    /// The policy's rules, in HCL.
    #[schemars(length(min = 1))]
    pub policy: String,
    /// The slug of the GitHub team whose members get the policy. It cannot be default. With none, no team is mapped.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), regex(pattern = r"^[-\w]+$"))]
    #[schemars(extend("x-kubernetes-validations" = [{
        "rule": "self.lowerAscii() != 'default'",
        "message": "Vault gives the policies of the team default to everyone in the organisation: name another team",
    }]))]
    pub github_team: Option<String>,
    /// Where the GitHub auth method is mounted, without auth/.
    #[serde(default = "default_github_mount")]
    #[schemars(length(max = 253), regex(pattern = r"^\w[-.\w]*(/\w[-.\w]*)*$"))]
    pub github_mount: String,
    #[serde(flatten)]
    pub lifecycle: Lifecycle,
}

/// Whether Vault gives the policies of this team to everyone who can log in.
pub fn is_everyone(github_team: &str) -> bool {
    github_team.eq_ignore_ascii_case("default")
}

/// The default of `githubMount`.
pub fn default_github_mount() -> String {
    "github".into()
}

/// What the object has in Vault.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PolicyInventory {
    /// The generation that was last applied in full. Until the next, any difference in Vault is drift.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub applied_generation: Option<i64>,
    /// The policies that were, or are about to be, written: more than one only during a rename. Absent if status was lost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policies: Option<Vec<Entry>>,
}

/// One policy in Vault.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    /// Its name, in lower case.
    pub name: String,
    /// The address of the Vault where the policy last had this object's owner mark. There it is restored if it loses
    /// the mark.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owned_at: Option<String>,
    /// The teams that were, or are about to be, given it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub teams: Vec<Team>,
}

/// A GitHub team in Vault.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Team {
    /// Where the GitHub auth method is mounted.
    pub mount: String,
    /// Its slug, in lower case.
    pub name: String,
}
