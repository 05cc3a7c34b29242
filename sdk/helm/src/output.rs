//! Helm's output, and the template that each part of it came from.

use std::{
    fs,
    io::{self, Read},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use tempfile::TempDir;

use crate::process::{HelmError, MAX_OUTPUT};

const HEADER: &str = "---\n# Source: ";

/// A part of Helm's output. A file of `crds/` is one part, however many objects it holds.
pub struct Document<'a> {
    /// The chart's file that it came from, such as `templates/service.yaml`.
    pub template: Option<&'a str>,
    pub text: &'a str,
}

impl Document<'_> {
    /// Whether it is from `crds/`, of the chart or of a subchart.
    pub fn is_from_crds(&self) -> bool {
        let mut path = self.template.unwrap_or_default();
        while let Some((_, inner)) = path.strip_prefix("charts/").and_then(|subchart| subchart.split_once('/')) {
            path = inner;
        }
        path.starts_with("crds/")
    }
}

/// Splits Helm's output where it names the next template.
pub fn documents(output: &str) -> Vec<Document<'_>> {
    let at_line_start = |&start: &usize| start > 0 && output[..start].ends_with('\n');
    let starts = output.match_indices(HEADER).map(|(start, _)| start).filter(at_line_start);
    let bounds: Vec<_> = [0].into_iter().chain(starts).chain([output.len()]).collect();
    let parts = bounds.windows(2).map(|bounds| &output[bounds[0]..bounds[1]]);
    parts.map(|text| Document { template: text.strip_prefix(HEADER).and_then(template_name), text }).collect()
}

fn template_name(header: &str) -> Option<&str> {
    Some(header.lines().next()?.split_once('/')?.1)
}

/// In memory where the system offers that, since a rendering holds secrets. Helm makes its files readable by all.
pub(crate) fn private_folder() -> io::Result<TempDir> {
    let mut folder = tempfile::Builder::new();
    folder.prefix("fitout-helm-").permissions(fs::Permissions::from_mode(0o700));
    folder.tempdir_in("/dev/shm").or_else(|_| folder.tempdir())
}

/// All that Helm wrote to a folder.
pub(crate) fn collect(folder: &Path) -> Result<String, HelmError> {
    let unreadable = |error: io::Error| HelmError::Cut(format!("its output cannot be read: {error}"));
    let (mut files, mut output) = (Vec::new(), Vec::new());
    // A chart that renders nothing leaves no folder.
    if folder.exists() {
        find_files(folder, &mut files).map_err(unreadable)?;
    }
    files.sort();
    for file in files {
        let room = MAX_OUTPUT + 1 - output.len() as u64;
        fs::File::open(file).and_then(|file| file.take(room).read_to_end(&mut output)).map_err(unreadable)?;
    }
    if output.len() as u64 > MAX_OUTPUT {
        return Err(HelmError::too_much_output());
    }
    String::from_utf8(output).map_err(|_| HelmError::Failed("the output is not UTF-8".into()))
}

fn find_files(folder: &Path, found: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            find_files(&entry.path(), found)?;
        } else {
            found.push(entry.path());
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_folder_crds_of_a_chart_or_subchart_counts() {
        let cases = [
            ("crds/a.yaml", true),
            ("charts/one/charts/two/crds/a.yaml", true),
            ("templates/crds/a.yaml", false),
            ("charts/crds/templates/a.yaml", false),
        ];
        for (template, is_from_crds) in cases {
            assert_eq!(Document { template: Some(template), text: "" }.is_from_crds(), is_from_crds, "{template}");
        }
    }
}
