//! `tree`.

use std::process::ExitCode;

use serde_json::json;

use super::painted;
use crate::args::{Format, Tree};
use crate::commands::steer::{self, Found};
use crate::diagnostic::{Diagnostic, Result};
use crate::fleet::Fleet;
use crate::fleet::tree::{Depth, Node, Reader};
use crate::terminal::{self, BOLD, one_line, paint};

pub async fn run(args: &Tree) -> Result<ExitCode> {
    let Found { hub, id, .. } = steer::find(&args.subject).await?;
    let kinds = hub.kinds().await?;
    // What an object in an admin namespace has applied may be in any other.
    let mut fleet = Fleet::load(&hub, &kinds, None).await;
    if fleet.get(&id).is_none() {
        fleet = Fleet::load(&hub, &kinds, Some(id.namespace())).await;
    }
    super::report_faults(&fleet, &kinds);
    let root = fleet.get(&id).ok_or_else(|| Diagnostic::error(format!("{id} is gone"), "see `fitout status`"))?;
    let outline = fleet.outline(root, Depth::All, &super::filter(&fleet, None, &args.narrowing)?);
    let tree = Reader { hub: &hub.cluster, programs: &args.plugins.allow_kubeconfig_exec }.fill(outline).await?;
    if args.output == Format::Json {
        terminal::print_json(&json!(tree))?;
    } else {
        terminal::print_painted(&(line(&tree, None) + &branches(&tree, "")))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn branches(node: &Node, indent: &str) -> String {
    let branch = |(index, child): (usize, &Node)| {
        let (twig, trunk) = if index + 1 == node.children.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        format!("{indent}{twig}{}{}", line(child, Some(node)), branches(child, &format!("{indent}{trunk}")))
    };
    node.children.iter().enumerate().map(branch).collect()
}

fn line(node: &Node, parent: Option<&Node>) -> String {
    let name = match node.fitout {
        true => paint(BOLD, &one_line(&format!("{}/{}", node.name.kind, node.name.name))),
        false => one_line(&node.name.id().to_string()),
    };
    let is_elsewhere = node.cluster != parent.and_then(|parent| parent.cluster.clone());
    let place = is_elsewhere.then(|| format!("on {}", node.cluster.as_deref().unwrap_or("the hub")));
    let facts = [place, node.wave.as_ref().map(|wave| format!("wave {wave}")), node.version.clone()];
    let facts = Vec::from_iter(facts.into_iter().flatten()).join(", ");
    let facts = if facts.is_empty() { facts } else { format!(" ({})", one_line(&facts)) };
    let message = node.message.as_ref().map_or(String::new(), |message| format!(": {}", one_line(message)));
    format!("{name}{facts}  {}{message}\n", painted(node.state))
}
