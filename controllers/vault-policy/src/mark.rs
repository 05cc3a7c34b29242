//! The owner mark: a comment in a policy's text, since policies have no metadata.
//!
//! It is the last line, so that the line numbers in Vault's parse errors are those of `spec.policy`. It holds no UID, so
//! that a hub restored from backup resumes. It names its policy, so that a copy under another name has no owner.

use fitout_sdk::{Context, names};

/// `# fitout.dev/owner v1:HUB/KIND/NAMESPACE/NAME POLICY`
pub struct Mark {
    owner: String,
    policy: String,
}

/// Whose a policy is, by its text.
#[derive(PartialEq)]
pub enum Owner {
    Us,
    Nobody,
    /// Who, in words.
    Other(String),
}

impl Mark {
    pub fn new(ctx: &Context, policy: &str) -> Self {
        Self { owner: ctx.owner_mark().into(), policy: policy.into() }
    }

    pub fn stamp(&self, rules: &str) -> String {
        let line_break = if rules.ends_with('\n') { "" } else { "\n" };
        format!("{rules}{line_break}# {} {} {}\n", names::OWNER, self.owner, self.policy)
    }

    pub fn owner_of(&self, text: &str) -> Owner {
        // Rules may have been added below it by hand, and spec.policy may hold an older mark above it.
        let Some(mark) = text.lines().rev().find_map(mark_in) else { return Owner::Nobody };
        let Some(fields) = mark.strip_prefix("v1:") else { return Owner::Other("a newer release of fitout".into()) };
        match (mark.split_once(' '), fields.split(['/', ' ']).collect::<Vec<_>>().as_slice()) {
            (Some((_, policy)), _) if policy != self.policy => Owner::Nobody,
            (Some((owner, _)), _) if owner == self.owner => Owner::Us,
            (_, [hub, kind, namespace, name, _]) => {
                Owner::Other(format!("{kind} {namespace}/{name} on the hub named {hub}"))
            }
            _ => Owner::Nobody,
        }
    }
}

pub fn strip(text: &str) -> String {
    text.split_inclusive('\n').filter(|line| mark_in(line).is_none()).collect()
}

fn mark_in(line: &str) -> Option<&str> {
    line.trim().strip_prefix("# ")?.strip_prefix(names::OWNER)?.strip_prefix(' ')
}
