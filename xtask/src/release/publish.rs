//! Publishing a release. A version that is published never changes.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::VERSION;
use super::charts::Chart;
use crate::images::{Crane, Layout, Reference, Registry};

/// What the registry still lacks. Images come before charts, so that no chart names an image that is not there.
pub struct Uploads<'a> {
    crane: Crane,
    lacking: Vec<(Reference, &'a Layout)>,
}

impl<'a> Uploads<'a> {
    /// Fails if any part of this version is published with other content.
    pub async fn check(registry: &Registry, images: &'a BTreeMap<String, Layout>, charts: &'a [Chart]) -> Result<Self> {
        let images = images.iter().map(|(program, layout)| (program.clone(), layout));
        let charts = charts.iter().map(|chart| (format!("charts/{}", chart.name), &chart.layout));
        let (crane, mut lacking, mut different) = (Crane::obtain().await?, Vec::new(), String::new());
        for (path, layout) in images.chain(charts) {
            let reference = registry.reference(&path, VERSION);
            match crane.digest(&reference).await? {
                None => lacking.push((reference, layout)),
                Some(digest) if digest == layout.digest() => eprintln!("{reference} is published already"),
                Some(digest) => different += &format!("\n  {reference} is {digest}, not {}", layout.digest()),
            }
        }
        ensure!(
            different.is_empty(),
            "{VERSION} is published with other content, so nothing was pushed. \
             Raise the version in Cargo.toml, or push to another path of the registry:{different}"
        );
        Ok(Self { crane, lacking })
    }

    pub async fn push(self) -> Result<()> {
        for (reference, layout) in &self.lacking {
            println!("{}", self.crane.push(layout, reference).await?);
        }
        Ok(())
    }
}
