//! Paths in Vault's API, built so that a name stays in its folder.

use std::fmt;

use fitout_sdk::{Error, Reason, Result};

#[derive(Clone, Debug)]
pub(crate) struct Path(Vec<String>);

impl Path {
    pub(crate) fn new(fixed: &'static str) -> Self {
        Self(Vec::new()).fixed(fixed)
    }

    pub(crate) fn fixed(mut self, fixed: &'static str) -> Self {
        self.0.extend(fixed.split_terminator('/').map(str::to_owned));
        self
    }

    /// Adds one segment. Vault decodes `%2F` and `%2E` before it routes, so these cannot be escaped, only refused.
    pub(crate) fn name(mut self, name: &str) -> Result<Self> {
        if matches!(name, "" | "." | "..") || name.contains(|c: char| c == '/' || c.is_control()) {
            let message = format!(
                "{name:?} cannot be a name in Vault. Give one that is not empty, \".\" or \"..\", and has no slash \
                 or control character"
            );
            return Err(Error::stalled(Reason::INVALID_SPEC, message));
        }
        self.0.push(name.to_owned());
        Ok(self)
    }

    /// Adds names that are separated by slashes.
    pub(crate) fn folder(self, folder: &str) -> Result<Self> {
        let added = folder.trim_matches('/').split('/').try_fold(self, Self::name);
        added.map_err(|error| error.about(format_args!("the path {folder:?}")))
    }

    pub(crate) fn segments(&self) -> &[String] {
        &self.0
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("/"))
    }
}
