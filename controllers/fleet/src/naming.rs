//! The names of children.

use fitout_sdk::checksum;

const HASH_DIGITS: usize = 8;

/// What a kind accepts as a name.
#[derive(Clone, Copy, Debug)]
pub struct Naming {
    pub longest: usize,
    pub allows_dots: bool,
}

impl Naming {
    /// What Kubernetes accepts for any custom resource.
    pub const ANY: Self = Self { longest: 253, allows_dots: true };
    /// What it accepts as the value of a label.
    pub const LABEL: Self = Self { longest: 63, allows_dots: true };
    /// The least room in which a name can be shortened.
    pub const SHORTEST: usize = HASH_DIGITS + 2;

    /// The name itself, or its start and a hash of the whole.
    pub fn fit(self, name: &str) -> String {
        if name.len() <= self.longest && (self.allows_dots || !name.contains('.')) {
            return name.into();
        }
        let start: String = name.replace('.', "-").chars().take(self.longest.saturating_sub(HASH_DIGITS + 1)).collect();
        format!("{}-{:.HASH_DIGITS$}", start.trim_end_matches('-'), checksum(&name.into()))
    }
}
