//! Panels of horizontal bars, as SVG.

use std::fmt::{self, Display, Formatter};

use super::{Measure, Measures, Metric, Target};

const LABELS: f64 = 215.0;
const PANEL: f64 = 220.0;
/// The longest bar, which leaves room for its figure.
const BAR: f64 = 140.0;
const FIGURE: f64 = 70.0;
const TOP: f64 = 78.0;
const ROW: f64 = 30.0;
const MARGIN: f64 = 16.0;

/// A page's theme need not be the system's, so the chart brings its own background.
const STYLE: &str = "
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.title { font-size: 15px } .title, .strong { font-weight: 600 } .note { font-size: 12px; fill: #59636e }
.page { fill: #ffffff } .bar { fill: #afb8c1 } .own { fill: #0969da } line { stroke: #1f2328 }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .note { fill: #9198a1 }
  .page { fill: #0d1117 } .bar { fill: #59636e } .own { fill: #4493f8 } line { stroke: #f0f6fc }
}
";

/// A row for each subject and a panel for each metric. Texts go in unescaped, so none may be a user's.
pub struct Chart<'a> {
    pub title: String,
    pub subjects: Vec<&'static str>,
    /// The subject whose bars stand out.
    pub own: &'static str,
    pub panels: &'a [(&'static str, Metric)],
    pub measures: &'a Measures,
}

impl Display for Chart<'_> {
    fn fmt(&self, svg: &mut Formatter<'_>) -> fmt::Result {
        let (title, bottom) = (&self.title, self.bottom());
        let (width, height) = (LABELS + PANEL * self.panels.len() as f64, bottom + 52.0);
        let size = format!(r#"width="{width}" height="{height}""#);
        writeln!(svg, r#"<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}" role="img">"#)?;
        writeln!(svg, "<title>{title}</title>\n<style>{STYLE}</style>")?;
        writeln!(svg, r#"<rect class="page" {size} rx="6"/>"#)?;
        text(svg, "title", MARGIN, 28.0, title)?;
        for (row, subject) in self.subjects.iter().enumerate() {
            text(svg, if *subject == self.own { "strong" } else { "" }, MARGIN, middle(row) + 4.5, subject)?;
        }
        for (column, (heading, metric)) in self.panels.iter().enumerate() {
            self.panel(svg, LABELS + PANEL * column as f64, heading, *metric)?;
        }
        let legend = "Shorter is better. A bar is the median of the rounds, and the line across it is their spread.";
        text(svg, "note", MARGIN, height - 14.0, legend)?;
        writeln!(svg, "</svg>")
    }
}

impl Chart<'_> {
    fn bottom(&self) -> f64 {
        TOP + ROW * self.subjects.len() as f64
    }

    fn panel(&self, svg: &mut Formatter<'_>, left: f64, heading: &str, metric: Metric) -> fmt::Result {
        let find =
            |subject: &&str| self.measures.iter().find(|it| it.subject == *subject && it.metric.name == metric.name);
        let measures: Vec<Option<&Measure>> = self.subjects.iter().map(find).collect();
        let limit = metric.target.map(|(Target::Median(limit) | Target::Worst(limit))| limit);
        let most = measures.iter().flatten().map(|it| it.spread().1).chain(limit).fold(f64::MIN_POSITIVE, f64::max);
        let x = |value: f64| left + value / most * BAR;

        text(svg, "strong", left, TOP - 14.0, heading)?;
        for (row, measure) in measures.into_iter().enumerate() {
            let y = middle(row);
            let Some(measure) = measure else {
                text(svg, "note", left, y + 4.5, "not measured")?;
                continue;
            };
            let (class, median) = (if measure.subject == self.own { "own" } else { "bar" }, measure.median());
            let (top, width, (low, high)) = (y - 9.0, x(median) - left, measure.spread());
            writeln!(svg, r#"<rect class="{class}" x="{left}" y="{top}" width="{width:.1}" height="18"/>"#)?;
            if low < high {
                writeln!(svg, r#"<line x1="{:.1}" x2="{:.1}" y1="{y}" y2="{y}"/>"#, x(low), x(high))?;
            }
            // The figure keeps clear of the mark of its target.
            let mark = limit.filter(|_| measure.subject == self.own);
            let in_the_way = mark.filter(|limit| (0.0..FIGURE).contains(&(x(*limit) - x(high))));
            text(svg, "", x(in_the_way.unwrap_or(high)) + 6.0, y + 4.5, &metric.unit.show(median))?;
            if let Some(limit) = mark {
                let (at, top, end) = (x(limit), y - 13.0, self.bottom() + 2.0);
                writeln!(svg, r#"<line x1="{at:.1}" x2="{at:.1}" y1="{top}" y2="{end}" stroke-dasharray="3 2"/>"#)?;
                text(svg, "note", at - FIGURE / 2.0, end + 13.0, &format!("target: {}", metric.unit.show(limit)))?;
            }
        }
        Ok(())
    }
}

fn middle(row: usize) -> f64 {
    TOP + ROW * (row as f64 + 0.5)
}

fn text(svg: &mut Formatter<'_>, class: &str, x: f64, y: f64, text: &str) -> fmt::Result {
    writeln!(svg, r#"<text class="{class}" x="{x:.1}" y="{y}">{text}</text>"#)
}

#[cfg(test)]
mod tests {
    use super::super::Unit;
    use super::*;

    #[test]
    fn bars_are_to_scale_and_a_missing_one_is_named() {
        let (time, mut measures) = (Metric::new("time", Unit::Seconds), Measures::default());
        measures.record("slow", time, 8.0);
        measures.record("fast", time, 2.0);
        let (subjects, panels) = (vec!["slow", "absent", "fast"], &[("Time", time.median_at_most(4.0))]);
        let svg = Chart { title: "Race".into(), subjects, own: "fast", panels, measures: &measures }.to_string();
        let bar = |class: &str| svg.lines().find(|line| line.starts_with(&format!("<rect class=\"{class}\""))).unwrap();
        assert!(bar("bar").contains(r#"width="140.0""#) && bar("own").contains(r#"width="35.0""#), "{svg}");
        assert!(svg.contains(">not measured<") && svg.contains(">target: 4 s<"), "{svg}");
    }
}
