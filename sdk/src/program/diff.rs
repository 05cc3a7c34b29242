//! The command `diff`.

use std::{io::Read, path::PathBuf, process::ExitCode};

use clap::ArgMatches;
use serde_json::json;

use super::{
    commands::{Program, failure, output, parsed},
    preview::Preview,
};
use crate::{
    model::{
        error::{Error, Result},
        json::Json,
        manifest::{MAX_BYTES, Manifests},
        reason::Reason,
    },
    runtime::daemon::hub_config,
};

#[derive(clap::Args)]
pub(super) struct DiffFlags {
    /// The file, or - for standard input. Other objects in it, such as Secrets, stand in for those on the hub.
    #[arg(short, long, value_name = "FILE")]
    filename: PathBuf,
    /// The namespace of objects that name none [default: that of the kubeconfig].
    #[arg(short, long, env = "FITOUT_NAMESPACE")]
    namespace: Option<String>,
    /// Show what deleting the objects in the file would do.
    #[arg(long)]
    delete: bool,
    /// The format of the output.
    #[arg(short, long, default_value = "text", value_name = "FORMAT")]
    output: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) async fn command(program: Program, matches: ArgMatches) -> Result<ExitCode> {
    let DiffFlags { filename, namespace, delete, output: format } = parsed(&matches)?;
    let place = filename.display().to_string();
    // One byte more than is allowed, for the reader to refuse.
    let (mut content, most) = (Vec::new(), MAX_BYTES as u64 + 1);
    let read = match &*place {
        "-" => std::io::stdin().take(most).read_to_end(&mut content),
        _ => std::fs::File::open(&filename).and_then(|file| file.take(most).read_to_end(&mut content)),
    };
    read.map_err(|error| failure(format!("cannot read {place}: {error}")))?;
    let mut manifests = Manifests::default();
    manifests.read(&place, &content)?;

    let hub = hub_config().await?;
    let namespace = namespace.unwrap_or_else(|| hub.default_namespace.clone());
    let mut objects = manifests.into_objects();
    for object in objects.iter_mut().filter(|object| object.body["metadata"]["namespace"].text().is_empty()) {
        object.body["metadata"]["namespace"] = json!(namespace);
    }
    let preview = Preview::connect(program.name, program.kinds.into(), hub, matches, objects.clone()).await?;
    objects.retain(|object| preview.supports(&object.id()));
    if objects.is_empty() {
        return Err(failure(format!("{place} holds no object of a kind that fitout-{} can preview", program.name)));
    }

    let sets = if delete { preview.of_all(&[], &objects).await } else { preview.of_all(&objects, &[]).await };
    let (mut entries, mut faults) = (Vec::new(), Vec::new());
    for set in sets {
        entries.extend(set.entries);
        match set.error {
            Some(held) if held.reason() == Reason::PRUNE_HELD => eprintln!("held: {held}"),
            error => faults.extend(error),
        }
    }
    let visible: Vec<String> = entries.iter().filter(|entry| entry.is_visible()).map(ToString::to_string).collect();
    output(&match format {
        Format::Text => visible.concat(),
        Format::Json => format!("{:#}\n", json!({"changes": entries})),
    })?;
    Error::gravest(faults).map_or(Ok(ExitCode::from(u8::from(!visible.is_empty()))), Err)
}
