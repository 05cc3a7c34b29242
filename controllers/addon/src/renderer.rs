//! Makes a new rendering of what was fetched.

use std::sync::OnceLock;

use fitout_helm::{Capabilities, Confined, Destination, HelmError, HelmFlags, Release, confine};
use fitout_sdk::{Cluster, Context, Error, Reason, Result, Scrubber, SecretValue};
use fitout_source::{Chart, ChartDir, Fetched, Package, Sources};
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::{
    api::Addon,
    metrics::RENDERS,
    record::Operation,
    rendering::{Rendering, off_the_runtime},
    values::Values,
};

const LONGEST_NAME: usize = 53;

#[derive(Default)]
pub struct Renderer {
    pub sources: Sources,
    /// A turn covers the unpacked chart as well as Helm, so it bounds the memory of both.
    turns: OnceLock<Semaphore>,
}

/// All that a rendering is made from.
pub struct Inputs<'a> {
    pub addon: &'a Addon,
    pub fetched: &'a Fetched,
    pub values: &'a Values,
    pub target: &'a Cluster,
    pub ctx: &'a Context,
}

/// A chart on disk.
struct Unpacked {
    folder: ChartDir,
    unchecked: Vec<String>,
    asks_for_apis: bool,
}

impl Renderer {
    pub async fn render(&self, inputs: &Inputs<'_>, operation: Operation) -> Result<Rendering> {
        let Inputs { addon, fetched, ctx, .. } = inputs;
        let processes = ctx.flags::<HelmFlags>()?.processes();
        // Before the turn, so that a slow cluster keeps no other waiting.
        let capabilities = Capabilities::of(inputs.target).await?;
        let _turn = self.turns.get_or_init(|| Semaphore::new(processes)).acquire().await;
        match self.sources.open(ctx, &addon.spec.source, fetched).await? {
            Package::Chart(chart) => {
                let is_upgrade = operation != Operation::Install;
                let destination = Destination { capabilities, lookups: Some(inputs.target.clone()), is_upgrade };
                render_chart(inputs, off_the_runtime(move || unpack(&chart)).await?, destination).await
            }
            Package::Manifests(manifests) => Ok(Rendering::of_manifests(manifests, "spec.git")),
        }
    }
}

async fn render_chart(inputs: &Inputs<'_>, chart: Unpacked, mut destination: Destination) -> Result<Rendering> {
    if inputs.addon.release_name().len() > LONGEST_NAME {
        let message = format!("the name of a release has at most {LONGEST_NAME} characters. Set spec.releaseName");
        return Err(Error::stalled(Reason::INVALID_SPEC, message));
    }
    let mut rendering = run_helm(inputs, &chart, destination.clone()).await?;
    // Helm installs crds/ before it renders. Which subcharts are switched on, only Helm can tell.
    if chart.asks_for_apis && destination.capabilities.add_crds(rendering.crds.iter().map(|crd| &crd.object)) {
        rendering = run_helm(inputs, &chart, destination).await?;
    }
    let unchecked = chart.unchecked.iter();
    rendering
        .notes
        .extend(unchecked.map(|file| format!("{file} is not checked: it refers to another file, or is not JSON")));
    Ok(rendering)
}

async fn run_helm(inputs: &Inputs<'_>, chart: &Unpacked, destination: Destination) -> Result<Rendering> {
    let Inputs { addon, values, ctx, .. } = inputs;
    let (name, namespace) = (addon.release_name(), addon.spec.target_namespace.clone());
    let (helm, merged) = (ctx.flags::<HelmFlags>()?.helm(), Value::Object(values.merged.clone()));
    let release = Release { name: &name, namespace: &namespace };
    let rendered = helm.render(chart.folder.path(), release, &merged, destination).await;
    let result = match &rendered {
        Ok(_) => "rendered",
        Err(HelmError::Cut(_)) => "killed",
        Err(_) => "failed",
    };
    RENDERS.with_label_values(&[result]).inc();
    let rendered = rendered.map_err(|error| error.into_error("Correct the values, or choose another version"))?;

    let secret = [&values.secret[..], &rendered.secrets_read].concat();
    let rendering = off_the_runtime(move || {
        let mut rendering = Rendering::parse(&rendered.output, Release { name: &name, namespace: &namespace })?;
        rendering.secret = secret.into_iter().filter(|value| occurs(value, &rendered.output)).collect();
        Ok(rendering)
    });
    let rendering = rendering.await?;
    rendering.secret.iter().for_each(|value| ctx.conceal(value));
    Ok(rendering)
}

fn unpack(chart: &Chart) -> Result<Unpacked> {
    let Confined { chart, unchecked } = confine(chart).map_err(|error| Error::from(error).about("a subchart"))?;
    let folder = chart.materialize()?;
    let asks = |content: &Vec<u8>| {
        ["APIVersions", "lookup"].iter().any(|word| String::from_utf8_lossy(content).contains(word))
    };
    Ok(Unpacked { folder, unchecked, asks_for_apis: chart.files().values().any(asks) })
}

/// In any form that the scrubber knows.
fn occurs(value: &SecretValue, output: &str) -> bool {
    let mut scrubber = Scrubber::default();
    scrubber.conceal(value);
    scrubber.scrub(output) != output
}
