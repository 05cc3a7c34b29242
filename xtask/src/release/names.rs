//! What the files of a release are called.

use std::fmt::{self, Display};

use super::VERSION;

/// A file that is built for one architecture.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// The image of a controller such as `fitout-addon`.
    Image(String),
    Command,
    Sbom,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    pub part: Part,
    pub architecture: String,
}

impl Name {
    /// `None` for a chart, or a file of another version.
    pub fn parse(file: &str) -> Option<Self> {
        let (program, rest) = file.split_once(&format!("-{VERSION}-linux-"))?;
        let (architecture, ending) = rest.split_once('.')?;
        let part = match (program, ending) {
            (_, "oci.tar") => Part::Image(program.into()),
            ("fitout", "tar.gz") => Part::Command,
            ("fitout", "cdx.json") => Part::Sbom,
            _ => return None,
        };
        Some(Self { part, architecture: architecture.into() })
    }
}

impl Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (program, ending) = match &self.part {
            Part::Image(program) => (program.as_str(), "oci.tar"),
            Part::Command => ("fitout", "tar.gz"),
            Part::Sbom => ("fitout", "cdx.json"),
        };
        write!(formatter, "{program}-{VERSION}-linux-{}.{ending}", self.architecture)
    }
}

pub fn chart(name: &str) -> String {
    format!("{name}-{VERSION}.tgz")
}
