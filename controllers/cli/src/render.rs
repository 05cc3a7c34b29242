//! Renders a loaded service with stubbed secrets, and says where in the repository a failure comes from.

use std::sync::LazyLock;

use fitout_helm::{Helm, HelmError, Release};
use fitout_region::{Rendering, RenderingError};
use regex::Regex;

use crate::cache::{self, Cache};
use crate::diagnostic::{Diagnostic, Result};
use crate::repo::{LoadedChart, Repository, Service};

pub struct Renderer {
    helm: Helm,
    helm_version: String,
    cache: Option<Cache>,
}

/// A rendering that a second one agreed with.
pub struct Repeatable {
    pub rendering: Rendering,
    pub cached: bool,
}

impl Renderer {
    /// Fails once, here, if Helm cannot run.
    pub fn new() -> Result<Self> {
        let helm = Helm::default();
        let helm_version = helm.version().map_err(|error| {
            Diagnostic::error(
                error.to_string(),
                "install Helm (https://helm.sh/docs/intro/install/) and put it on PATH",
            )
        })?;
        Ok(Self { helm, helm_version, cache: None })
    }

    pub fn with_cache(self) -> Self {
        let cache = Cache::open(self.helm_version.clone()).inspect(Cache::tidy);
        Self { cache, ..self }
    }

    /// One call of Helm.
    pub fn render(&self, repo: &Repository, service: &Service) -> Result<Rendering> {
        let chart = repo.chart(service)?;
        parse(&self.template(&chart, service)?, &chart, service)
    }

    /// Two calls of Helm that have to agree, or none if they did before.
    pub fn render_twice(&self, repo: &Repository, service: &Service) -> Result<Repeatable> {
        let chart = repo.chart(service)?;
        let varies = || chart.may_vary || cache::values_may_vary(service.stubbed.expose());
        let entry = self.cache.as_ref().filter(|_| !varies());
        let entry = entry.map(|cache| (cache, cache.key(&chart.chart, release(service), &service.stubbed)));
        if let Some(output) = entry.as_ref().and_then(|(cache, key)| cache.get(key)) {
            return Ok(Repeatable { rendering: parse(&output, &chart, service)?, cached: true });
        }
        let output = self.template(&chart, service)?;
        let rendering = parse(&output, &chart, service)?;
        let again = self.template(&chart, service)?;
        if again != output {
            let repeatable = rendering.check_repeatable(&parse(&again, &chart, service)?, service.stubbed.scrubber());
            repeatable.map_err(|error| refusal(error, &chart, service))?;
        } else if let Some((cache, key)) = entry {
            cache.put(&key, &output);
        }
        Ok(Repeatable { rendering, cached: false })
    }

    fn template(&self, chart: &LoadedChart, service: &Service) -> Result<String> {
        let output = service.stubbed.render(&self.helm, &chart.dir, release(service), None);
        output.map_err(|error| helm_failure(&error, chart, service))
    }
}

fn release(service: &Service) -> Release<'_> {
    Release { name: &service.name, namespace: &service.namespace }
}

fn parse(output: &str, chart: &LoadedChart, service: &Service) -> Result<Rendering> {
    Rendering::parse(output, &service.namespace, service.stubbed.scrubber()).map_err(|e| refusal(e, chart, service))
}

fn refusal(error: RenderingError, chart: &LoadedChart, service: &Service) -> Diagnostic {
    let location = error.template.and_then(|file| chart.find(&file, &error.clue));
    Diagnostic::error(error.message, error.remedy).at(location.unwrap_or_else(|| service.locate(&["name"])))
}

fn helm_failure(error: &HelmError, chart: &LoadedChart, service: &Service) -> Diagnostic {
    static PLACE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[^\s/(]+/((?:charts/\S+/)?templates/[^\s:]+):(\d+)").expect("a valid pattern"));
    let message = error.to_string();
    // Helm names the outermost template first, and the one that failed last.
    let place = PLACE.captures_iter(&message).last();
    let location = place.and_then(|place| chart.line(&place[1], place[2].parse().ok()?));
    let help = "mend the chart or the service; `fitout values SERVICE` shows what the chart is given";
    let failure = Diagnostic::error(format!("Helm cannot render the chart: {message}"), help);
    failure.at(location.unwrap_or_else(|| service.locate(&["name"])))
}
