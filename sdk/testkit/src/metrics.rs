//! Reading Prometheus's text format.

/// The sum of the samples of `name` that have all these labels, or `None` if there is none.
pub fn sample(metrics: &str, name: &str, labels: &[(&str, &str)]) -> Option<f64> {
    let value = |line: &str| {
        let (series, value) = line.rsplit_once(' ')?;
        let (series_name, present) = series.split_once('{').unwrap_or((series, ""));
        let present = format!(",{present}");
        let has = |(label, value): &(&str, &str)| present.contains(&format!(",{label}=\"{value}\""));
        (series_name == name && labels.iter().all(has)).then(|| value.parse::<f64>().ok())?
    };
    metrics.lines().filter_map(value).reduce(|sum, value| sum + value)
}
