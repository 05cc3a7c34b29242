//! `status --by cluster`, as text.

use anstyle::Style;

use super::style;
use crate::fleet::{ClusterRow, Matrix, Placement, State};
use crate::terminal::{BOLD, one_line, paint};

pub fn text(Matrix { components, clusters }: &Matrix) -> String {
    let mut namespaces = clusters.iter().map(|row| &row.namespace).filter(|namespace| !namespace.is_empty());
    let is_qualified = namespaces.next().is_some_and(|first| namespaces.any(|other| other != first));
    let headings = ["CLUSTER", "STATE"].into_iter().chain(components.iter().map(String::as_str));
    let mut lines = vec![Vec::from_iter(headings.map(|heading| (BOLD, one_line(heading))))];
    for row in clusters {
        let name = match row.namespace.as_str() {
            namespace if is_qualified && !namespace.is_empty() => format!("{namespace}/{}", row.name),
            _ => row.name.clone(),
        };
        let own = [(Style::new(), one_line(&name)), (style(row.state), format!("{:?}", row.state))];
        lines.push(own.into_iter().chain(components.iter().map(|component| cell(row, component))).collect());
    }
    let width = |column: usize| lines.iter().map(|line| line[column].1.chars().count()).max().unwrap_or(0);
    let widths = Vec::from_iter((0..components.len() + 2).map(width));
    let padded = |line: &Vec<(Style, String)>| {
        let cell = |((style, text), width): (&(Style, String), &usize)| {
            paint(*style, text) + &" ".repeat(width + 2 - text.chars().count())
        };
        format!("{}\n", line.iter().zip(&widths).map(cell).collect::<String>().trim_end())
    };
    lines.iter().map(padded).collect()
}

fn cell(row: &ClusterRow, component: &str) -> (Style, String) {
    let here = Vec::from_iter(row.components.iter().filter(|placement| placement.component == component));
    let describe = |it: &&Placement| {
        let lag = if it.behind && it.state != State::Behind && it.object.is_some() { ",Behind" } else { "" };
        format!("{} {:?}{lag}", it.runs.short.as_deref().unwrap_or("-"), it.state)
    };
    match here.iter().map(|placement| placement.state).min() {
        Some(worst) => (style(worst), one_line(&Vec::from_iter(here.iter().map(describe)).join("; "))),
        None => (Style::new(), "-".into()),
    }
}
