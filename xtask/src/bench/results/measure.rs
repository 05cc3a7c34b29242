//! What is measured, its values, and whether they meet its target.

use std::time::Duration;

use serde::{Serialize, Serializer};
use serde_json::json;

use crate::stage::table;

#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum Unit {
    #[serde(rename = "s")]
    Seconds,
    #[serde(rename = "ms")]
    Milliseconds,
    #[serde(rename = "MiB")]
    Mebibytes,
    #[serde(rename = "ratio")]
    Ratio,
    #[serde(rename = "count")]
    Count,
}

impl Unit {
    pub fn of(self, time: Duration) -> f64 {
        time.as_secs_f64() * if self == Self::Milliseconds { 1e3 } else { 1.0 }
    }

    /// A value to about three digits, with its unit.
    pub fn show(self, value: f64) -> String {
        let suffix = match self {
            Self::Seconds => " s",
            Self::Milliseconds => " ms",
            Self::Mebibytes => " MiB",
            Self::Ratio => "×",
            Self::Count => "",
        };
        digits(value) + suffix
    }
}

fn digits(value: f64) -> String {
    let decimals = match value.abs() {
        size if size >= 100.0 || size.fract() == 0.0 => 0,
        10.0.. => 1,
        0.1.. => 2,
        _ => 3,
    };
    format!("{value:.decimals$}")
}

/// The most that a measure may come to.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(tag = "of", content = "at_most", rename_all = "lowercase")]
pub enum Target {
    /// For times, which other work on the machine disturbs.
    Median(f64),
    Worst(f64),
}

#[derive(Clone, Copy)]
pub struct Metric {
    pub name: &'static str,
    pub unit: Unit,
    pub target: Option<Target>,
}

impl Metric {
    pub const fn new(name: &'static str, unit: Unit) -> Self {
        Self { name, unit, target: None }
    }

    pub const fn median_at_most(self, limit: f64) -> Self {
        Self { target: Some(Target::Median(limit)), ..self }
    }

    pub const fn always_at_most(self, limit: f64) -> Self {
        Self { target: Some(Target::Worst(limit)), ..self }
    }

    pub const fn without_target(self) -> Self {
        Self { target: None, ..self }
    }
}

/// The values of one metric for one subject, in the order taken. There is at least one.
pub struct Measure {
    pub subject: String,
    pub metric: Metric,
    values: Vec<f64>,
}

impl Measure {
    pub fn median(&self) -> f64 {
        median(&self.values)
    }

    /// The least and the greatest value.
    pub fn spread(&self) -> (f64, f64) {
        self.values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), it| (low.min(*it), high.max(*it)))
    }

    pub fn is_met(&self) -> Option<bool> {
        self.metric.target.map(|target| match target {
            Target::Median(limit) => self.median() <= limit,
            Target::Worst(limit) => self.spread().1 <= limit,
        })
    }

    fn row(&self) -> [String; 6] {
        let (Metric { name, unit, target }, (low, high)) = (self.metric, self.spread());
        let spread = if self.values.len() > 1 { format!("{} to {}", digits(low), digits(high)) } else { String::new() };
        let target = target.map(|target| match target {
            Target::Median(limit) => format!("median ≤ {}", unit.show(limit)),
            Target::Worst(limit) => format!("each ≤ {}", unit.show(limit)),
        });
        let met = self.is_met().map_or("", |is_met| if is_met { "yes" } else { "NO" });
        [self.subject.clone(), name.into(), unit.show(self.median()), spread, target.unwrap_or_default(), met.into()]
    }
}

impl Serialize for Measure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (Metric { name, unit, target }, (min, max)) = (self.metric, self.spread());
        let measure = json!({
            "subject": self.subject, "name": name, "unit": unit,
            "values": self.values, "median": self.median(), "min": min, "max": max,
            "target": target, "met": self.is_met(),
        });
        measure.serialize(serializer)
    }
}

/// One benchmark's measures, those of a subject together.
#[derive(Default, Serialize)]
pub struct Measures(Vec<Measure>);

impl Measures {
    pub fn record(&mut self, subject: &str, metric: Metric, value: f64) {
        match self.0.iter_mut().find(|it| it.subject == subject && it.metric.name == metric.name) {
            Some(measure) => measure.values.push(value),
            None => {
                let place = self.0.iter().rposition(|it| it.subject == subject).map_or(self.0.len(), |last| last + 1);
                self.0.insert(place, Measure { subject: subject.into(), metric, values: vec![value] });
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Measure> {
        self.0.iter()
    }

    pub fn print(&self) {
        print(self.iter());
    }
}

pub fn print<'a>(measures: impl IntoIterator<Item = &'a Measure>) {
    table(["Subject", "Measure", "Median", "Spread", "Target", "Met"], measures.into_iter().map(Measure::row));
}

/// Of no values it is NaN, which meets no target.
pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.get(sorted.len() / 2).map_or(f64::NAN, |upper| upper.midpoint(sorted[(sorted.len() - 1) / 2]))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIME: Metric = Metric::new("time", Unit::Seconds);

    fn measure(metric: Metric, values: &[f64]) -> Measure {
        Measure { subject: "a".into(), metric, values: values.into() }
    }

    #[test]
    fn the_median_of_an_even_count_lies_between_the_middle_two() {
        assert_eq!((median(&[9.0, 1.0, 4.0, 2.0]), median(&[9.0, 1.0, 4.0])), (3.0, 4.0));
        assert!(median(&[]).is_nan());
    }

    #[test]
    fn one_bad_round_misses_a_target_for_each_value_but_not_one_for_the_median() {
        let is_met = |metric| measure(metric, &[1.0, 9.0, 2.0]).is_met();
        assert_eq!(is_met(TIME.median_at_most(2.0)), Some(true));
        assert_eq!(is_met(TIME.median_at_most(1.9)), Some(false));
        assert_eq!(is_met(TIME.always_at_most(2.0)), Some(false));
        assert_eq!(is_met(TIME), None);
    }

    #[test]
    fn a_measure_is_written_with_its_values_and_its_verdict() {
        let measure = measure(TIME.median_at_most(2.0), &[12.34, 0.5, 2.5]);
        assert_eq!(measure.row(), ["a", "time", "2.50 s", "0.50 to 12.3", "median ≤ 2 s", "NO"]);
        let expected = json!({
            "subject": "a", "name": "time", "unit": "s", "values": [12.34, 0.5, 2.5], "median": 2.5, "min": 0.5,
            "max": 12.34, "target": {"of": "median", "at_most": 2.0}, "met": false,
        });
        assert_eq!(json!(measure), expected);
    }

    #[test]
    fn rounds_add_to_one_measure_and_a_subject_stays_together() {
        let mut measures = Measures::default();
        for (subject, metric) in [("a", TIME), ("b", TIME), ("a", Metric::new("CPU", Unit::Seconds)), ("a", TIME)] {
            measures.record(subject, metric, 1.0);
        }
        let seen = Vec::from_iter(measures.iter().map(|it| (&*it.subject, it.metric.name, it.values.len())));
        assert_eq!(seen, [("a", "time", 2), ("a", "CPU", 1), ("b", "time", 1)]);
    }
}
